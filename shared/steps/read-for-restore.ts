import { present } from '../memory/dated.ts';
import type { Memory } from '../memory/memory.ts';
import { tableGroups } from '../observe/sql/replica-statements.ts';
import { mergeExamples } from '../observe/sql/table-rows.ts';
import type { RestoreLook } from '../restore/restore.ts';
import type { Instant } from '../time.ts';
import { openSession } from './sql-look.ts';
import type { Task } from './task.ts';

/** The statement that a restore adds to a look: whether each table has been synced since it began. */
export async function readForRestore(task: Task, memory: Memory, startedAt: Instant): Promise<RestoreLook> {
  if (present(memory.replicas).length === 0) return {};
  const tables = await openSession(task, memory).run(tableGroups(task.settings.replicas, startedAt));
  return { tables: tables.state === 'seen' ? { ...tables, value: mergeExamples(tables.value) } : tables };
}

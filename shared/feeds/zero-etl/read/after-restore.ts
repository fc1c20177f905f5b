import { openSession } from '../../../check/sql-look.ts';
import type { Memory } from '../../../check/state.ts';
import type { Instant } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import type { RestoreLook } from '../../../restore/restore.ts';
import type { Task } from '../../interface/read-policy.ts';
import { mergeExamples } from '../state/table-rows.ts';
import { tableGroups } from './statements.ts';

/** The statement that a restore adds to a look: whether each table has been synced since it began. */
export async function readForRestore(task: Task, memory: Memory, startedAt: Instant): Promise<RestoreLook> {
  if (present(memory.replicas).length === 0) return {};
  const tables = await openSession(task, memory).run(tableGroups(task.settings.replicas, startedAt));
  return { tables: tables.state === 'seen' ? { ...tables, value: mergeExamples(tables.value) } : tables };
}

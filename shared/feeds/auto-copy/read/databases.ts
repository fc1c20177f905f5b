import type { SqlSession } from '../../../aws/data-api.ts';
import type { Memory } from '../../../check/state.ts';
import { known } from '../../../core/reading.ts';
import { DAY_MS, type Instant } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import { localDatabases } from './job-statements.ts';

/** Each is a statement of its own. */
const DATABASES_PER_LOOK = 60;
/** Stands for the list of databases itself. No database has this name. */
const THE_LIST = '';

/**
 * The databases that have not been asked for their jobs within a day, the longest unasked first. A zero-ETL destination
 * can hold no job.
 */
export async function unaskedDatabases(
  session: SqlSession,
  memory: Memory,
  destinations: Promise<string[]>,
  now: Instant,
): Promise<{ unasked: string[]; askedAt: Memory['databasesAskedAt'] }> {
  const before = new Map(Object.entries(memory.databasesAskedAt ?? {}));
  const askedAt = (name: string) => before.get(name) ?? 0;
  const all = now - askedAt(THE_LIST) < DAY_MS ? undefined : known(await session.run(localDatabases));
  if (!all) return { unasked: [], askedAt: memory.databasesAskedAt };

  const readOnly = [...(await destinations), ...present(memory.replicas).map(({ name }) => name)];
  const due = all.filter(
    (name) => !readOnly.includes(name) && !name.startsWith('sys:') && now - askedAt(name) >= DAY_MS,
  );
  const unasked = due.sort((a, b) => askedAt(a) - askedAt(b)).slice(0, DATABASES_PER_LOOK);
  const times = all.map((name) => [name, unasked.includes(name) ? now : askedAt(name)]);
  return { unasked, askedAt: Object.fromEntries([...times, [THE_LIST, due.length > unasked.length ? 0 : now]]) };
}

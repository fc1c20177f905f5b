// Chooses the databases to ask for their jobs, when nothing says that they have any.

import { DAY_MS, type Instant } from '../../../core/time.ts';
import type { AutoCopyState } from './state.ts';

/** Each is a statement of its own. */
const DATABASES_PER_LOOK = 60;
/** Stands for the list of databases itself. No database has this name. */
const THE_LIST = '';

export function isDatabaseListDue({ databasesAskedAt }: AutoCopyState, now: Instant): boolean {
  return now - (databasesAskedAt?.[THE_LIST] ?? 0) >= DAY_MS;
}

/** Those of `all` that have not been asked within a day, the longest unasked first. One that is read-only can hold no job. */
export function unaskedDatabases(
  state: AutoCopyState,
  all: string[] | undefined,
  readOnly: string[],
  now: Instant,
): { unasked: string[]; askedAt: AutoCopyState['databasesAskedAt'] } {
  if (!all) return { unasked: [], askedAt: state.databasesAskedAt };
  const before = new Map(Object.entries(state.databasesAskedAt ?? {}));
  const askedAt = (name: string) => before.get(name) ?? 0;
  const due = all.filter(
    (name) => !readOnly.includes(name) && !name.startsWith('sys:') && now - askedAt(name) >= DAY_MS,
  );
  const unasked = due.sort((a, b) => askedAt(a) - askedAt(b)).slice(0, DATABASES_PER_LOOK);
  const times = all.map((name) => [name, unasked.includes(name) ? now : askedAt(name)]);
  return { unasked, askedAt: Object.fromEntries([...times, [THE_LIST, due.length > unasked.length ? 0 : now]]) };
}

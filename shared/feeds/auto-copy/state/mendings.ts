import { isOpenFile } from '../files/file.ts';
import type { AutoCopyState } from './state.ts';

/** Notes when the files that were open before a look were loaded, which may be long before the look. */
export function withMendings(state: AutoCopyState, before: AutoCopyState): AutoCopyState {
  const coverage = { ...state.coverage };
  for (const { id, files } of before.ledgers) {
    const open = new Map(
      files.flatMap((file) => (isOpenFile(file, { manual: false }) || file.was ? [[file.key, file] as const] : [])),
    );
    const own = coverage[id];
    if (open.size === 0 || !own) continue;
    const mendedAt = { ...own.mendedAt };
    for (const { key, state: now, stateAt } of state.ledgers.find((each) => each.id === id)?.files ?? []) {
      const earlier = now === 'loaded' ? open.get(key) : undefined;
      for (const left of earlier ? [earlier.state, ...(earlier.was ?? [])] : [])
        mendedAt[left] = Math.max(mendedAt[left] ?? 0, stateAt);
    }
    coverage[id] = { ...own, mendedAt };
  }
  return { ...state, coverage };
}

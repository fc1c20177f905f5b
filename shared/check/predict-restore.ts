import type { Task } from '../feeds/interface/read-policy.ts';
import { readForRestore } from '../feeds/zero-etl/read/after-restore.ts';
import { listSnapshots, type NamedSnapshot } from '../restore/read/snapshots.ts';
import type { Restore } from '../restore/restore.ts';
import type { Result } from '../restore/result.ts';
import { openRestore } from '../restore/timeline.ts';
import { sceneOf } from './context.ts';
import { judgeRestore } from './judge-restore.ts';
import type { Memory } from './state.ts';

export interface Prediction {
  results: Result[];
  /** The earliest later snapshot or recovery point that avoids all that any could. */
  alternative?: NamedSnapshot;
}

/** Every restore leaves a gap in history mode. */
const isAvoidable = ({ verdict, reason }: Result) => verdict === 'fail' && reason !== 'history-gap';

/** Judges a restore as if it began now. `memory` is what an audit of the warehouse has just found. */
export async function predictRestore(
  task: Task,
  memory: Memory,
  chosen: Pick<Restore, 'snapshot' | 'snapshotGap'>,
): Promise<Prediction> {
  const { probe } = task;
  const now = probe.runtime.now();
  const planned = { ...openRestore(memory, now, now), ...chosen };
  const look = memory.sql?.answered ? await readForRestore(task, memory, now) : undefined;
  const scene = sceneOf(task, memory);
  const resultsFor = (snapshot: Restore['snapshot']) =>
    judgeRestore({ ...scene, restore: { ...planned, snapshot, look }, planned: true });

  const results = resultsFor(chosen.snapshot);
  const { namespaceName } = memory.warehouse ?? {};
  if (!namespaceName || !results.some(isAvoidable)) return { results };
  const later = (await listSnapshots(probe, namespaceName)).filter(({ at }) => at > (chosen.snapshot?.at ?? now));
  return { results, alternative: later.find((each) => !resultsFor(each).some(isAvoidable)) };
}

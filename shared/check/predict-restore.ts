import { predictIntegration } from '../feeds/integrations/restore.ts';
import type { Task } from '../feeds/interface/check-context.ts';
import type { RestoreContext } from '../feeds/interface/restore-context.ts';
import { ALL_KINDS, type Memory } from '../feeds/kinds.ts';
import { listSnapshots, type NamedSnapshot } from '../restore/read/snapshots.ts';
import type { Restore } from '../restore/restore.ts';
import { type Result, worstFirst } from '../restore/result.ts';
import { sceneOf } from './context.ts';
import { restoreOpener } from './notice-restores.ts';
import { withRestOfWarehouse } from './restore-results.ts';

export interface Prediction {
  results: Result[];
  /** The earliest later snapshot or recovery point that avoids all that any could. */
  alternative?: NamedSnapshot;
}

/** Every restore leaves a gap in history mode. */
const isAvoidable = ({ verdict, reason }: Result) => verdict === 'fail' && reason !== 'history-gap';

function predictFeeds(inquiry: RestoreContext<Memory>): Result[] {
  const ofFeeds = ALL_KINDS.flatMap((kind) => kind.restore.predict(inquiry));
  return worstFirst(withRestOfWarehouse(inquiry, ofFeeds, predictIntegration));
}

/** Judges a restore as if it began now. `memory` is what an audit of the warehouse has just found. */
export async function predictRestore(
  task: Task,
  memory: Memory,
  chosen: Pick<Restore, 'snapshot' | 'snapshotGap'>,
): Promise<Prediction> {
  const { probe } = task;
  const now = probe.runtime.now();
  const planned = { ...restoreOpener(memory, now)(now), ...chosen };
  const scene = sceneOf(task, memory);
  const resultsFor = (snapshot: Restore['snapshot']) => predictFeeds({ ...scene, restore: { ...planned, snapshot } });

  const results = resultsFor(chosen.snapshot);
  const { namespaceName } = memory.warehouse ?? {};
  if (!namespaceName || !results.some(isAvoidable)) return { results };
  const later = (await listSnapshots(probe, namespaceName)).filter(({ at }) => at > (chosen.snapshot?.at ?? now));
  return { results, alternative: later.find((each) => !resultsFor(each).some(isAvoidable)) };
}

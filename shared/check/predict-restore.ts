import { predictIntegration } from '../feeds/integrations/restore.ts';
import type { CheckContext } from '../feeds/interface/check-context.ts';
import type { RestoreAdvice } from '../feeds/interface/feed-kind.ts';
import type { RestoreContext } from '../feeds/interface/restore-context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import { listSnapshots, type NamedSnapshot } from '../restore/read/snapshots.ts';
import type { Restore } from '../restore/restore.ts';
import { type RestoreResult, worstFirst } from '../restore/result.ts';
import { ruleContextOf } from './context.ts';
import { restoreOpener } from './notice-restores.ts';
import { restoreAdvice } from './restore-findings.ts';
import { withRestOfWarehouse } from './restore-results.ts';

export interface Prediction {
  results: RestoreResult[];
  advice: RestoreAdvice[];
  /** The earliest later snapshot or recovery point that avoids all that any could. */
  alternative?: NamedSnapshot;
}

/** Every restore leaves a gap in history mode. */
const isAvoidable = ({ verdict, reason }: RestoreResult) => verdict === 'fail' && reason !== 'history-gap';

function predictFeeds(context: RestoreContext<WarehouseState>): RestoreResult[] {
  const ofFeeds = ALL_KINDS.flatMap((kind) => kind.restore.predict(context));
  return worstFirst(withRestOfWarehouse(context, ofFeeds, predictIntegration));
}

/** Judges a restore as if it began now. `state` is what an audit of the warehouse has just found. */
export async function predictRestore(
  check: CheckContext,
  state: WarehouseState,
  chosen: Pick<Restore, 'snapshot' | 'snapshotGap'>,
): Promise<Prediction> {
  const { aws } = check;
  const now = aws.runtime.now();
  const planned = { ...restoreOpener(state, now)(now), ...chosen };
  const context = ruleContextOf(check, state);
  const resultsFor = (snapshot: Restore['snapshot']) => predictFeeds({ ...context, restore: { ...planned, snapshot } });

  const results = resultsFor(chosen.snapshot);
  const advice = restoreAdvice({ ...context, restore: planned });
  const { namespaceName } = state.warehouse ?? {};
  if (!namespaceName || !results.some(isAvoidable)) return { results, advice };
  const later = (await listSnapshots(aws, namespaceName)).filter(({ at }) => at > (chosen.snapshot?.at ?? now));
  return { results, advice, alternative: later.find((each) => !resultsFor(each).some(isAvoidable)) };
}

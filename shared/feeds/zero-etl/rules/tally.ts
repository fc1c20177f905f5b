import { subjectKey } from '../../../core/finding.ts';
import { utcDate } from '../../../core/spans.ts';
import { durationOf, type Tallies } from '../../../core/tally.ts';
import type { Instant } from '../../../core/time.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import type { Tallied, TallyRequest } from '../../interface/feed-kind.ts';
import { watchedReplicas, type ZeroEtlState } from '../state/state.ts';
import { lagOf } from './replicas.ts';
/** Gives the history each new reading of a database's lag. A span counts as seen where the readings are close. */
export function tallyReplicas(
  scope: CheckScope,
  state: ZeroEtlState,
  { countsFrom, longestGapMs }: TallyRequest,
): Tallied<ZeroEtlState> {
  const [tallies, lagCountedAt]: [Tallies, [string, Instant][]] = [{}, []];
  const before = new Map(state.lagCountedAt);
  for (const replica of watchedReplicas(state, scope).feeds) {
    const { lagMs, asOf } = lagOf({ state }, replica);
    const start = before.get(replica.name) ?? 0;
    lagCountedAt.push([replica.name, Math.max(start, asOf)]);
    if (asOf <= Math.max(start, countsFrom)) continue;
    tallies[subjectKey({ kind: 'zero-etl', name: replica.name })] = {
      seen: asOf - start <= longestGapMs ? [{ start, end: asOf }] : [],
      days: lagMs === undefined ? {} : { [utcDate(asOf)]: { lag: durationOf(lagMs) } },
    };
  }
  return { changes: { lagCountedAt }, tallies };
}

// Whether a table has had its load, for `wait`.

import { tableSettings } from '../../../config/settings.ts';
import { feedsNamed } from '../../../core/finding.ts';
import { readFailureOf } from '../../../core/reading.ts';
import { describeTime, type Instant, MINUTE_MS, wholeSecond } from '../../../core/time.ts';
import { currentRestore, rewindsOf } from '../../../restore/restore.ts';
import { undoneBy } from '../../../restore/rewinds.ts';
import { type Followed, type Landing, noRhythm, unseenLanding, type WaitRequest } from '../../interface/landing.ts';
import { isFilledByJob, type KnownTable, subjectOf, type TablesContext } from '../state/state.ts';
import { describeAmbiguousAbort, describeFailure } from './failures.ts';
import { shortfallIn } from './volume.ts';

/** Nothing is free to see, so the next look is as soon as the rationing of looks allows. */
const LOOK_AGAIN_MS = MINUTE_MS;

function landingOf(context: TablesContext, table: KnownTable, since: Instant): Landing {
  const { state, now } = context;
  const { name, filledFrom = 0, filledAt = filledFrom, loadedAt, failing, runningSince, patterns, ambiguous } = table;
  const { thresholds, volume } = tableSettings(context.settings, name);
  const base = { name, since, progress: loadedAt, isLoading: runningSince !== undefined };
  const waiting = (reason: string, lookAgainAt = now + LOOK_AGAIN_MS): Landing => ({
    ...base,
    status: 'waiting',
    reason,
    lookAgainAt,
  });
  if (runningSince) return waiting(`A COPY has been running since ${describeTime(runningSince)}.`);
  if (ambiguous?.runningSince)
    return waiting(
      `A COPY into a table of this name has been running since ${describeTime(ambiguous.runningSince)}, and Redshift does not say in which schema.`,
    );
  if (failing && failing.lastAt >= wholeSecond(since)) {
    const reason = `A COPY was aborted at ${describeTime(failing.lastAt)}, and none has loaded rows since.${describeFailure(failing)}`;
    const failedFrom = failing.since >= wholeSecond(since) ? failing.since : failing.lastAt;
    return now - failedFrom > thresholds.stall
      ? { ...base, status: 'failed', reason }
      : waiting(`${reason} Its loader may yet try again.`);
  }
  if (ambiguous?.abortedAt && ambiguous.abortedAt >= wholeSecond(since))
    return unseenLanding(name, since, describeAmbiguousAbort(ambiguous.abortedAt), now);
  const newest = patterns?.arriving ?? patterns?.delivery;
  const shortfall =
    typeof volume === 'object' && newest && (table.lastLoadAt ?? 0) >= since ? shortfallIn(newest, volume) : undefined;
  if (shortfall) {
    const reason = `Its loads brought ${shortfall}.`;
    return patterns?.arriving ? waiting(`${reason} More may follow.`) : { ...base, status: 'failed', reason };
  }
  if (filledFrom < since) return waiting(`No COPY that began since ${describeTime(since)} has loaded rows.`);
  // A snapshot has nothing of a COPY that was still running.
  const restore = undoneBy(Math.max(filledFrom, filledAt), rewindsOf(state.restores));
  const isUndated = (currentRestore(state)?.startedAt ?? 0) > filledFrom && !currentRestore(state)?.snapshot;
  if (restore || isUndated)
    return waiting(`A restore ${restore ? 'has undone' : 'may have undone'} its last load, which has to be run again.`);
  return {
    ...base,
    status: 'landed',
    reason: `A COPY that began at ${describeTime(filledFrom)} has loaded rows, and none is running.`,
  };
}

/** A table need not have been loaded on three days to be waited for. A job's table stands for the job. */
export function landingsOfTables(context: TablesContext, request: WaitRequest): Followed[] {
  const { state, now } = context;
  const { known, lastRead } = state.copyTables;
  const own = known.filter(
    ({ name, isFound, isDeclared, knownAs }) =>
      !isFilledByJob(state, name) && ((isFound && !knownAs) || isDeclared || name === request.name.toLowerCase()),
  );
  return feedsNamed(own, (table) => ({ ...subjectOf(table), table: table.name }), request.name).map((table) => {
    const since = request.since ?? request.sinceOf?.get(table.name) ?? table.patterns?.dueFrom;
    const doubt = readFailureOf(lastRead)?.cause ?? table.doubt;
    if (doubt) return unseenLanding(table.name, since ?? now, doubt, now);
    if (since === undefined) throw noRhythm(table.name);
    return landingOf(context, table, since);
  });
}

// What each job adds to the history in one check.

import { jobSettings } from '../../../config/settings.ts';
import { subjectKey } from '../../../core/finding.ts';
import { HISTORY_KEPT_MS } from '../../../core/limits.ts';
import { isWhole } from '../../../core/reading.ts';
import { gapsIn, type Span } from '../../../core/spans.ts';
import { sumTallies, type Tallies, type Tally } from '../../../core/tally.ts';
import { type Instant, latest } from '../../../core/time.ts';
import { countDeliveries, judgeDeliveries } from '../../../patterns/punctuality.ts';
import type { CheckScope } from '../../interface/check-context.ts';
import type { Tallied, TallyRequest } from '../../interface/feed-kind.ts';
import { countFiles } from '../files/count.ts';
import type { Coverage } from '../files/coverage.ts';
import { type Ledger, scopeStart } from '../files/ledger.ts';
import type { S3Location } from '../jobs/job.ts';
import { filesOfJob, filesReadStatus } from '../state/job-files.ts';
import type { AutoCopyState } from '../state/state.ts';
import { fileContext, type WatchedLedger, watchedLedgers, withLedgers } from '../state/watched-ledgers.ts';
import { rhythmOf } from './rhythm.ts';

const overlaps = (a: S3Location | undefined, b: S3Location | undefined) =>
  !a || !b || (a.bucket === b.bucket && (a.prefix.startsWith(b.prefix) || b.prefix.startsWith(a.prefix)));

const siblingsOf = (ledger: Ledger, all: Ledger[]) =>
  all.filter((each) => each.id !== ledger.id && each.job === ledger.job && overlaps(each.location, ledger.location));

/** Earlier files are older than Redshift's history, or may have been counted by state that was lost or by another ledger. */
function countedFrom(ledger: Ledger, siblings: Ledger[], countsFrom: Instant): Instant {
  const { watchedFrom, forgottenThrough = 0 } = ledger;
  const hasPredecessor = siblings.some((each) => each.watchedFrom < watchedFrom);
  return Math.max(countsFrom, forgottenThrough, hasPredecessor ? watchedFrom : watchedFrom - HISTORY_KEPT_MS);
}

/** A restore can bring back a job's earlier table, whose ledger then meets the files that came meanwhile. */
function withClosedSpans({ ledger, coverage }: WatchedLedger, siblings: Ledger[], now: Instant): Coverage {
  const [{ countedElsewhere: spans = [] }, { closedAt }] = [coverage, ledger];
  const open = spans.find(({ end }) => end === undefined);
  if (closedAt === undefined && open)
    return { ...coverage, countedElsewhere: spans.map((each) => (each === open ? { ...each, end: now } : each)) };
  return closedAt !== undefined && !open && siblings[0]
    ? { ...coverage, countedElsewhere: [...spans, { start: closedAt }] }
    : coverage;
}

/** Up to when both S3 and Redshift's logs have shown every file of the job. */
function knownThrough(state: AutoCopyState, { ledger, coverage }: WatchedLedger): Instant | undefined {
  if (ledger.closedAt !== undefined) return undefined;
  const read = filesReadStatus(state, filesOfJob(state, ledger.job));
  if (!isWhole(read)) return undefined;
  return Math.min(read.asOf, ledger.location ? (coverage.listing?.sweptAsOf ?? 0) : Infinity);
}

function countDue(scope: CheckScope, each: WatchedLedger, seen: Span, now: Instant, days: Tally['days']) {
  const { ledger, coverage, job } = each;
  // Without a listing, a job that has stopped would pass for a source that has.
  const rhythm = ledger.location && rhythmOf(ledger, jobSettings(scope.settings, job.name), now);
  if (!rhythm) return { through: seen.end };
  const through = Math.max(coverage.deliveries?.through ?? 0, seen.start, ledger.watchedFrom);
  const { due, cursor } = judgeDeliveries(rhythm, ledger.arrivals, { ...coverage.deliveries, through }, seen.end);
  countDeliveries(days, due, now);
  return cursor;
}

export function tallyJobs(
  scope: CheckScope,
  state: AutoCopyState,
  { countsFrom, now }: TallyRequest,
): Tallied<AutoCopyState> {
  const tallies: Tallies[] = [];
  const counted = watchedLedgers(scope, state).map((each): WatchedLedger => {
    const siblings = siblingsOf(each.ledger, state.ledgers);
    const [coverage, { rules }] = [withClosedSpans(each, siblings, now), each];
    const tally: Tally = { seen: [], days: {} };
    tallies.push({ [subjectKey({ kind: 'copy-job', name: each.job.name })]: tally });
    const from = countedFrom(each.ledger, siblings, countsFrom);
    const elsewhere = coverage.countedElsewhere?.map(({ start, end = Infinity }) => ({ start, end })) ?? [];
    const ledger = countFiles(each.ledger, { from, elsewhere }, fileContext(state, each, now), tally.days);
    const end = knownThrough(state, each);
    if (end === undefined || end <= (coverage.countedThrough ?? 0)) return { ...each, ledger, coverage };
    const start = Math.max(from, scopeStart(ledger, rules) ?? end);
    const breaks = [...coverage.breaks.map((one) => ({ start: one.from, end: one.until })), ...elsewhere];
    const unbroken = { start: Math.max(start, latest(breaks.map((one) => one.end)) ?? 0), end };
    const deliveries = countDue(scope, each, unbroken, now, tally.days);
    const countedThrough = Math.min(end, deliveries.through);
    tally.seen = gapsIn({ start: Math.max(start, coverage.countedThrough ?? 0), end: countedThrough }, breaks);
    return { ...each, ledger, coverage: { ...coverage, countedThrough, deliveries } };
  });
  return { changes: withLedgers(state, counted), tallies: sumTallies(tallies) };
}

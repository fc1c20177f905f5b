import { DAY_MS, type Instant } from '../time.ts';
import { type FileRules, isOpen, type Ledger, revise, scopeStart, type TrackedFile, withFate } from './ledger.ts';
import { SURELY_KEPT_MS } from './record.ts';

/** What one look with SQL showed of a job's record, and so what a file's absence from it means. */
export interface RecordReach {
  /** The time of the check. */
  asOf: Instant;
  /** Rows from before this were not asked for. */
  askedFrom: Instant;
  /** Rows from before this did not fit the answer. */
  cutBefore?: Instant;
  /** The oldest thing in the job's record, and in the warehouse's load history. */
  firstRecordAt?: Instant;
  historyFrom?: Instant;
  /** Waiting is counted from here, if the warehouse was down until then. */
  resumedAt?: Instant;
}

function settleUnverified(file: TrackedFile, ledger: Ledger, reach: RecordReach, rules: FileRules): TrackedFile {
  const { asOf, firstRecordAt = asOf, historyFrom = asOf } = reach;
  if (file.arrivedAt < reach.askedFrom) return file;
  const expired = file.arrivedAt < Math.min(firstRecordAt, asOf - SURELY_KEPT_MS);
  if (expired || file.arrivedAt < Math.max(ledger.wipedAt ?? 0, reach.cutBefore ?? 0)) {
    return withFate(file, 'unknown', file.fateAt, asOf);
  }
  if (asOf - Math.max(file.fateAt, reach.resumedAt ?? 0) <= rules.stallMs) return file;
  if (file.loaded) return withFate(file, 'overwritten', file.arrivedAt, asOf);
  const beyondHistory = file.arrivedAt < Math.min(firstRecordAt, historyFrom, ledger.scopeFrom ?? asOf);
  return { ...withFate(file, 'unseen', file.fateAt, asOf), ...(beyondHistory && { beyondHistory }) };
}

/** Draws the conclusions that need both sides: a file in S3 with no record, and a waiting file that has left S3. */
export function settle(ledger: Ledger, reach: RecordReach, rules: FileRules): Ledger {
  const files = ledger.files.map((each) => {
    const file = each.fate === 'unverified' ? settleUnverified(each, ledger, reach, rules) : each;
    const overdue = file.fate === 'unseen' || (file.fate === 'queued' && reach.asOf - file.fateAt > rules.stallMs);
    const left = overdue && file.goneAt !== undefined && !rules.manual;
    return left ? withFate(file, 'lost', file.goneAt ?? reach.asOf, reach.asOf) : file;
  });
  return revise(ledger, { files });
}

/** Applies what people have decided: an acknowledgement, and changes to `ignore:` and `since:`. */
export function applyDecisions(ledger: Ledger, rules: FileRules, acknowledgedThrough?: Instant): Ledger {
  const from = scopeStart(ledger, rules) ?? 0;
  const files: TrackedFile[] = [];
  for (const file of ledger.files) {
    const isWaiting = file.fate === 'unseen' || file.fate === 'unverified';
    if ((isWaiting && file.arrivedAt < from) || ((isWaiting || isOpen(file)) && !rules.isData(file))) continue;
    const accepted = isOpen(file) && acknowledgedThrough !== undefined && (file.foundAt ?? 0) <= acknowledgedThrough;
    // A file that had only just joined the queue was no part of what the operator saw.
    const wasShown = file.fate !== 'queued' || (acknowledgedThrough ?? 0) - file.fateAt > rules.stallMs;
    files.push(accepted && wasShown ? { ...file, acknowledged: true } : file);
  }
  return revise(ledger, { files });
}

/** However old, this many are kept: a quiet feed's keys are the ones that get overwritten. */
const ALWAYS_KEPT = 300;
const KEEP_SETTLED_MS = 14 * DAY_MS;

/** Drops the oldest settled files, a batch at a time. Open and unverified files are never dropped. */
export function forgetOldFiles(ledger: Ledger, maxSettled: number, now: Instant, rules: FileRules): Ledger {
  if (ledger.files.length <= ALWAYS_KEPT * 1.2) return ledger;
  const timeOf = (file: TrackedFile) => Math.max(file.arrivedAt, file.fateAt);
  const isSettled = (file: TrackedFile) =>
    rules.manual ? file.fate !== 'rejected' || !isOpen(file) : file.fate !== 'unverified' && !isOpen(file);
  const times = ledger.files.filter(isSettled).map(timeOf);
  const recent = times.filter((time) => now - time < KEEP_SETTLED_MS).length;
  const keep = Math.max(ALWAYS_KEPT, Math.min(recent, maxSettled));
  if (times.length <= keep * 1.2) return ledger;
  const forgottenThrough = Math.max(times.sort((a, b) => b - a)[keep] ?? 0, ledger.forgottenThrough ?? 0);
  const files = ledger.files.filter((file) => !isSettled(file) || timeOf(file) > forgottenThrough);
  return revise(ledger, { files, forgottenThrough });
}

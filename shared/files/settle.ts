import { HOUR_MS, type Instant } from '../time.ts';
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
  /** An audit takes in files from any time, so those that the history does not reach are no surprise. */
  isAudit: boolean;
}

/** From when on a COPY of a file, by a job or by hand, would still show. */
function horizonOf({ asOf, historyFrom = asOf }: RecordReach): Instant {
  return Math.min(historyFrom - HOUR_MS, asOf - SURELY_KEPT_MS);
}

function settleUnverified(file: TrackedFile, ledger: Ledger, reach: RecordReach, rules: FileRules): TrackedFile {
  const { asOf, firstRecordAt = asOf, historyFrom = asOf } = reach;
  if (file.arrivedAt < reach.askedFrom) return file;
  if (file.arrivedAt < Math.max(horizonOf(reach), ledger.wipedAt ?? 0, reach.cutBefore ?? 0)) {
    return withFate(file, 'unknown', file.fateAt, asOf);
  }
  if (asOf - Math.max(file.fateAt, reach.resumedAt ?? 0) <= rules.stallMs) return file;
  if (file.loaded || file.rewritten) return withFate(file, 'overwritten', file.arrivedAt, asOf);
  // Only `since:` reaches back this far, and a job that never loaded looks the same as a history that was wiped.
  const beforeAllHistory = file.arrivedAt < Math.min(firstRecordAt, historyFrom, ledger.scopeFrom ?? asOf);
  const doubted = reach.isAudit || rules.manual ? 'unknown' : 'unreadable';
  return withFate(file, beforeAllHistory ? doubted : 'unseen', file.fateAt, asOf);
}

/** Draws the conclusions that need both sides: a file in S3 with no record, and a waiting file that has left S3. */
export function settle(ledger: Ledger, reach: RecordReach, rules: FileRules): Ledger {
  const files = ledger.files.map((each) => {
    const file = each.fate === 'unverified' ? settleUnverified(each, ledger, reach, rules) : each;
    // The record of files may outlive the load history, and with it the only trace of a COPY by hand.
    if (file.fate === 'rejected' && file.foundAt === reach.asOf && file.fateAt < horizonOf(reach)) {
      return { ...file, beyondHistory: true as const };
    }
    const overdue = file.fate === 'unseen' || (file.fate === 'queued' && reach.asOf - file.fateAt > rules.stallMs);
    const left = overdue && file.goneAt !== undefined && !rules.manual;
    return left ? withFate(file, 'lost', file.goneAt ?? reach.asOf, reach.asOf) : file;
  });
  return revise(ledger, { files });
}

/** Applies what people have decided: an acknowledgement, and changes to `ignore:` and `since:`. */
export function applyDecisions(ledger: Ledger, rules: FileRules, acknowledgedThrough?: Instant): Ledger {
  if (ledger.files.every((file) => file.fate === 'loaded')) return ledger;
  const from = scopeStart(ledger, rules) ?? 0;
  const files: TrackedFile[] = [];
  for (const file of ledger.files) {
    const isWaiting = file.fate === 'unseen' || file.fate === 'unverified';
    if ((isWaiting && file.arrivedAt < from) || ((isWaiting || isOpen(file)) && !rules.isData(file))) continue;
    // The next listing takes it in anew.
    if (file.fate === 'out-of-scope' && file.arrivedAt >= from && rules.isData(file)) continue;
    const accepted = isOpen(file) && acknowledgedThrough !== undefined && (file.foundAt ?? 0) <= acknowledgedThrough;
    // A file that had only just joined the queue was no part of what the operator saw.
    const wasShown = file.fate !== 'queued' || (acknowledgedThrough ?? 0) - file.fateAt > rules.stallMs;
    files.push(accepted && wasShown ? { ...file, acknowledged: true } : file);
  }
  return revise(ledger, { files });
}

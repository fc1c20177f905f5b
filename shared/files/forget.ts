import { DAY_MS, type Instant } from '../time.ts';
import { type FileRules, isOpen, type Ledger, revise, type TrackedFile } from './ledger.ts';

/** However old, this many are kept: a quiet feed's keys are the ones that get overwritten. */
export const ALWAYS_KEPT = 300;
const KEEP_SETTLED_MS = 14 * DAY_MS;
/** Files go in batches, so that the ledger is not rewritten for each. */
const BATCH_SHARE = 1.2;
/** How far a ledger may outgrow its size while it waits for a sweep of the prefix. */
const MAX_OVERGROWTH = 5;

export interface Retention {
  now: Instant;
  maxSettled: number;
  /** Every object up to this time has been listed. One that is older than what was forgotten would be passed over. */
  listedThrough: Instant;
}

/** Drops the oldest settled files. Open and unverified files are never dropped. */
export function forgetOldFiles(
  ledger: Ledger,
  rules: FileRules,
  { now, maxSettled, listedThrough }: Retention,
): Ledger {
  if (ledger.files.length <= ALWAYS_KEPT * BATCH_SHARE) return ledger;
  const timeOf = (file: TrackedFile) => Math.max(file.arrivedAt, file.fateAt);
  const isSettled = (file: TrackedFile) =>
    rules.manual ? file.fate !== 'rejected' || !isOpen(file) : file.fate !== 'unverified' && !isOpen(file);
  const times = ledger.files.filter(isSettled).map(timeOf);
  const recent = times.filter((time) => now - time < KEEP_SETTLED_MS).length;
  const keep = Math.max(ALWAYS_KEPT, Math.min(recent, maxSettled));
  if (times.length <= keep * BATCH_SHARE) return ledger;

  times.sort((a, b) => b - a);
  const limit = Math.max(ALWAYS_KEPT, maxSettled) * MAX_OVERGROWTH;
  const forced = times.length > limit * BATCH_SHARE ? (times[limit] ?? 0) : 0;
  const through = Math.max(Math.min(times[keep] ?? 0, listedThrough), forced);
  if (through < (times.at(-1) ?? 0)) return ledger;
  return revise(ledger, {
    files: ledger.files.filter((file) => !isSettled(file) || timeOf(file) > through),
    forgottenThrough: Math.max(through, ledger.forgottenThrough ?? 0),
    unsweptThrough: through > listedThrough ? through : ledger.unsweptThrough,
  });
}

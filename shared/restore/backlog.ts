import type { FileRules, Ledger, TrackedFile } from '../files/ledger.ts';
import { SURELY_KEPT_MS } from '../files/record.ts';
import { earliest, HOUR_MS, type Instant, MINUTE_MS, SECOND_MS } from '../time.ts';
import type { Inquiry } from './inquiry.ts';
import type { Rewind } from './restore.ts';
import { cameAfter, isUndone } from './rollback.ts';

/** How long before the restore's start the last sight of a job's files may be. */
const UNWATCHED_MS = 15 * MINUTE_MS;

/** One job's files since the snapshot, by what the restore means for them. */
export interface Backlog {
  lost: TrackedFile[];
  outstanding: TrackedFile[];
  /** From before the restore, and loaded since it began. */
  reloaded: TrackedFile[];
  /** Delivered since it began: loaded, or too new to be late. */
  loadedSince: TrackedFile[];
  justDelivered: TrackedFile[];
}

/** `ledger` has been rolled back, and `asOf` is when Redshift's record was read. */
export function backlogOf(ledger: Ledger, { snapshotAt, startedAt }: Rewind, rules: FileRules, asOf: Instant): Backlog {
  const backlog: Backlog = { lost: [], outstanding: [], reloaded: [], loadedSince: [], justDelivered: [] };
  const isLater = (file: TrackedFile) => file.arrivedAt >= startedAt;
  const deliveringSince = earliest(ledger.files.filter(isLater).map((file) => file.loaded?.at)) ?? Infinity;

  function listOf(file: TrackedFile): keyof Backlog | undefined {
    const { loaded, rolledBack, goneAt = Infinity } = file;
    if (loaded) {
      if (loaded.at < startedAt || (rolledBack?.loadedAt ?? loaded.firstAt) <= snapshotAt) return undefined;
      return isLater(file) ? 'loadedSince' : 'reloaded';
    }
    if (isUndone(file)) {
      if (file.acknowledged && (rolledBack?.at ?? 0) < startedAt) return undefined;
      // A file that left after the record was read may have been loaded first.
      return goneAt <= asOf ? 'lost' : 'outstanding';
    }
    const waits = ['unverified', 'unseen', 'queued'].includes(file.fate) && !file.acknowledged;
    if (!isLater(file) || !waits || rules.manual) return undefined;
    if (asOf - file.arrivedAt <= rules.stallMs) return 'justDelivered';
    // Once deliveries have been seen to load, a much later stall is not the restore's.
    return file.arrivedAt < Math.max(startedAt + HOUR_MS, deliveringSince) ? 'outstanding' : undefined;
  }

  for (const file of ledger.files.toSorted((a, b) => a.arrivedAt - b.arrivedAt)) {
    const list = listOf(file);
    if (list) backlog[list].push(file);
  }
  return backlog;
}

function isRemembered({ memory, restore, settings }: Inquiry, ledger: Ledger, rewind: Rewind): boolean {
  const versions = memory.jobs.versions.filter((each) => each.name === ledger.job);
  const firstSeenAt = earliest(versions.map((each) => each.firstSeenAt)) ?? Infinity;
  const unwatchedMs = rewind.startedAt - (restore.watchedUntil[ledger.job] ?? 0);
  return (
    firstSeenAt < rewind.startedAt + SECOND_MS &&
    firstSeenAt - rewind.snapshotAt < SURELY_KEPT_MS &&
    unwatchedMs <= Math.max(UNWATCHED_MS, 2 * settings.scheduleMs)
  );
}

/** Redshift's history may survive a restore, be wiped by it, or be rewound to the snapshot with the rest. */
function isInHistory({ now, planned, restore }: Inquiry, ledger: Ledger, rewind: Rewind, rules: FileRules): boolean {
  const { snapshotAt, startedAt } = rewind;
  const recordedAt = (file: TrackedFile) => {
    const at = file.rolledBack?.loadedAt ?? file.loaded?.firstAt ?? (file.fate === 'rejected' ? file.fateAt : Infinity);
    return at < startedAt ? at : undefined;
  };
  const times = ledger.files.flatMap((file) => recordedAt(file) ?? []);
  const firstAt = earliest(times) ?? Infinity;
  const isYoung = now - snapshotAt < SURELY_KEPT_MS;
  if (planned) return isYoung || firstAt <= snapshotAt;

  const unrecorded = ledger.files
    .filter((file) => cameAfter(file, snapshotAt) && file.arrivedAt < startedAt - rules.stallMs)
    .filter((file) => rules.isData(file) && recordedAt(file) === undefined);
  const showsSpan = times.some((at) => at > snapshotAt);
  // An inventory that is too old to be the witness has put loads in the ledger that Redshift may have forgotten.
  const isErased = (ledger.wipedAt ?? 0) >= startedAt || (showsSpan && !restore.look?.jobsInSpan.includes(ledger.job));
  if (restore.watchedUntil[ledger.job] !== undefined && isErased) return false;
  const reachesBack =
    firstAt <= snapshotAt || (isYoung && showsSpan && unrecorded.every((file) => file.arrivedAt > firstAt));
  return reachesBack && (showsSpan || unrecorded.length === 0);
}

/** What shows which files were loaded between the snapshot and the restore. Without it, a lost one leaves no trace. */
export function witnessOf(inquiry: Inquiry, ledger: Ledger, rewind: Rewind, rules: FileRules) {
  // A file from just before the snapshot, whose record and object are both gone, may or may not be in it.
  const isInDoubt = (file: TrackedFile) =>
    file.fate === 'unknown' && file.goneAt !== undefined && rewind.snapshotAt - file.arrivedAt < rules.stallMs;
  if ((ledger.forgottenThrough ?? 0) > rewind.snapshotAt || ledger.files.some(isInDoubt)) return undefined;
  if (!inquiry.planned && isRemembered(inquiry, ledger, rewind)) return 'inventory';
  return isInHistory(inquiry, ledger, rewind, rules) ? 'load history' : undefined;
}

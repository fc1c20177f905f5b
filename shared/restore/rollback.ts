import { type Fate, type FileRules, type Ledger, revise, type TrackedFile, withFate } from '../files/ledger.ts';
import { SURELY_KEPT_MS } from '../files/record.ts';
import { type Instant, SECOND_MS } from '../time.ts';
import type { Rewind } from './restore.ts';

/** Whether what was written at this time is in the warehouse now. A later restore can bring back what one undid. */
function survives(writtenAt: Instant, rewinds: Rewind[]): boolean {
  let until = Infinity;
  for (const { startedAt, snapshotAt } of rewinds.toReversed()) {
    if (startedAt > until) continue;
    if (writtenAt >= startedAt) break;
    until = snapshotAt;
  }
  return writtenAt <= until;
}

/** S3 cuts its times to the second, and no load is quicker than that. */
export function cameAfter(file: TrackedFile, snapshotAt: Instant): boolean {
  return file.arrivedAt > snapshotAt - SECOND_MS;
}

/** Whether the file is owed to its table because of a restore. */
export function isUndone(file: TrackedFile): boolean {
  return file.rolledBack !== undefined && file.loaded === undefined;
}

function undo(file: TrackedFile, rolledBack: NonNullable<TrackedFile['rolledBack']>, now: Instant): TrackedFile {
  const { loaded: _, beyondHistory: __, ...rest } = file;
  const takenUpAgain = ['queued', 'rejected'].includes(file.fate) && file.fateAt >= rolledBack.at;
  return { ...(takenUpAgain ? rest : withFate(rest, 'unverified', rolledBack.at, now)), rolledBack };
}

function redo({ rolledBack: _, foundAt: __, ...file }: TrackedFile, at: Instant): TrackedFile {
  const { arrivedAt, etag } = file;
  return { ...file, fate: 'loaded', fateAt: at, loaded: { at, firstAt: at, arrivedAt, etag } };
}

function rollBackFile(file: TrackedFile, rewinds: Rewind[], rules: FileRules, now: Instant): TrackedFile {
  const { loaded, rolledBack } = file;
  const earlierAt = rolledBack?.loadedAt;
  if (earlierAt !== undefined && survives(earlierAt, rewinds)) return loaded ? file : redo(file, earlierAt);
  // Once the record of the time after a restore has aged out, a reload cannot be ruled out.
  const recent = rewinds.filter(({ startedAt }) => now - startedAt < SURELY_KEPT_MS);

  if (loaded) {
    const contentLoadedAt = loaded.secondContentAt ?? loaded.firstAt;
    if (survives(contentLoadedAt, rewinds) || survives(loaded.at, rewinds)) return file;
    const by = recent.findLast(({ startedAt, snapshotAt }) => snapshotAt < loaded.at && loaded.at < startedAt);
    if (!by) return file;
    const undone = undo(file, { at: by.startedAt, loadedAt: contentLoadedAt }, now);
    // The table still has the rows of the key's earlier content.
    return survives(loaded.firstAt, rewinds) ? { ...undone, rewritten: true } : undone;
  }

  // With no record of a load, all that is known is that a file which came after the snapshot is not in it.
  const last = recent.at(-1);
  if (!last || rolledBack || rules.manual || !rules.isData(file) || file.arrivedAt < (rules.since ?? 0)) return file;
  if (!cameAfter(file, last.snapshotAt) || file.arrivedAt >= last.startedAt) return file;
  // A job whose record begins later, in a history that is whole, was created later.
  if (last.historyKept && file.fate === 'out-of-scope') return file;
  const failedBefore = (file.fate === 'rejected' || file.fate === 'lost') && file.fateAt < last.startedAt;
  return failedBefore || file.acknowledged ? file : undo(file, { at: last.startedAt }, now);
}

/** Takes back the loads that restores have undone and that nothing has repeated since. */
export function rollBack(ledger: Ledger, rewinds: Rewind[], rules: FileRules, now: Instant): Ledger {
  const files = ledger.files.map((file) => rollBackFile(file, rewinds, rules, now));
  // A wiped record makes the job look younger than the files that it owes.
  const scopeFrom = files.reduce(
    (from, file) => (file.rolledBack && from !== undefined ? Math.min(from, file.arrivedAt) : from),
    ledger.scopeFrom,
  );
  return revise(ledger, { files, scopeFrom });
}

interface Standing {
  /** While Redshift may still load the files by itself, a COPY by hand would load them twice. */
  catchingUp: boolean;
  /** The fates that an acknowledged verdict was about. Accepting a broken integration accepts no file. */
  accepted: Fate[];
  acknowledgedThrough?: Instant;
  now: Instant;
}

/** Gives each undone file the fate that the verdict implies, which is what `files` and `recover` go by. */
export function settleUndone(ledger: Ledger, standing: Standing): Ledger {
  const { catchingUp, accepted, acknowledgedThrough = 0, now } = standing;
  const files = ledger.files.map((file): TrackedFile => {
    if (!file.rolledBack || !isUndone(file) || file.acknowledged) return file;
    const takenUp = file.fate === 'queued' || file.fate === 'rejected';
    const fate = file.goneAt !== undefined ? 'lost' : catchingUp ? 'unverified' : 'unseen';
    if (!takenUp && (file.fate !== fate || file.beyondHistory)) {
      const { beyondHistory: _, ...rest } = file;
      return withFate(rest, fate, file.rolledBack.at, now);
    }
    const isAccepted = accepted.includes(file.fate) && (file.foundAt ?? now) <= acknowledgedThrough;
    return isAccepted ? { ...file, acknowledged: true } : file;
  });
  return revise(ledger, { files });
}

/** A file from before the snapshot whose record the restore wiped is not thereby missed. */
export function excuseUnrecorded(ledger: Ledger, { snapshotAt, startedAt }: Rewind, now: Instant): Ledger {
  const files = ledger.files.map((file) => {
    const accused = (file.fate === 'unseen' || file.fate === 'lost') && (file.foundAt ?? 0) >= startedAt;
    const excused = accused && !file.rolledBack && !cameAfter(file, snapshotAt);
    return excused ? withFate(file, 'unknown', file.fateAt, now) : file;
  });
  return revise(ledger, { files });
}

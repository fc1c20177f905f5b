// Applies what people have decided about files: an acknowledgement, and changes to `ignore:` and `since:`.
import type { Instant } from '../time.ts';
import { change, type FileRules, isOpen, type TrackedFile } from './file.ts';
import { type Ledger, revise, scopeStart } from './ledger.ts';

/** Accepts a file as the check at `through` showed it. One that was found later is left as it is. */
export function accept(file: TrackedFile, rules: FileRules, through: Instant): TrackedFile {
  const skipped = file.skipped && file.skipped.foundAt <= through ? change(file, { skipped: undefined }) : file;
  // A file that had only just joined the queue was no part of what the operator saw.
  const wasShown = file.state !== 'queued' || through - file.stateAt > rules.stallMs;
  const isAccepted = isOpen(file, rules) && (file.foundAt ?? 0) <= through && wasShown;
  return isAccepted ? change(skipped, { acknowledged: true, was: undefined }) : skipped;
}

export function applyAcknowledgement(
  ledger: Ledger,
  rules: FileRules,
  through: Instant | undefined,
  covers: (file: TrackedFile) => boolean,
): Ledger {
  if (through === undefined) return ledger;
  return revise(ledger, { files: ledger.files.map((file) => (covers(file) ? accept(file, rules, through) : file)) });
}

/** A listing takes a file in again when the rules change back. */
export function applyRules(ledger: Ledger, rules: FileRules): Ledger {
  const from = scopeStart(ledger, rules) ?? 0;
  const files = ledger.files.map((file) => {
    if (file.state === 'loaded' || file.state === 'out-of-scope') return file;
    const isOnRecord = file.undoneAt !== undefined || file.unloadedAt !== undefined || file.loads !== undefined;
    if (rules.isData(file) && (isOnRecord || file.arrivedAt >= from)) return file;
    const { key, arrivedAt, size, etagCrc, listed, goneAt, loads } = file;
    return { key, arrivedAt, size, etagCrc, listed, goneAt, loads, state: 'out-of-scope' as const, stateAt: arrivedAt };
  });
  return revise(ledger, { files });
}

import type { Instant } from '../../../core/time.ts';
import type { Rewind } from '../../../restore/rewinds.ts';
import type { FileRules } from './file.ts';

/** What every change to a ledger is made under. */
export interface FileContext {
  rules: FileRules;
  /** Oldest first. */
  rewinds: Rewind[];
  /** The time of the check. */
  now: Instant;
}

import type { Instant } from '../../../core/time.ts';
import type { Rewind } from '../../../restore/rewinds.ts';
import type { FileRules } from './file.ts';

/** What every function that changes a ledger is given. */
export interface FileContext {
  rules: FileRules;
  /** Oldest first. */
  rewinds: Rewind[];
  /** The time of the check. */
  now: Instant;
}

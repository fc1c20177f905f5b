import type { Instant } from '../time.ts';
import type { FileRules } from './file.ts';
import type { Rewind } from './rewinds.ts';

/** What every change to a ledger is made under. */
export interface FileContext {
  rules: FileRules;
  /** Oldest first. */
  rewinds: Rewind[];
  /** The time of the check. */
  now: Instant;
}

import { DAY_MS, HOUR_MS, MINUTE_MS } from './time.ts';

/** Bounds on the time and memory of one check. Each defers work to a later check, and none settles a file. */
export interface Limits {
  /** Rows of Redshift's record of files, or of its completed loads, in one statement. */
  rowsPerStatement: number;
  /** At most this many in a scheduled check, which holds the rows of both logs at once, and reads on at the next. */
  rowsPerScheduledStatement: number;
  /** Files that await an answer or a COPY, for all jobs together. */
  openFiles: number;
  keysPerListCall: number;
  keysPerShard: number;
  /** Settled files that stay in a job's ledger before they move to its archive. */
  recentFiles: number;
}

export const LIMITS: Limits = {
  rowsPerStatement: 60_000,
  rowsPerScheduledStatement: 15_000,
  openFiles: 30_000,
  keysPerListCall: 1000,
  keysPerShard: 1000,
  recentFiles: 300,
};

/** A new account may run only ten functions at once, and the Data API's rates are account-wide. */
export const CONCURRENT_CHECKS = 6;

/** Of Redshift's own logs, which keep seven days. A row younger than this that has disappeared did not age out. */
export const HISTORY_KEPT_MS = 6.5 * DAY_MS;

/** Redshift shows a load for up to seven days, and a restore that is missed would leave it counted as loaded. */
export const RESTORE_LOOK_BACK_MS = 7 * DAY_MS;

/** For one look by a command, at one warehouse. */
export const COMMAND_TIME_LIMIT_MS = 3 * MINUTE_MS;

/** After this, that no look has found a problem is no ground for calling a feed healthy. */
export const LONGEST_UNVERIFIED_MS = 6 * HOUR_MS;

/** The slowest schedule is hourly. What happened in a longer gap cannot be dated by the checks. */
export const LONGEST_GAP_IN_CHECKS_MS = 75 * MINUTE_MS;

/** A problem that returns within this time is the same trouble, and one that flaps must stay away this long. */
export const SETTLE_MS = 2 * HOUR_MS;

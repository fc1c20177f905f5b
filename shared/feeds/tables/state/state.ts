// What is remembered of the tables that plain COPYs fill. Nothing in this folder reads anything.

import type { LoadFailure } from '../../../aws-text/load-errors.ts';
import type { Settings } from '../../../config/settings.ts';
import { digest } from '../../../core/digest.ts';
import type { Subject } from '../../../core/finding.ts';
import type { ReadStatus } from '../../../core/reading.ts';
import type { Tallies } from '../../../core/tally.ts';
import type { Instant } from '../../../core/time.ts';
import type { Expected } from '../../../patterns/expected.ts';
import type { DeliveryCursor } from '../../../patterns/punctuality.ts';
import type { VolumeVerdict } from '../../../patterns/volume.ts';
import type { RuleContext } from '../../interface/context.ts';
import type { CommonState } from '../../interface/state.ts';
import { sortWatched, type Watched, type WatchRules } from '../../interface/watched.ts';
import { withoutSchema } from './names.ts';

/** The most tables that are watched. As many again are remembered that may become feeds. */
export const MAX_TABLES = 2000;
export const DAYS_TO_BE_FOUND = 3;

export type CopyFailure = LoadFailure & { file?: string };

export interface Ambiguous {
  completedAt?: Instant;
  abortedAt?: Instant;
  runningSince?: Instant;
}

export interface KnownTable {
  /** In lower case: `database.schema.table`, or `database.table` where Redshift shows no schema. */
  name: string;
  id?: string;
  /** Until it is found, the dates on which it has had a completed COPY. */
  dates?: string[];
  isFound?: true;
  isDeclared?: true;
  /** For a name without a schema: the tables of that name whose schemas are known, and which now get its loads. */
  knownAs?: string[];
  /** A staging table that is named after it, and that COPYs do fill. */
  stagedIn?: string;
  /** The COPYs since its own last load that went either into it or into a namesake in another schema. */
  ambiguous?: Ambiguous;
  /** Why the latest look says nothing of it. */
  doubt?: string;
  /** The end of its last completed COPY, and of the last that loaded rows or had an empty source. */
  lastLoadAt?: Instant;
  loadedAt?: Instant;
  /** The start and the end of the last that loaded rows. */
  filledFrom?: Instant;
  filledAt?: Instant;
  /** What the sources of its latest day have in common. */
  source?: string;
  /** A restore began then, and wiped loads that no look had seen. Its silence is counted from there. */
  wipedAt?: Instant;
  /** A load after `lastLoadAt` and before this would have left Redshift's history before any look could see it. */
  recordFrom?: Instant;
  runningSince?: Instant;
  /** The aborted COPYs since `loadedAt`. With `mayBeMended`, a restore has wiped what came after them. */
  failing?: { since: Instant; lastAt: Instant; mayBeMended?: true; failure?: CopyFailure };
  /** In the last day, and not acknowledged. */
  skipped?: { rows: number; since: Instant };
  unretried?: { total: number; first: string[]; since: Instant };
  patterns?: Patterns;
  /** Its last load before the start of the latest restore. */
  beforeRestore?: { startedAt: Instant; loadedAt: Instant; source?: string };
  /** The files, bytes and rows that the history has, of the days that are read again. */
  counted?: Record<string, number[]>;
  deliveries?: DeliveryCursor;
}

/** What was made of all its loads. That stands while `basis` does, until `validUntil`. */
export interface Patterns {
  basis: string;
  validUntil?: Instant;
  expected?: Expected;
  /** It would be silent, unless it was loaded before `recordFrom`. `expected` then supposes that it was. */
  mayBeSilent?: true;
  /** Only for `wait`. */
  dueFrom?: Instant;
  volume?: VolumeVerdict;
  /** Only with a declared volume: the latest whole delivery, and any that is still coming in. */
  delivery?: { firstAt: Instant; lastAt: Instant; rows: number; bytes: number };
  arriving?: { firstAt: Instant; rows: number; bytes: number; wholeAt: Instant };
}

export interface CopyTables {
  known: KnownTable[];
  lastRead?: ReadStatus;
  /** How many more tables would be feeds, but for the limit. */
  leftOut?: number;
  /** When the loads were last read, and the settings that they were judged by. */
  readAt?: Instant;
  judgedBy?: string;
  /** When AWS first counted a failed load that no look has traced. */
  untracedFailureAt?: Instant;
  /** The loads before this are in the shards, by group of tables. Later ones are read again by each look. */
  readFrom?: Instant;
  shards?: Record<string, string>;
  /** What the latest look has for the history, and when the look before it was. */
  uncounted?: { tallies: Tallies; since: Instant };
}

export interface TablesState extends CommonState {
  copyTables: CopyTables;
}

export type TablesContext = RuleContext<TablesState>;

export const subjectOf = ({ name }: { name: string }): Subject => ({ kind: 'table', name });

/** Whether an earlier look took in its loads. */
export const isRemembered = ({ lastLoadAt, patterns }: KnownTable): boolean => Boolean(lastLoadAt || patterns);

export function isFilledByJob({ filledTables = [] }: CommonState, name: string): boolean {
  return filledTables.some((each) => each === name || withoutSchema(each) === name);
}

export function isFeed(state: CommonState, { name, isFound, isDeclared, knownAs }: KnownTable): boolean {
  return Boolean(isDeclared || (isFound && !knownAs && !isFilledByJob(state, name)));
}

export function hasTables(state: TablesState): boolean {
  return state.copyTables.known.some((each) => isFeed(state, each));
}

export function declaredNames({ tables }: Settings): string[] {
  return [...new Set(Object.keys(tables).map((name) => name.toLowerCase()))];
}

export function settingsDigest({ tables, holidays, calendars }: Settings): string {
  return digest(JSON.stringify([tables, holidays, calendars]));
}

/** One that a job has begun to fill is that job's from then on. */
export function watchedTables(state: TablesState, { settings, operatorActions }: WatchRules): Watched<KnownTable> {
  const [{ known }, declared] = [state.copyTables, new Set(declaredNames(settings))];
  const isWatched = (each: KnownTable) => declared.has(each.name) || isFeed(state, { ...each, isDeclared: undefined });
  const unseen = [...declared].filter((name) => !known.some((each) => each.name === name));
  const watched = sortWatched('table', operatorActions, { seen: known.filter(isWatched), unseen, bornAt: () => 0 });
  const left = known.filter((each) => (each.isFound || each.isDeclared) && !isWatched(each));
  return { ...watched, retired: [...watched.retired, ...left.map(subjectOf)] };
}

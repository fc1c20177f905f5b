import type { TableGroup } from '../core/facts.ts';
import type { Blindness, Reading } from '../core/reading.ts';
import { HOUR_MS, type Instant } from '../core/time.ts';
import type { Unaccounted } from '../feeds/auto-copy/restore/unaccounted.ts';
import type { Result, Verdict } from './result.ts';
import type { Rewind } from './rewinds.ts';

/** How long a job gets to load anything again after a restore. */
export const NO_PROGRESS_MS = HOUR_MS;

/** As the caller named it. */
export interface Source {
  kind: 'snapshot' | 'recovery point';
  /** A name, an id or an ARN. */
  name: string;
  ownerAccount?: string;
}

export interface Snapshot {
  at: Instant;
  /** Missing for a cluster's snapshot. */
  namespaceArn?: string;
}

/** A call that AWS accepted, as CloudTrail records it. */
export interface RestoreCall {
  id: string;
  at: Instant;
  by?: string;
  source?: Source;
  optedOut: boolean;
  /** Set for a table restore, which leaves ingestion alone. */
  table?: string;
}

export type RestoreSignal =
  ({ kind: 'call' } & RestoreCall) | { kind: 'completed' | 'failed' | 'mentioned'; at: Instant };

/** A job that has files in Redshift's record and no definition. */
export interface FormerJob {
  name: string;
  bucket?: string;
  firstFileAt: Instant;
  lastFileAt: Instant;
}

/** What the latest look found out for the restore's sake. */
export interface RestoreLook {
  /** Tables last `Synced` before the restore have a state of their own here. */
  tables?: Reading<TableGroup[]>;
}

/** All signals of one restore, and what has been made of it. */
export interface Restore {
  /** Without `call`, only the time of the first sign of it. */
  startedAt: Instant;
  call?: RestoreCall;
  noticedAt: Instant;
  snapshot?: Snapshot;
  snapshotGap?: Blindness;
  /** When AWS said that it ended, and when a check first found it over. */
  endedAt?: Instant;
  seenOverAt?: Instant;
  failed?: true;
  /** The stack was not listening when it ended, so an event that said it failed may have been lost. */
  unheard?: true;
  /** Somebody has accepted that it failed. */
  acknowledged?: true;
  /** Until when the files of each ledger had been watched, by the time it was noticed. */
  watchedUntil: Record<string, Instant>;
  /** The feeds and integrations that had alerted by themselves by then. */
  alreadyAlerted: string[];
  paidLooks: Instant[];
  /** The first look after it that showed all jobs. */
  jobsSeenAt?: Instant;
  /** By the name of each job that it may have lost files of without trace. */
  unaccounted?: Record<string, Unaccounted>;
  look?: RestoreLook;
  results?: Result[];
  /** Set once nothing is catching up any more, or something has failed. */
  conclusion?: { verdict: Verdict; at: Instant; afterFailure: boolean };
}

/** The restore that the warehouse's data now descends from. */
export function currentRestore(memory: { restores?: Restore[] }): Restore | undefined {
  return memory.restores?.findLast((each) => !each.failed);
}

export function withRestore<Memory extends { restores?: Restore[] }>(
  memory: Memory,
  before: Restore,
  changes: Partial<Restore>,
): Memory {
  return { ...memory, restores: memory.restores?.map((each) => (each === before ? { ...each, ...changes } : each)) };
}

export function rewindsOf(restores: Restore[] = []): Rewind[] {
  return restores.flatMap(({ snapshot, startedAt, failed, unheard, endedAt }) =>
    snapshot && !failed ? [{ snapshotAt: snapshot.at, startedAt, unconfirmed: endedAt ? undefined : unheard }] : [],
  );
}

export function isOver({ endedAt, seenOverAt }: Restore): boolean {
  return endedAt !== undefined || seenOverAt !== undefined;
}

export function describeSource(source: Source | undefined): string {
  return source ? `${source.kind} ${source.name}` : 'an unknown snapshot';
}

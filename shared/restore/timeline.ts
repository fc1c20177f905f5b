import type { Memory } from '../check/state.ts';
import { HOUR_MS, type Instant, latest, MINUTE_MS } from '../core/time.ts';
import { newestVersions } from '../core/versions.ts';
import type { Restore, RestoreCall, RestoreSignal } from './restore.ts';

/** A restore that has not ended by then is not what a later signal, or a later MODIFYING, is about. */
export const LONGEST_RESTORE_MS = 6 * HOUR_MS;
/** Two sources date the same moment up to this far apart. */
const SKEW_MS = 2 * MINUTE_MS;
const RESTORES_KEPT = 100;

/** Up to then no file of each ledger can have escaped us. */
export function watchedUntil({ coverage }: Pick<Memory, 'coverage'>): Restore['watchedUntil'] {
  const entries = Object.entries(coverage).map(([id, { record, listing }]) => [
    id,
    latest([record?.readAt, listing?.sweptAsOf]),
  ]);
  return Object.fromEntries(entries);
}

/** What an earlier restore's verdict muted has not alerted. */
function alreadyAlerted({ integrations, cadence, restores = [] }: Memory): string[] {
  // Nor has what broke while the last restore had no verdict yet.
  const last = restores.at(-1);
  if (last && !last.results && !last.failed) return last.alreadyAlerted;
  const muted = restores.flatMap(({ results = [] }) => results.filter((each) => each.verdict === 'fail'));
  const broken = newestVersions(integrations)
    .filter(({ status, goneAt }) => goneAt !== undefined || status === 'failed' || status === 'needs_attention')
    .map(({ name }) => name);
  const stopped = cadence.troubles.flatMap((each) => /^job-(?:orphaned|missing) (.*)/s.exec(each)?.[1] ?? []);
  return [...broken, ...stopped].filter(
    (name) => !muted.some(({ subject, integration }) => subject.name === name || integration === name),
  );
}

/** `memory` is as the last check left it. */
export function openRestore(memory: Memory, startedAt: Instant, now: Instant): Restore {
  return {
    startedAt,
    noticedAt: now,
    watchedUntil: watchedUntil(memory),
    alreadyAlerted: alreadyAlerted(memory),
    paidLooks: [],
  };
}

/** A record that earlier signals opened, and that this call began. */
function awaitingCall(restores: Restore[], { at }: RestoreCall): Restore | undefined {
  const next = restores.find((each) => each.startedAt >= at - (each.call ? 0 : SKEW_MS));
  return next && !next.call && next.startedAt - at < LONGEST_RESTORE_MS ? next : undefined;
}

function underWayAt(restores: Restore[], { kind, at }: RestoreSignal): Restore | undefined {
  const last = restores.findLast((each) => each.startedAt <= at + (each.call ? 0 : LONGEST_RESTORE_MS));
  if (!last || at - last.startedAt > LONGEST_RESTORE_MS) return undefined;
  // An integration may report on a restore well after its end, but a restore ends only once.
  const overAt = last.endedAt ?? (last.call ? last.seenOverAt : undefined) ?? at;
  return kind === 'mentioned' || at <= overAt + SKEW_MS ? last : undefined;
}

function changesFrom(signal: RestoreSignal, restore: Restore): Partial<Restore> {
  if (signal.kind === 'call') {
    const { kind: _, ...call } = signal;
    return { call, startedAt: call.at };
  }
  const startedAt = Math.min(restore.startedAt, signal.at);
  if (signal.kind === 'mentioned') return { startedAt };
  return { startedAt, endedAt: restore.endedAt ?? signal.at, ...(signal.kind === 'failed' && { failed: true }) };
}

function takeSignal(memory: Memory, signal: RestoreSignal, open: (startedAt: Instant) => Restore): Memory {
  const { restores = [], tableRestore } = memory;
  if (signal.kind === 'call' && signal.table) {
    return signal.at > (tableRestore?.at ?? 0) ? { ...memory, tableRestore: signal } : memory;
  }
  if (signal.kind === 'call' && restores.some(({ call }) => call?.id === signal.id)) return memory;

  const known = signal.kind === 'call' ? awaitingCall(restores, signal) : underWayAt(restores, signal);
  const restore = known ?? open(signal.at);
  const all = [...restores.filter((each) => each !== known), { ...restore, ...changesFrom(signal, restore) }];
  return { ...memory, restores: all.sort((a, b) => a.startedAt - b.startedAt).slice(-RESTORES_KEPT) };
}

/** Makes one record of all signals of one restore, in whatever order and however often they come. */
export function takeSignals(memory: Memory, before: Memory, signals: RestoreSignal[], now: Instant): Memory {
  return signals
    .toSorted((a, b) => a.at - b.at)
    .reduce((taken, signal) => takeSignal(taken, signal, (at) => openRestore(before, at, now)), memory);
}

/** A restored cluster is a new one, so its creation is the restore's start. Its `RestoreStatus` may stay for good. */
export function takeClusterStatus(memory: Memory, before: Memory, notBefore: Instant, now: Instant): Memory {
  const { restoreStatus, createdAt } = memory.warehouse ?? {};
  if (!restoreStatus || createdAt === undefined) return memory;
  const { restores = [] } = memory;
  const known = restores.findLast((each) => Math.abs(each.startedAt - createdAt) < LONGEST_RESTORE_MS);
  if (!known && createdAt < notBefore) return memory;
  const restore = known ?? openRestore(before, createdAt, now);
  const noted = { ...restore, ...(restoreStatus === 'failed' && { failed: true as const }) };
  const all = [...restores.filter((each) => each !== known), noted];
  return { ...memory, restores: all.sort((a, b) => a.startedAt - b.startedAt) };
}

/** Whether any of the signals would change the record. */
export function isNews(memory: Memory, signals: RestoreSignal[] = []): boolean {
  const recordOf = ({ restores, tableRestore }: Memory) => JSON.stringify([restores, tableRestore]);
  return recordOf(takeSignals(memory, memory, signals, 0)) !== recordOf(memory);
}

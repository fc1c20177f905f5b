import type { WarehouseFacts } from '../core/facts.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import type { Restore, RestoreCall, RestoreSignal, RestoreState } from './restore.ts';

/** A restore that has not ended by then is not what a later signal, or a later MODIFYING, is about. */
export const LONGEST_RESTORE_MS = 6 * HOUR_MS;
/** Two sources date the same moment up to this far apart. */
const SKEW_MS = 2 * MINUTE_MS;
const RESTORES_KEPT = 100;

/** Gives a restore of which only the start is known yet. */
export type OpenRestore = (startedAt: Instant) => Restore;

/** A restore that only events have told of so far, and that this call began. */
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

function takeSignal<State extends RestoreState>(state: State, signal: RestoreSignal, open: OpenRestore): State {
  const { restores = [], tableRestore } = state;
  if (signal.kind === 'call' && signal.table) {
    return signal.at > (tableRestore?.at ?? 0) ? { ...state, tableRestore: signal } : state;
  }
  if (signal.kind === 'call' && restores.some(({ call }) => call?.id === signal.id)) return state;

  const known = signal.kind === 'call' ? awaitingCall(restores, signal) : underWayAt(restores, signal);
  const restore = known ?? open(signal.at);
  const all = [...restores.filter((each) => each !== known), { ...restore, ...changesFrom(signal, restore) }];
  return { ...state, restores: all.sort((a, b) => a.startedAt - b.startedAt).slice(-RESTORES_KEPT) };
}

/** Joins all signals of one restore, in whatever order and however often they come. */
export function takeSignals<State extends RestoreState>(
  state: State,
  signals: RestoreSignal[],
  open: OpenRestore,
): State {
  return signals.toSorted((a, b) => a.at - b.at).reduce((taken, signal) => takeSignal(taken, signal, open), state);
}

/** A restored cluster is a new one, so its creation is the restore's start. Its `RestoreStatus` may stay for good. */
export function takeClusterStatus<State extends RestoreState>(
  state: State,
  cluster: WarehouseFacts | undefined,
  notBefore: Instant,
  open: OpenRestore,
): State {
  const { restoreStatus, createdAt } = cluster ?? {};
  if (!restoreStatus || createdAt === undefined) return state;
  const { restores = [] } = state;
  const known = restores.findLast((each) => Math.abs(each.startedAt - createdAt) < LONGEST_RESTORE_MS);
  if (!known && createdAt < notBefore) return state;
  const restore = known ?? open(createdAt);
  const noted = { ...restore, ...(restoreStatus === 'failed' && { failed: true as const }) };
  const all = [...restores.filter((each) => each !== known), noted];
  return { ...state, restores: all.sort((a, b) => a.startedAt - b.startedAt) };
}

/** Whether any of the signals says something that is not known yet. */
export function isNews(state: RestoreState, signals: RestoreSignal[] = []): boolean {
  const textOf = ({ restores, tableRestore }: RestoreState) => JSON.stringify([restores, tableRestore]);
  const open: OpenRestore = (startedAt) => ({
    startedAt,
    noticedAt: 0,
    watchedUntil: {},
    alreadyAlerted: [],
    paidLooks: [],
  });
  return textOf(takeSignals(state, signals, open)) !== textOf(state);
}

import { HOUR_MS, MINUTE_MS } from '../core/time.ts';
import { SURELY_KEPT_MS } from '../feeds/auto-copy/files/coverage.ts';
import type { Task } from '../feeds/interface/read-policy.ts';
import { readSnapshot } from '../restore/read/snapshots.ts';
import { currentRestore, describeSource, type Restore, type RestoreSignal } from '../restore/restore.ts';
import { LONGEST_RESTORE_MS, takeClusterStatus, takeSignals } from '../restore/timeline.ts';
import type { Memory } from './state.ts';

/** What others have learned of a warehouse's restores since its last check. */
export interface RestoreNews {
  signals: RestoreSignal[];
  /** Whether CloudTrail's history could be read, if that was tried. */
  trail?: { gap: Memory['trailGap'] };
}

/** The status may not show a restore in the moment that it is accepted. */
const STATUS_DELAY_MS = MINUTE_MS;

/** A recovery point lasts a day, so its time is looked up at once. */
async function dateSnapshot({ probe, mode }: Task, restore: Restore): Promise<Partial<Restore>> {
  const { call, snapshot, snapshotGap, startedAt } = restore;
  const givenUp = mode === 'scheduled' && snapshotGap && !snapshotGap.transient;
  if (!call?.source || snapshot || givenUp) return {};
  const reading = await readSnapshot(probe, call.source);
  if (reading.state === 'blind') return { snapshotGap: reading };
  // A snapshot taken after the restore only has the same name.
  if (reading.value && reading.value.at <= startedAt + MINUTE_MS) {
    return { snapshot: reading.value, snapshotGap: undefined };
  }
  const cause = `The ${describeSource(call.source)} no longer exists.`;
  return { snapshotGap: { cause, cure: "Compare the table with the producer's own list." } };
}

/** Only an event says that a Serverless restore failed, so silence means success only if the stack was there to hear. */
function wasUnheard({ probe, settings, stage }: Task, before: Memory, { startedAt, noticedAt }: Restore): boolean {
  if (!stage || probe.place.kind !== 'workgroup') return false;
  const checkedAt = Math.max(startedAt, before.statusSight?.state === 'seen' ? before.statusSight.asOf : 0);
  const absentMs = Math.max(noticedAt - startedAt, probe.runtime.now() - checkedAt);
  return (before.lostAt ?? 0) > startedAt || absentMs > Math.max(HOUR_MS, 2 * settings.scheduleMs);
}

function noteEnd(task: Task, before: Memory, { warehouse, statusSight }: Memory, restore: Restore): Partial<Restore> {
  const { probe, decisions } = task;
  const now = probe.runtime.now();
  const { startedAt, seenOverAt, endedAt, failed, noticedAt } = restore;
  const isBack = statusSight?.state === 'seen' && warehouse?.condition === 'available';
  const isOver = (isBack && now - startedAt >= STATUS_DELAY_MS) || now - startedAt > LONGEST_RESTORE_MS;
  const ack = decisions.acknowledgements.find((each) => each.subject.kind === 'warehouse');
  const accepted = failed && (ack?.through ?? 0) >= Math.max(noticedAt, endedAt ?? 0);
  return {
    seenOverAt: seenOverAt ?? (isOver ? now : undefined),
    ...(seenOverAt === undefined && wasUnheard(task, before, restore) && { unheard: true }),
    ...(accepted && { acknowledged: true }),
  };
}

/** Brings the record of restores up to date, without SQL. `before` is the memory as the last check left it. */
export async function noticeRestores(task: Task, before: Memory, fresh: Memory, news?: RestoreNews): Promise<Memory> {
  const now = task.probe.runtime.now();
  const told = takeSignals(fresh, before, news?.signals ?? [], now);
  const notBefore = { scheduled: now - SURELY_KEPT_MS, 'on-demand': Infinity, audit: 0 }[task.mode];
  const memory = {
    ...takeClusterStatus(told, before, notBefore, now),
    ...(news?.trail && { trailGap: news.trail.gap }),
  };
  if (!memory.restores) return memory;

  const current = currentRestore(memory);
  const restores = memory.restores.map(async (each) => {
    const matters = each === current || task.mode !== 'on-demand' || now - each.startedAt < SURELY_KEPT_MS;
    return { ...each, ...noteEnd(task, before, memory, each), ...(matters && (await dateSnapshot(task, each))) };
  });
  return { ...memory, restores: await Promise.all(restores) };
}

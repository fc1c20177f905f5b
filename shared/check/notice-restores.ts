import { CATALOGUE } from '../core/catalogue.ts';
import { SURELY_KEPT_MS } from '../core/limits.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { newestVersions } from '../core/versions.ts';
import type { Task } from '../feeds/interface/check-context.ts';
import { ALL_KINDS, type Memory } from '../feeds/kinds.ts';
import { readSnapshot } from '../restore/read/snapshots.ts';
import { currentRestore, describeSource, type Restore, type RestoreNews } from '../restore/restore.ts';
import { LONGEST_RESTORE_MS, type OpenRestore, takeClusterStatus, takeSignals } from '../restore/timeline.ts';
import { problemsAwaitingSql } from '../sql-budget/outcome.ts';

/** The status may not show a restore in the moment that it is accepted. */
const STATUS_DELAY_MS = MINUTE_MS;

/** A recovery point lasts a day, so its time is looked up at once. */
async function dateSnapshot({ probe, policy }: Task, restore: Restore): Promise<Partial<Restore>> {
  const { call, snapshot, snapshotGap, startedAt } = restore;
  const givenUp = policy.hasNextCheck && snapshotGap && !snapshotGap.transient;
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
  const open = restoreOpener(before, now);
  const told = takeSignals(fresh, news?.signals ?? [], open);
  const notBefore = now - task.policy.restoreLookBackMs;
  const memory = {
    ...takeClusterStatus(told, told.warehouse, notBefore, open),
    ...(news?.trail && { trailGap: news.trail.gap }),
  };
  if (!memory.restores) return memory;

  const current = currentRestore(memory);
  const restores = memory.restores.map(async (each) => {
    const matters = each === current || task.policy.restoreLookBackMs > 0 || now - each.startedAt < SURELY_KEPT_MS;
    return { ...each, ...noteEnd(task, before, memory, each), ...(matters && (await dateSnapshot(task, each))) };
  });
  return { ...memory, restores: await Promise.all(restores) };
}

/** The feeds and integrations that have alerted by themselves. What a restore has muted is not among them. */
function alreadyAlerted({ integrations, cadence, restores = [] }: Memory): string[] {
  // Whatever broke while the last restore had no verdict was muted.
  const last = restores.at(-1);
  if (last && !last.results && !last.failed) return last.alreadyAlerted;
  const muted = restores.flatMap(({ results = [] }) => results.filter((each) => each.verdict === 'fail'));
  const broken = newestVersions(integrations)
    .filter(({ status, goneAt }) => goneAt !== undefined || status === 'failed' || status === 'needs_attention')
    .map(({ name }) => name);
  const stopped = problemsAwaitingSql(cadence).flatMap(({ code, name }) => (CATALOGUE[code].stopsFeed ? name : []));
  return [...broken, ...stopped].filter(
    (name) => !muted.some(({ subject, integration }) => subject.name === name || integration === name),
  );
}

/** Begins the account of a restore from `memory`, which is as the last check left it. */
export function restoreOpener(memory: Memory, now: Instant): OpenRestore {
  return (startedAt) => ({
    startedAt,
    noticedAt: now,
    watchedUntil: watchedUntilIn(memory),
    alreadyAlerted: alreadyAlerted(memory),
    paidLooks: [],
  });
}

export function watchedUntilIn(memory: Memory): Restore['watchedUntil'] {
  return Object.assign({}, ...ALL_KINDS.map((kind) => kind.restore.watchedUntil?.(memory)));
}

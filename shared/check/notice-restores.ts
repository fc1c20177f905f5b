import { CATALOGUE } from '../core/catalogue.ts';
import { HISTORY_KEPT_MS } from '../core/limits.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../core/time.ts';
import { newestVersions } from '../core/versions.ts';
import type { CheckContext } from '../feeds/interface/check-context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';
import { hasAlerted } from '../restore/mute.ts';
import { readSnapshot } from '../restore/read/snapshots.ts';
import { currentRestore, describeSource, type Restore, type RestoreNews } from '../restore/restore.ts';
import { LONGEST_RESTORE_MS, type OpenRestore, takeClusterStatus, takeSignals } from '../restore/timeline.ts';
import { problemsAwaitingSql } from '../sql-budget/outcome.ts';

/** The status may not show a restore in the moment that it is accepted. */
const STATUS_DELAY_MS = MINUTE_MS;

/** A recovery point lasts a day, so its time is looked up at once. */
async function dateSnapshot({ aws, policy }: CheckContext, restore: Restore): Promise<Partial<Restore>> {
  const { call, snapshot, snapshotGap, startedAt } = restore;
  const givenUp = policy.hasNextCheck && snapshotGap && !snapshotGap.transient;
  if (!call?.source || snapshot || givenUp) return {};
  const reading = await readSnapshot(aws, call.source);
  if (reading.state === 'blind') return { snapshotGap: reading };
  // A snapshot taken after the restore only has the same name.
  if (reading.value && reading.value.at <= startedAt + MINUTE_MS) {
    return { snapshot: reading.value, snapshotGap: undefined };
  }
  const cause = `The ${describeSource(call.source)} no longer exists.`;
  return { snapshotGap: { cause, cure: "Compare the table with the producer's own list." } };
}

/** Only an event says that a Serverless restore failed, so silence means success only if the stack was there to hear. */
function wasUnheard(
  { aws, settings, stage }: CheckContext,
  before: WarehouseState,
  { startedAt, noticedAt }: Restore,
): boolean {
  if (!stage || aws.place.kind !== 'workgroup') return false;
  const checkedAt = Math.max(startedAt, before.statusRead?.state === 'seen' ? before.statusRead.asOf : 0);
  const absentMs = Math.max(noticedAt - startedAt, aws.runtime.now() - checkedAt);
  return (before.lostAt ?? 0) > startedAt || absentMs > Math.max(HOUR_MS, 2 * settings.scheduleMs);
}

function noteEnd(
  check: CheckContext,
  before: WarehouseState,
  { warehouse, statusRead }: WarehouseState,
  restore: Restore,
): Partial<Restore> {
  const { aws, operatorActions } = check;
  const now = aws.runtime.now();
  const { startedAt, seenOverAt, endedAt, failed, noticedAt } = restore;
  const isBack = statusRead?.state === 'seen' && warehouse?.condition === 'available';
  const isOver = (isBack && now - startedAt >= STATUS_DELAY_MS) || now - startedAt > LONGEST_RESTORE_MS;
  const ack = operatorActions.acknowledgements.find((each) => each.subject.kind === 'warehouse');
  const accepted = failed && (ack?.through ?? 0) >= Math.max(noticedAt, endedAt ?? 0);
  return {
    seenOverAt: seenOverAt ?? (isOver ? now : undefined),
    ...(seenOverAt === undefined && wasUnheard(check, before, restore) && { unheard: true }),
    ...(accepted && { acknowledged: true }),
  };
}

/** Brings the timeline of restores up to date, without SQL. `before` is the state as the last check left it. */
export async function noticeRestores(
  check: CheckContext,
  before: WarehouseState,
  fresh: WarehouseState,
  news?: RestoreNews,
): Promise<WarehouseState> {
  const now = check.aws.runtime.now();
  const open = restoreOpener(before, now);
  const told = takeSignals(fresh, news?.signals ?? [], open);
  const notBefore = now - check.policy.restoreLookBackMs;
  const state = {
    ...takeClusterStatus(told, told.warehouse, notBefore, open),
    ...(news?.trail && { trailGap: news.trail.gap }),
  };
  if (!state.restores) return state;

  const current = currentRestore(state);
  const restores = state.restores.map(async (each) => {
    const matters = each === current || check.policy.restoreLookBackMs > 0 || now - each.startedAt < HISTORY_KEPT_MS;
    return { ...each, ...noteEnd(check, before, state, each), ...(matters && (await dateSnapshot(check, each))) };
  });
  return { ...state, restores: await Promise.all(restores) };
}

/** The feeds and integrations that have alerted by themselves. What a restore has muted is not among them. */
function alreadyAlerted({ integrations, sqlBudget, restores = [] }: WarehouseState): string[] {
  // Whatever broke while the last restore had no verdict was muted.
  const last = restores.at(-1);
  if (last && !last.results && !last.failed) return last.alreadyAlerted;
  const muted = restores.flatMap((restore) =>
    (restore.results ?? []).filter((each) => each.verdict === 'fail' && !hasAlerted(each, restore)),
  );
  const broken = newestVersions(integrations)
    .filter(({ status, goneAt }) => goneAt !== undefined || status === 'failed' || status === 'needs_attention')
    .map(({ name }) => name);
  const stopped = problemsAwaitingSql(sqlBudget).flatMap(({ code, name }) => (CATALOGUE[code].stopsFeed ? name : []));
  return [...broken, ...stopped].filter(
    (name) => !muted.some(({ subject, integration }) => subject.name === name || integration === name),
  );
}

/** Begins a restore from `state`, which is as the last check left it. */
export function restoreOpener(state: WarehouseState, now: Instant): OpenRestore {
  return (startedAt) => ({
    startedAt,
    noticedAt: now,
    watchedUntil: watchedUntilIn(state),
    alreadyAlerted: alreadyAlerted(state),
    paidLooks: [],
  });
}

export function watchedUntilIn(state: WarehouseState): Restore['watchedUntil'] {
  return Object.assign({}, ...ALL_KINDS.map((kind) => kind.restore.watchedUntil?.(state)));
}

import { withProbe } from '../aws/call.ts';
import type { Runtime } from '../aws/runtime.ts';
import { type Settings, settingsFor } from '../config/settings.ts';
import type { TypedOptions } from '../core/command-line.ts';
import type { Decisions } from '../core/operator-actions.ts';
import type { Judgement } from '../core/report.ts';
import type { ShardStore } from '../core/shard-store.ts';
import { type Instant, latest } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import type { Task } from '../feeds/interface/check-context.ts';
import { limitsUnder, type ReadPolicy } from '../feeds/interface/read-policy.ts';
import type { Memory } from '../feeds/kinds.ts';
import { lastWindow } from '../patterns/windows.ts';
import type { RestoreNews } from '../restore/restore.ts';
import { noteTroubles } from '../sql-budget/outcome.ts';
import { sqlBlindSpots } from './blind-spots.ts';
import { sceneOf } from './context.ts';
import { inTurn } from './each-kind.ts';
import { followRestore } from './follow-restore.ts';
import { judge } from './judge.ts';
import { noticeRestores } from './notice-restores.ts';
import { describeSql, noteAnswer, planSql } from './plan-sql.ts';
import { readFreeSignals } from './read-free.ts';
import { lookAgainIfInDoubt, lookWithSql } from './sql-look.ts';

export interface CheckRequest {
  warehouse: Warehouse;
  /** Never modified. */
  memory: Memory;
  /** Where the archives of that memory's ledgers are. */
  shards?: ShardStore;
  decisions: Decisions;
  /** The deployed stage that those two come from. */
  stage?: string;
  /** For the commands that findings offer. */
  typed?: TypedOptions;
  policy: ReadPolicy;
  /** Statements still running by this time are cancelled, and what they would have told is unknown. */
  deadline: Instant;
  /** Judges this feed and its causes alone. The memory that results is not one to store. */
  onlyFeed?: string;
  /** Default: what the configuration gives for the warehouse. */
  settings?: Settings;
  restoreNews?: RestoreNews;
  /** Stores the memory before a look that may be paid is submitted, so that a crash cannot undo the debit. */
  checkpoint?(memory: Memory): Promise<void>;
}

export interface CheckResult extends Judgement {
  memory: Memory;
}

async function check(task: Task, request: CheckRequest): Promise<CheckResult> {
  const { probe, settings, onlyFeed } = task;
  const { runtime, place: warehouse } = probe;
  const maintenance = lastWindow(settings.maintenance, runtime.now());
  const inMaintenance = (maintenance?.end ?? 0) > runtime.now();

  const { memory: fresh, metrics } = await readFreeSignals(task, request.memory);
  const noticed = await noticeRestores(task, request.memory, fresh, request.restoreNews);
  const signalled = await inTurn(noticed, (kind, each) => kind.prepare?.(task, each));
  const resumedAt = latest([signalled.resumedAt, maintenance?.end]);

  const { decision, memory: debited } = planSql(task, signalled, metrics, inMaintenance);
  runtime.log.info('Decided on SQL', {
    warehouse: warehouseId(warehouse),
    look: decision.look,
    reason: decision.reason,
  });
  if (decision.look !== 'no' && warehouse.kind === 'workgroup') await request.checkpoint?.(debited);

  let memory = debited;
  if (decision.look !== 'no') {
    memory = await lookWithSql(task, debited, resumedAt);
    if (memory.sql?.answered) memory = await noteAnswer(task, memory, metrics);
    memory = await lookAgainIfInDoubt(task, memory, resumedAt);
  }
  memory = await followRestore(task, memory, decision.look !== 'no');
  memory = await inTurn(memory, (kind, each) => kind.finish?.(task, each));

  const now = runtime.now();
  const judgement = judge(
    { ...sceneOf(task, memory), metrics, resumedAt },
    { sql: describeSql(task, request.memory, memory, decision), maintenance, onlyFeed },
  );

  const settled = memory.sql?.answered ? (decision.settles ?? []) : [];
  const cadence = noteTroubles(memory.cadence, judgement.assessments, sqlBlindSpots(memory).length > 0, settled, now);
  return { ...judgement, memory: { ...memory, cadence } };
}

/** One check of one warehouse, for the CLI and the Lambda alike. What AWS refuses or fails to answer becomes a finding. */
export function runCheck(runtime: Runtime, request: CheckRequest): Promise<CheckResult> {
  const { warehouse, deadline, policy, decisions, onlyFeed, stage, typed, shards } = request;
  const settings = request.settings ?? settingsFor(runtime.config, runtime.home, warehouse);
  const limits = limitsUnder(policy, runtime.limits);
  return withProbe(runtime, warehouse, deadline, (probe) =>
    check({ probe, policy, limits, settings, decisions, onlyFeed, stage, typed, shards }, request),
  );
}

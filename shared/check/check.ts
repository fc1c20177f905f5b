import { withProbe } from '../aws/call.ts';
import type { Runtime } from '../aws/runtime.ts';
import { type Settings, settingsFor } from '../config/settings.ts';
import type { TypedOptions } from '../core/command-line.ts';
import type { Decisions } from '../core/operator-actions.ts';
import { known } from '../core/reading.ts';
import type { Judgement } from '../core/report.ts';
import type { ShardStore } from '../core/shard-store.ts';
import { type Instant, latest } from '../core/time.ts';
import { type Warehouse, warehouseId } from '../core/warehouse.ts';
import { archiveSettled } from '../feeds/auto-copy/read/archive.ts';
import { openLedgers } from '../feeds/auto-copy/read/open-ledgers.ts';
import { askAgainAboutUploads } from '../feeds/auto-copy/state/late-uploads.ts';
import type { Mode, Task } from '../feeds/interface/read-policy.ts';
import { lastWindow } from '../patterns/windows.ts';
import { noteTroubles } from '../sql-budget/outcome.ts';
import { sqlBlindSpots } from './blind-spots.ts';
import { sceneOf } from './context.ts';
import { followRestore } from './follow-restore.ts';
import { judge } from './judge.ts';
import { noticeRestores, type RestoreNews } from './notice-restores.ts';
import { describeSql, noteAnswer, planSql } from './plan-sql.ts';
import { readFreeSignals } from './read-free.ts';
import { lookWithSql } from './sql-look.ts';
import type { Memory } from './state.ts';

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
  mode: Mode;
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
  const signalled = await openLedgers(task, await noticeRestores(task, request.memory, fresh, request.restoreNews));
  const resumedAt = latest([signalled.resumedAt, maintenance?.end]);

  const { decision, memory: debited } = planSql(task, signalled, known(metrics), inMaintenance);
  runtime.log.info('Decided on SQL', {
    warehouse: warehouseId(warehouse),
    look: decision.look,
    reason: decision.reason,
  });
  if (decision.look !== 'no' && warehouse.kind === 'workgroup') await request.checkpoint?.(debited);

  let memory = debited;
  if (decision.look !== 'no') {
    const look = await lookWithSql(task, debited, resumedAt);
    memory = look.memory.sql?.answered ? noteAnswer(task, look.memory, known(metrics), look.totals) : look.memory;
    if (task.mode !== 'scheduled') memory = await askAgainAboutUploads(task, memory, resumedAt);
  }
  memory = await archiveSettled(task, await followRestore(task, memory, decision.look !== 'no'));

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
  const { warehouse, deadline, mode, decisions, onlyFeed, stage, typed, shards } = request;
  const settings = request.settings ?? settingsFor(runtime.config, runtime.home, warehouse);
  return withProbe(runtime, warehouse, deadline, (probe) =>
    check({ probe, mode, settings, decisions, onlyFeed, stage, typed, shards }, request),
  );
}

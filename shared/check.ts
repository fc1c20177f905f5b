import { noteTroubles } from './cadence/outcome.ts';
import type { TypedOptions } from './command-line.ts';
import { type Settings, settingsFor } from './config/settings.ts';
import { sqlBlindSpots } from './findings/blindness.ts';
import { judge } from './findings/judge.ts';
import type { Judgement } from './findings/report.ts';
import type { Decisions } from './memory/decisions.ts';
import type { Memory } from './memory/memory.ts';
import type { ShardStore } from './memory/shard-store.ts';
import { withProbe } from './observe/probe.ts';
import { known } from './reading.ts';
import { lastWindow } from './rhythm/windows.ts';
import type { Runtime } from './runtime.ts';
import { archiveSettled } from './steps/archive.ts';
import { askAgainAboutUploads } from './steps/ask-again.ts';
import { followRestore } from './steps/follow-restore.ts';
import { readFreeSignals } from './steps/free-signals.ts';
import { noticeRestores, type RestoreNews } from './steps/notice-restores.ts';
import { openLedgers } from './steps/open-ledgers.ts';
import { describeSql, noteAnswer, planSql } from './steps/plan-sql.ts';
import { sceneOf } from './steps/scene.ts';
import { lookWithSql } from './steps/sql-look.ts';
import type { Mode, Task } from './steps/task.ts';
import { type Instant, latest } from './time.ts';
import { type Warehouse, warehouseId } from './warehouse.ts';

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

import type { FreeMetrics } from '../core/facts.ts';
import { blind } from '../core/reading.ts';
import type { Report } from '../core/report.ts';
import { SECOND_MS } from '../core/time.ts';
import type { LoadTotals } from '../feeds/auto-copy/read/load-statements.ts';
import { calibrate } from '../feeds/auto-copy/rules/load-counts.ts';
import type { Task } from '../feeds/interface/read-policy.ts';
import { statusSignals } from '../feeds/zero-etl/rules/suspicions.ts';
import { looksPerDay, usdPerLook, withinDay } from '../sql-budget/allowance.ts';
import { type Decision, decideOnSql } from '../sql-budget/decide.ts';
import { debit } from '../sql-budget/outcome.ts';
import { planRestoreLook } from './follow-restore.ts';
import { situationOf, whyNoSql } from './free-signals.ts';
import type { Memory } from './state.ts';
import { watchedIn } from './watched.ts';

/** With less, a look would be debited, and billed, only to be cancelled. */
const LEAST_TIME_FOR_SQL_MS = 20 * SECOND_MS;

/** Decides whether to run SQL, and gives the memory with the look already debited. */
export function planSql(
  task: Task,
  memory: Memory,
  metrics: FreeMetrics | undefined,
  inMaintenance: boolean,
): { decision: Decision; memory: Memory } {
  if (task.mode !== 'scheduled') {
    const why = whyNoSql(memory);
    return { memory, decision: why ? { look: 'no', reason: why } : { look: 'free', reason: 'asked for' } };
  }
  const { settings, decisions, probe } = task;
  const now = probe.runtime.now();
  if (probe.deadline - now < LEAST_TIME_FOR_SQL_MS && probe.place.kind === 'workgroup') {
    return { memory, decision: { look: 'no', reason: 'a slow call has left no time for a look' } };
  }
  const provisioned = probe.place.kind === 'cluster';
  const watched = watchedIn(memory, settings, decisions.retirements);
  const situation = situationOf({
    now,
    provisioned,
    inMaintenance,
    settings,
    memory,
    watched,
    retirements: decisions.retirements,
    metrics,
  });
  const decision = decideOnSql(situation);
  const forRestore = decision.look === 'free' || inMaintenance ? undefined : planRestoreLook(task, memory);
  if (forRestore) return { decision: { look: 'paid', reason: forRestore.reason }, memory: forRestore.memory };
  const cadence = debit(situation.cadence, decision, !provisioned, now);
  return { decision, memory: { ...(decision.look === 'no' ? withCrashesShown(memory) : memory), cadence } };
}

/** A look that crashes stores nothing but its debit, so without this the checks between such looks would be green. */
function withCrashesShown(memory: Memory): Memory {
  if (memory.cadence.unanswered < 2 || !memory.sql?.answered) return memory;
  const sight = blind({
    cause: 'The check function keeps ending before its SQL has answered.',
    cure: 'Read its log for a timeout or a lack of memory.',
  });
  return { ...memory, jobs: { ...memory.jobs, sight }, replicas: { ...memory.replicas, sight } };
}

/** After SQL has answered: what the free signals said up to now is settled. */
export function noteAnswer(task: Task, memory: Memory, metrics: FreeMetrics | undefined, totals?: LoadTotals): Memory {
  const { settings, decisions, probe } = task;
  const integrations = watchedIn(memory, settings, decisions.retirements).integrations.filter((each) => !each.goneAt);
  const { signatures } = statusSignals(memory, integrations, metrics, settings, probe.runtime.now());
  const before = memory.cadence.loadsCounted;
  const loadsCounted = metrics && totals ? calibrate(before, totals, metrics) : before;
  return { ...memory, cadence: { ...memory.cadence, signatures, loadsCounted, unanswered: 0, unconfirmed: [] } };
}

export function describeSql(
  { probe, settings, mode }: Task,
  before: Memory,
  after: Memory,
  decision: Decision,
): Report['sql'] {
  const now = probe.runtime.now();
  const baseRpu = after.warehouse?.baseRpu;
  const { paid, loadsCounted } = after.cadence;
  const allPaid = ({ cadence, restores = [] }: Memory) => [
    ...cadence.paid,
    ...restores.flatMap((each) => each.paidLooks),
  ];
  const paidBefore = allPaid(before);
  const paidLooks = allPaid(after).filter((at) => !paidBefore.includes(at)).length;
  const budget = { spent: withinDay(paid, now).length, limit: looksPerDay(settings.budget, baseRpu), loadsCounted };
  return {
    looked: decision.look !== 'no',
    reason: decision.reason,
    paidLooks,
    paidUsd: paidLooks * usdPerLook(settings.budget, baseRpu),
    asOf: after.answeredAt,
    budget: probe.place.kind === 'workgroup' && mode === 'scheduled' ? budget : undefined,
  };
}

import type { FreeMetrics } from '../core/facts.ts';
import { blind, type Reading } from '../core/reading.ts';
import type { Report } from '../core/report.ts';
import { SECOND_MS } from '../core/time.ts';
import { integrationSignatures } from '../feeds/integrations/suspicions.ts';
import type { Task } from '../feeds/interface/check-context.ts';
import { ALL_KINDS, type Memory } from '../feeds/kinds.ts';
import { looksPerDay, usdPerLook, withinDay } from '../sql-budget/allowance.ts';
import { type Decision, decideOnSql } from '../sql-budget/decide.ts';
import { debit } from '../sql-budget/outcome.ts';
import { sceneOf } from './context.ts';
import { inTurn, withChanges } from './each-kind.ts';
import { planRestoreLook } from './follow-restore.ts';
import { situationOf, whyNoSql } from './free-signals.ts';

/** With less, a look would be debited, and billed, only to be cancelled. */
const LEAST_TIME_FOR_SQL_MS = 20 * SECOND_MS;

/** Decides whether to run SQL, and gives the memory with the look already debited. */
export function planSql(
  task: Task,
  memory: Memory,
  metrics: Reading<FreeMetrics> | undefined,
  inMaintenance: boolean,
): { decision: Decision; memory: Memory } {
  if (!task.policy.budgetsSql) {
    const why = whyNoSql(memory);
    return { memory, decision: why ? { look: 'no', reason: why } : { look: 'free', reason: 'asked for' } };
  }
  const { probe } = task;
  const now = probe.runtime.now();
  if (probe.deadline - now < LEAST_TIME_FOR_SQL_MS && probe.place.kind === 'workgroup') {
    return { memory, decision: { look: 'no', reason: 'a slow call has left no time for a look' } };
  }
  const situation = situationOf({ ...sceneOf(task, memory), metrics }, inMaintenance);
  const decision = decideOnSql(situation);
  const forRestore = decision.look === 'free' || inMaintenance ? undefined : planRestoreLook(task, memory);
  if (forRestore) return { decision: { look: 'paid', reason: forRestore.reason }, memory: forRestore.memory };
  const cadence = debit(situation.cadence, decision, !situation.provisioned, now);
  return { decision, memory: { ...(decision.look === 'no' ? withCrashesShown(memory) : memory), cadence } };
}

/** A look that crashes stores nothing but its debit, so without this the checks between such looks would be green. */
function withCrashesShown(memory: Memory): Memory {
  if (memory.cadence.unanswered < 2 || !memory.sql?.answered) return memory;
  const sight = blind({
    cause: 'The check function keeps ending before its SQL has answered.',
    cure: 'Read its log for a timeout or a lack of memory.',
  });
  return withChanges(
    memory,
    ALL_KINDS.map((kind) => kind.withListUnread(memory, sight)),
  );
}

/** After SQL has answered: what the free signals said up to now is settled. */
export function noteAnswer(task: Task, before: Memory, metrics: Reading<FreeMetrics> | undefined): Promise<Memory> {
  const signatures = integrationSignatures(sceneOf(task, before));
  const answered = { ...before, cadence: { ...before.cadence, signatures, unanswered: 0, unconfirmed: [] } };
  return inTurn(answered, (kind, memory) => kind.noteAnswer?.({ ...sceneOf(task, memory), metrics }));
}

export function describeSql(
  { probe, settings, policy }: Task,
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
    budget: probe.place.kind === 'workgroup' && policy.budgetsSql ? budget : undefined,
  };
}

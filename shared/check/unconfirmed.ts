import type { Code } from '../core/catalogue.ts';
import { commandFor } from '../core/command-line.ts';
import { type Assessment, clear, type Evidence, firing, type Subject, sameSubject } from '../core/finding.ts';
import { describeTime } from '../core/time.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import { ALL_KINDS, type WarehouseState } from '../feeds/kinds.ts';

/** Only a look that was shown all the views which could bear a suspicion out can refute it. */
function refutation(code: Code, warehouse: Subject, evidence: Evidence): Assessment {
  const answer = clear(code, warehouse, ...evidence);
  // The feeds that a blind view hides have their own answers. This one matters only to an open suspicion.
  return answer.state === 'unknown' ? { ...answer, state: 'inconclusive' } : answer;
}

/** Warns of the suspicions that no SQL could be spent on. They never page, since AWS's counts name no job. */
export function withUnconfirmed(
  context: RuleContext<WarehouseState>,
  warehouse: Subject,
  assessments: Assessment[],
): Assessment[] {
  const { sqlBudget, answeredAt } = context.state;
  const evidence = ALL_KINDS.flatMap((kind) => Object.entries(kind.evidenceFor(context.state)));
  const all = [...assessments, ...evidence.map(([code, readings]) => refutation(code as Code, warehouse, readings))];
  for (const { suspected, why, since } of sqlBudget.unconfirmed) {
    if (!suspected) continue;
    const { code, subject = warehouse } = suspected;
    const index = all.findIndex((each) => each.code === code && sameSubject(each.subject, subject));
    const known = all[index];
    if (!known) continue;
    const summary = `Unconfirmed: ${why}. The SQL budget is spent, and SQL last answered at ${describeTime(answeredAt ?? since)}.`;
    if (known.state === 'firing') {
      if (known.finding.failures) all[index] = { ...known, finding: { ...known.finding, suspicion: summary } };
      continue;
    }
    all[index] = firing(code, subject, {
      since,
      severity: 'warning',
      unconfirmed: true,
      summary,
      evidence: { unconfirmed: true },
      nextStep: 'Look now, which costs a minute of the workgroup. To let the monitor look more often, raise `budget:`.',
      commands: [commandFor(context, 'check')],
    });
  }
  return all;
}

import { describeTime } from '../time.ts';
import { type Assessment, clear, firing, type Subject, subjectKey } from './finding.ts';
import { commandFor, type Scene } from './scene.ts';

const FEARED = ['load-failed', 'job-stalled', 'table-failed', 'replication-error'] as const;

/** Raises the suspicions that no SQL could be spent on, where no confirmed finding says the same. */
export function withUnconfirmed(scene: Scene, warehouse: Subject, assessments: Assessment[]): Assessment[] {
  const { cadence, answeredAt } = scene.memory;
  // Suspicions stand until SQL answers, so without one the warehouse has nothing open under these codes.
  const all = [...assessments, ...FEARED.map((code) => clear(code, warehouse))];
  for (const { feared, why, since } of cadence.unconfirmed) {
    if (!feared) continue;
    const { code, subject = warehouse } = feared;
    const index = all.findIndex((each) => each.code === code && subjectKey(each.subject) === subjectKey(subject));
    if (index < 0 || all[index]?.state === 'firing') continue;
    all[index] = firing(code, subject, {
      since,
      unconfirmed: true,
      summary: `Unconfirmed: ${why}. The day's SQL budget is spent, and SQL last answered at ${describeTime(answeredAt ?? since)}.`,
      evidence: { unconfirmed: true },
      nextStep: 'Look now, which costs a minute of the workgroup. To let the monitor look more often, raise `budget:`.',
      commands: [commandFor(scene, 'check')],
    });
  }
  return all;
}

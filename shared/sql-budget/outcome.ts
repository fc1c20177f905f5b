import { CATALOGUE, type Code } from '../core/catalogue.ts';
import type { Assessment } from '../core/finding.ts';
import type { Instant } from '../core/time.ts';
import type { Decision } from './decide.ts';
import { type Cadence, recentlyRefuted, refutals, type Suspicion } from './sql-budget.ts';

/** Notes a decision before anything is submitted, as if the look will get no answer. */
export function debit(cadence: Cadence, decision: Decision, onTrust: boolean, now: Instant): Cadence {
  if (decision.look === 'no') {
    const fearOf = (each: Suspicion) => JSON.stringify(each.feared);
    const standing = new Set(cadence.unconfirmed.map(fearOf));
    const fresh = decision.unconfirmed?.filter((each) => each.feared && !standing.has(fearOf(each))) ?? [];
    return fresh.length > 0 ? { ...cadence, unconfirmed: [...cadence.unconfirmed, ...fresh] } : cadence;
  }
  return {
    ...cadence,
    paid: decision.look === 'paid' ? [...cadence.paid, now] : cadence.paid,
    onTrust: decision.look === 'free' && onTrust ? [...cadence.onTrust, now] : cadence.onTrust,
    lastAttemptAt: now,
    unanswered: cadence.unanswered + 1,
  };
}

const troubleKey = ({ code, subject }: Assessment) => `${code} ${subject.name}`;

/** As with an incident, a trouble lasts until a newer reading shows that it is over. */
function isTrouble(assessment: Assessment, { troubles, troublesAsOf = 0 }: Cadence): boolean {
  if (assessment.state === 'firing') return assessment.finding.severity !== 'info' && !assessment.finding.unconfirmed;
  const isOver = assessment.state === 'clear' ? assessment.asOf > troublesAsOf : assessment.state === 'not-applicable';
  return !isOver && troubles.includes(troubleKey(assessment));
}

/** Keeps track of the problems that need SQL to end, and of suspicions that a look did not bear out. */
export function noteTroubles(
  cadence: Cadence,
  assessments: Assessment[],
  sqlBlind: boolean,
  settled: Suspicion[],
  now: Instant,
): Cadence {
  const troubles = assessments
    .filter((each) => CATALOGUE[each.code].endedBySql && isTrouble(each, cadence))
    .map(troubleKey)
    .concat(sqlBlind ? ['cannot-see'] : []);
  const isNew = troubles.some((each) => !cadence.troubles.includes(each));
  const borneOut = isNew || troubles.length < cadence.troubles.length;

  const topics = new Set(settled.map((each) => each.topic));
  const refuted = recentlyRefuted(cadence, now).filter((each) => !topics.has(each.topic));
  for (const topic of borneOut ? [] : topics) {
    refuted.push({ topic, times: refutals(cadence, topic, now) + 1, at: now });
  }
  const troubleSince = isNew ? now : cadence.troubleSince;
  return {
    ...cadence,
    troubles,
    troublesAsOf: now,
    troubleSince: troubles.length > 0 ? troubleSince : undefined,
    refuted,
  };
}

/** The open problems that only SQL can end, each with the name of its subject. */
export function problemsAwaitingSql({ troubles }: Cadence): { code: Code; name: string }[] {
  return troubles.map((key) => {
    const [code, ...name] = key.split(' ');
    return { code: code as Code, name: name.join(' ') };
  });
}

import { CATALOGUE, CODES, type Code } from '../core/catalogue.ts';
import { type Assessment, extentOf } from '../core/finding.ts';
import type { Instant } from '../core/time.ts';
import { withLooksPaid } from './allowance.ts';
import type { SqlDecision, SqlDecisionInput } from './decide.ts';
import { falseAlarmsOn, recentFalseAlarms, type SqlBudget, type Suspicion } from './sql-budget.ts';

/** Notes a decision before anything is submitted, as if the look will get no answer. */
export function debit({ sqlBudget, allowance, provisioned, now }: SqlDecisionInput, decision: SqlDecision): SqlBudget {
  if (decision.look === 'no') {
    const findingOf = (each: Suspicion) => JSON.stringify(each.suspected);
    const standing = new Set(sqlBudget.unconfirmed.map(findingOf));
    // One sign is warned of once, though the feeds that it may be about change as more is listed.
    const isTold = (each: Suspicion) =>
      standing.has(findingOf(each)) ||
      sqlBudget.unconfirmed.some(
        ({ topic, since, suspected }) => topic === each.topic && since === each.since && !suspected?.subject,
      );
    const fresh = decision.unconfirmed?.filter((each) => each.suspected && !isTold(each)) ?? [];
    return fresh.length > 0 ? { ...sqlBudget, unconfirmed: [...sqlBudget.unconfirmed, ...fresh] } : sqlBudget;
  }
  return {
    ...(decision.look === 'paid' ? withLooksPaid(sqlBudget, [now], allowance, now, decision.isWaived) : sqlBudget),
    doubtfulSpend: sqlBudget.doubtfulSpend && { ...sqlBudget.doubtfulSpend, rpuSeconds: 0 },
    presumedFree: decision.look === 'free' && !provisioned ? [...sqlBudget.presumedFree, now] : sqlBudget.presumedFree,
    lastAttemptAt: now,
    unanswered: sqlBudget.unanswered + 1,
  };
}

const problemKey = ({ code, subject }: Assessment) => `${code} ${subject.name}`;

/** As with an incident, a problem lasts until a newer reading shows that it is over. */
function isStillOpen(assessment: Assessment, { awaitingSql, awaitingSqlAsOf = 0 }: SqlBudget): boolean {
  if (assessment.state === 'firing') {
    const { severity, unconfirmed, isUndeclared } = assessment.finding;
    return severity !== 'info' && !unconfirmed && !isUndeclared;
  }
  const isOver =
    assessment.state === 'clear' ? assessment.asOf > awaitingSqlAsOf : assessment.state === 'not-applicable';
  return !isOver && awaitingSql.includes(problemKey(assessment));
}

/** Keeps track of the problems that need SQL to end, and of suspicions that a look did not bear out. */
export function noteOpenProblems(
  sqlBudget: SqlBudget,
  assessments: Assessment[],
  sqlBlind: boolean,
  settled: Suspicion[],
  now: Instant,
): SqlBudget {
  const open = assessments.filter((each) => CATALOGUE[each.code].endedBySql && isStillOpen(each, sqlBudget));
  const awaitingSqlExtents: SqlBudget['awaitingSqlExtents'] = {};
  for (const each of open.filter((each) => each.state === 'firing'))
    awaitingSqlExtents[each.code] = (awaitingSqlExtents[each.code] ?? 0) + extentOf(each.finding);
  const awaitingSql = open.map(problemKey).concat(sqlBlind ? ['cannot-see'] : []);
  const isNew = awaitingSql.some((each) => !sqlBudget.awaitingSql.includes(each));
  const grown = CODES.filter((code) => (awaitingSqlExtents[code] ?? 0) > (sqlBudget.awaitingSqlExtents?.[code] ?? 0));
  // A job that goes on rejecting files bears out no suspicion of something else.
  const isBorneOut = ({ minor, suspected }: Suspicion) =>
    !minor && (isNew || grown.some((code) => code === (suspected?.code ?? code)));
  const hasEnded = awaitingSql.length < sqlBudget.awaitingSql.length;

  const topics = new Set(settled.map((each) => each.topic));
  const falseAlarms = recentFalseAlarms(sqlBudget, now).filter((each) => !topics.has(each.topic));
  for (const topic of new Set(settled.flatMap((each) => (hasEnded || isBorneOut(each) ? [] : each.topic)))) {
    falseAlarms.push({ topic, times: falseAlarmsOn(sqlBudget, topic, now) + 1, at: now });
  }
  const awaitingSqlSince = isNew ? now : sqlBudget.awaitingSqlSince;
  return {
    ...sqlBudget,
    awaitingSql,
    awaitingSqlExtents,
    awaitingSqlAsOf: now,
    awaitingSqlSince: awaitingSql.length > 0 ? awaitingSqlSince : undefined,
    falseAlarms,
  };
}

/** The open problems that only SQL can end, each with the name of its subject. */
export function problemsAwaitingSql({ awaitingSql }: SqlBudget): { code: Code; name: string }[] {
  return awaitingSql.map((key) => {
    const [code, ...name] = key.split(' ');
    return { code: code as Code, name: name.join(' ') };
  });
}

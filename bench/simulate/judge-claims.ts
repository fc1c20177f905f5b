import type { SlackMessage } from '../../sandbox/services/slack.ts';
import { CATALOGUE } from '../../shared/core/catalogue.ts';
import { earliest, type Instant, MINUTE_MS } from '../../shared/core/time.ts';
import {
  alarmChanges,
  alarmOf,
  type Evidence,
  firstBlindCheck,
  hidesNothing,
  suspicionOf,
  unnumbered,
} from './evidence.ts';
import { isAboutMonitor, readMessage, type Statement } from './messages.ts';
import { type Fault, holdsAt, makesTrue } from './truth.ts';

/** How far the facts of a check may be behind its time: AWS's metrics are about five minutes late. */
const FACTS_BEHIND_MS = 8 * MINUTE_MS;
const BLINDNESS = ['cannot-see', 'restores-unseen'];
const RECOVERIES = ['Resolved', 'Came and went', 'No longer urgent'];

const describe = ({ label = 'Opened', code, subject }: Statement) => `${label} ${code} ${subject}`;

function causesOf({ faults, world }: Evidence, statement: Statement): Fault[] {
  const { code, subject, unconfirmed } = statement;
  const mayBeSuspicion = unconfirmed || statement.label?.endsWith('onfirmed') || subject === world.whole.name;
  const onlyInRecord = code === 'source-silent' && !statement.details.includes('Nothing has arrived');
  return faults.filter(
    (fault) =>
      (onlyInRecord && fault.target.name === subject && suspicionOf(fault) === 'job-stalled') ||
      makesTrue(fault, statement) ||
      (BLINDNESS.includes(code) && fault.hides) ||
      (mayBeSuspicion && suspicionOf(fault) === code && [fault.target.name, world.whole.name].includes(subject)),
  );
}

/**
 * A rejected file that was replaced before it was listed leaves nothing to say whose it was. A warning may then guess at
 * another job, whose files really were going unloaded when that load failed.
 */
function isFairGuess({ faults }: Evidence, { code, subject, unconfirmed, label }: Statement, at: Instant): boolean {
  if (code !== 'load-failed' || !(unconfirmed || label?.endsWith(' confirmed'))) return false;
  const stops = faults.filter((fault) => fault.target.name === subject && suspicionOf(fault) === 'job-stalled');
  return faults.some(
    ({ claim, from, mendedAt = at }) =>
      claim.code === code && mendedAt < at && stops.some((stop) => holdsAt(stop, from)),
  );
}

/** `since` is when the same problem was last said to be over. */
function hasHappened(evidence: Evidence, statement: Statement, at: Instant, since: Instant): boolean {
  const spoiled = evidence.chaos.spoiledReadings.some((time) => since <= time && time <= at);
  const lasted = causesOf(evidence, statement).some(({ from, until = at }) => from <= at && until >= since);
  return lasted || isFairGuess(evidence, statement, at) || (BLINDNESS.includes(statement.code) && spoiled);
}

function isTrueRecovery(evidence: Evidence, statement: Statement, at: Instant): boolean {
  const { recoveredAt, code, subject } = statement;
  const own = evidence.faults
    .filter(({ claim }) => claim.code === code && claim.subject === subject)
    .filter((fault) => !fault.hides || !hidesNothing(evidence, fault, (recoveredAt ?? at) + MINUTE_MS));
  const anyEnded = causesOf(evidence, statement).some(({ until }) => until !== undefined && until <= at);
  // Blindness may have been chaos's doing, and a silence may have been in Redshift's record alone.
  const neverHeld = code === 'cannot-see' || (code === 'source-silent' && own.length === 0);
  if (!anyEnded && !neverHeld) return false;
  if (recoveredAt === undefined) return true;
  // An earlier fault may have ended and the next begun, too lately to be a finding yet.
  const plainFrom = (fault: Fault) =>
    fault.hides ? firstBlindCheck(fault, evidence.witness)?.finishedAt : fault.from + fault.ripensMs + FACTS_BEHIND_MS;
  return !own.some((fault) => (plainFrom(fault) ?? at) < recoveredAt && holdsAt(fault, recoveredAt + MINUTE_MS));
}

function isRepeat(statement: Statement, last: Statement | undefined): boolean {
  if (!last) return false;
  if (!statement.label) return !last.ends;
  if (statement.label === 'Resolved') return last.ends;
  const sameWords = statement.label === last.label && statement.details !== '' && statement.details === last.details;
  return sameWords && statement.label !== 'Still open';
}

/** A notice has no ending, so it may be told once for each time that it happened. */
function timesHappened({ faults, witness }: Evidence, statement: Statement): number {
  if (statement.code === 'restores-unseen') return witness.trailOutages;
  return faults.filter((fault) => makesTrue(fault, statement)).length;
}

function judgeChannel(evidence: Evidence, messages: SlackMessage[]): void {
  const { verdict, witness } = evidence;
  const latest = new Map<string, { statement: Statement; message: SlackMessage; times: number }>();
  for (const message of messages) {
    const { at, destination } = message;
    for (const statement of readMessage(message)) {
      const key = `${statement.code} ${statement.subject}`;
      const last = latest.get(key);
      const doubted = last !== undefined && witness.inDoubt.has(last.message);
      const detail = `${describe(statement)} to ${destination}`;
      const times = (last?.times ?? 0) + (doubted ? 0 : 1);
      const happenedAgain = CATALOGUE[statement.code].notice && times <= timesHappened(evidence, statement);
      const repeats = !happenedAgain && last?.message !== message && isRepeat(statement, last?.statement);
      verdict.require('repeat', repeats ? 'repeats' : 'first tellings', !repeats || doubted, at, detail);

      const overAt = statement.ends || doubted ? undefined : last?.statement.recoveredAt;
      const fromMetrics = statement.unconfirmed || statement.code === 'replication-lag';
      const happened = hasHappened(evidence, statement, at, (overAt ?? 0) - (fromMetrics ? FACTS_BEHIND_MS : 0));
      verdict.require('invented', statement.unconfirmed ? 'suspicions' : 'statements in Slack', happened, at, detail);
      if (RECOVERIES.includes(statement.label ?? '')) {
        verdict.require('recovery', 'recoveries in Slack', isTrueRecovery(evidence, statement, at), at, detail);
      }
      latest.set(key, { statement, message, times });
    }
  }
}

/** Each holds the time of its alarm's change, so two that are alike tell of the same one. */
function judgeRelayed({ verdict, witness }: Evidence, messages: SlackMessage[]): void {
  const latest = new Map<string, SlackMessage>();
  for (const message of messages) {
    const words = JSON.stringify(message.blocks);
    const last = latest.get(words);
    const occasion = last ? 'repeats of relayed alarms' : 'relayed alarms';
    verdict.require('repeat', occasion, !last || witness.inDoubt.has(last), message.at, message.text);
    latest.set(words, message);
  }
}

function judgeAlarms({ world, faults, chaos, verdict }: Evidence): void {
  const endings = new Map<string, number>();
  for (const { at, key, from, to } of alarmChanges(world)) {
    const causes = faults.filter((fault) => {
      const claims = fault.critical ? [fault.claim, ...fault.alsoTrue] : [];
      return fault.from <= at && claims.some((claim) => alarmOf(fault, claim) === unnumbered(key));
    });
    if (to === 'ALARM' && key.startsWith('monitor/')) {
      verdict.require('invented', 'alarms about the monitor', (chaos.firstHarmAt ?? at) < at, at, key);
    } else if (to === 'ALARM' && key !== 'blind') {
      verdict.require('invented', 'pages', causes.length > 0, at, key);
    } else if (from === 'ALARM' && causes.length > 0) {
      endings.set(key, (endings.get(key) ?? 0) + 1);
      const stillOwed = causes.some((each) => each.critical && alarmOf(each, each.claim) === key && holdsAt(each, at));
      const ended = causes.filter((fault) => !holdsAt(fault, at)).length;
      verdict.require('recovery', 'alarms ended', !stillOwed || ended >= (endings.get(key) ?? 0), at, key);
    }
  }
}

/** The files of a job that was off are stalled for all that shows, once it is on again or while its definition is hidden. */
function stallsOfPauses({ faults, chaos }: Evidence): Fault[] {
  return faults.flatMap((fault) => {
    const from = earliest([fault.mendedAt, chaos.spoiledReadings.find((time) => holdsAt(fault, time))]);
    const claim = { ...fault.claim, code: 'job-stalled' } as const;
    return fault.claim.code === 'job-paused' && from
      ? { ...fault, claim, critical: true, from, ripensMs: Infinity }
      : [];
  });
}

/** Holds every message and every change of an alarm against what really happened. */
export function judgeClaims(given: Evidence): void {
  const evidence = { ...given, faults: [...given.faults, ...stallsOfPauses(given)] };
  for (const destination of evidence.world.destinations) {
    const { messages } = evidence.world.sandbox.slack(destination);
    judgeChannel(evidence, messages);
    judgeRelayed(evidence, messages.filter(isAboutMonitor));
  }
  judgeAlarms(evidence);
}

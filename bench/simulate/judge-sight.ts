import { type Instant, MINUTE_MS } from '../../shared/core/time.ts';
import { alarmChanges, type Evidence, firstBlindCheck, hidesNothing } from './evidence.ts';
import { type Fault, holdsAt, type Target } from './truth.ts';

/** `status` calls a view stale after three and a half periods. */
const STALE_TICKS = 4;
/** Three and a half periods to be overdue, and up to five for CloudWatch to let go of the last good point. */
const UNWATCHED_TICKS = 9;

function judgeFeed(evidence: Evidence, fault: Fault, feed: Target, from: Instant): void {
  const { world, faults, verdict } = evidence;
  const isBlindAt = (time: Instant) => time >= from && holdsAt(fault, time);
  const detail = `${feed.name} during "${fault.kind}"`;
  // A page whose own problem was seen to end must end, or the alarm could not page again.
  const mendedBy = (time: Instant) => faults.some((each) => each.target === feed && (each.until ?? time) < time);
  const points = world.sandbox.home.metrics.find('CriticalProblems', { Subject: feed.alarm })[0]?.points ?? [];
  const endsPage = (time: Instant) => {
    const lastPageAt = points.findLast(({ at, value }) => at < time && value > 0)?.at;
    const zeros = points.filter(({ at }) => lastPageAt !== undefined && at > lastPageAt && at < time);
    return mendedBy(time) && lastPageAt !== undefined && time - (zeros[0]?.at ?? time) <= 3 * world.tickMs;
  };

  for (const { from: start, finishedAt = start } of evidence.witness.checks) {
    if (!isBlindAt(start) || !isBlindAt(finishedAt) || finishedAt === start) continue;
    const zero = points.find(({ at, value }) => at >= start && at <= finishedAt && value === 0);
    verdict.require('blind', "a feed's metric", !zero || endsPage(zero.at), start, detail);
  }
  const firing = alarmChanges(world).filter(({ key }) => key === feed.alarm);
  const settledAt = from + 2 * world.tickMs;
  if (firing.findLast(({ at }) => at <= settledAt)?.to === 'ALARM' && isBlindAt(settledAt)) {
    const ended = firing.find(({ at, to }) => at > settledAt && to !== 'ALARM' && isBlindAt(at));
    verdict.require('blind', 'firing alarms held', !ended || mendedBy(ended.at), ended?.at ?? from, detail);
  }
}

function judgeBlindSpell(evidence: Evidence, fault: Fault): void {
  const { world, witness, verdict } = evidence;
  const first = firstBlindCheck(fault, witness);
  if (!first) return;
  const hidden = fault.hides ?? [];
  for (const feed of hidden) judgeFeed(evidence, fault, feed, first.from);

  for (const { at, value } of world.sandbox.home.metrics.find('BlindSources')[0]?.points ?? []) {
    if (at < first.from || !holdsAt(fault, at) || hidesNothing(evidence, fault, at)) continue;
    verdict.require('blind', 'BlindSources', value > 0, at, `0 during "${fault.kind}"`);
  }
  for (const { at, status, healthy } of witness.statuses) {
    if (at < first.finishedAt || !holdsAt(fault, at)) continue;
    const green = [...(status === 'healthy' ? ['the stage'] : []), ...healthy];
    const wrong = green.filter((name) => name === 'the stage' || hidden.some((feed) => feed.name === name));
    verdict.require('blind', 'status', wrong.length === 0, at, `${wrong.join(', ')} healthy during "${fault.kind}"`);
  }
}

/** A monitor that has stopped is blind too. */
function judgeStoppages({ world, witness, verdict }: Evidence): void {
  const beats = world.sandbox.home.metrics.find('Heartbeat')[0]?.points ?? [];
  const own = alarmChanges(world).filter(({ key }) => key.startsWith('monitor/'));
  for (const { at, status } of witness.statuses) {
    const savedAt = witness.checks.findLast((check) => (check.savedAt ?? at) < at)?.savedAt ?? 0;
    if (at - savedAt > STALE_TICKS * world.tickMs) {
      verdict.require('blind', 'status with no recent check', status !== 'healthy', at, 'healthy');
    }
    const beatAt = beats.findLast((point) => point.at <= at)?.at ?? 0;
    if (at - beatAt > UNWATCHED_TICKS * world.tickMs + MINUTE_MS) {
      const states = new Map(own.filter((change) => change.at <= at).map(({ key, to }) => [key, to]));
      verdict.require('blind', 'a stopped monitor alarms', [...states.values()].includes('ALARM'), at, 'it did not');
    }
  }
}

export function judgeSight(evidence: Evidence): void {
  const spells = [...evidence.faults.filter((fault) => fault.hides), ...evidence.chaos.blindSpells];
  for (const fault of spells) judgeBlindSpell(evidence, fault);
  judgeStoppages(evidence);
}

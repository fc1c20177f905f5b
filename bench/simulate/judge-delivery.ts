import { DAY_MS, describeSpan, HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { alarmChanges, alarmOf, type Evidence, suspicionOf, unnumbered } from './evidence.ts';
import { believedOpen, type Statement } from './messages.ts';
import type { Fault } from './truth.ts';
import { DESTINATIONS, type World } from './world.ts';

/** A problem that keeps coming back is held open for this long. */
const FLAP_HOLD_MS = 2 * HOUR_MS;

function audienceOf({ destinations, whole }: World, { claim, target, critical }: Fault): string[] {
  const aboutOrders = claim.subject === 'dev/orders_in' || target.name === 'dev/orders_in';
  const routed = [aboutOrders && target !== whole && DESTINATIONS.orders, critical && DESTINATIONS.critical];
  const chosen = destinations.filter((each) => routed.includes(each));
  if (chosen.length > 0) return chosen;
  return aboutOrders && destinations.includes(DESTINATIONS.orders) ? [DESTINATIONS.orders] : [DESTINATIONS.rest];
}

function openAt({ sandbox }: World, destination: string): Statement[] {
  return believedOpen(sandbox.slack(destination).messages);
}

/** The alarms that are firing and have told the topic so. */
function paging(world: World): string[] {
  const latest = new Map(alarmChanges(world).map((change) => [change.key, change]));
  return [...latest.values()].filter(({ to, notified }) => to === 'ALARM' && notified.length > 0).map(({ key }) => key);
}

/** Who has yet to hear of a fault. */
function untold(world: World, fault: Fault): string[] {
  const { claim, target, critical } = fault;
  const suspects = ({ code, subject, unconfirmed }: Statement) =>
    unconfirmed && code === suspicionOf(fault) && [target.name, world.whole.name].includes(subject);
  const names = ({ code, subject }: Statement) => code === claim.code && subject === claim.subject;
  const suspected = world.destinations.some((each) => openAt(world, each).some(suspects));
  const silent = audienceOf(world, fault).filter((each) => !suspected && !openAt(world, each).some(names));
  const paged = paging(world).some((key) => [alarmOf(fault, claim), 'monitor/unalarmed'].includes(unnumbered(key)));
  // A suspicion pages nobody until SQL bears it out.
  return critical && !paged && !suspected ? [...silent, 'the pager'] : silent;
}

/** What people still believe to be wrong, in a world where nothing is. */
function unended(world: World): string[] {
  const open = world.destinations.flatMap((each) => openAt(world, each));
  const alarms = paging(world).filter((key) => !key.startsWith('monitor/dead-'));
  return [...open.map(({ code, subject }) => `${code} ${subject}`), ...alarms];
}

/** How long the monitor may take once AWS and Slack work again. */
function patienceMs({ world, witness }: Evidence, needsSql: boolean): number {
  const checksMs = 4 * world.tickMs + 10 * MINUTE_MS;
  if (!needsSql || world.warehouse.kind === 'cluster') return checksMs;
  // A routine look comes every four hours for as long as the budget has room for it, and otherwise within the day.
  const looks = witness.checks.filter((check) => check.askedForSql || !check.finishedAt).length;
  const routine = world.allowance === 12 && looks < world.allowance - 1 && world.jobs.length > 0;
  return checksMs + (routine ? 4 * HOUR_MS : DAY_MS);
}

/** Lets time pass until each of these has been announced, or is overdue. */
export async function awaitAnnouncements(evidence: Evidence, faults: Fault[], tick: () => Promise<void>) {
  const { world, verdict } = evidence;
  const calmAt = world.sandbox.now();
  for (const fault of faults) {
    const waitedMs = () => world.sandbox.now() - calmAt;
    const allowedMs = () => fault.ripensMs + patienceMs(evidence, fault.needsSql);
    while (untold(world, fault).length > 0 && waitedMs() < allowedMs()) await tick();
    const missing = untold(world, fault);
    const occasion = fault.critical ? 'lasting faults told and paged' : 'lasting faults told';
    const detail = `${missing.join(' and ')} heard nothing of "${fault.kind}" in ${describeSpan(waitedMs())} of calm`;
    verdict.require('announced', occasion, missing.length === 0, world.sandbox.now(), detail);
    verdict.count('Faults that lasted', fault.kind);
  }
}

/** For a world that has been mended. An alarm that never ended could not page for the next problem. */
export async function awaitEndings(evidence: Evidence, tick: () => Promise<void>): Promise<void> {
  const { world, verdict } = evidence;
  const mendedAt = world.sandbox.now();
  const allowedMs = () => FLAP_HOLD_MS + patienceMs(evidence, true);
  while (unended(world).length > 0 && world.sandbox.now() - mendedAt < allowedMs()) await tick();
  const left = unended(world);
  verdict.require('announced', 'mended worlds back to quiet', left.length === 0, world.sandbox.now(), left.join(', '));
}

import type { Template } from '../../deploy/cloudformation.ts';
import { deploy } from '../../sandbox/deploy.ts';
import { Sandbox } from '../../sandbox/sandbox.ts';
import { HOUR_MS, type Instant, isoTime } from '../../shared/core/time.ts';
import { Chaos } from './chaos.ts';
import { Dice } from './dice.ts';
import { alarmChanges, type Evidence } from './evidence.ts';
import { judgeBudget } from './judge-budget.ts';
import { judgeClaims } from './judge-claims.ts';
import { awaitAnnouncements, awaitEndings } from './judge-delivery.ts';
import { judgeSight } from './judge-sight.ts';
import { readMessage } from './messages.ts';
import { Story } from './story.ts';
import { INVARIANTS } from './truth.ts';
import { type Run, Verdict } from './verdict.ts';
import { Witness } from './witness.ts';
import { createWorld } from './world.ts';

const STORM_TICKS = 16;

const stamp = (at: Instant, text: string) => `${isoTime(at)} ${text}`;

function timelineOf({ world, faults, chaos, witness }: Evidence): string[] {
  const messages = world.destinations.flatMap((each) => world.sandbox.slack(each).messages);
  const entries: [Instant | undefined, string][] = [];
  for (const { kind, target, from, until } of faults) {
    entries.push([from, `fault  ${kind}: ${target.name}`], [until, `mended ${kind}: ${target.name}`]);
  }
  for (const { what, from, until } of chaos.plan) entries.push([from, `chaos  ${what}`], [until, `calm   ${what}`]);
  for (const { from, finishedAt, askedForSql } of witness.checks) {
    entries.push([from, `check  ${finishedAt ? 'finished' : 'failed'}${askedForSql ? ', with SQL' : ''}`]);
  }
  for (const message of messages) {
    const said = readMessage(message).map(
      ({ label = 'Opened', code, subject, unconfirmed }) => `${label} ${code}${unconfirmed ? '?' : ''} ${subject}`,
    );
    const doubt = witness.inDoubt.has(message) ? ' (in doubt)' : '';
    entries.push([message.at, `slack  ${message.destination}${doubt}: ${[...said, message.text].join('; ')}`]);
  }
  for (const { at, key, from, to } of alarmChanges(world)) {
    if (from === 'ALARM' || to === 'ALARM') entries.push([at, `alarm  ${to} ${key}`]);
  }
  const dated = entries.flatMap(([at, text]) => (at === undefined ? [] : { at, text }));
  return dated.sort((a, b) => a.at - b.at).map(({ at, text }) => stamp(at, text));
}

/** After the storm: first what hides or mutes the feeds, then the feeds' own faults, then the return to health. */
async function playCalm(evidence: Evidence, story: Story, tick: () => Promise<void>): Promise<void> {
  const covering = story.lasting.filter((fault) => fault.target === evidence.world.whole);
  // Nothing is left to be hidden of a feed that is beyond mending.
  const gone = story.lasting.filter((fault) => !fault.mend).map((fault) => fault.target);
  const mattering = covering.filter(({ hides }) => !hides?.every((feed) => gone.includes(feed)));
  await awaitAnnouncements(evidence, mattering, tick);
  for (const fault of covering) story.mend(fault);
  await tick();
  await awaitAnnouncements(evidence, story.lasting, tick);
  if (story.lasting.some((fault) => !fault.mend)) return;
  for (const fault of story.lasting) story.mend(fault);
  await awaitEndings(evidence, tick);
}

async function play(sandbox: Sandbox, dice: Dice, packaged: Template | undefined): Promise<Evidence> {
  const world = createWorld(sandbox, dice);
  const { tickMs } = world;
  const verdict = new Verdict(INVARIANTS);
  const witness = new Witness(world);
  await deploy(sandbox, { config: world.config, packaged, handlers: { check: witness.checkHandler } });

  // The first check is left alone: a job that is dropped before it was ever seen cannot be missed.
  const from = sandbox.now() + 1.5 * tickMs;
  const storm = { from, until: from + STORM_TICKS * tickMs };
  const chaos = new Chaos(world, dice, storm, verdict);
  const story = new Story(world, dice, storm, chaos);
  sandbox.onCall((attempt) => {
    const fault = chaos.faultFor(attempt);
    witness.note(attempt, fault);
    return fault;
  });
  async function tick(): Promise<void> {
    await sandbox.advance(tickMs);
    if (sandbox.now() <= storm.until + 4 * tickMs) await witness.readStatus();
  }
  const evidence = { world, faults: story.faults, chaos, witness, verdict };
  await sandbox.advanceTo(storm.from);
  while (sandbox.now() < storm.until) await tick();
  await playCalm(evidence, story, tick);
  return evidence;
}

/** One world from its seed. The same seed gives the same run, to the millisecond. */
export async function simulate(seed: number, packaged?: Template): Promise<Run> {
  // With latency each call has a timer of its own, which fixes the order of concurrent work.
  const sandbox = await Sandbox.start({ seed, transport: 'direct', latency: { callMs: 20, statementMs: 400 } });
  const startedAt = sandbox.now();
  const evidence = await play(sandbox, new Dice(Math.imul(seed, 0x9e3779b1)), packaged).finally(() => sandbox.close());
  const { world, faults, witness, verdict } = evidence;
  judgeClaims(evidence);
  judgeSight(evidence);
  judgeBudget(evidence);

  const hours = Math.round((sandbox.now() - startedAt) / HOUR_MS);
  for (const trait of world.traits) verdict.count('Worlds', trait);
  for (const { kind } of faults) verdict.count('Faults begun', kind);
  verdict.count('Totals', 'simulated hours', hours);
  verdict.count('Totals', 'checks', witness.checks.length);
  verdict.count('Totals', 'checks that failed', witness.checks.filter((check) => !check.finishedAt).length);
  return {
    seed,
    summary: `${world.traits.join(', ')}; ${hours} h, ${witness.checks.length} checks, ${faults.length} faults`,
    counts: verdict.counts,
    violations: verdict.violations.map(({ invariant, at, what }) => stamp(at, `[${invariant}] ${what}`)),
    timeline: [`config ${world.config}`, ...timelineOf(evidence)],
  };
}

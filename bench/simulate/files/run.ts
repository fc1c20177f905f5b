import type { Template } from '../../../deploy/cloudformation.ts';
import { floorTo } from '../../../sandbox/clock.ts';
import { Sandbox } from '../../../sandbox/sandbox.ts';
import { HOUR_MS, isoTime, MINUTE_MS } from '../../../shared/core/time.ts';
import { Dice } from '../dice.ts';
import type { Run } from '../verdict.ts';
import type { Status } from './commands.ts';
import { owedGaps } from './delay.ts';
import { judgeHistory } from './judge-history.ts';
import { countFates, judgeAccounts } from './judge-status.ts';
import { judgeWait } from './judge-wait.ts';
import { MISHAP_NAMES, type MishapName, Mishaps } from './mishaps.ts';
import { Oracle } from './oracle.ts';
import { Person } from './person.ts';
import { setScene } from './setting.ts';
import type { Story } from './story.ts';
import { describeGaps } from './truth.ts';
import { createWorld, STALL_MS, TICK_MS, type World } from './world.ts';

const TROUBLED_TICKS = 9;
/** A false green shows best where little else is open, and a wrong COPY where much goes wrong at once. */
const PACES = [
  [0, 0, 0, 1],
  [0, 0, 1, 2],
  [0, 0, 1, 1, 2, 3],
];
/** Long enough for a workgroup that has spent its budget to get two more looks. */
const MOST_CALM_TICKS = 56;
/** By then a check has ended, and its message and its alarms have followed. */
const AFTER_TICK_MS = 5 * MINUTE_MS;

export interface FilesOptions {
  packaged?: Template;
  /** Default: all. */
  mishaps?: MishapName[];
}

async function nextCheck({ sandbox }: Story, oracle: Oracle): Promise<Status> {
  await sandbox.advanceTo(floorTo(sandbox.now(), TICK_MS) + TICK_MS + AFTER_TICK_MS);
  return oracle.observe();
}

async function playTroubles(story: Story, oracle: Oracle, person: Person, allowed: MishapName[]): Promise<void> {
  const { sandbox, dice, warehouse } = story;
  const mishaps = new Mishaps(story, allowed, () => oracle.observe());
  const attentive = dice.pick([0, 0.5, 1, 1]);
  const mishapsInAnHour = dice.pick(PACES);
  for (let tick = 1; tick <= TROUBLED_TICKS; tick++) {
    if (dice.chance(0.3) && !warehouse.restoring) warehouse.snapshot(`hour-${tick}`);
    for (let count = dice.pick(mishapsInAnHour); count > 0; count--) {
      await sandbox.advance(dice.between(MINUTE_MS, 12 * MINUTE_MS));
      await mishaps.inflictOne();
    }
    if (dice.chance(0.3)) await judgeWait(story);
    const status = await nextCheck(story, oracle);
    if (tick === TROUBLED_TICKS) await judgeAccounts(story, status);
    if (dice.chance(attentive)) await person.respond(status);
  }
}

/** Whether nothing is missing, and the monitor has looked since anything else went wrong. */
function isOver(story: Story, person: Person): boolean {
  const { sandbox, truth, witness, quietFrom } = story;
  const waiting = owedGaps(story).filter(({ from }) => from < quietFrom || sandbox.now() - from > STALL_MS);
  const unseen = truth.troubles.some(({ from }) => from > (witness.lastLook()?.from ?? 0));
  return sandbox.now() > quietFrom && !person.busy && !unseen && waiting.length === 0;
}

/** No more goes wrong, and the person does all that is asked, until the world is whole and the monitor says so. */
async function playCalm(story: Story, oracle: Oracle, person: Person): Promise<void> {
  const { sandbox, verdict } = story;
  person.habits = { hasty: 0, late: 0 };
  story.quietFrom = Math.max(story.quietFrom, sandbox.now());
  let status = await nextCheck(story, oracle);
  for (let tick = 1; tick < MOST_CALM_TICKS; tick++) {
    // One false word is enough, and what follows from it would bury it.
    if (verdict.violations.length > 0 || (status.status === 'healthy' && isOver(story, person))) break;
    await person.respond(status);
    status = await nextCheck(story, oracle);
  }
  if (verdict.violations.length > 0) return;
  await judgeAccounts(story, status);
  const open = status.incidents.map(({ code, subject }) => `${code} ${subject}`).join(', ') || 'no incident';
  const detail = `it is ${status.status}, with ${open}; missing: ${describeGaps(owedGaps(story)) || 'nothing'}`;
  verdict.require('mended', 'the last `status`', status.status === 'healthy', sandbox.now(), detail);
}

async function play(world: World, { packaged, mishaps = MISHAP_NAMES }: FilesOptions): Promise<Story> {
  const story = await setScene(world, packaged);
  const oracle = new Oracle(story);
  const hasty = mishaps.includes('hasty-ack') ? world.dice.pick([0, 0, 0.4]) : 0;
  const person = new Person(story, { hasty, late: world.dice.pick([0, 0.5]) });
  // The first check is left alone: a job that is dropped before it was ever seen cannot be missed.
  await nextCheck(story, oracle);
  await playTroubles(story, oracle, person, mishaps);
  await playCalm(story, oracle, person);
  if (story.verdict.violations.length === 0) await judgeHistory(story);
  return story;
}

/** The story about files, from its seed. The same seed gives the same run, to the millisecond. */
export async function simulateFiles(seed: number, options: FilesOptions = {}): Promise<Run> {
  const sandbox = await Sandbox.start({ seed, transport: 'direct', latency: { callMs: 20, statementMs: 400 } });
  const startedAt = sandbox.now();
  const world = createWorld(sandbox, new Dice(Math.imul(seed, 0x85ebca6b)));
  const story = await play(world, options).finally(() => sandbox.close());
  const { verdict, diary, traits, truth, witness, stack } = story;
  const hours = Math.round((sandbox.now() - startedAt) / HOUR_MS);
  countFates(story);
  for (const trait of traits) verdict.count('Worlds', trait);
  verdict.count('Totals', 'simulated hours', hours);
  verdict.count('Totals', 'checks', witness.checks.length);
  for (const { at, name, error } of stack.failures) diary.note('error', `${name}: ${error.message}`, at);
  for (const { at, invariant, what } of verdict.violations) diary.note('WRONG', `[${invariant}] ${what}`, at);
  // A false word is mostly repeated at every reading, so only the first of each kind is listed.
  const firsts = verdict.violations.filter(
    (each, index, all) => all.findIndex((other) => other.invariant === each.invariant) === index,
  );
  return {
    seed,
    summary: `${traits.join(', ')}; ${hours} h, ${witness.checks.length} checks, ${truth.files.length} files`,
    counts: verdict.counts,
    violations: firsts.map(({ invariant, at, what }) => `${isoTime(at)} [${invariant}] ${what}`),
    timeline: diary.lines(),
  };
}

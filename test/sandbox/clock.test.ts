import { setTimeout as reallySleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Actor } from '../../sandbox/actor.ts';
import { Clock } from '../../sandbox/clock.ts';

it('wakes concurrent sleepers in time order', async () => {
  const clock = new Clock(0);
  const actor = new Actor(clock, { drivesClock: true });
  const woken: number[] = [];
  await Promise.all([3_600_000, 10, 500].map((spanMs) => actor.sleep(spanMs).then(() => woken.push(clock.now()))));
  expect(woken).toEqual([10, 500, 3_600_000]);
});

it('stands still while a task does real work', async () => {
  const clock = new Clock(0);
  const actor = new Actor(clock, { drivesClock: false });
  const task = actor.run(async () => {
    await actor.sleep(100);
    await reallySleep(10);
    return clock.now();
  });
  await clock.advance(1000);
  expect([await task, clock.now()]).toEqual([100, 1000]);
});

it('runs what is due at the very end of a span, and nothing later', async () => {
  const clock = new Clock(0);
  const seen: string[] = [];
  clock.at(100, () => clock.after(0, () => seen.push('at the end')));
  clock.at(101, () => seen.push('later'));
  await clock.advance(100);
  expect(seen).toEqual(['at the end']);
});

it('never resumes a task that was killed', async () => {
  const clock = new Clock(0);
  const actor = new Actor(clock, { drivesClock: false });
  let resumed = false;
  const task = actor.run(() => actor.sleep(100).finally(() => (resumed = true))).catch((error) => error.message);
  clock.at(50, () => actor.kill(new Error('killed')));
  await clock.advance(1000);
  expect([await task, resumed]).toEqual(['killed', false]);
});

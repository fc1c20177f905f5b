import { describe, expect, it } from 'vitest';
import { GUARANTEES } from '../../bench/simulate/files/guarantees.ts';
import { simulateFiles } from '../../bench/simulate/files/run.ts';
import { simulate } from '../../bench/simulate/run.ts';
import { TABLE_GUARANTEES } from '../../bench/simulate/tables/judge.ts';
import { simulateTables } from '../../bench/simulate/tables/run.ts';
import { INVARIANTS } from '../../bench/simulate/truth.ts';
import { packagedTemplate } from '../support/scenario.ts';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

describe('the fault simulation', () => {
  it('finds no violation in its first runs, which put every invariant to the test', async () => {
    const exercised = new Set<string>();
    for (const seed of SEEDS) {
      const { violations, counts } = await simulate(seed, await packagedTemplate());
      expect(violations, `npm run simulate -- --seed ${seed}`).toEqual([]);
      for (const key of Object.keys(counts)) exercised.add(key.split(': ')[0]);
    }
    expect([...exercised]).toEqual(expect.arrayContaining([...Object.values(INVARIANTS), 'Calls spoiled', 'Crashes']));
  });

  it('replays a seed exactly', async () => {
    const first = await simulate(11, await packagedTemplate());
    expect(first.timeline.join()).toMatch(/ chaos .* slack /);
    expect(await simulate(11, await packagedTemplate())).toEqual(first);
  });
});

describe('the story about files', () => {
  it('finds no violation in its first runs, which put every guarantee to the test', async () => {
    const exercised = new Set<string>();
    for (const seed of SEEDS.slice(0, 6)) {
      const { violations, counts } = await simulateFiles(seed, { packaged: await packagedTemplate() });
      expect(violations, `npm run simulate -- --story files --seed ${seed}`).toEqual([]);
      for (const key of Object.keys(counts)) exercised.add(key.split(': ')[0]);
    }
    expect([...exercised]).toEqual(expect.arrayContaining(Object.values(GUARANTEES)));
  });

  it('replays a seed exactly', async () => {
    const options = { packaged: await packagedTemplate() };
    const first = await simulateFiles(2, options);
    expect(first.timeline.join()).toMatch(/ mishap .* slack /);
    expect(await simulateFiles(2, options)).toEqual(first);
  });
});

it('the story about tables finds no violation in its first runs, which put every guarantee to the test', async () => {
  const exercised = new Set<string>();
  for (const seed of SEEDS.slice(0, 4)) {
    const { violations, counts } = await simulateTables(seed, await packagedTemplate());
    expect(violations, `npm run simulate -- --story tables --seed ${seed}`).toEqual([]);
    for (const key of Object.keys(counts)) exercised.add(key.split(': ')[0]);
  }
  expect([...exercised]).toEqual(expect.arrayContaining(Object.values(TABLE_GUARANTEES)));
});

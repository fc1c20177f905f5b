// What an open incident must not hide, and how what a person finds reaches the stack.
import { describe, expect, it } from 'vitest';
import { hours, minutes } from '../support/check.ts';
import { names, paged, resolved, startFiles, watchFiles } from './files/setup.ts';

const TOO_LONG = { code: 1204, column: 'note' };
const NOT_A_NUMBER = { code: 1207, column: 'total' };
const FURTHER = 'reporting/job/dev/orders_in#2';

/** A workgroup whose two looks of the day have gone on its first check and on a rejected file. */
async function withBudgetSpent() {
  const scene = await startFiles({ kind: 'workgroup', schedule: '5m', settings: 'budget: { looksPerDay: 2 }' });
  scene.orders.deliver('first.csv');
  await scene.watch(minutes(31));
  const key = scene.orders.deliver('bad.csv', { bad: true });
  expect(await scene.elapse(minutes(30))).toEqual(paged('Load failed'));
  const mend = () => scene.orders.copyByHand([scene.orders.bucket.put(key).key]);
  return { ...scene, mend, lastText: () => JSON.stringify(scene.sandbox.slack().messages.at(-1)) };
}

describe.each(['cluster', 'workgroup'] as const)('a further failure of a feed on a %s', (kind) => {
  it('pages again for a new cause, and its alarm goes with the incident', async () => {
    const { sandbox, orders, elapse, loadMissed } = await watchFiles({ kind, schedule: '5m' });
    const keys = [orders.deliver('a.csv', { bad: TOO_LONG })];
    expect(await elapse(minutes(30))).toEqual(paged('Load failed'));
    keys.push(orders.deliver('b.csv', { bad: NOT_A_NUMBER }));
    expect(await elapse(minutes(30))).toEqual([
      'slack 🔴 New failure: Load failed: dev/orders_in',
      `ALARM ${FURTHER} (paged)`,
    ]);
    expect(JSON.stringify(sandbox.slack().messages.at(-1))).toContain('b.csv was not loaded');

    for (const key of keys) orders.bucket.put(key);
    await loadMissed();
    expect((await elapse(hours(3))).sort()).toEqual([...resolved('Load failed'), `OK ${FURTHER} (paged)`].sort());
    expect([...sandbox.home.alarms.byName.keys()].filter((name) => name.includes('#'))).toEqual([]);
  });

  it('is told, without a page, for the same cause', async () => {
    const { orders, elapse } = await watchFiles({ kind, schedule: '5m' });
    for (const name of names(5)) orders.deliver(name, { bad: TOO_LONG });
    expect(await elapse(hours(1))).toEqual(paged('Load failed'));
    orders.deliver('b.csv', { bad: TOO_LONG });
    expect(await elapse(hours(1))).toEqual(['slack 🔴 Worse: Load failed: dev/orders_in']);
  });
});

describe("a person's look", () => {
  it.each(['check', 'files orders_in'])(
    'with %s resolves a mended problem, dated from its mending',
    async (command) => {
      const { elapse, run, mend, lastText } = await withBudgetSpent();
      mend();
      expect(await elapse(hours(2))).toEqual([]);
      await run(command);
      expect(await elapse(minutes(7))).toEqual(resolved('Load failed'));
      expect(lastText()).toMatch(/It lasted \d\d min, until 2026-12-15 09:01 UTC/);
    },
  );

  it('costs no second look when it finds what the stack knows', async () => {
    const { sandbox, run } = await withBudgetSpent();
    const actions: string[] = [];
    sandbox.onCall(({ action }) => void actions.push(action));
    expect((await run('check')).exitCode).toBe(1);
    expect(actions).not.toContain('lambda:InvokeFunction');
  });

  it('says so when it may not reach the stack', async () => {
    const { sandbox, run, mend, elapse } = await withBudgetSpent();
    mend();
    await elapse(minutes(5));
    sandbox.onCall(({ action }) => (action === 'lambda:InvokeFunction' ? 'denied' : undefined));
    const { exitCode, stderr } = await run('check');
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining('needs lambda:InvokeFunction')]);
  });

  it('with ack accepts the files that have failed since the last look too', async () => {
    const { orders, run, elapse, status } = await withBudgetSpent();
    for (const name of names(89)) orders.deliver(name, { bad: true });
    await elapse(hours(5));
    expect((await run('ack orders_in --why test')).stdout).toContain('89 other files failed too');
    expect((await elapse(hours(2))).filter((line) => /🔴|ALARM/.test(line))).toEqual([]);
    expect(await status()).toBe(0);
  });
});

describe("a healthy feed's zero", () => {
  it('is published in one hour of the day, and its alarm still pages and ends', async () => {
    const { sandbox, orders, elapse, loadMissed } = await watchFiles();
    await elapse(hours(2));
    const hoursWithData = new Set<number>();
    sandbox.onCall(({ action, input }) => {
      const isOwn = ({ Dimensions }) => Dimensions?.[1]?.Value === 'job/dev/orders_in';
      if (action === 'cloudwatch:PutMetricData' && input.MetricData.some(isOwn)) {
        hoursWithData.add(new Date(sandbox.now()).getUTCHours());
      }
    });
    expect(await elapse(hours(24))).toEqual([]);
    expect([...hoursWithData]).toEqual([0]);

    const key = orders.deliver('bad.csv', { bad: true });
    expect(await elapse(hours(1))).toEqual(paged('Load failed'));
    orders.bucket.put(key);
    await loadMissed();
    expect(await elapse(hours(1))).toEqual(resolved('Load failed'));
  });
});

// What an open incident must not hide.
import { describe, expect, it } from 'vitest';
import { deliverUnseen, hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { names, paged, resolved, startFiles, watchFiles } from './files/setup.ts';

const TOO_LONG = { code: 1204, column: 'note' };
const NOT_A_NUMBER = { code: 1207, column: 'total' };
const FURTHER = 'reporting/job/dev/orders_in#2';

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

describe('a further alarm', () => {
  const silence = 'silence orders_in --for 2h --why test';

  it.each([
    ['a new cause', false],
    ['a failure after the mending', true],
  ])('pages once for %s when a silence ends', async (_, isMended) => {
    const { sandbox, orders, elapse } = await watchFiles({ schedule: '5m' });
    const key = orders.deliver('a.csv', { bad: TOO_LONG });
    expect(await elapse(minutes(31))).toEqual(paged('Load failed'));
    await cli(sandbox, silence);
    await elapse(minutes(10));
    if (isMended) orders.copyByHand([orders.bucket.put(key).key]);
    orders.deliver('b.csv', { bad: isMended ? TOO_LONG : NOT_A_NUMBER });
    expect(await elapse(hours(2))).toEqual([
      'slack 🔴 New failure: Load failed: dev/orders_in',
      `ALARM ${FURTHER} (paged)`,
    ]);
  });

  it('is not needed where a silence has kept the first from firing', async () => {
    const { sandbox, orders, elapse } = await watchFiles({ schedule: '5m' });
    await cli(sandbox, silence);
    orders.deliver('a.csv', { bad: TOO_LONG });
    await elapse(minutes(30));
    orders.deliver('b.csv', { bad: NOT_A_NUMBER });
    expect(await elapse(hours(2))).toEqual(paged('Load failed'));
  });

  it('pages for a file that fails before an acknowledgement is applied', async () => {
    const { orders, elapse, ack } = await watchFiles({ schedule: '5m' });
    orders.deliver('a.csv', { bad: TOO_LONG });
    expect(await elapse(minutes(31))).toEqual(paged('Load failed'));
    await ack('orders_in');
    await elapse(minutes(1));
    orders.deliver('b.csv', { bad: NOT_A_NUMBER });
    expect(await elapse(minutes(30))).toEqual([
      'slack 🔴 New since the acknowledgement: Load failed: dev/orders_in',
      `ALARM ${FURTHER} (paged)`,
    ]);
  });
});

it('a file that is rejected after a job has stopped is suspected', async () => {
  const { sandbox, orders, elapse, watch } = await startFiles({ kind: 'workgroup', schedule: '5m' });
  orders.seedHistory(Array.from({ length: 48 }, (_, index) => sandbox.now() - hours(48 - index) + minutes(30)));
  orders.deliver();
  await elapse(minutes(40));
  await watch(minutes(20));
  orders.stall();
  const key = orders.deliver();
  expect(await elapse(minutes(40))).toEqual(paged('Job stalled'));
  orders.bucket.delete(key);
  expect(await elapse(minutes(20))).toEqual(['slack 🔴 File lost: dev/orders_in']);
  orders.unstall();
  orders.deliver('bad.csv', { bad: true });
  expect(await elapse(minutes(20))).toEqual([
    expect.stringContaining('🔴 Load failed: dev/orders_in'),
    `ALARM ${FURTHER} (paged)`,
  ]);
});

it('a problem that ended while no check ran is said to have lasted at most until the next', async () => {
  const { sandbox, warehouse, elapse, watch, down } = await startFiles();
  const { integration } = warehouse.addReplica('shop');
  await watch();
  integration.setStatus('failed');
  await elapse(minutes(30));
  sandbox.onEvent(() => []);
  integration.setStatus('active');
  await down(hours(20));
  await elapse(hours(1));
  const texts = sandbox.slack().messages.map((each) => JSON.stringify(each));
  expect(texts.find((each) => each.includes('Resolved'))).toContain('It lasted at most 20 h');
});

describe("a healthy feed's zero", () => {
  it('follows a blindness that was too brief for an incident', async () => {
    const { sandbox, elapse } = await watchFiles({ schedule: '5m' });
    await elapse(hours(2) + minutes(1));
    sandbox.onCall(({ action }) => (action.startsWith('s3:List') ? 'denied' : undefined));
    await elapse(minutes(5));
    sandbox.onCall();
    await elapse(minutes(30));
    const [{ points }] = sandbox.home.metrics.find('BlindSources');
    expect(points.slice(-2).map(({ value }) => value)).toEqual([1, 0]);
  });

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

it('a rejection pages while a lost file is paging', async () => {
  const { orders, elapse } = await watchFiles();
  const [key] = deliverUnseen(orders, 'a.csv');
  await elapse(hours(1));
  orders.bucket.delete(key);
  expect((await elapse(hours(1))).filter((line) => line.startsWith('ALARM'))).toEqual([]);
  orders.deliver('b.csv', { bad: true });
  expect(await elapse(hours(1))).toEqual(['slack 🔴 Load failed: dev/orders_in', `ALARM ${FURTHER} (paged)`]);
});

it('a look between two ticks does not make an alarm flap when the checks then stop', async () => {
  const { sandbox, orders, elapse, run } = await watchFiles({ kind: 'workgroup' });
  const key = orders.deliver('bad.csv', { bad: true });
  expect(await elapse(minutes(45))).toEqual(paged('Load failed'));
  orders.copyByHand([orders.bucket.put(key).key]);
  await elapse(minutes(2));
  await run('check');
  const told = await elapse(minutes(10));
  sandbox.onEvent(() => []);
  told.push(...(await elapse(hours(2))));
  expect(told.filter((line) => line.includes('orders_in'))).toEqual(resolved('Load failed'));
});

// What an open incident must not hide, and how what a person finds reaches the stack.
import { describe, expect, it } from 'vitest';
import { deliverUnseen, hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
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

describe("a person's look", () => {
  it('reaches the stack when one file was mended and another has failed', async () => {
    const { orders, elapse, run, mend } = await withBudgetSpent();
    mend();
    await elapse(minutes(30));
    orders.deliver('b.csv', { bad: NOT_A_NUMBER });
    expect(await elapse(minutes(30))).toEqual(['slack 🔴 May be worse: Load failed: dev/orders_in']);
    await run('check');
    expect(await elapse(minutes(7))).toEqual([
      'slack 🔴 New failure: Load failed: dev/orders_in',
      `ALARM ${FURTHER} (paged)`,
    ]);
  });

  it('has the stack look once for a difference that lasts, and again for news', async () => {
    const { sandbox, elapse, mend } = await withBudgetSpent();
    const config = 'warehouses: [{ workgroup: reporting, jobs: { dev/other_in: {} } }]';
    for (let run = 0; run < 12; run++) {
      await cli(sandbox, 'check', { config });
      await elapse(minutes(1));
    }
    expect(sandbox.gateway.calls['lambda:Invoke']).toBe(1);
    mend();
    await elapse(minutes(1));
    await cli(sandbox, 'check', { config });
    expect(await elapse(minutes(12))).toEqual(resolved('Load failed'));
  });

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

  it('with wait reaches the stack while that goes on waiting', async () => {
    const { orders, elapse, run, mend } = await withBudgetSpent();
    mend();
    await elapse(minutes(5));
    orders.stall();
    orders.deliver();
    await run('wait orders_in --since 2m --timeout 40m');
    expect((await elapse(0)).slice(0, 2)).toEqual(resolved('Load failed'));
  });

  it('with wait is passed on first and last for a problem that grows', async () => {
    const { sandbox, warehouse, orders, run, elapse } = await withBudgetSpent();
    orders.stall();
    orders.deliverEvery(minutes(2));
    await elapse(minutes(20));
    await run('wait orders_in --since 19m --timeout 70m');
    await elapse(0);
    expect(warehouse.statements.filter(({ name }) => name === 'ingest-watch:jobs').length).toBeGreaterThan(6);
    expect(sandbox.gateway.calls['lambda:Invoke']).toBe(2);
  });

  it('with wait reaches the stack when it ends on a further rejection for the same cause', async () => {
    const { sandbox, orders, run, elapse, mend } = await withBudgetSpent();
    sandbox.clock.after(minutes(6), () => {
      mend();
      orders.deliver('worse.csv', { bad: true });
    });
    expect((await run('wait orders_in --since 1m --timeout 1h')).exitCode).toBe(1);
    expect(await elapse(minutes(5))).toContain(`ALARM ${FURTHER} (paged)`);
  });

  it.each(['denied', 'timeout'])(
    'with wait warns once, and goes on, if the call to the stack ends as %s',
    async (fault) => {
      const { sandbox, orders, run, mend, elapse } = await withBudgetSpent();
      mend();
      await elapse(minutes(5));
      orders.deliver();
      sandbox.onCall(({ action }) => (action === 'lambda:Invoke' ? fault : undefined));
      const { exitCode, stderr } = await run('wait orders_in --since 2m --timeout 3m');
      expect([exitCode, stderr.match(/its own next look/g)?.length]).toEqual([0, 1]);
    },
  );

  it('with ack says so if SQL answers and does not show the files', async () => {
    const { warehouse, run, elapse } = await withBudgetSpent();
    await elapse(hours(2));
    warehouse.viewFaults.sys_copy_job_detail = 'denied';
    const { stdout, stderr } = await run('ack orders_in --why test');
    expect([stdout, stderr]).toEqual([
      expect.stringContaining('at 2026-12-15 08:40 UTC'),
      expect.stringContaining('did not look again'),
    ]);
  });

  it('costs no second look when it finds what the stack knows', async () => {
    const { sandbox, run } = await withBudgetSpent();
    const actions: string[] = [];
    sandbox.onCall(({ action }) => void actions.push(action));
    expect((await run('check')).exitCode).toBe(1);
    expect(actions).not.toContain('lambda:Invoke');
  });

  it('says so when it may not reach the stack', async () => {
    const { sandbox, run, mend, elapse } = await withBudgetSpent();
    mend();
    await elapse(minutes(5));
    sandbox.onCall(({ action }) => (action === 'lambda:Invoke' ? 'denied' : undefined));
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

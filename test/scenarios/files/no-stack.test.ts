import { describe, expect, it } from 'vitest';
import { days, deliverUnseen, hours, minutes } from '../../support/check.ts';
import { copies, names, paged, startFiles, watchFiles } from './setup.ts';

/** Objects that Redshift never heard of, at these ages. */
const seedUnseen = ({ sandbox, orders }, ages: number[], stem = 'missed') =>
  orders.bucket
    .seed(ages.length, (index) => ({ key: `orders/${stem}-${index}.csv`, at: sandbox.now() - ages[index] }))
    .map(({ key }) => key);
const seedLoaded = ({ sandbox, orders }, ages: number[]) => orders.seedHistory(ages.map((age) => sandbox.now() - age));

describe('with no stack', () => {
  it('a job that has been dead for eight days is unknown, until since: says more', async () => {
    const results = [];
    for (const settings of ['', 'jobs: { orders_in: { since: 2026-11-01 } }']) {
      const scene = await startFiles({ settings });
      // Its loads show that the history has not been wiped.
      scene.warehouse.addJob('clicks_in').seedHistory([scene.sandbox.now() - days(6.9)]);
      seedLoaded(scene, [days(10), days(9)]);
      seedUnseen(scene, [days(8), days(5), days(1), hours(2)]);
      const { exitCode, feeds, problems } = await scene.check();
      results.push([exitCode, feeds[0].status, problems.includes('job-stalled dev/orders_in')]);
    }
    expect(results).toEqual([
      [3, 'unknown', false],
      [1, 'unhealthy', true],
    ]);
  });

  it('a gap is still counted when the loads before it have aged out', async () => {
    const scene = await startFiles({ settings: 'jobs: { orders_in: { expect: none } }' });
    seedLoaded(scene, [days(9), days(8), days(2), hours(1)]);
    seedUnseen(scene, [days(7.5), days(6), days(5), days(4), days(3)]);
    const { exitCode, findings } = await scene.check();
    expect([exitCode, findings]).toMatchObject([0, [{ severity: 'info', evidence: { files: 4 } }]]);
  });

  it("a listing that did not reach all the keys in Redshift's record leaves the feed unknown", async () => {
    const settings = 'jobs: { orders_in: { expect: none } }';
    const scene = await startFiles({ limits: { keysPerListCall: 2 }, settings });
    seedLoaded(
      scene,
      names(300).map((_, index) => days(3) - minutes(index)),
    );
    const [missed] = scene.orders.bucket.seed(1, () => ({
      key: 'orders/part-0000060b.csv',
      at: scene.sandbox.now() - days(3) + minutes(60),
    }));
    let isListed = false;
    scene.orders.bucket.onList = (objects) => {
      isListed ||= objects.includes(missed);
    };
    const { exitCode, feeds, problems } = await scene.check();
    expect([isListed, exitCode, feeds[0].status, problems]).toEqual([false, 3, 'unknown', []]);
  });

  it('a job in another database is found, though it has no history and no channel', async () => {
    const { warehouse, orders, elapse, check } = await startFiles();
    orders.deliver();
    const stray = warehouse.addJob('events_in', { database: 'lake', source: 's3://acme-lake/events/' });
    warehouse.integrations.delete(stray.integration);
    await elapse(minutes(5));
    expect((await check()).problems).toEqual(['job-orphaned lake/events_in']);
  });

  it('recover calls no file missed that seven days cannot speak for', async () => {
    const scene = await startFiles();
    seedLoaded(scene, [days(12), days(1)]);
    const old = seedUnseen(scene, [days(10)]);
    const { missed, unverified } = await scene.recover(scene.orders, '--since', '2026-12-01');
    expect([missed, unverified]).toEqual([[], expect.arrayContaining(old)]);
    expect(await scene.recoverText()).not.toMatch(/proven/i);
  });

  it('recover allows for a restore, though the record still shows the load', async () => {
    const { warehouse, orders, elapse, loadMissed } = await startFiles({ kind: 'workgroup' });
    const before = orders.deliver('before.csv');
    await elapse(minutes(30));
    const snapshot = warehouse.snapshot('nightly');
    await elapse(minutes(5));
    const undone = orders.deliver('undone.csv');
    await elapse(minutes(5));
    warehouse.restore(snapshot, { catchUpMs: Infinity });
    await elapse(minutes(20));
    expect(await loadMissed(), 'while the job may still catch up').toEqual([]);
    await elapse(hours(1));
    expect(await loadMissed()).toEqual([undone]);
    expect(await loadMissed()).toEqual([]);
    expect(copies(orders, [before, undone])).toEqual([1, 1]);
  });
});

describe("a deployed stack's memory", () => {
  it('is used by check, files and recover, unless --no-stage is given', async () => {
    const { orders, elapse, check, states, recover, ack } = await watchFiles();
    const [lost, accepted] = deliverUnseen(orders, 'lost.csv', 'accepted.csv');
    expect(await elapse(minutes(30))).toEqual(paged('Job stalled'));
    await ack('orders_in');
    orders.bucket.delete(lost);
    expect(await elapse(minutes(30))).toEqual([
      'slack ⚪ Acknowledged: Job stalled: dev/orders_in',
      'OK reporting/job/dev/orders_in (paged)',
    ]);

    const answers = async (...args: string[]) => [
      (await check(...args)).exitCode,
      (await states(orders, ...args))[lost],
      (await recover(orders, ...args)).missed,
    ];
    expect(await answers()).toEqual([0, 'lost', []]);
    expect(await answers('--stage', 'prod')).toEqual([0, 'lost', []]);
    expect(await answers('--no-stage')).toEqual([1, undefined, [accepted]]);
  });

  it('is done without in silence where there is none, unless a stage was named', async () => {
    const { orders, run, elapse } = await startFiles();
    orders.deliver();
    await elapse(minutes(5));
    expect(await run('check')).toMatchObject({ exitCode: 0, stderr: '' });
    expect(await run('check --stage prod')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('prod') });
  });
});

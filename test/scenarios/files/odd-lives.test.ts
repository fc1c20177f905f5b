// Files whose lives are not "written once, loaded once, kept".
import { rm } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { days, deliverUnseen, hours, minutes } from '../../support/check.ts';
import { copies, names, once, paged, resolved, SMALL_LIMITS, startFiles, watchFiles } from './setup.ts';

const configWith = (job: string) => `
schedule: 15m
slack: { webhookParameter: /ingest-watch/slack, remindEvery: never }
warehouses: [{ cluster: reporting, jobs: { orders_in: { ${job} } } }]`;
const reasons = ({ json }) => json.results.map(({ reason }) => reason);

describe('a key that is written again', () => {
  it('is doubted in the first step of recover, when its first life was before every record', async () => {
    const { orders, watch, elapse, recoverText } = await startFiles();
    const key = orders.deliver('old.csv');
    await elapse(hours(1));
    orders.bucket.delete(key);
    await elapse(days(9));
    orders.deliver('recent.csv');
    await watch();
    orders.deliver('old.csv');
    expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
    expect(await recoverText()).toMatch(
      /1\. No record reaches back before 2026-12-17 .* take them out of .*missed\.manifest/,
    );
  });

  it('is not doubted when the job itself took it up', async () => {
    const { orders, elapse, recoverText } = await watchFiles();
    orders.deliver('bad.csv', { bad: true });
    expect(await elapse(minutes(30))).toEqual(paged('Load failed'));
    expect(await recoverText()).toContain('1. Mend the 1 rejected file');
  });

  it('is lost, and not mended, when it is emptied while it waits', async () => {
    const { orders, elapse } = await watchFiles();
    const [key] = deliverUnseen(orders, 'a.csv');
    expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
    orders.bucket.notifies = false;
    orders.bucket.put(key, { rows: 0, size: 0 });
    expect(await elapse(hours(1))).toEqual(['slack 🔴 File lost: dev/orders_in']);
  });

  it('is overwritten when it goes back to content whose rows have been replaced', async () => {
    const { orders, first, elapse, states } = await watchFiles();
    const { etag } = orders.bucket.get(first);
    orders.bucket.put(first);
    await elapse(minutes(45));
    orders.deleteRows(first);
    orders.copyByHand([first]);
    await elapse(minutes(30));
    orders.bucket.put(first, { etag });
    expect(await elapse(hours(1))).toEqual(['slack 🟡 File overwritten: dev/orders_in']);
    expect(await states()).toEqual({ [first]: 'overwritten' });
  });

  it('is overwritten by a multipart upload that began before its load', async () => {
    const { orders, elapse } = await watchFiles();
    const key = orders.deliver('big.csv');
    await elapse(10_000);
    const finish = orders.bucket.startUpload(key);
    await elapse(minutes(20));
    finish();
    expect(await elapse(hours(1))).toEqual(['slack 🟡 File overwritten: dev/orders_in']);
  });

  it('is not called missed when the whole prefix has been written again, with no stack', async () => {
    const { sandbox, orders, elapse, recover } = await startFiles();
    orders.seedHistory([30, 20, 10, 2].map((age) => sandbox.now() - days(age)));
    for (const { key, etag } of orders.bucket.list('orders/')) orders.bucket.put(key, { etag });
    await elapse(hours(1));
    const { missed, unverified } = await recover();
    expect([missed, unverified.length]).toEqual([[], 3]);
  });

  it('is known though Redshift encoded its name and no listing ever showed it', async () => {
    const { orders, elapse } = await watchFiles({ quirks: { keys: 'url-encoded' }, limits: { recentFiles: 3 } });
    const sent = names(12, 'dt=1/a').map((name) => orders.bucket.get(orders.deliver(name)));
    await elapse(minutes(2));
    for (const { key } of sent) orders.bucket.delete(key);
    await elapse(hours(1));
    for (const { key, etag } of sent) orders.bucket.put(key, { etag });
    expect(await elapse(hours(1))).toEqual([]);
  });

  it('is overwritten, and no longer queued, once the job has loaded what it held before', async () => {
    const { orders, elapse, states } = await watchFiles();
    orders.stall();
    const key = orders.deliver('a.csv');
    await elapse(minutes(12));
    orders.unstall();
    await elapse(minutes(2));
    orders.bucket.put(key);
    expect(await elapse(hours(1))).toEqual(['slack 🟡 File overwritten: dev/orders_in']);
    expect((await states())[key]).toBe('overwritten');
  });
});

describe('an odd key', () => {
  it('is not loaded by a COPY of others that share its first 256 bytes', async () => {
    const { orders, elapse } = await watchFiles();
    const stem = 'y'.repeat(260);
    const loaded = ['a', 'b'].map((name) => orders.deliver(`${stem}/${name}.csv`));
    await elapse(minutes(2));
    deliverUnseen(orders, `${stem}/c.csv`);
    expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
    orders.copyByHand(loaded);
    expect(await elapse(minutes(30))).toEqual([]);
  });

  it('is loaded once by following recover, though it ends in a space or holds s3://', async () => {
    const { orders, elapse, loadMissed } = await watchFiles();
    const keys = deliverUnseen(orders, 'a.csv ', 'b/s3://c.csv');
    expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
    await loadMissed();
    expect(await elapse(minutes(45))).toEqual(resolved('Job stalled'));
    expect([await loadMissed(), copies(orders, keys)]).toEqual([[], once(keys)]);
  });
});

describe('what is not data', () => {
  it('pages nobody when its load is aborted with no logged error', async () => {
    const { orders, elapse } = await watchFiles();
    orders.deliver('_committed_123', { size: 200, rows: 0, bad: { logged: false, message: 'Spectrum Scan Error' } });
    expect(await elapse(hours(1))).toEqual([]);
  });

  it('is not offered for loading when it was only the temporary name of a loaded file', async () => {
    const { orders, elapse, check, loadMissed } = await watchFiles();
    const temporary = orders.deliver('a.csv.part');
    const { etag } = orders.bucket.get(temporary);
    await elapse(5000);
    orders.deliver('a.csv', { etag });
    orders.bucket.delete(temporary);
    expect(await elapse(hours(1))).toEqual(paged('Load failed'));
    expect((await check()).finding('load-failed').nextStep).toMatch(/same content as orders\/a\.csv.*`ignore:`/);
    orders.bucket.put(temporary, { etag });
    await elapse(hours(1));
    expect(await loadMissed()).toEqual([]);
  });

  it('is lost again when the ignore: that left it out is taken back, and was never called resolved', async () => {
    const { orders, stack, elapse, states } = await watchFiles();
    const [key] = deliverUnseen(orders, 'a.csv');
    await elapse(minutes(15));
    orders.bucket.delete(key);
    expect(await elapse(minutes(45))).toEqual(paged('File lost'));
    await stack.update({ config: configWith('ignore: [a.csv]') });
    expect((await elapse(minutes(45)))[0]).toMatch(/No longer applies: File lost/);
    await stack.update({ config: configWith('') });
    expect(await elapse(minutes(45))).toEqual(paged('File lost'));
    expect((await states())[key]).toBe('lost');
  });
});

describe('past the limits', () => {
  it('names each file that leaves S3 while it waits for room', async () => {
    const { orders, elapse, states } = await watchFiles({ limits: SMALL_LIMITS });
    const keys = deliverUnseen(orders, ...names(40));
    await elapse(minutes(15));
    for (const key of keys) orders.bucket.delete(key);
    expect(await elapse(hours(1))).toEqual(paged('File lost'));
    expect(Object.values(await states()).filter((state) => state === 'lost')).toHaveLength(40);
  });

  it('tells of a log that it has not caught up with for six hours', async () => {
    const { orders, elapse, run } = await watchFiles({ limits: SMALL_LIMITS, schedule: '1h' });
    for (const name of names(150)) orders.deliver(name);
    expect(await elapse(hours(7))).toEqual([]);
    expect(await elapse(hours(3))).toEqual(['slack 🟡 Cannot see: dev/orders_in', 'ALARM reporting/blind']);
    expect((await run('status')).stdout).toMatch(/more\s+files\s+than\s+the\s+looks\s+could\s+read/);
  });

  it('does not call a file stalled whose row in the queue has not been read again', async () => {
    const { orders, elapse } = await watchFiles({ limits: SMALL_LIMITS });
    for (const name of names(80)) orders.deliver(name);
    await elapse(minutes(9.9));
    orders.deliver('in-the-queue-at-the-look.csv');
    await elapse(minutes(1));
    for (const name of names(20, 'more')) orders.deliver(name);
    expect(await elapse(hours(3))).toEqual([]);
  });
});

describe('a restore', () => {
  it('is not verified when it wiped the history of a feed whose files leave S3 once loaded', async () => {
    const { warehouse, orders, elapse, watch, run } = await startFiles({ kind: 'workgroup' });
    const told: string[] = [];
    async function send(): Promise<void> {
      const key = orders.deliver();
      told.push(...(await elapse(minutes(2))));
      orders.bucket.delete(key);
    }
    await send();
    await watch(minutes(34));
    const snapshot = warehouse.snapshot('nightly');
    await send();
    await elapse(minutes(25));
    warehouse.restore(snapshot, { history: 'wiped' });
    for (let more = 0; more < 10; more++) await send();
    told.push(...(await elapse(hours(2))));
    expect(told.join()).toMatch(/Files unverified/);
    expect(told.join()).not.toMatch(/Restore verified/);
    expect(reasons(await run('restore verify --json'))).toEqual(['no-evidence']);
  });

  it.each([
    ['kept', 'not-caught-up', ['orders/m.csv']],
    ['wiped', 'no-evidence', []],
  ] as const)('of a manual job, with the history %s, is %s', async (history, reason, missed) => {
    const settings = 'jobs: { orders_in: { mode: manual } }';
    const scene = await watchFiles({ kind: 'workgroup', quirks: { queuesWhileOff: false }, settings });
    const { warehouse, orders, elapse, run, status, loadMissed } = scene;
    orders.setAuto(false);
    const snapshot = warehouse.snapshot('nightly');
    await elapse(minutes(5));
    orders.copyByHand([orders.deliver('m.csv')]);
    await elapse(hours(1));
    warehouse.restore(snapshot, { history });
    await elapse(hours(3));
    const verified = await run('restore verify --json');
    for (const { folder } of verified.json.recoveries) await rm(folder, { recursive: true });
    expect([reasons(verified), await status()]).toEqual([[reason], 1]);
    expect(await loadMissed()).toEqual(missed);
  });

  it('has lost a file that was emptied after it loaded', async () => {
    const { warehouse, orders, elapse, run } = await watchFiles({ kind: 'workgroup' });
    const snapshot = warehouse.snapshot('nightly');
    await elapse(minutes(5));
    const [key] = [orders.deliver('a.csv'), orders.deliver('b.csv')];
    await elapse(minutes(30));
    orders.bucket.put(key, { rows: 0, size: 0 });
    await elapse(minutes(30));
    warehouse.restore(snapshot);
    await elapse(hours(2));
    expect(reasons(await run('restore verify --json'))).toEqual(['files-lost']);
  });

  it.each(['archived', 'older than the snapshot'])('is not said to resume with a file that is %s', async (how) => {
    const { warehouse, orders, elapse, run } = await startFiles({ kind: 'workgroup' });
    orders.deliver();
    await elapse(hours(1));
    const [older] = how === 'archived' ? [] : deliverUnseen(orders, 'older.csv');
    await elapse(hours(1));
    warehouse.snapshot('nightly');
    await elapse(minutes(5));
    const newer = orders.deliver();
    await elapse(minutes(5));
    if (older) orders.copyByHand([older]);
    else orders.bucket.transition(newer, 'DEEP_ARCHIVE');
    await elapse(minutes(5));
    const { results } = (await run('restore plan --snapshot nightly --json')).json;
    expect(results).toMatchObject([{ reason: 'no-evidence', evidence: { firstFiles: [older ?? newer] } }]);
  });
});

import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { days, deliverUnseen, hours, minutes } from '../../support/check.ts';
import { copies, paged, resolved, startFiles, watchFiles } from './setup.ts';

describe('a completed COPY mends nothing', () => {
  it.each([
    ['into a table of the same name in another schema', { table: 'scratch.orders' }],
    ['that skipped every row', { skippedRows: 100 }],
    ['with NOLOAD', { noLoad: true }],
  ])('%s', async (_, how) => {
    const { orders, elapse, check, loadMissed } = await watchFiles();
    const key = orders.deliver('a.csv', { bad: true });
    expect(await elapse(minutes(15))).toEqual(paged('Load failed'));
    orders.deliver('a.csv');
    expect(orders.copyByHand([key], how)).toBe(true);
    expect(await elapse(minutes(30))).toEqual([]);
    for (const args of [[], ['--no-stage']]) {
      expect((await check(...args)).problems).toEqual(['load-failed dev/orders_in']);
    }
    expect(await loadMissed()).toEqual([key]);
    expect(await elapse(minutes(15))).toEqual(resolved('Load failed'));
    expect(copies(orders, [key])).toEqual([1]);
  });

  it.each(['scratch.orders', 'public.orders'])(
    'nor leaves the file missed, where Redshift does not say that it went into %s',
    async (table) => {
      const { orders, elapse, status, recover } = await watchFiles({ quirks: { copyTargetsShown: false } });
      const keys = deliverUnseen(orders, 'a.csv');
      expect(await elapse(minutes(30))).toEqual(paged('Job stalled'));
      orders.copyByHand(keys, { table });
      expect(await elapse(minutes(30))).toEqual([]);
      expect(await status()).toBe(1);
      expect(await recover()).toMatchObject({ missed: [], unverified: keys });
    },
  );
});

it('skipped rows are counted, and stay past the history until they are acknowledged', async () => {
  const { orders, run, elapse, down, check, status, ack, loadMissed } = await watchFiles();
  const [key] = deliverUnseen(orders, 'a.csv');
  orders.copyByHand([key], { skippedRows: 7 });
  expect(await elapse(minutes(30))).toEqual(['slack 🟡 Rows skipped: dev/orders_in']);
  const { findings } = await check('--no-stage');
  expect(findings).toMatchObject([
    { code: 'rows-skipped', severity: 'warning', evidence: { rows: 7, firstFiles: [key] } },
  ]);
  expect((await run('files orders_in --json')).json.files[0]).toMatchObject({ key, rows: 93, skippedRows: 7 });
  expect(await loadMissed()).toEqual([]);

  await down(days(8));
  orders.deliver('good.csv');
  expect([await elapse(minutes(30)), await status()]).toEqual([[], 1]);
  await ack('orders_in');
  expect(await elapse(minutes(30))).toEqual(['slack ⚪ Acknowledged: Rows skipped: dev/orders_in']);
  expect([await status(), (await check()).exitCode]).toEqual([0, 0]);
});

it('files shows the rows of a file that had a COPY to itself, and guesses none for a batch', async () => {
  const { orders, run, elapse } = await startFiles();
  orders.deliver('alone.csv', { rows: 42 });
  await elapse(minutes(5));
  for (const name of ['batch-1.csv', 'batch-2.csv']) orders.deliver(name, { rows: 10 });
  await elapse(minutes(5));
  const { files } = (await run('files orders_in --json')).json;
  expect(Object.fromEntries(files.map(({ key, rows }) => [key, rows]))).toEqual({ 'orders/alone.csv': 42 });
  expect((await run('files orders_in')).stdout).toContain('orders/alone.csv  42 rows');
});

describe('a multipart upload of an hour', () => {
  it('is neither stalled nor missed when it has just ended', async () => {
    const { sandbox, orders, elapse, check, recover, states } = await watchFiles();
    const complete = orders.bucket.startUpload('orders/big.csv');
    await sandbox.advanceTo('09:44:55');
    complete();
    expect(await elapse(10_000)).toEqual([]);
    expect((await check()).problems).toEqual([]);
    expect((await recover()).missed).toEqual([]);
    expect(await elapse(minutes(30))).toEqual([]);
    expect((await states())['orders/big.csv']).toBe('loaded');
  });

  it.each(['check', 'recover'])('is asked about again by %s with no stack, before Redshift has heard', async (name) => {
    const scene = await startFiles();
    const { sandbox, orders } = scene;
    orders.deliver('first.csv');
    await sandbox.advance(minutes(5));
    const complete = orders.bucket.startUpload('orders/big.csv');
    await sandbox.advance(hours(1));
    orders.bucket.notifies = false;
    const object = complete();
    sandbox.clock.after(5000, () => orders.notice(object));
    expect(await scene[name]()).toMatchObject(name === 'check' ? { problems: [] } : { missed: [] });
  });

  it('is found when it really was missed', async () => {
    const { orders, elapse, check, recover, loadMissed } = await watchFiles();
    const complete = orders.bucket.startUpload('orders/big.csv');
    await elapse(hours(1));
    orders.bucket.notifies = false;
    complete();
    expect(await elapse(minutes(15))).toEqual([]);
    expect(await elapse(minutes(30))).toEqual(paged('Job stalled'));
    expect((await check('--no-stage')).problems).toEqual(['job-stalled dev/orders_in']);
    expect((await recover(orders, '--no-stage')).missed).toEqual(['orders/big.csv']);
    expect(await loadMissed()).toEqual(['orders/big.csv']);
    expect(await elapse(minutes(15))).toEqual(resolved('Job stalled'));
  });
});

describe('recover', () => {
  it.each(['GLACIER', 'DEEP_ARCHIVE'])('keeps an object in %s out, and says how to restore it', async (cold) => {
    const { orders, elapse, recover, recoverText } = await startFiles();
    orders.deliver('first.csv');
    await elapse(minutes(5));
    const [archived, instant] = deliverUnseen(orders, 'archived.csv', 'instant.csv');
    orders.bucket.transition(archived, cold);
    orders.bucket.transition(instant, 'GLACIER_IR');
    await elapse(hours(1));
    const written = await recover();
    expect(written).toMatchObject({ missed: [instant], archived: [archived] });
    expect(await readFile(written.load.manifest, 'utf8')).not.toContain(archived);
    expect(await recoverText()).toMatch(/aws s3api restore-object --bucket acme-drop .*orders\/archived\.csv/);
  });

  it('prints no upload where a job loads the whole bucket, until it is given a place', async () => {
    const { warehouse, elapse, run, recover, recoverText } = await startFiles();
    const all = warehouse.addJob('all_in', { source: 's3://whole/', table: 'public.everything' });
    all.deliver('a.csv', { bad: true });
    await elapse(hours(1));
    const text = await recoverText(all);
    expect(text).toContain('--manifest-uri');
    expect(text).not.toMatch(/aws s3|Redshift does not show/);
    const { load } = await recover(all);
    expect([load.manifestUri, load.complete]).toEqual([undefined, false]);
    expect(await readFile(load.copy, 'utf8')).toContain("FROM '<where you put the manifest>'");
    expect((await recover(all, '--manifest-uri', 's3://other/m')).load).toMatchObject({ complete: true });
    expect((await run('recover all_in --manifest-uri s3://other/folder/')).exitCode).toBe(2);
  });

  it('says of a file that is gone that it is no longer in S3, with no folder', async () => {
    const { orders, elapse, recoverText } = await startFiles();
    const key = orders.deliver('a.csv', { bad: true });
    await elapse(hours(1));
    orders.bucket.delete(key);
    const text = await recoverText();
    expect(text).toMatch(/orders\/a\.csv.*no longer in S3/);
    expect(text).not.toContain('/S3');
  });
});

describe('advice', () => {
  it.each([
    ['', true],
    ['jobs: { orders_in: { mode: manual } }', false],
  ])('to set mode: manual is for a job that lacks it (%s)', async (settings, isAdvised) => {
    const { orders, elapse, check } = await startFiles({ settings });
    orders.setAuto(false);
    orders.deliver();
    await elapse(hours(1));
    expect((await check()).finding('job-paused').nextStep.includes('mode: manual')).toBe(isAdvised);
  });

  it.each([
    ['a lost grant', ({ warehouse }) => warehouse.grant('none')],
    ['a refused listing', ({ orders }) => Object.assign(orders.bucket, { listable: false })],
  ])('on %s is not to ack it', async (_, blind) => {
    const scene = await watchFiles();
    blind(scene);
    expect(await scene.elapse(minutes(30))).toEqual([expect.stringContaining('🟡 Cannot see')]);
    const { findings, exitCode } = await scene.check();
    expect([exitCode, findings[0].code]).toEqual([3, 'cannot-see']);
    const said = [findings, scene.sandbox.slack().messages, (await scene.run('status')).stdout];
    expect(JSON.stringify(said)).not.toMatch(/\back\b/);
  });
});

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { RestoreOptions } from '../../sandbox/model/restore.ts';
import type { WarehouseOptions } from '../../sandbox/model/warehouse.ts';
import type { Sandbox, SandboxOptions } from '../../sandbox/sandbox.ts';
import { HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { currentRestore } from '../../shared/restore/restore.ts';
import { loadWatchState } from '../../shared/store/watch-state.ts';
import { cli } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack, transcriptOf } from '../support/scenario.ts';

const STARTED = '08:11 slack 🔵 Restore started: analytics-wg';
const INCOMPLETE = 'slack 🔴 Not recovered from restore: analytics-wg';
const PAGED = 'ALARM analytics-wg/warehouse/restore-incomplete (paged)';
const FAILS_AT_ONCE = [STARTED, `08:16 ${INCOMPLETE}`, `08:17 ${PAGED}`];

interface Setting extends SandboxOptions {
  warehouse?: WarehouseOptions;
  cluster?: boolean;
  replica?: { historyMode?: string[] };
}

/** A job with 5 rows under a stack, a snapshot at 08:02, and a second file of 3 rows. */
async function drill({ warehouse: options, cluster, replica, ...rest }: Setting = {}) {
  const sandbox = await startSandbox({ transport: 'direct', start: '2026-12-15T07:50:00Z', ...rest });
  const warehouse = cluster ? sandbox.addCluster('analytics-wg') : sandbox.addWorkgroup('analytics-wg', options);
  const orders = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
  const shop = replica && warehouse.addReplica('shop', { tables: ['sales.orders', 'sales.refunds'], ...replica });
  orders.deliver('batch1.csv', { rows: 5 });
  await sandbox.advanceTo('07:59');
  await deployStack(sandbox);
  await sandbox.advanceTo('08:02');
  const snapshot = warehouse.snapshot('nightly');
  const second = orders.deliver('batch2.csv', { rows: 3 });
  await sandbox.advanceTo('08:06');

  async function restore(how?: RestoreOptions, until = '08:45') {
    await sandbox.advanceTo('08:11');
    warehouse.restore(snapshot, how);
    await sandbox.advanceTo(until);
  }
  async function state() {
    const { account, name: region } = sandbox.home;
    const watched = { kind: warehouse.kind, name: warehouse.name, account, region };
    return (await loadWatchState(sandbox.runtime(), 'prod', watched)).state;
  }
  const reasons = async () =>
    currentRestore(await state())?.results?.map((each) => `${each.reason} ${each.subject.name}`);
  return { sandbox, warehouse, orders, shop, snapshot, second, restore, state, reasons };
}

async function watchedDrill(setting?: Setting) {
  const scene = await drill(setting);
  return { ...scene, transcript: transcriptOf(scene.sandbox) };
}

const lastMessage = (sandbox: Sandbox) => sandbox.slack().messages.at(-1)?.text;

describe('the reference drill', () => {
  it.each(['kept', 'wiped'] as const)('passes in two messages with its history %s', async (history) => {
    const { sandbox, orders, restore, reasons, transcript } = await watchedDrill();
    expect(orders.rows).toBe(8);
    await restore({ history }, '08:12');
    expect(orders.rows).toBe(5);
    expect(lastMessage(sandbox)).toContain('DataAdmin/drill started a restore from snapshot nightly');
    await sandbox.advanceTo('08:22');
    expect(orders.rows).toBe(8);
    orders.deliver('batch3.csv', { rows: 2 });
    await sandbox.advanceTo('10:00');
    expect(orders.rows).toBe(10);
    expect(transcript()).toEqual([STARTED, '08:16 slack 🔵 Restore verified: analytics-wg']);
    expect(await reasons()).toEqual(['caught-up dev/orders_in']);
  });

  it.each(['kept', 'wiped'] as const)('pages once for a deleted file with its history %s', async (history) => {
    const { sandbox, orders, second, restore, reasons, transcript } = await watchedDrill();
    orders.bucket.delete(second);
    await restore({ history });
    expect(transcript()).toEqual(FAILS_AT_ONCE);
    expect(await reasons()).toEqual(['files-lost dev/orders_in']);
    expect(lastMessage(sandbox)).toContain('orders/batch2.csv');

    expect((await cli(sandbox, 'ack analytics-wg --why test')).exitCode).toBe(0);
    await sandbox.advanceTo('09:30');
    expect(transcript()).toEqual([
      '08:50 slack ⚪ Acknowledged: Not recovered from restore: analytics-wg',
      expect.stringContaining('OK analytics-wg/warehouse/restore-incomplete'),
    ]);
    const { json } = await cli(sandbox, 'files orders_in --stage prod --state lost --json');
    expect(json.files).toMatchObject([{ key: second, acknowledged: true }]);
  });
});

describe('each reason, through the deployed handlers', () => {
  it('waits while files are catching up, fails after an hour, and ends when they are loaded by hand', async () => {
    const { sandbox, orders, second, restore, reasons, transcript } = await watchedDrill();
    await restore({ catchUpMs: Infinity }, '09:10');
    expect([await reasons(), transcript()]).toEqual([['catching-up dev/orders_in'], [STARTED]]);
    await sandbox.advanceTo('09:25');
    expect(await reasons()).toEqual(['not-caught-up dev/orders_in']);
    expect(transcript()).toEqual([`09:20 ${INCOMPLETE}`, `09:21 ${PAGED}`]);

    orders.copyByHand([second]);
    await sandbox.advanceTo('11:00');
    expect(transcript()).toEqual([
      expect.stringContaining('✅ Resolved: Not recovered from restore'),
      expect.stringContaining('OK analytics-wg/warehouse/restore-incomplete'),
    ]);
  });

  it('lets a quiet feed wait for its next delivery without paging', async () => {
    const { sandbox, warehouse, orders, reasons, transcript } = await watchedDrill();
    const later = warehouse.snapshot('later');
    await sandbox.advanceTo('08:11');
    warehouse.restore(later);
    await sandbox.advanceTo('09:31');
    expect(await reasons()).toEqual(['no-evidence dev/orders_in']);
    orders.deliver();
    await sandbox.advanceTo('09:45');
    expect(transcript()).toEqual([
      STARTED,
      '08:16 slack 🔵 Restore not proven: analytics-wg',
      '09:35 slack 🔵 Restore verified: analytics-wg',
    ]);
  });

  it('has no evidence while the grant is rolled back', async () => {
    const { sandbox, warehouse, reasons, transcript } = await watchedDrill();
    warehouse.grant('none');
    const ungranted = warehouse.snapshot('ungranted');
    warehouse.grant('monitor');
    await sandbox.advanceTo('08:11');
    warehouse.restore(ungranted);
    await sandbox.advanceTo('08:20');
    expect(await reasons()).toEqual(['no-evidence dev/orders_in']);
    expect(JSON.stringify(sandbox.slack().messages.at(-1))).toContain('GRANT ROLE sys:monitor');
    expect(transcript()).toEqual([STARTED, '08:16 slack 🔵 Restore not proven: analytics-wg']);
  });

  it('finds an integration that is newer than the snapshot', async () => {
    const { warehouse, restore, reasons, transcript } = await watchedDrill();
    warehouse.addReplica('shop');
    await restore();
    expect(await reasons()).toEqual(['integration-newer-than-snapshot shop', 'caught-up dev/orders_in']);
    // The integration's own event outruns CloudTrail's, so it is what pages.
    expect(transcript()).toEqual([
      '08:11 slack 🔴 Integration needs attention: shop-db',
      STARTED,
      '08:12 ALARM analytics-wg/integration/shop-db (paged)',
      '08:16 slack 🟡 Not recovered from restore: analytics-wg',
    ]);
  });

  it('finds a deleted integration, and does not page for it twice', async () => {
    const { orders, restore, reasons, transcript } = await watchedDrill();
    orders.integration?.delete();
    await restore();
    expect(await reasons()).toEqual(['integration-deleted dev/orders_in']);
    expect(transcript().filter((line) => /paged|🔴|🟡/.test(line))).toEqual([
      expect.stringContaining('Integration missing'),
      expect.stringContaining('ALARM analytics-wg/integration/'),
      '08:16 slack 🟡 Not recovered from restore: analytics-wg',
    ]);
  });

  it.each<[string, Setting, RestoreOptions]>([
    ['an opt-out', {}, { maintainIntegration: false }],
    ['a patch before 202', { warehouse: { patch: 201 } }, {}],
  ])('does not keep integrations after %s', async (_, setting, how) => {
    const { restore, reasons, transcript } = await watchedDrill(setting);
    await restore(how);
    expect(await reasons()).toEqual(['integrations-not-kept dev/orders_in']);
    expect(transcript()).toEqual(FAILS_AT_ONCE);
  });

  it("finds a cluster's restore by its status alone", async () => {
    const { restore, reasons, transcript } = await watchedDrill({
      cluster: true,
      trail: false,
      trailDelayMs: 9 * HOUR_MS,
    });
    await restore();
    expect(await reasons()).toEqual(['integrations-not-kept dev/orders_in']);
    expect(transcript()).toEqual([`08:35 ${INCOMPLETE}; 🔵 Restore started: analytics-wg`, `08:36 ${PAGED}`]);
  });

  it('finds a job that the snapshot lacks', async () => {
    const { sandbox, warehouse, restore, reasons, transcript } = await watchedDrill();
    warehouse.addJob('clicks_in', { source: 's3://acme-drop/clicks/' }).deliver();
    await sandbox.advanceTo('08:08');
    await restore();
    expect(await reasons()).toEqual(['job-reverted dev/clicks_in', 'caught-up dev/orders_in']);
    expect(transcript()).toEqual(FAILS_AT_ONCE);
  });

  it("predicts a changed job from the stack's memory, then finds it reverted", async () => {
    const { sandbox, orders, shop, restore, reasons, transcript } = await watchedDrill({ replica: {} });
    expect((await cli(sandbox, 'restore plan --snapshot nightly --stage prod')).stdout).toContain('will-resume');
    orders.setAuto(false);
    // A change of status makes the stack look, and so see the job as it is now.
    shop?.integration.setStatus('syncing');
    await sandbox.advanceTo('08:10:30');
    shop?.integration.setStatus('active');
    expect((await cli(sandbox, 'restore plan --snapshot nightly --stage prod')).stdout).toContain('job-reverted');
    await restore({ resyncMs: 0 });
    expect(await reasons()).toEqual(['job-reverted dev/orders_in', 'caught-up shop']);
    expect(transcript()).toEqual(FAILS_AT_ONCE);
  });

  it('gives the span of a gap in history mode', async () => {
    const { restore, state, transcript } = await watchedDrill({ replica: { historyMode: ['sales.orders'] } });
    await restore({}, '09:10');
    expect(currentRestore(await state())?.results?.[0]).toMatchObject({
      reason: 'history-gap',
      evidence: { firstTables: ['sales.orders'], from: '2026-12-15T08:02:00Z', until: '2026-12-15T08:36:30Z' },
    });
    expect(transcript()).toEqual(FAILS_AT_ONCE);
  });

  it('follows a resync that never ends for six hours on three looks at 128 RPU', async () => {
    const { sandbox, restore, state, reasons, transcript } = await watchedDrill({
      replica: {},
      warehouse: { rpu: 128 },
    });
    await restore({ resyncMs: Infinity }, '14:30');
    expect(await reasons()).toEqual(['not-caught-up shop', 'caught-up dev/orders_in']);
    expect(transcript()).toEqual([STARTED, `14:20 ${INCOMPLETE}`, `14:21 ${PAGED}`]);
    expect(currentRestore(await state())?.paidLooks).toHaveLength(3);
    expect(sandbox.meter().usd.redshift).toBeLessThanOrEqual((3 + 2) * 0.8 + 1e-6);
  });
});

describe('noticing', () => {
  it('takes no refused call and no drill into a scratch namespace for a restore, and only notes a table', async () => {
    const { sandbox, warehouse, snapshot, restore, state, transcript } = await watchedDrill();
    sandbox.addWorkgroup('scratch-wg').restore(snapshot);
    warehouse.restoreTable(snapshot, 'public.orders');
    await restore({ outcome: 'refused' });
    expect((await state()).restores).toBeUndefined();
    expect(transcript()).toEqual(['08:06 slack 🔵 Table restored: analytics-wg']);
  });

  it('pages for a failed restore, which undoes nothing', async () => {
    const { sandbox, restore, transcript } = await watchedDrill();
    await restore({ outcome: 'failed' });
    expect(transcript()).toEqual([
      STARTED,
      '08:16 slack 🔴 Restore failed: analytics-wg',
      '08:17 ALARM analytics-wg/warehouse/restore-failed (paged)',
    ]);
    expect((await cli(sandbox, 'files orders_in --stage prod --json')).json.counts.loaded).toBe(2);
    expect((await cli(sandbox, 'restore verify --stage prod')).exitCode).toBe(1);
  });

  it('says so once when CloudTrail is refused, and proves nothing from the end of a restore alone', async () => {
    const { sandbox, restore, reasons, transcript } = await watchedDrill({ trail: false });
    sandbox.onCall(({ action }) => (action === 'cloudtrail:LookupEvents' ? 'denied' : undefined));
    await restore({}, '09:30');
    expect(await reasons()).toEqual(['no-evidence dev/orders_in']);
    expect(transcript().join()).toMatch(/^08:40 slack [^,]*Cannot look for restores[^,]*$/);
  });

  it('reaches the same verdicts with events dropped, doubled or shuffled', async () => {
    const delay = fc.nat(25).map((minutes) => minutes * MINUTE_MS);
    const fates = fc.array(fc.array(delay, { maxLength: 2 }), { minLength: 4, maxLength: 4 });
    const troubles = fc.constantFrom('none', 'deleted file', 'opt-out');
    const expected = {
      none: ['caught-up dev/orders_in', 'caught-up shop'],
      'deleted file': ['files-lost dev/orders_in', 'caught-up shop'],
      'opt-out': ['integrations-not-kept dev/orders_in', 'integrations-not-kept shop'],
    };
    const property = fc.asyncProperty(
      fates,
      troubles,
      fc.constantFrom('kept', 'wiped'),
      async (delays, trouble, history) => {
        const { sandbox, orders, second, restore, state, reasons } = await drill({ replica: {} });
        let sent = 0;
        sandbox.onEvent(({ source }) =>
          source.startsWith('aws.redshift') ? delays[sent++ % delays.length] : undefined,
        );
        if (trouble === 'deleted file') orders.bucket.delete(second);
        await restore({ history, resyncMs: MINUTE_MS, maintainIntegration: trouble !== 'opt-out' }, '08:50');
        expect(await reasons()).toEqual(expected[trouble]);
        expect((await state()).restores).toHaveLength(1);
        expect(
          sandbox.slack().messages.filter((each) => JSON.stringify(each).includes('*Restore started')),
        ).toHaveLength(1);
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 10, examples: [[[[], [], [], []], 'deleted file', 'wiped']] });
  });
});

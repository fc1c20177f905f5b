// On an idle workgroup looks are hours apart, and an incident lasts only until its mending.
import { describe, expect, it } from 'vitest';
import { hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { lastText, startFiles, watchFiles } from './files/setup.ts';

/** A workgroup on which only a person's `check` looks, since the stack's two looks have been taken. */
async function watchOnDemand(prepare, { settings = '', quirks = {} } = {}) {
  const scene = await startFiles({ kind: 'workgroup', quirks, settings: `budget: { looksPerDay: 2 }, ${settings}` });
  const subject = prepare(scene);
  await scene.watch();
  async function checkAt(time: string) {
    await scene.sandbox.advanceTo(time);
    await scene.run('check');
    await scene.elapse(minutes(20));
    return lastText(scene);
  }
  return { ...scene, subject, checkAt };
}

it('an incomplete restore lasts until its files were loaded, not until somebody verifies it', async () => {
  const scene = await watchFiles({ kind: 'workgroup' });
  const { warehouse, orders, elapse, run } = scene;
  const snapshot = warehouse.snapshot('nightly');
  await elapse(minutes(25));
  const key = orders.deliver();
  await elapse(hours(1));
  warehouse.restore(snapshot, { catchUpMs: Infinity });
  expect((await elapse(hours(4))).join()).toContain('Not recovered from restore');
  orders.copyByHand([key]);
  await elapse(minutes(50));
  await run('restore verify');
  await elapse(minutes(15));
  expect(lastText(scene)).toMatch(/It lasted \d h.*, until 2026-12-15 14:00 UTC/);
});

describe('tables', () => {
  const tables = ['public.orders', 'public.notes', 'tmp.scratch'];
  async function withFailedTables(settings = '') {
    const scene = await watchOnDemand(({ warehouse }) => warehouse.addReplica('shop', { tables }), { settings });
    async function move(time: string, table: string, state: string, reason = '') {
      await scene.sandbox.advanceTo(time);
      scene.subject.setTable(table, state, reason);
    }
    await move('09:00', 'public.orders', 'Failed');
    await move('09:01', 'public.notes', 'Failed');
    expect(await scene.checkAt('09:20')).toContain('Tables failed');
    return { ...scene, move };
  }

  it('have failed until the last of them is synced, whatever becomes of ignored ones', async () => {
    const { move, checkAt } = await withFailedTables("replicas: { shop: { ignoreTables: ['tmp.*'] } }");
    await move('10:00', 'public.notes', 'Synced');
    await move('10:10', 'public.orders', 'ResyncInitiated');
    await move('10:40', 'public.orders', 'Synced');
    await move('11:00', 'tmp.scratch', 'Failed');
    await move('11:10', 'tmp.scratch', 'Synced');
    expect(await checkAt('13:00')).toContain('It lasted 1 h 40 min, until 2026-12-15 10:40 UTC');
  });

  it('are dated so too when a look has seen them resyncing', async () => {
    const { move, checkAt } = await withFailedTables();
    await move('10:00', 'public.notes', 'ResyncInitiated');
    await move('10:01', 'public.orders', 'ResyncInitiated');
    await checkAt('10:10');
    await move('10:35', 'public.notes', 'Synced');
    await move('10:40', 'public.orders', 'Synced');
    expect(await checkAt('13:00')).toContain('until 2026-12-15 10:40 UTC');
  });

  it.each([
    ["another table's later failure", 'Failed'],
    ['a later resync that a look sees', 'ResyncInitiated'],
  ])('have not failed for longer because of %s', async (_, state) => {
    const { move, checkAt } = await withFailedTables();
    await move('10:00', 'public.notes', 'Synced');
    await move('10:40', 'public.orders', 'Synced');
    await move('11:00', 'tmp.scratch', state);
    if (state !== 'Failed') await checkAt('11:10');
    await move('12:00', 'tmp.scratch', 'Synced');
    expect(await checkAt('13:00')).toContain('It lasted 1 h 40 min, until 2026-12-15 10:40 UTC');
  });

  it('have not been mended by a refresh after which one soon failed again', async () => {
    const { move, checkAt } = await withFailedTables();
    await move('10:00', 'public.notes', 'Synced');
    await move('10:01', 'public.orders', 'Synced');
    await move('10:04', 'public.orders', 'Failed');
    await move('12:30', 'public.orders', 'Synced');
    expect(await checkAt('13:00')).toContain('until 2026-12-15 12:30 UTC');
  });

  it('have failed for as long as one holds duplicates', async () => {
    const { move, checkAt } = await withFailedTables();
    await move('10:00', 'public.notes', 'Synced');
    await move('10:05', 'public.orders', 'Synced', 'Duplicate rows were detected.');
    await move('12:00', 'public.orders', 'ResyncInitiated');
    await move('12:30', 'public.orders', 'Synced');
    expect(await checkAt('13:00')).toContain('until 2026-12-15 12:30 UTC');
  });

  it.each([
    ['lacks one of them', (_warehouse) => 'DroppedSource'],
    [
      'is refused',
      (warehouse) => Object.assign(warehouse.viewFaults, { sys_integration_table_state_change: 'denied' }) && 'Synced',
    ],
  ])("have failed for at most until the look, if Redshift's log %s", async (_, lastState) => {
    const { move, checkAt, warehouse } = await withFailedTables();
    await move('10:00', 'public.notes', 'Synced');
    await move('10:40', 'public.orders', lastState(warehouse));
    expect(await checkAt('13:00')).toContain('It lasted at most 4 h');
  });

  it('have been stuck in a resync until it ended', async () => {
    const settings = 'thresholds: { resync: 1h }';
    const { sandbox, subject, checkAt } = await watchOnDemand(({ warehouse }) => warehouse.addReplica('shop'), {
      settings,
    });
    await sandbox.advanceTo('09:00');
    subject.setTable('public.orders', 'ResyncInitiated');
    expect(await checkAt('10:30')).toContain('Table resync stuck');
    await sandbox.advanceTo('11:00');
    subject.setTable('public.orders', 'Synced');
    expect(await checkAt('13:00')).toContain('It lasted 2 h, until 2026-12-15 11:00 UTC');
  });
});

it.each([
  [
    'until it was made, where Redshift shows that',
    'without-job-text',
    '30 min from its first sign, until 2026-12-15 10:00',
  ],
  [
    'at most until its first file',
    'with-source',
    'at most 50 min from its first sign, and was over by 2026-12-15 10:20',
  ],
])('a job that is made again has been missing %s', async (_, jobView, lasted) => {
  const { sandbox, warehouse, orders, checkAt } = await watchOnDemand(() => {}, { quirks: { jobView } });
  await sandbox.advanceTo('09:00');
  orders.drop();
  expect(await checkAt('09:30')).toContain('Job missing');
  await sandbox.advanceTo('10:00');
  const again = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
  await sandbox.advanceTo('10:20');
  again.deliver();
  expect(await checkAt('13:00')).toContain(`It lasted ${lasted} UTC`);
  expect((await cli(sandbox, 'history orders_in')).stdout).toContain(`Resolved after ${lasted.split(',')[0]}.`);
});

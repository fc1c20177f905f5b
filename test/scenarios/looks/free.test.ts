import { describe, expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import { startSandbox } from '../../support/sandbox.ts';
import { deployStack } from '../../support/scenario.ts';
import { bursts, lastReport, paidReasons, watch } from './setup.ts';

describe('free looks', () => {
  test('are taken of a cluster on every check', async () => {
    const sandbox = await startSandbox({ transport: 'direct' });
    const cluster = sandbox.addCluster();
    cluster.addJob('orders_in');
    await deployStack(sandbox);
    await sandbox.advanceTo('08:16');
    expect([bursts(cluster), paidReasons(sandbox)]).toEqual([['08:05', '08:10', '08:15'], []]);
  });

  test('end with the busy spell, and the one that came too late is debited', async () => {
    const { sandbox, warehouse } = await watch();
    warehouse.keepBusy(sandbox.now(), sandbox.now() + 47 * MINUTE_MS);
    await sandbox.advanceTo('10:00');
    expect(bursts(warehouse)).toEqual(['08:05', '08:40', '08:45', '08:50']);
    expect(warehouse.compute.billedSeconds().added).toBe(60);
    const { sql } = await lastReport(sandbox);
    expect(sql).toMatchObject({ looked: false, budget: { spent: 2 } });
  });

  test('do not go on overdrawing the budget, spell after spell', async () => {
    const { sandbox, warehouse } = await watch({ rpu: 128 });
    for (let spell = 0; spell < 16; spell++) {
      const from = sandbox.now() + (3 * spell + 1) * HOUR_MS;
      warehouse.keepBusy(from, from + 47 * MINUTE_MS);
    }
    await sandbox.advance(48 * HOUR_MS);
    // Three to start with, two days' earnings, and the one that overdraws.
    expect(warehouse.compute.billedSeconds().added).toBeLessThanOrEqual(6 * 60);
    expect(warehouse.statements.at(-1).at).toBeGreaterThan(sandbox.now() - 3 * HOUR_MS);
  });

  describe.each(['each-minute', 'half-hourly', 'rolling'] as const)('with ComputeSeconds as %s', (computeSeconds) => {
    test.each([4, 15])('and %i minutes late, go on with the budget spent, and end with the spell', async (late) => {
      const { sandbox, warehouse, orders, prices } = await watch(
        { rpu: 128, quirks: { computeSeconds } },
        {},
        late * MINUTE_MS,
      );
      for (const [time, job] of [
        ['08:11', orders],
        ['08:41', prices],
      ]) {
        await sandbox.advanceTo(time).then(() => job.deliver('broken.csv', { bad: true }));
      }
      await sandbox.advanceTo('09:30');
      expect((await lastReport(sandbox)).sql.budget.left).toBe(0);
      warehouse.keepBusy(sandbox.now(), sandbox.now() + 178 * MINUTE_MS);
      await sandbox.advanceTo('15:00');
      expect(bursts(warehouse).filter((time) => time > '09:30' && time < '12:30').length).toBeGreaterThanOrEqual(3);
      expect(bursts(warehouse).filter((time) => time >= '12:30').length).toBeLessThanOrEqual(1);
    });
  });

  test.each([
    ['keepBusy', 1],
    ['keepReplicating', 0],
  ])(
    'of a workgroup that has always scaled are taken only if its queries show that it is busy: %s',
    async (keep, looks) => {
      const sandbox = await startSandbox({ transport: 'direct' });
      const quirks = { reportsCapacity: false, computeSeconds: 'rolling', computeCapacity: 'with-idle-time' } as const;
      const warehouse = sandbox.addWorkgroup('analytics-wg', { rpu: 16, quirks });
      warehouse.addJob('orders_in');
      warehouse[keep]();
      for (let from = sandbox.now(); from < sandbox.now() + 3 * HOUR_MS; from += 23 * MINUTE_MS) {
        warehouse.compute.scale(from, from + 5 * MINUTE_MS, 48);
      }
      await sandbox.advanceTo('09:31');
      await deployStack(sandbox);
      await sandbox.advanceTo('09:41');
      expect(bursts(warehouse)).toEqual(['09:35', '09:40'].slice(0, 1 + looks));
    },
  );

  test('of five stages, a minute apart, do not keep each other going', async () => {
    const { sandbox, warehouse } = await watch();
    const stages = ['prod', 'one', 'two', 'three', 'four'];
    for (const stage of stages.slice(1)) await deployStack(sandbox, { stage });
    sandbox.onEvent(({ resources }) => [
      Math.max(
        0,
        stages.findIndex((stage) => `${resources}`.includes(`-${stage}-`)),
      ) * MINUTE_MS,
    ]);
    warehouse.keepBusy(sandbox.now(), sandbox.now() + 45 * MINUTE_MS);
    await sandbox.advanceTo('10:00');
    expect(bursts(warehouse)).toEqual(expect.arrayContaining(['08:45', '08:46', '08:47', '08:48', '08:49']));
    expect(bursts(warehouse).filter((time) => time > '09:00')).toEqual([]);
  });
});

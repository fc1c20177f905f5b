// A second fault of a feed is told and pages.
import { describe, expect, it } from 'vitest';
import { deliverUnseen, hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { names, paged, startFiles, watchFiles } from './files/setup.ts';

describe.each([
  ['its database stops', (replica) => replica.setState('ErrorState')],
  ['its integration fails', (replica) => replica.integration.setStatus('failed')],
  ['its integration is deleted', (replica) => replica.integration.delete()],
])('a zero-ETL table has failed, and then %s', (_, stop) => {
  async function pagesAfter(waitMs: number, status = 'active') {
    const { warehouse, watch, elapse } = await startFiles();
    const replica = warehouse.addReplica('shop');
    await watch();
    replica.setTable('public.orders', 'Failed', 'Table does not have a primary key');
    replica.integration.setStatus(status);
    await elapse(waitMs);
    stop(replica);
    return (await elapse(minutes(30))).filter((line) => line.startsWith('ALARM'));
  }

  it.each(['active', 'needs_attention'])(
    'hours later, which pages again though the integration was %s',
    async (status) => {
      expect(await pagesAfter(hours(2), status)).toEqual(['ALARM reporting/integration/shop-db#2 (paged)']);
    },
  );

  it('within the hour, which is the same trouble', async () => {
    expect(await pagesAfter(minutes(20))).toEqual([]);
  });
});

describe("a job's queue", () => {
  it('is no stall while the job is rejecting one file after another', async () => {
    const { orders, elapse } = await watchFiles({ schedule: '5m' });
    for (const name of names(60)) orders.deliver(name, { bad: true });
    expect(await elapse(minutes(45))).toEqual(paged('Load failed'));
  });

  it('is no stall when a good file overtakes those that are being rejected', async () => {
    const { sandbox, orders, elapse } = await watchFiles({ schedule: '5m' });
    for (const name of names(90)) orders.deliver(name, { bad: true });
    sandbox.clock.after(minutes(30), () => orders.deliver());
    expect(await elapse(minutes(55))).toEqual(paged('Load failed'));
  });

  it('is looked at again, if the COPY that excused it has ended and left it waiting', async () => {
    const { sandbox, orders, elapse } = await watchFiles({ kind: 'workgroup', schedule: '5m' });
    await elapse(hours(1));
    orders.loadMs = minutes(40);
    orders.deliver('large.csv');
    await elapse(minutes(2));
    orders.deliver('next.csv');
    sandbox.clock.after(minutes(30), () => orders.stall());
    expect(await elapse(minutes(28))).toEqual([]);
    expect(await elapse(hours(2))).toEqual(paged('Job stalled'));
  });
});

describe('a missed file', () => {
  async function missedAndLoadingAgain() {
    const scene = await watchFiles();
    deliverUnseen(scene.orders, 'missed.csv');
    expect(await scene.elapse(hours(1))).toEqual(paged('Job stalled'));
    scene.orders.deliver();
    expect(await scene.elapse(hours(1))).toEqual([]);
    return scene;
  }

  it('does not hide a stuck queue, which pages', async () => {
    const { orders, elapse } = await missedAndLoadingAgain();
    orders.stall();
    orders.deliver();
    expect(await elapse(hours(1))).toEqual([
      'slack 🔴 New failure: Job stalled: dev/orders_in',
      'ALARM reporting/job/dev/orders_in#2 (paged)',
    ]);
  });

  it('pages again if files go on being missed after its acknowledgement', async () => {
    const { orders, elapse, ack } = await missedAndLoadingAgain();
    orders.bucket.notifies = false;
    orders.deliverEvery(minutes(4));
    await elapse(minutes(14));
    await ack('orders_in');
    expect((await elapse(hours(2))).filter((line) => /^(ALARM|OK)/.test(line))).toEqual([
      'ALARM reporting/job/dev/orders_in#2 (paged)',
    ]);
  });

  it('does not hide that events have stopped, which is told once', async () => {
    const { orders, elapse } = await missedAndLoadingAgain();
    orders.bucket.notifies = false;
    orders.deliverEvery(minutes(30));
    expect(await elapse(hours(4))).toEqual(['slack 🔴 Worse: Job stalled: dev/orders_in']);
  });
});

describe('with a zero-ETL database', () => {
  async function watchReplica() {
    const scene = await startFiles();
    const replica = scene.warehouse.addReplica('shop');
    await scene.watch();
    return { ...scene, replica };
  }

  it.each(['active', 'needs_attention'])(
    'failed tables hide no wider cause, if the integration was %s',
    async (status) => {
      const { replica, elapse } = await watchReplica();
      replica.setTable('public.orders', 'Failed', 'Table does not have a primary key');
      replica.integration.setStatus(status);
      await elapse(hours(2));
      replica.integration.setStatus('needs_attention', { code: 'AUTHORIZATION', message: 'Not authorized.' });
      expect(await elapse(minutes(30))).toEqual([
        'slack 🔴 Integration needs attention: shop-db',
        'ALARM reporting/integration/shop-db#2 (paged)',
      ]);
    },
  );

  it("its error hides no failed table of the integration's other database", async () => {
    const { replica, elapse } = await watchReplica();
    const other = replica.integration.addDatabase('crm');
    replica.setState('ErrorState');
    await elapse(hours(1));
    other.setTable('public.orders', 'Failed');
    expect(await elapse(minutes(30))).toEqual([
      'slack 🔴 Tables failed: crm',
      'ALARM reporting/integration/shop-db#2 (paged)',
    ]);
  });
});

describe('no second page comes', () => {
  const alarms = (lines: string[]) => lines.filter((line) => line.startsWith('ALARM'));

  it('for the backlog of a stuck job that is made again', async () => {
    const { sandbox, warehouse, orders, elapse } = await watchFiles();
    orders.stall();
    const files = sandbox.clock.every(minutes(5), () => orders.deliver());
    expect(await elapse(minutes(67))).toEqual(paged('Job stalled'));
    files.cancel();
    orders.drop();
    warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
    expect(alarms(await elapse(hours(1)))).toEqual([]);
  });

  it('for the files that came while a job was missing, once it is made again', async () => {
    const { warehouse, orders, elapse } = await watchFiles();
    orders.drop();
    orders.deliver();
    expect(await elapse(hours(1))).toEqual(paged('Job missing'));
    warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
    expect(await elapse(hours(1))).toEqual([expect.stringMatching(/^slack .*Job stalled.*Resolved: Job missing/)]);
  });

  it.each([false, true])('nor an OK, if the job had gone beside a rejection (silenced: %s)', async (isSilenced) => {
    const { sandbox, warehouse, orders, elapse } = await watchFiles();
    orders.deliver('bad.csv', { bad: true });
    await elapse(minutes(30));
    orders.drop();
    orders.deliver();
    expect(alarms(await elapse(hours(1)))).toEqual(['ALARM reporting/job/dev/orders_in#2 (paged)']);
    if (isSilenced) await cli(sandbox, 'silence orders_in --for 1d --why test');
    await elapse(minutes(15));
    warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
    expect(await elapse(hours(1))).toEqual([expect.stringMatching(/^slack .*Resolved: Job missing/)]);
  });

  it('for files that an acknowledgement came too early for', async () => {
    const { orders, elapse, ack } = await watchFiles();
    orders.bucket.notifies = false;
    orders.deliverEvery(minutes(2));
    expect(await elapse(hours(1))).toEqual(paged('Job stalled'));
    orders.bucket.notifies = true;
    await ack('orders_in');
    expect(alarms(await elapse(minutes(30)))).toEqual([]);
  });

  it('for a stuck queue behind a missed file, until it has outlasted pageAfter', async () => {
    const { orders, elapse } = await watchFiles({ settings: 'pageAfter: 2h' });
    deliverUnseen(orders, 'missed.csv');
    expect(alarms(await elapse(hours(3)))).toHaveLength(1);
    orders.stall();
    orders.deliver();
    expect([alarms(await elapse(hours(2))).length, alarms(await elapse(hours(1))).length]).toEqual([0, 1]);
  });

  it("when an integration's error comes after its status", async () => {
    const { warehouse, watch, elapse } = await startFiles();
    const { integration } = warehouse.addReplica('shop');
    await watch();
    integration.setStatus('needs_attention');
    expect(alarms(await elapse(minutes(20)))).toHaveLength(1);
    integration.setStatus('needs_attention', { code: 'AUTHORIZATION', message: 'Not authorized.' });
    expect(await elapse(minutes(30))).toEqual([]);
  });
});

it('a feed that keeps losing some events is told of ever less often', async () => {
  const { sandbox, orders, elapse } = await watchFiles();
  orders.deliverEvery(hours(1), sandbox.now() + minutes(1));
  sandbox.clock.every(hours(1), () => deliverUnseen(orders, `${sandbox.now()}.csv`), sandbox.now() + minutes(6));
  expect((await elapse(hours(12))).filter((line) => line.includes('Worse')).length).toBeLessThanOrEqual(4);
});

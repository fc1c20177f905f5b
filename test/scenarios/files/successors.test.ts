import { describe, expect, it } from 'vitest';
import { deliverUnseen, hours, minutes } from '../../support/check.ts';
import { copies, paged, resolved, watchFiles } from './setup.ts';

const SAME = { source: 's3://acme-drop/orders/', table: 'public.orders' };

describe('a job that is made again', () => {
  it.each([
    ['Job stalled', (job) => deliverUnseen(job, 'a.csv')[0]],
    ['Load failed', (job) => job.deliver('a.csv', { bad: true })],
  ])('on another prefix still owes its files: %s', async (title, mishap) => {
    const { warehouse, orders, elapse, status, loadMissed } = await watchFiles();
    const key = mishap(orders);
    expect(await elapse(minutes(45))).toEqual(paged(title));
    orders.drop();
    const moved = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders-v2/' });
    moved.deliver();
    expect(await elapse(hours(1))).toEqual([]);
    expect(await status()).toBe(1);

    if (title === 'Load failed') orders.bucket.put(key);
    expect(await loadMissed(moved)).toEqual([key]);
    expect(await elapse(minutes(30))).toEqual(resolved(title));
    expect(copies(moved, [key])).toEqual([1]);
  });

  it('is named as the cause of the files that it missed, and Terraform is not', async () => {
    const { warehouse, orders, elapse, check } = await watchFiles();
    orders.drop();
    const between = orders.deliver('between.csv');
    await elapse(minutes(2));
    warehouse.addJob('orders_in', SAME).deliver('later.csv');
    expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
    for (const args of [[], ['--no-stage']]) {
      const { evidence, nextStep } = (await check(...args)).finding('job-stalled');
      expect(evidence.firstFiles).toEqual([between]);
      expect(nextStep).toContain('created again');
      expect(nextStep).not.toContain('Terraform');
    }
  });
});

describe('a file between a job and its renamed successor', () => {
  it.each([
    ['is retired', ['dev/orders_v2']],
    ['is not retired', ['dev/orders_in', 'dev/orders_v2']],
  ])('is told of when the old job %s', async (fate, subjects) => {
    const { warehouse, orders, first, run, elapse, check, loadMissed } = await watchFiles();
    if (fate === 'is retired') expect((await run('retire orders_in --why renamed')).exitCode).toBe(0);
    orders.drop();
    const between = orders.deliver('between.csv');
    expect(await elapse(minutes(30))).toEqual(fate === 'is retired' ? [] : paged('Job missing'));
    const successor = warehouse.addJob('orders_v2', SAME);
    const later = successor.deliver('later.csv');
    expect(await elapse(minutes(45))).toEqual(paged('Job stalled', 'orders_v2'));
    const { finding, problems } = await check();
    expect(problems.map((each) => each.split(' ')[1]).sort()).toEqual(subjects);
    expect(finding('job-stalled').evidence.firstFiles).toEqual([between]);

    expect(await loadMissed(successor)).toEqual([between]);
    expect(await elapse(minutes(30))).toEqual(resolved('Job stalled', 'orders_v2'));
    expect(copies(successor, [first, between, later])).toEqual([1, 1, 1]);
  });

  it('is not owed to a job that fills another table', async () => {
    const { warehouse, orders, run, elapse, loadMissed } = await watchFiles();
    await run('retire orders_in --why replaced');
    orders.drop();
    orders.deliver('between.csv');
    await elapse(minutes(2));
    const other = warehouse.addJob('audit_in', { ...SAME, table: 'audit.orders' });
    other.deliver('later.csv');
    expect(await elapse(hours(1))).toEqual([]);
    expect(await loadMissed(other)).toEqual([]);
  });
});

it('a retired job that comes back with its old id owes what arrived meanwhile', async () => {
  const { warehouse, orders, run, elapse, loadMissed } = await watchFiles();
  await run('retire orders_in --why dropped');
  orders.drop();
  const meanwhile = orders.deliver('meanwhile.csv');
  expect(await elapse(minutes(30))).toEqual([]);
  warehouse.jobs.add(orders);
  expect(await elapse(minutes(45))).toEqual(paged('Job stalled'));
  expect(await loadMissed()).toEqual([meanwhile]);
});

it('a job split in two, an hour apart, owes what arrived in between', async () => {
  const { warehouse, orders, elapse, run, status } = await watchFiles();
  orders.drop();
  warehouse.addJob('orders_eu', { source: 's3://acme-drop/orders/eu/', table: 'public.orders' }).deliver();
  await elapse(minutes(30));
  orders.deliver('us/between.csv');
  await elapse(minutes(30));
  warehouse.addJob('orders_us', { source: 's3://acme-drop/orders/us/', table: 'public.orders' }).deliver();
  await elapse(minutes(30));
  await run('retire orders_in --why split');
  await elapse(hours(1));
  expect(await status()).toBe(1);
  const missed = (await run('check --json')).json.warehouses[0].findings.flatMap(
    (each) => each.evidence.firstFiles ?? [],
  );
  expect(missed).toEqual(['orders/us/between.csv']);
});

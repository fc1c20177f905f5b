// An alarm ends only when its files are in, and begins only when they are shown to be missing.
import { describe, expect, it } from 'vitest';
import { days, deliverUnseen, hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { itemsOf } from '../support/items.ts';
import { names, paged, SMALL_LIMITS, watchFiles } from './files/setup.ts';

const OWN = 'reporting/job/dev/orders_in';
const SOURCE = 's3://acme-drop/orders/';
const alarmsIn = (lines: string[]) => lines.filter((line) => !line.startsWith('slack')).sort();

describe('when the state is lost', () => {
  it('a further alarm fires for as long as its feed’s own, and the next failure takes another', async () => {
    const { sandbox, orders, elapse, stack, loadMissed } = await watchFiles({ schedule: '5m' });
    const keys: string[] = [];
    async function reject(code: number) {
      keys.push(orders.deliver(undefined, { bad: { code, column: 'note' } }));
      return alarmsIn(await elapse(minutes(30)));
    }
    await reject(1204);
    expect(await reject(1207)).toEqual([`ALARM ${OWN}#2 (paged)`]);
    await itemsOf(sandbox).remove('');
    await stack.update();
    expect(alarmsIn(await elapse(hours(2)))).toEqual([]);
    expect(await reject(1206)).toEqual([`ALARM ${OWN}#3 (paged)`]);

    for (const key of keys) orders.bucket.put(key);
    await loadMissed();
    expect(alarmsIn(await elapse(hours(4)))).toEqual(['', '#2', '#3'].map((each) => `OK ${OWN}${each} (paged)`));
    expect([...sandbox.home.alarms.byName.keys()].filter((name) => name.includes('#'))).toEqual([]);
  });

  it('mending what is found again does not end a page that was also for files now unverified', async () => {
    const { sandbox, orders, elapse, stack, ack } = await watchFiles();
    deliverUnseen(orders, 'unseen.csv');
    const bad = orders.deliver('bad.csv', { bad: true });
    await elapse(hours(1));
    await itemsOf(sandbox).remove('');
    await stack.update();
    await elapse(hours(1));
    orders.copyByHand([orders.bucket.put(bad).key]);
    expect(alarmsIn(await elapse(hours(1)))).toEqual([]);
    await ack('orders_in');
    expect(await elapse(hours(1))).toContain(`OK ${OWN} (paged)`);
  });
});

it('the further alarm of a stall goes on firing when its file is rejected', async () => {
  const { orders, elapse, loadMissed } = await watchFiles();
  const keys = [orders.deliver('a.csv', { bad: true })];
  expect(await elapse(minutes(45))).toEqual(paged('Load failed'));
  orders.stall();
  keys.push(orders.deliver('b.csv', { bad: true }));
  expect(alarmsIn(await elapse(minutes(45)))).toEqual([`ALARM ${OWN}#2 (paged)`]);
  orders.unstall();
  expect(alarmsIn(await elapse(hours(3)))).toEqual([]);
  for (const key of keys) orders.bucket.put(key);
  await loadMissed();
  expect(alarmsIn(await elapse(hours(1)))).toEqual([`OK ${OWN} (paged)`, `OK ${OWN}#2 (paged)`]);
});

it('a stall that was silenced does not page once its files are unverified, and does when it is found again', async () => {
  const { sandbox, orders, elapse, down, status } = await watchFiles({ schedule: '1h' });
  await cli(sandbox, 'silence orders_in --for 4h --why test');
  const keys = deliverUnseen(orders, 'a.csv');
  expect(await elapse(hours(2))).toEqual([]);
  orders.copyByHand(keys);
  await down(days(8));
  expect(alarmsIn(await elapse(hours(3)))).toEqual([]);
  expect(await status()).toBe(1);
  deliverUnseen(orders, 'b.csv');
  expect(alarmsIn(await elapse(hours(2)))).toEqual([`ALARM ${OWN} (paged)`]);
});

it('files that were loaded by hand are no stall while a limit leaves that load unread', async () => {
  const { orders, elapse } = await watchFiles({ limits: { ...SMALL_LIMITS, openFiles: 100 } });
  orders.setAuto(false);
  const keys = deliverUnseen(orders, ...names(60));
  expect(alarmsIn(await elapse(hours(1)))).toEqual([]);
  orders.setAuto(true);
  orders.copyByHand(keys, { manifest: true });
  expect(alarmsIn(await elapse(hours(3)))).toEqual([]);
});

describe('a job that is made again for another table', () => {
  it('owes the table that it left nothing, also when it goes back to an earlier one', async () => {
    const { warehouse, orders, elapse } = await watchFiles({ schedule: '1h' });
    orders.drop();
    const other = warehouse.addJob('orders_in', { source: SOURCE, table: 'public.orders_v2' });
    expect(await elapse(hours(2))).toEqual([]);
    other.drop();
    warehouse.addJob('orders_in', { source: SOURCE, table: orders.definition.table }).deliver();
    expect(await elapse(hours(3))).toEqual([]);
  });

  it('has not landed by what the earlier job loaded', async () => {
    const { warehouse, orders, run } = await watchFiles();
    orders.drop();
    warehouse.addJob('orders_in', { source: 's3://acme-drop/v2/', table: 'public.orders_v2' });
    const { json } = await run('wait orders_in --since 2h --timeout 0 --json');
    expect(json.status).toBe('waiting');
  });
});

describe('a problem that ends just after a tick that came late', () => {
  async function mendedAfterLateTick() {
    const scene = await watchFiles();
    const { sandbox, orders, elapse } = scene;
    const key = orders.deliver('bad.csv', { bad: true });
    expect(await elapse(minutes(20))).toEqual(paged('Load failed'));
    sandbox.onEvent(() => [minutes(4)]);
    await elapse(minutes(12));
    sandbox.onEvent();
    orders.copyByHand([orders.bucket.put(key).key]);
    expect((await elapse(minutes(10))).join()).toContain('Resolved');
    return scene;
  }

  it('does not make its alarm flap when the checks then stop', async () => {
    const { sandbox, elapse } = await mendedAfterLateTick();
    sandbox.onEvent(() => []);
    expect((await elapse(hours(2))).filter((line) => line.includes(OWN))).toEqual([`OK ${OWN} (paged)`]);
  });

  it('leaves its alarm to page for the next', async () => {
    const { orders, elapse } = await mendedAfterLateTick();
    orders.deliver('next.csv', { bad: true });
    expect(await elapse(minutes(30))).toEqual([`OK ${OWN} (paged)`, ...paged('Load failed')]);
  });
});

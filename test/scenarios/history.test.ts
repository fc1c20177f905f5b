import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { days, hours, minutes } from '../support/check.ts';
import { cli, temporaryFile } from '../support/cli.ts';
import { itemsOf } from '../support/items.ts';
import { names, paged, resolved, SMALL_LIMITS, startFiles } from './files/setup.ts';

const TODAY = '2026-12-15';

/** A watched job that had a file two days ago. With the default schedule the clock shows 08:35. */
async function startHistory(options = {}) {
  const scene = await startFiles(options);
  scene.orders.seedHistory([scene.sandbox.now() - days(2)]);
  const stack = await scene.watch(minutes(options.schedule === '1h' ? 65 : 35));
  const history = async (...args: string[]) => (await cli(scene.sandbox, ['history', '--json', ...args])).json;
  const day = async (date = TODAY) => (await history('orders_in')).feeds[0].days.find((each) => each.date === date);
  return { ...scene, stack, history, day };
}

describe("a feed's days", () => {
  it('have its files, bytes, rows and delays, and say what was not seen', async () => {
    const { orders, elapse, day } = await startHistory({
      schedule: '1h',
      settings: 'jobs: { orders_in: { volume: none } }',
    });
    orders.deliver('a.csv', { rows: 10, size: 1000 });
    orders.deliver('b.csv', { rows: 32, size: 500 });
    orders.deliver('_SUCCESS', { rows: 0, size: 0 });
    await elapse(hours(41));
    expect(await day()).toMatchObject({
      seen: 'whole',
      files: 2,
      bytes: 1500,
      rows: 42,
      worstDelaySeconds: 30,
      unseen: [],
    });
    expect(await day('2026-12-16')).toMatchObject({ seen: 'whole', files: 0, rows: 0, medianDelaySeconds: null });
    expect(await day('2026-12-17')).toMatchObject({ seen: 'part', files: null });
    expect(await day('2026-12-10')).toMatchObject({ seen: 'none', files: null, rows: null });
  });

  it('count a rejected file and its correction as one, on the day that it first came', async () => {
    const { orders, elapse, day } = await startHistory({ schedule: '1h' });
    const key = orders.deliver('bad.csv', { bad: true, size: 700 });
    expect(await elapse(hours(20))).toEqual(paged('Load failed'));
    orders.bucket.put(key, { rows: 7, size: 700 });
    orders.copyByHand([key]);
    expect(await elapse(hours(20))).toEqual(resolved('Load failed'));
    expect(await day()).toMatchObject({
      files: 1,
      bytes: 700,
      rejectedFiles: 1,
      rows: 7,
      worstDelaySeconds: 20 * 3600,
    });
    expect(await day('2026-12-16')).toMatchObject({ seen: 'whole', files: 0, rows: 0 });
  });

  it('count a file that was rejected and mended between two checks', async () => {
    const { orders, elapse, day } = await startHistory();
    const key = orders.deliver('bad.csv', { bad: true });
    await elapse(minutes(2));
    orders.bucket.put(key, { rows: 7 });
    orders.copyByHand([key]);
    expect(await elapse(minutes(30))).toEqual([]);
    expect(await day()).toMatchObject({ files: 1, rejectedFiles: 1, rows: 7 });
  });

  it("give each day its own rows of one COPY that took several days' files", async () => {
    const { orders, elapse, day } = await startHistory({
      schedule: '1h',
      settings: 'jobs: { orders_in: { mode: manual } }',
    });
    orders.bucket.notifies = false;
    const first = orders.deliver('first.csv', { rows: 10 });
    await elapse(hours(20));
    const second = orders.deliver('second.csv', { rows: 990 });
    await elapse(hours(2));
    expect(await day()).toMatchObject({ files: 1, loadedFiles: 0, rows: null });
    orders.copyByHand([first, second]);
    await elapse(hours(1));
    expect([(await day()).rows, (await day('2026-12-16')).rows]).toEqual([10, 990]);
  });

  it('count each file once past every limit, through a restore and a key that is sent again', async () => {
    const { warehouse, orders, elapse, day } = await startHistory({
      kind: 'workgroup',
      limits: SMALL_LIMITS,
      settings: 'budget: { usdPerDay: 50 }',
    });
    warehouse.keepBusy();
    const snapshot = warehouse.snapshot('before');
    await elapse(minutes(1));
    const keys = names(60).map((name) => orders.deliver(name, { rows: 3, size: 100 }));
    await elapse(hours(3));
    warehouse.restore(snapshot);
    await elapse(hours(4));
    orders.bucket.put(keys[0], { etag: orders.bucket.get(keys[0]).etag, size: 100, rows: 3 });
    await elapse(hours(1));
    expect(orders.rows).toBeGreaterThanOrEqual(180);
    expect(await day()).toMatchObject({ files: 60, bytes: 6000, loadedFiles: 60, rows: 180 });
  });

  it('lose nothing and add nothing when writing the history fails', async () => {
    const { sandbox, orders, elapse, day } = await startHistory();
    for (const spoiled of ['"days/', '"history"']) {
      sandbox.onCall(({ action, input }) =>
        action === 'dynamodb:PutItem' && JSON.stringify([input.Item.pk, input.Item.sk]).includes(spoiled)
          ? 'server-error'
          : undefined,
      );
      orders.deliver(undefined, { rows: 5 });
      await elapse(minutes(45));
    }
    expect(await day()).toMatchObject({ files: 2, rows: 10 });
    sandbox.onCall();
    await elapse(minutes(30));
    await itemsOf(sandbox).remove('head/');
    expect(await day()).toMatchObject({ files: 2, rows: 10 });
  });

  it('count nothing twice after the state is lost, and do not call that day whole', async () => {
    const { sandbox, orders, elapse, day } = await startHistory({ schedule: '1h' });
    orders.deliver();
    await elapse(hours(2));
    for (const name of ['head/', 'parts/']) await itemsOf(sandbox).remove(name);
    expect(await elapse(hours(2))).toEqual([expect.stringContaining('Stored state rebuilt')]);
    orders.deliver();
    await elapse(hours(14));
    expect(await day()).toMatchObject({ files: 2, rows: 200, seen: 'part' });
  });

  it("are unseen where Redshift's history ran out while no check ran, and caught up where it did not", async () => {
    const { orders, elapse, down, day, history } = await startHistory({
      schedule: '1h',
      settings: 'jobs: { orders_in: { expect: none } }',
    });
    orders.deliverEvery(days(1));
    await down(days(10));
    await elapse(hours(2));
    expect(await day('2026-12-17')).toMatchObject({ seen: 'part', files: 1, rows: null });
    expect(await day('2026-12-22')).toMatchObject({ seen: 'whole', files: 1, rows: 100 });
    expect((await history('--since', '9d')).warehouses[0].unseen).toEqual([
      { from: expect.stringMatching(/^2026-12-16/), until: expect.stringMatching(/^2026-12-25T10:00/) },
    ]);
  });

  it('have the lag of a zero-ETL database, and a quiet check writes none of the history', async () => {
    const { sandbox, warehouse, elapse, history } = await startHistory();
    const shop = warehouse.addReplica('shop');
    shop.setLag(minutes(4));
    await elapse(minutes(30));
    shop.setLag(20_000);
    const written = [];
    sandbox.onCall(
      ({ action, input }) =>
        void (action === 'dynamodb:PutItem' && written.push(`${input.Item.pk.S} ${input.Item.sk.S}`)),
    );
    await elapse(hours(2));
    expect(written.length).toBeGreaterThan(0);
    expect(written.filter((name) => /^(days|incidents)|history$/.test(name))).toEqual([]);
    expect((await history('shop')).feeds[0].days.at(-1)).toMatchObject({
      files: null,
      medianLagSeconds: 20,
      worstLagSeconds: 240,
    });
  });

  it('say how many deliveries were due and on time', async () => {
    const settings = 'jobs: { orders_in: { volume: none, expect: { cron: "0 12 * * *", grace: 1h } } }';
    const scene = await startFiles({ schedule: '1h', settings });
    const { sandbox, orders, elapse } = scene;
    orders.seedHistory([Date.parse('2026-12-14T12:00Z')]);
    await scene.watch(hours(1.1));
    for (const time of ['2026-12-15T12:30Z', '2026-12-16T14:20Z', '2026-12-18T11:30Z']) {
      await sandbox.advanceTo(time);
      orders.deliver();
    }
    await elapse(hours(3));
    const { feeds, incidents } = (await cli(sandbox, 'history public.orders --since 3d --json')).json;
    expect(feeds[0].days.map((day) => `${day.deliveriesOnTime}/${day.deliveriesDue}`)).toEqual([
      '1/1',
      '0/1',
      '0/1',
      '1/1',
    ]);
    expect(incidents.map(({ since, until }) => [since, until])).toEqual([
      ['2026-12-16T13:00:00Z', '2026-12-16T14:20:00Z'],
      ['2026-12-17T13:00:00Z', '2026-12-18T11:30:00Z'],
    ]);
    expect((await cli(sandbox, 'history')).stdout).toMatch(/dev\/orders_in +50% \(2 of 4\) .* 2 +11 h 55 min/);
  });
});

describe('an incident', () => {
  it('keeps when it began, when Slack took it, and who acknowledged it and why', async () => {
    const { sandbox, orders, elapse, run, history } = await startHistory();
    sandbox.slack().state = 'down';
    orders.deliver('bad.csv', { bad: true });
    await elapse(minutes(12));
    expect((await history()).incidents).toMatchObject([
      { code: 'load-failed', toldAt: null, until: null, ended: null },
    ]);
    sandbox.slack().state = 'up';
    await elapse(minutes(30));
    await run(['ack', 'orders', '--why', 'a <b>test</b> file']);
    await elapse(hours(5));
    expect((await history()).incidents).toMatchObject([
      {
        ...{ subject: 'dev/orders_in', severity: 'critical', ended: 'acknowledged' },
        since: expect.stringMatching(/T08:35/),
        pagedAt: expect.stringMatching(/T08:45/),
        toldAt: expect.stringMatching(/T09:00/),
        acknowledgements: [{ who: expect.stringContaining('engineer'), why: 'a <b>test</b> file' }],
      },
    ]);
    const report = await temporaryFile('report.html');
    expect((await cli(sandbox, ['history', '--report', report])).exitCode).toBe(0);
    const page = await readFile(report, 'utf8');
    expect(page).toContain('a &#60;b&#62;test&#60;/b&#62; file');
    expect(page).toContain('<svg');
    expect(page).not.toMatch(/<script|(src|href)="(?!#)/);
  });

  it('outlives its warehouse, and expires after 13 months', async () => {
    const { sandbox, orders, elapse, run, down, history } = await startHistory({ schedule: '1h' });
    orders.deliver('bad.csv', { bad: true });
    await elapse(hours(1));
    await run(['retire', 'reporting', '--why', 'moved']);
    await elapse(hours(3));
    await down(days(390));
    expect((await history('--since', '400d')).incidents).toMatchObject([
      { ended: 'retired', retirement: { why: 'moved' } },
    ]);
    await down(days(9));
    await elapse(days(1));
    const items = itemsOf(sandbox);
    expect([await items.named('incidents/'), await items.named('days/')]).toEqual([[], []]);
  });

  it('is refused for a name or a time that means nothing', async () => {
    const { sandbox } = await startHistory();
    for (const line of ['history nothing', 'history --since soon', 'history --since 2030-01-01'])
      expect(await cli(sandbox, line), line).toMatchObject({ exitCode: 2, stdout: '' });
  });
});

import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { days, hours, minutes } from '../support/check.ts';
import { cli, temporaryFile } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack } from '../support/scenario.ts';
import { names, SMALL_LIMITS, watchFiles } from './files/setup.ts';

const textOf = ({ blocks }) => blocks.map((block) => block.text?.text ?? block.elements?.[0].text ?? '').join('\n');

/** Three jobs on one bucket, at 08:00. */
async function start(slack = '', jobs = '', schedule = '1h') {
  const sandbox = await startSandbox({ transport: 'direct' });
  const warehouse = sandbox.addCluster('reporting');
  const [orders, clicks, prices] = ['orders', 'clicks', 'prices'].map((name) =>
    warehouse.addJob(`${name}_in`, { source: `s3://acme-drop/${name}/` }),
  );
  for (const job of [orders, clicks, prices]) job.deliver();
  const config = `schedule: ${schedule}
slack: { webhookParameter: /ingest-watch/slack, remindEvery: never, ${slack} }
warehouses: [{ cluster: reporting, jobs: { ${jobs} } }]`;
  await deployStack(sandbox, { config });
  return {
    sandbox,
    warehouse,
    orders,
    clicks,
    prices,
    config,
    said: (to = 'slack') => sandbox.slack(`/ingest-watch/${to}`).messages,
  };
}

describe('the daily digest', () => {
  const DAILY =
    'digest: { at: "07:30", timezone: America/New_York }, routes: [{ webhookParameter: /ingest-watch/daily, digest: true }]';

  it('goes to its route every day at the local time, with nothing else, and takes no alert from others', async () => {
    const { sandbox, orders, clicks, said } = await start(DAILY);
    await sandbox.advanceTo('14:10');
    const mended = orders.deliver('bad.csv', { bad: true });
    clicks.deliver('bad.csv', { bad: true });
    await sandbox.advanceTo('16:10');
    orders.bucket.put(mended);
    orders.copyByHand([mended]);
    await sandbox.advance(days(2));
    expect(said('daily').map(({ at, text }) => `${new Date(at).toISOString().slice(8, 16)} ${text}`)).toEqual([
      '15T13:00 Daily digest: 0 opened, 0 ended, 0 open now, 0 feeds late.',
      '16T13:00 Daily digest: 2 opened, 1 ended, 1 open now, 0 feeds late.',
      '17T13:00 Daily digest: 0 opened, 0 ended, 1 open now, 0 feeds late.',
    ]);
    expect(textOf(said('daily')[1])).toContain('*Ended*\nLoad failed (critical): `dev/orders_in`, resolved after 2 h');
    expect(textOf(said('daily')[2])).toContain('*Still open from before*\nLoad failed (critical): `dev/clicks_in`');
    expect(said().map(({ text }) => text.split(':')[0])).toEqual(['🔴 Load failed', '✅ Resolved']);
  });

  it('is sent by default only for a late delivery that no alert told of', async () => {
    const { sandbox, orders, said } = await start(
      '',
      'orders_in: { volume: none, expect: { cron: "0 8 * * *", grace: 10m } }',
    );
    for (const time of [
      '2026-12-16T08:05Z',
      '2026-12-17T11:30Z',
      '2026-12-18T08:05Z',
      '2026-12-19T08:30Z',
      '2026-12-20T08:05Z',
    ]) {
      await sandbox.advanceTo(time);
      orders.deliver();
    }
    await sandbox.advance(hours(3));
    expect(said().map(({ text }) => text.split(':')[0])).toEqual(['🔴 Source silent', '✅ Resolved', 'Daily digest']);
    expect(textOf(said()[2])).toContain('*Late*\n`dev/orders_in`: 1 of 1 delivery due on 2026-12-19');
  });

  it('waits out an outage of Slack, is sent once, and says when nothing was checked', async () => {
    const { sandbox, said } = await start(DAILY);
    await sandbox.advanceTo('14:10');
    sandbox.onEvent(() => []);
    await sandbox.advance(hours(10));
    sandbox.onEvent();
    sandbox.slack('/ingest-watch/daily').state = 'down';
    await sandbox.advanceTo('14:10');
    sandbox.slack('/ingest-watch/daily').state = 'up';
    await sandbox.advance(hours(5));
    expect(said('daily')).toHaveLength(2);
    expect(textOf(said('daily')[1])).toContain('`reporting`: no check is on record for 11 h');
  });

  const daily = (more: string) => `routes: [{ webhookParameter: /ingest-watch/daily, digest: true, ${more} }]`;
  const AT_EIGHT = 'orders_in: { volume: none, expect: { cron: "0 8 * * 3", grace: 10m } }';

  it('does not reassure a route that matches nothing', async () => {
    const { sandbox, said } = await start(daily('feeds: [misspelt_*]'));
    await sandbox.advance(hours(27));
    expect(said('daily').at(-1).text).toContain('not all was seen');
    expect(textOf(said('daily').at(-1))).toContain('No warehouse or feed that is known matches this route');
  });

  it('is sent once when every event comes twice, for all the warehouses of its route', async () => {
    const sandbox = await startSandbox({ transport: 'direct' });
    const [orders] = ['reporting', 'finance'].map((name) =>
      sandbox.addCluster(name).addJob('orders_in', { source: `s3://${name}-drop/orders/` }),
    );
    const config = `schedule: 1h
slack: { routes: [{ webhookParameter: /ingest-watch/all, digest: true }, { webhookParameter: /ingest-watch/one, digest: true, warehouses: [reporting] }] }
warehouses: [{ cluster: reporting }, { cluster: finance }]`;
    await deployStack(sandbox, { config });
    sandbox.onEvent(() => [0, 0]);
    await sandbox.advanceTo('10:30');
    orders.deliver('bad.csv', { bad: true });
    await sandbox.advanceTo('2026-12-16T08:30Z');
    await sandbox.advance(hours(3));
    const [all, one] = ['all', 'one'].map((to) => sandbox.slack(`/ingest-watch/${to}`).messages.map(textOf));
    expect([all.length, one.length]).toEqual([1, 1]);
    expect(all[0]).toMatch(/1 opened.*`dev\/orders_in` in `reporting`.*2 warehouses/s);
    expect(one[0]).toMatch(/1 opened, 0 ended, 1 open now, 0 feeds late\*/);
    expect((await cli(sandbox, 'history --json')).json.feeds.map(({ total }) => total.files)).toContain(1);
  });

  it('calls a feed late for as long as it is silent, also on a route for critical problems', async () => {
    const { sandbox, said } = await start(daily('severity: critical'), AT_EIGHT);
    await sandbox.advanceTo('2026-12-17T10:30Z');
    const [first, second] = said('daily').slice(-2).map(textOf);
    expect(first).toMatch(/1 feed late.*1 of 1 delivery due on 2026-12-16/s);
    expect(second).toMatch(/1 feed late.*a delivery that was due by 2026-12-16 08:10 UTC/s);
  });

  it('tells the default destination of a late delivery when a route takes all that is critical', async () => {
    const { sandbox, orders, said } = await start(
      'routes: [{ webhookParameter: /ingest-watch/pager, severity: critical }]',
      AT_EIGHT,
    );
    await sandbox.advanceTo('2026-12-16T08:30Z');
    orders.deliver();
    await sandbox.advance(hours(26));
    expect(said().map(({ text }) => text)).toEqual([expect.stringContaining('1 feed late')]);
    expect(said('pager')).toEqual([]);
  });
});

describe('jobs that stall for one cause', () => {
  it('are one problem with one `recover`, which a further job joins after an hour', async () => {
    const { sandbox, orders, clicks, prices, said, config } = await start('', '', '15m');
    await sandbox.advanceTo('08:35');
    orders.bucket.notifies = false;
    const keys = [orders.deliver(), clicks.deliver()];
    await sandbox.advanceTo('09:05');
    keys.push(prices.deliver());
    await sandbox.advanceTo('09:50');
    expect(said().map(({ text }) => text)).toEqual([
      expect.stringMatching(
        /^🔴 Job stalled: dev\/\w+, dev\/\w+ in .*\. 2 jobs have files in the bucket acme-drop that Redshift never heard of/,
      ),
    ]);
    expect([...sandbox.home.alarms.byName.values()].filter(({ state }) => state === 'ALARM')).toHaveLength(3);
    await sandbox.advanceTo('10:20');
    expect(said()).toHaveLength(2);
    expect(said()[1].text).toMatch(/^🔴 Worse: Job stalled: .* 3 jobs have/);

    const command = /```ingest-watch (recover .*)```/.exec(textOf(said()[1]))[1].split(' ');
    const { json } = await cli(sandbox, [...command, '--json', '--out', await temporaryFile('out')], { config });
    const manifests = await Promise.all(json.jobs.map(({ load }) => readFile(load.manifest, 'utf8')));
    expect(manifests.map((text) => JSON.parse(text).entries[0].url).sort()).toEqual(
      keys.map((key) => `s3://acme-drop/${key}`).sort(),
    );
    expect(new Set(json.jobs.map(({ load }) => load.manifestUri)).size).toBe(3);
    for (const [index, job] of [orders, clicks, prices].entries()) job.copyByHand([keys[index]]);
    await sandbox.advance(minutes(15));
    expect(
      said()
        .slice(2)
        .map(({ text }) => text),
    ).toEqual([expect.stringMatching(/^✅ Resolved: Job stalled: dev\/\w+, dev\/\w+, dev\/\w+ in [^.]*\. dev/)]);
  });
});

describe('`files` for one file', () => {
  it('says what became of it, also long after it has left S3, the ledger and the history', async () => {
    const { orders, elapse, run, down } = await watchFiles({
      schedule: '1h',
      limits: { ...SMALL_LIMITS, openFiles: 5, rowsPerStatement: 100 },
      settings: 'jobs: { orders_in: { expect: none, volume: none } }',
    });
    const old = orders.deliver('a b.csv');
    for (const name of names(130)) {
      if (name.endsWith('00.csv')) await elapse(minutes(1));
      orders.deliver(name);
    }
    await elapse(hours(4));
    orders.bucket.delete(old);
    await down(days(8));
    await elapse(hours(2));
    const bad = orders.deliver('bad.csv', { bad: true });
    await elapse(minutes(2));
    const ask = (key: string, ...more: string[]) => run(['files', `s3://acme-drop/${key}`, ...more]);
    expect((await ask(old, '--json')).json.files).toMatchObject([
      { job: 'dev/orders_in', state: 'loaded', loadedAt: '2026-12-15T09:05:30Z' },
    ]);
    expect((await ask(bad)).stdout).toMatch(/rejected: its load failed.*line 42, column quantity/s);
    expect(await ask('orders/never.csv')).toMatchObject({ exitCode: 3, stdout: expect.stringContaining('not found') });
    expect(await ask('elsewhere/x.csv')).toMatchObject({ exitCode: 2 });
    await elapse(hours(1));
  });

  it("audits a backfill from before the job, by a file's or a table's name", async () => {
    const { sandbox, warehouse, orders, run } = await watchFiles();
    orders.bucket.put('stock/old.csv');
    await sandbox.advance(hours(1));
    warehouse.addJob('stock_in', { source: 's3://acme-drop/stock/', table: 'public.stock' }).deliver();
    await sandbox.advance(hours(1));
    const stateBy = async (...args: string[]) =>
      (await run(['files', ...args, '--json'])).json?.files.find(({ key }) => key === 'stock/old.csv').state;
    for (const name of ['stock_in', 'public.stock', 's3://acme-drop/stock/old.csv'])
      expect([await stateBy(name), await stateBy(name, '--since', '2026-12-15')], name).toEqual([
        'out-of-scope',
        'unseen',
      ]);
  });

  it("gives a restore's verdict on a job that is named by its table", async () => {
    const { warehouse, run, elapse } = await watchFiles();
    warehouse.restore(warehouse.snapshot('before'));
    await elapse(minutes(40));
    for (const name of ['orders_in', 'public.orders'])
      expect((await run(['check', '--feed', name])).stdout, name).toContain('critical restore-incomplete');
  });

  it("takes a table's name wherever a job's is taken", async () => {
    const { sandbox, run } = await watchFiles();
    for (const name of ['dev.public.orders', 'public.orders', 'ORDERS']) {
      expect((await run(['files', name, '--json'])).json.job).toBe('dev/orders_in');
      expect((await run(['check', '--feed', name, '--json'])).json.warehouses[0].feeds).toHaveLength(1);
      expect((await cli(sandbox, ['silence', name, '--for', '1h', '--why', 'x'])).stdout).toContain('dev/orders_in');
    }
  });
});

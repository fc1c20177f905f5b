import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../shared/config/parse.ts';
import { cli } from '../support/cli.ts';
import { itemsOf } from '../support/items.ts';
import { absent, fire, muted, ORDERS, SHOP_LINK, timeline } from '../support/timeline.ts';
import { startWatching } from '../support/watching.ts';

const SLACK = 'slack: { webhookParameter: /ingest-watch/slack }';

describe('pageAfter in the stack', () => {
  it('tells at once, pages when the problem has lasted, and takes no page back', async () => {
    const { sandbox, stack, orders, until } = await startWatching({
      settings: 'jobs: { orders_in: { pageAfter: 28m } }',
    });
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:44')).toEqual(['08:15 slack 🔴 Load failed: dev/orders_in']);
    expect(JSON.stringify(sandbox.slack().messages)).toContain('It pages if it lasts until 2026-12-15 08:43');
    const { exitCode, json } = await cli(sandbox, 'status --json');
    expect([exitCode, json.warehouses[0].incidents[0].pagesAt.slice(11, 16)]).toEqual([1, '08:43']);
    sandbox.home.alarms.byName.delete([...sandbox.home.alarms.byName.keys()].find((name) => name.includes('/job/')));
    expect(await until('08:51')).toEqual(['08:46 ALARM reporting/job/dev/orders_in (paged)']);
    await stack.update({ config: `${SLACK}\npageAfter: 1d\nwarehouses: [{ cluster: reporting }]` });
    expect(await until('09:11')).toEqual([]);
  });

  it('never pages for what ends in time', async () => {
    const { warehouse, until } = await startWatching({ settings: 'pageAfter: 30m' });
    warehouse.pause();
    expect(await until('08:31')).toEqual(['08:15 slack 🔴 Warehouse unavailable: reporting']);
    warehouse.resume();
    expect(await until('09:01')).toEqual(['08:35 slack ✅ Resolved: Warehouse unavailable: reporting']);
  });

  it('of failed tables does not hold back an integration that was refused access', async () => {
    const { shop, until } = await startWatching({ replica: true, settings: 'pageAfter: { table-failed: 4h }' });
    shop.integration.setStatus('needs_attention', { code: 'X', message: 'Authorization failed' });
    expect((await until('08:16')).at(-1)).toBe('08:12 ALARM reporting/integration/shop-db (paged)');
  });

  it.each([
    ['its core', 'core'],
    ['everything', ''],
  ])('keeps a page going when the state loses %s', async (_, items) => {
    const { sandbox, orders, until } = await startWatching({ settings: 'pageAfter: 13m' });
    orders.deliver('bad.csv', { bad: true });
    expect((await until('08:36')).at(-1)).toBe('08:31 ALARM reporting/job/dev/orders_in (paged)');
    await itemsOf(sandbox).remove(items);
    expect((await until('09:01')).filter((line) => !line.includes(' slack '))).toEqual([]);
  });
});

describe('the delay of a page', () => {
  const FAILED = fire('load-failed', ORDERS);
  const start = (settings: string, top = '') => timeline(`${top}\nwarehouses: [{ workgroup: analytics, ${settings} }]`);
  const points = (line: ReturnType<typeof timeline>, checks, key = 'job/dev/orders_in') =>
    checks.map((assessment) => {
      line.check([assessment].flat());
      return line.metrics[key];
    });

  it.each([
    ['', '', 0],
    ['pageAfter: 10m', '', 2],
    ['pageAfter: 10m', 'pageAfter: 5m', 1],
    ['pageAfter: 10m', 'jobs: { orders_in: { pageAfter: 0m } }', 0],
    ['pageAfter: 10m', 'jobs: { orders_in: { pageAfter: { job-stalled: 1h } } }', 2],
    ['', 'pageAfter: 5m, jobs: { dev/orders_in: { pageAfter: { load-failed: 15m } } }', 3],
  ])('is the nearest of "%s" and "%s"', (top, settings, checks) => {
    expect(points(start(settings, top), Array(5).fill(FAILED)).indexOf(1)).toBe(checks);
  });

  it('counts from when a warning turns critical, and waits while it is muted', () => {
    const warning = fire('load-failed', ORDERS, { severity: 'warning' });
    const checks = [warning, warning, warning, FAILED, FAILED, muted(FAILED), FAILED];
    expect(points(start('pageAfter: 10m'), checks)).toEqual([0, 0, 0, 0, 0, 0, 1]);
  });

  it('runs on while the problem cannot be seen, and starts again when it clears', () => {
    expect(points(start('pageAfter: 10m'), [FAILED, [], []])).toEqual([0, 0, 1]);
    const blips = Array(5)
      .fill([FAILED, FAILED, absent('load-failed', ORDERS)])
      .flat();
    expect(points(start('pageAfter: 10m'), blips)).not.toContain(1);
  });

  it("of a replica's failed tables holds for its integration", () => {
    const line = start('replicas: { shop: { pageAfter: { table-failed: 10m } } }');
    const checks = Array(3).fill(fire('integration-needs-attention', SHOP_LINK));
    expect(points(line, checks, 'integration/shop-link')).toEqual([0, 0, 1]);
  });

  it.each(['30', 'soon', '-5m', '[1h]', '{ load-failed: 5 }', '{ load-faild: 5m }'])('cannot be %s', (value) => {
    const text = `warehouses:\n  - cluster: a\n    jobs:\n      b:\n        pageAfter: ${value}`;
    expect(() => parseConfig(text, 'f')).toThrow(
      /^f:5: warehouses\[0\]\.jobs\.b\.pageAfter\S*: (expected a dur|unknown key)/,
    );
  });
});

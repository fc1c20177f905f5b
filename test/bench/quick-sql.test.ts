import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { skipSlowSql } from '../../bench/quick-sql/shortcut.ts';
import { Loader } from '../../sandbox/model/loader.ts';
import type { Warehouse } from '../../sandbox/model/warehouse.ts';
import { Sandbox } from '../../sandbox/sandbox.ts';
import { runQuery } from '../../sandbox/sql/engine.ts';
import { parseSql } from '../../sandbox/sql/text.ts';
import { loadTime } from '../../shared/aws/load-time.ts';
import { Row, type Statement } from '../../shared/aws/statement.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { completedLoads } from '../../shared/feeds/auto-copy/read/completed-load-statements.ts';
import { fileRecord } from '../../shared/feeds/auto-copy/read/job-statements.ts';
import { jobLoads, loadErrors, loadTotals } from '../../shared/feeds/auto-copy/read/load-statements.ts';
import { tableFailures, tableLoads } from '../../shared/feeds/tables/read/statements.ts';

const START = Date.parse('2026-12-15T08:00:00Z');
const recent = { from: START + MINUTE_MS };
const deferred = { from: START - 3 * DAY_MS, through: { at: START, sortKey: '2026-12-15 08:00:00 orders/b.csv' } };
const spans = new Map([
  ['dev/orders', [recent, deferred]],
  ['dev/clicks', []],
]);
const orders = { first: 'landing/orders/', last: 'landing/orders/z', table: 'orders' };
const everything = { first: 'landing/', last: 'landing/z', spans: [{ from: 0 }] };

const withLimit = (statement, rows) => ({ ...statement, sql: statement.sql.replace(/LIMIT \d+/, `LIMIT ${rows}`) });

const STATEMENTS: Record<string, Statement<unknown>> = {
  'the whole record': fileRecord({ spans: new Map(), others: 'all', maxRows: 1000 }),
  'spans of the record': fileRecord({ spans, others: 'all', maxRows: 1000 }),
  'a record that is cut short': fileRecord({ spans, others: 'none', maxRows: 6 }),
  'spans of the completed loads': completedLoads([{ ...orders, spans: [recent, deferred] }], 1000),
  'completed loads that are cut short': completedLoads([everything], 7),
  'completed loads with errors': completedLoads([{ ...everything, onlyWithErrors: true }], 1000),
  "the jobs' loads": jobLoads,
  "the loads' errors": loadErrors,
  "the jobs' loads, cut short": withLimit(jobLoads, 6),
  "the loads' errors, cut short": withLimit(loadErrors, 1),
  'the time that loads were billed for': loadTime,
  'totals with a mark': loadTotals(START - DAY_MS, START + HOUR_MS, START - DAY_MS + 25_000),
  "the tables' loads": tableLoads(START - 3 * DAY_MS),
  "the tables' failures": tableFailures(),
  'totals without one': loadTotals(START, START + MINUTE_MS),
};

describe("the benchmark's answers in JavaScript", () => {
  let sandbox: Sandbox;
  let warehouse: Warehouse;

  beforeAll(async () => {
    sandbox = await Sandbox.start({ start: START });
    warehouse = sandbox.addWorkgroup();
    skipSlowSql(warehouse);
    const add = (name: string) => warehouse.addJob(name, { source: `s3://landing/${name}/` });
    const [first, clicks, other] = [add('orders'), add('clicks'), add('other')];
    for (const job of [first, clicks, other]) job.seedHistory([9, 5, 2, 1].map((days) => START - days * DAY_MS));
    for (const name of ['c.csv', 'a.csv', 'b.csv']) first.deliver(name);
    await sandbox.advance(5 * MINUTE_MS);
    first.drop();
    add('orders').deliver('d.csv');
    clicks.deliver('bad.csv', { bad: true });
    await sandbox.advance(MINUTE_MS);
    clicks.deliver('worse.csv', { bad: true });
    const events = new Loader(warehouse, 'public.events');
    events.seedHistory([4, 2, 1].map((days) => START - days * DAY_MS));
    for (const content of [
      { key: 'retried.csv', bad: true },
      { bad: true },
      { key: 'retried.csv' },
      { noLoad: true },
    ]) {
      events.copy(content);
      await sandbox.advance(MINUTE_MS);
    }
    events.start();
    other.stall();
    other.copyByHand([other.deliver()], { skippedRows: 2 });
    await sandbox.advance(5 * MINUTE_MS);
  });
  afterAll(() => sandbox.close());

  async function run({ name, sql, parameters = {}, read }: Statement<unknown>): Promise<string[]> {
    const connection = { warehouse, database: 'dev', user: 'monitor' };
    const answer = await runQuery(connection, { name, sql, parameters, views: parseSql(sql).views });
    if ('error' in answer) throw new Error(answer.error);
    const columns = new Map(answer.columns.map((column, index) => [column.name, index]));
    const toField = (text: string | null) => (text === null ? { isNull: true } : { stringValue: text });
    return answer.rows.map((row) => JSON.stringify(read(new Row(columns, row.map(toField))))).sort();
  }

  it.each(Object.entries(STATEMENTS))("are PostgreSQL's for %s", async (_, statement) => {
    const real = await run({ ...statement, name: 'no shortcut' });
    expect(real).not.toEqual([]);
    expect(await run(statement)).toEqual(real);
  });
});

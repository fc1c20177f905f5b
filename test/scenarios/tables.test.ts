import { describe, expect, it } from 'vitest';
import { Loader } from '../../sandbox/model/loader.ts';
import { sortByTable } from '../../shared/feeds/tables/state/find.ts';
import { type KnownTable, MAX_TABLES } from '../../shared/feeds/tables/state/state.ts';
import { days, hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { itemsOf } from '../support/items.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack, transcriptOf } from '../support/scenario.ts';

const EVENTS = 'dev.public.events';

/** A warehouse with no integration, whose table `events` has been loaded hourly, at twenty past, for five days. It is 08:00. */
async function start({ kind = 'cluster', tables = '', schedule = '1h', quirks = {}, pastDays = 5 } = {}) {
  const sandbox = await startSandbox({ transport: 'direct' });
  const warehouse = sandbox[kind === 'cluster' ? 'addCluster' : 'addWorkgroup']('reporting', { quirks });
  const hourly = Array.from(
    { length: 24 * pastDays },
    (_, index) => sandbox.now() - hours(24 * pastDays - index) + minutes(20),
  );
  function add(table: string, times = hourly) {
    const loader = new Loader(warehouse, table);
    loader.seedHistory(times);
    return loader;
  }
  const configWith = (declared: string) => `schedule: ${schedule}
slack: { webhookParameter: /ingest-watch/slack, remindEvery: never }
warehouses: [{ ${kind}: reporting, tables: { ${declared} } }]`;
  const config = configWith(tables);
  const transcript = transcriptOf(sandbox);
  const run = (line: string) => cli(sandbox, line, /^(ack|retire|status|history)/.test(line) ? {} : { config });
  async function check() {
    const [{ feeds, findings, status }] = (await run('check --json')).json.warehouses;
    return {
      status,
      feeds: feeds.map(({ name }) => name).sort(),
      findings,
      codes: findings.map(({ code, subject }) => `${code} ${subject}`),
    };
  }
  async function elapse(spanMs: number) {
    await sandbox.advance(spanMs);
    return transcript().map((line) => line.replace(/^(\+\d+d )?\S+ /, ''));
  }
  const keepLoading = (loader: Loader, content?) =>
    loader.copyEvery(hours(1), Math.ceil((sandbox.now() - minutes(20)) / hours(1)) * hours(1) + minutes(20), content);
  return {
    sandbox,
    warehouse,
    events: add('public.events'),
    add,
    run,
    check,
    elapse,
    keepLoading,
    configWith,
    watch: () => deployStack(sandbox, { config }),
  };
}

describe('a table is found', () => {
  it("after three days of COPYs, unless its name is a passing one or it is a job's own", async () => {
    const { sandbox, warehouse, add, check } = await start();
    const daysAgo = (...all: number[]) => all.map((each) => sandbox.now() - days(each));
    add('public.twice', daysAgo(2, 1));
    add('sales.Thrice', daysAgo(3, 2, 1));
    for (const name of [
      'pg_temp_7.orders',
      'public.#orders',
      'public.orders_temp_a1b2c3',
      'public.awsdms_changes0001',
      'public.orders',
      'staging.orders',
    ])
      add(name);
    warehouse.addJob('orders_in').deliver();
    await sandbox.advance(minutes(1));
    expect((await check()).feeds).toEqual([EVENTS, 'dev.sales.thrice', 'dev.staging.orders', 'dev/orders_in']);
  });

  it('without its schema where Redshift shows none, or refuses the view that has it', async () => {
    expect(await (await start({ quirks: { copyTargetsShown: false } })).check()).toMatchObject({
      status: 'healthy',
      feeds: ['dev.events'],
    });
  });

  it("over weeks by a stack, which remembers it past Redshift's history until it is retired", async () => {
    const { sandbox, add, elapse, watch, run } = await start({ tables: `${EVENTS}: { expect: none, volume: none }` });
    const weekly = add('public.weekly', []);
    await watch();
    sandbox.onEvent(() => (sandbox.now() % days(1) < minutes(1) ? undefined : []));
    for (let week = 0; week < 3; week++) {
      weekly.copy();
      await sandbox.advance(days(8));
    }
    sandbox.onEvent();
    await elapse(hours(2));
    const feeds = async () => (await run('status --json')).json.warehouses[0].feeds.map(({ name }) => name).sort();
    expect(await feeds()).toEqual([EVENTS, 'dev.public.weekly']);
    await run('retire weekly --why gone');
    await elapse(hours(2));
    expect(await feeds()).toEqual([EVENTS]);
  });
});

describe('the tables that are remembered', () => {
  const now = Date.parse('2026-12-15T08:00Z');
  const loaded = (table: string, startsAt = now) => ({
    database: 'dev',
    table,
    startsAt,
    halfHours: '1/1/5/5////',
    files: 1,
  });

  it('include one that is loaded monthly', () => {
    let known: KnownTable[] = [];
    for (const at of [now, now + days(31), now + days(62)])
      known = sortByTable(known, [], { days: [loaded('ledger', at)], failures: [] }, at).shown.map(
        ({ table }) => table,
      );
    expect(known).toMatchObject([{ isFound: true }]);
  });

  it('at the limit, have room for a new one once an old one is retired', () => {
    const old = Array.from({ length: MAX_TABLES }, (_, at): KnownTable => ({ name: `dev.old_${at}`, isFound: true }));
    const rows = { days: [0, 1, 2].map((ago) => loaded('new', now - days(ago))), failures: [] };
    const { shown, leftOut } = sortByTable(old, [], rows, now, ({ name }) => name === 'dev.old_0');
    expect([leftOut, shown.some(({ table }) => table.name === 'dev.new')]).toEqual([0, true]);
  });
});

describe('a failed COPY', () => {
  it('pages for a declared table, with its file, line and cause, and ends when a COPY loads rows', async () => {
    const { sandbox, events, elapse, watch, run } = await start({
      schedule: '15m',
      tables: `DEV.public.Events: { expect: none, volume: none }`,
    });
    await watch();
    await elapse(minutes(20));
    events.copy({ key: 'a.csv', bad: true });
    expect(await elapse(minutes(30))).toEqual([
      `slack 🔴 COPY failed: ${EVENTS}`,
      `ALARM reporting/table/${EVENTS} (paged)`,
    ]);
    expect(sandbox.slack().messages[0].text).toContain(
      's3://acme-staging/a.csv, at line 42, column quantity, error 1207: a number holds',
    );
    events.copy({ key: 'a.csv', noLoad: true });
    expect(await elapse(minutes(30))).toEqual([]);
    events.copy({ key: 'a.csv' });
    expect(await elapse(minutes(30))).toEqual([
      `slack ✅ Resolved: COPY failed: ${EVENTS}`,
      `OK reporting/table/${EVENTS} (paged)`,
    ]);
    expect((await run('history --json')).json.incidents).toMatchObject([
      { since: '2026-12-15T08:20:00Z', until: '2026-12-15T09:20:00Z' },
    ]);
  });

  it('is found though its loader fails every minute, and is not mended by a namesake in another schema', async () => {
    const { sandbox, events, add, check } = await start();
    const other = add('staging.events');
    events.copyEvery(minutes(1), undefined, () => ({ key: 'same.csv', bad: true }));
    await sandbox.advance(minutes(20));
    other.copy();
    expect(await check()).toMatchObject({ codes: [`copy-failed ${EVENTS}`], findings: [{ severity: 'warning' }] });
  });

  it('is only listed once later sources have loaded', async () => {
    const { sandbox, events, check } = await start();
    events.copy({ key: 'skipped.csv', bad: true });
    await sandbox.advance(minutes(20));
    events.copy();
    const { status, findings } = await check();
    expect([status, findings]).toMatchObject([
      'healthy',
      [{ code: 'copy-not-retried', evidence: { firstSources: ['s3://acme-staging/skipped.csv'] } }],
    ]);
  });

  it("stays open after Redshift's history has forgotten it, and ends by `ack`", async () => {
    const { sandbox, events, elapse, watch, run } = await start({ tables: `${EVENTS}: { expect: none }` });
    await watch();
    events.copy({ bad: true });
    await elapse(hours(2));
    sandbox.onEvent(() => []);
    await sandbox.advance(days(9));
    sandbox.onEvent();
    expect((await elapse(hours(3))).filter((line) => !/heartbeat|schedule/.test(line))).toEqual([]);
    expect((await run('status')).exitCode).toBe(1);
    await run('ack events --why accepted');
    expect(await elapse(hours(2))).toEqual([
      `slack ⚪ Acknowledged: COPY failed: ${EVENTS}`,
      `OK reporting/table/${EVENTS} (paged)`,
    ]);
  });

  it('is not said to go on once a restore has wiped what may have mended it', async () => {
    const { warehouse, events, elapse, watch, run } = await start({ kind: 'workgroup', pastDays: 3 });
    const snapshot = warehouse.snapshot('before');
    events.copy({ bad: true });
    await watch();
    await elapse(minutes(70));
    events.copy();
    warehouse.restore(snapshot, { history: 'wiped' });
    await elapse(hours(1));
    expect((await run('status --json')).json.warehouses[0].incidents).toMatchObject([
      { code: 'copy-failed', latest: 'unknown' },
    ]);
  });

  it('in many tables is one message, and none of them has an alarm', async () => {
    const { sandbox, events, add, elapse, watch } = await start({ pastDays: 3 });
    const all = [events, ...['a', 'b', 'c', 'd', 'e'].map((name) => add(`public.${name}`))];
    await watch();
    await elapse(minutes(80));
    for (const loader of all) loader.copy({ bad: true });
    expect(await elapse(hours(1))).toHaveLength(1);
    expect(sandbox.slack().messages[0].text).toContain('6 tables have had COPYs aborted');
    expect([...sandbox.home.alarms.byName.keys()].filter((name) => name.includes('/table/'))).toEqual([]);
  });
});

describe('rhythm and volume', () => {
  it('of a table that nobody declared are told only in the digest', async () => {
    const { sandbox, elapse, watch, run } = await start();
    await watch();
    expect(await elapse(hours(20))).toEqual([]);
    expect((await run('status')).exitCode).toBe(1);
    expect(await elapse(hours(6))).toEqual(['slack 📋 Daily digest: 1 opened, 0 ended, 1 open now, 1 feed late']);
    expect(JSON.stringify(sandbox.slack().messages[0])).toContain(`Source silent (warning): \`${EVENTS}\``);
  });

  it('find a drop in rows, learned or declared', async () => {
    const { sandbox, events, add, check, keepLoading } = await start({
      tables: 'dev.public.counted: { volume: { minRows: 50 } }',
      pastDays: 6,
    });
    for (const loader of [events, add('public.counted')]) keepLoading(loader, () => ({ rows: 1 }));
    await sandbox.advance(hours(24));
    const { findings } = await check();
    expect(findings).toMatchObject([
      {
        code: 'volume-drop',
        subject: 'dev.public.counted',
        severity: 'critical',
        summary: expect.stringContaining('1 row, where at least 50'),
      },
      { code: 'volume-drop', subject: EVENTS, severity: 'warning' },
    ]);
  });

  it('wake an idle workgroup for a declared table that is overdue, and for no other', async () => {
    const looks = async (tables: string) => {
      const { sandbox, elapse, watch } = await start({ kind: 'workgroup', schedule: '15m', tables });
      await watch();
      const said = await elapse(hours(6));
      return [said, sandbox.logs.filter(({ details }) => details.look === 'paid').length];
    };
    expect(await looks('')).toEqual([[], 1]);
    expect(await looks(`${EVENTS}: { expect: { every: 2h } }`)).toEqual([
      [`slack 🔴 Source silent: ${EVENTS}`, `ALARM reporting/table/${EVENTS} (paged)`],
      3,
    ]);
  });

  it("are unknown while a monthly load may have left Redshift's history, and page once the next is late", async () => {
    const tables = 'dev.public.ledger: { expect: { cron: "0 6 1 * *" } }';
    const { sandbox, add, elapse, watch, run } = await start({ tables, pastDays: 0 });
    add('public.ledger', [Date.parse('2026-12-01T06:10Z')]);
    await watch();
    sandbox.onEvent(() => (sandbox.now() % days(5) < minutes(1) ? undefined : []));
    const told = async (spanMs: number) => (await elapse(spanMs)).filter((line) => !line.includes('heartbeat'));
    expect(await told(days(15))).toEqual([]);
    expect((await run('check')).stdout).toMatch(/No COPY into it is on record since .*is not known/s);
    expect(await told(days(8))).toEqual([
      'slack 🔴 Source silent: dev.public.ledger',
      'ALARM reporting/table/dev.public.ledger (paged)',
    ]);
  });

  it('are unknown, and not silent, to a user who is shown no loads', async () => {
    const { warehouse, elapse, watch, run, events, keepLoading } = await start({
      tables: `${EVENTS}: { expect: { every: 2h } }`,
    });
    keepLoading(events);
    const stack = await watch();
    await elapse(hours(2));
    warehouse.grant('none', stack.databaseUser);
    expect((await elapse(hours(6))).filter((line) => line.startsWith('slack'))).toEqual([
      'slack 🟡 Cannot see: reporting',
    ]);
    expect((await run('status')).exitCode).toBe(3);
  });
});

describe('names', () => {
  const UNLOGGED = { bad: { logged: false } };

  it('an abort in one of two namesakes leaves each in doubt until it loads, and hides no silence', async () => {
    const { sandbox, events, add, elapse, watch, run } = await start({
      pastDays: 1,
      tables: `${EVENTS}: { expect: { every: 3h } }, dev.staging.events: { expect: none, volume: none }`,
    });
    const staging = add('staging.events');
    await watch();
    events.copy(UNLOGGED);
    expect(await elapse(hours(4))).toContain(`ALARM reporting/table/${EVENTS} (paged)`);
    sandbox.onEvent(() => []);
    await sandbox.advance(days(2));
    sandbox.onEvent();
    await elapse(hours(3));
    const status = async () =>
      (await run('status --json')).json.warehouses[0].feeds.find(({ name }) => name === 'dev.staging.events').status;
    expect(await status()).toBe('unknown');
    staging.copy();
    await elapse(hours(2));
    expect(await status()).toBe('healthy');
  });

  it('`wait` holds while a COPY into either of two namesakes is running', async () => {
    const { events, add, run } = await start({ pastDays: 1 });
    add('staging.events');
    events.start();
    expect((await run(`wait ${EVENTS} --since 2h --timeout 0 --json`)).json.status).toBe('waiting');
  });

  it("an upsert's table points to its `#table`, which can be declared and is one table in every session", async () => {
    const hourly = '{ expect: { every: 2h } }';
    const { sandbox, add, check } = await start({
      pastDays: 1,
      tables: `dev.public.orders: ${hourly}, "dev.#orders": ${hourly}`,
    });
    add('pg_temp_7.#orders', []).copy({ bad: true });
    await sandbox.advance(minutes(20));
    add('pg_temp_8.#orders', []).copy();
    expect((await check()).findings.filter(({ severity }) => severity !== 'info')).toMatchObject([
      { subject: 'dev.public.orders', nextStep: expect.stringContaining('declare "dev.#orders" in its place') },
    ]);
  });

  it('one declared without its schema is unknown, and not silent, when two tables have that name', async () => {
    const { add, check } = await start({ pastDays: 1, tables: 'dev.events: { expect: { every: 2h } }' });
    add('staging.events');
    expect(await check()).toMatchObject({ status: 'unknown', codes: [] });
  });

  it('one found without its schema gives way to its declared name, and a table declared late has its past', async () => {
    const { sandbox, events, add, elapse, watch, run, keepLoading, configWith } = await start({
      quirks: { copyTargetsShown: false },
    });
    add('public.room_temp_weekly', [sandbox.now() - days(4)]);
    keepLoading(events);
    const stack = await watch();
    await elapse(hours(1));
    await stack.update({
      config: configWith(
        `${EVENTS}: { expect: { every: 2h } }, dev.public.room_temp_weekly: { expect: { every: 8d } }`,
      ),
    });
    expect(await elapse(hours(6))).toEqual([]);
    const { feeds } = (await run('status --json')).json.warehouses[0];
    expect(feeds.map(({ name, status }) => `${name} ${status}`).sort()).toEqual([
      `${EVENTS} healthy`,
      'dev.public.room_temp_weekly healthy',
    ]);
  });
});

describe('a restore', () => {
  it('that keeps the history excuses no silence, and the advice has the source of the load that it undid', async () => {
    const { sandbox, warehouse, add, elapse, watch, run } = await start({
      kind: 'workgroup',
      pastDays: 0,
      tables: 'dev.public.weekly: { expect: { every: 4d } }',
    });
    warehouse.keepBusy();
    add('public.weekly', [sandbox.now() - days(4) + hours(5)]);
    const daily = add('public.daily', [sandbox.now() - days(1)]);
    await watch();
    await elapse(hours(1));
    const end = daily.start({ key: 'daily/today.csv' });
    await elapse(minutes(1));
    const snapshot = warehouse.snapshot('before');
    await elapse(minutes(1));
    end();
    await elapse(minutes(1));
    warehouse.restore(snapshot, { history: 'kept' });
    expect(await elapse(hours(6))).toContain('ALARM reporting/table/dev.public.weekly (paged)');
    expect(JSON.stringify(sandbox.slack().messages)).toContain('(last from s3://acme-staging/daily/today.csv)');
    expect((await run('wait dev.public.daily --since 9h --timeout 0 --json')).json.status).toBe('waiting');
  });

  it('that wipes the history takes no later load from the count', async () => {
    const { warehouse, events, elapse, watch, run } = await start({
      pastDays: 0,
      tables: `${EVENTS}: { expect: none }`,
    });
    events.copy();
    await watch();
    await elapse(minutes(65));
    warehouse.restore(warehouse.snapshot('before'), { history: 'wiped' });
    await elapse(minutes(40));
    events.copy();
    events.copy();
    await elapse(hours(2));
    expect((await run('history events --json')).json.feeds[0].days.at(-1)).toMatchObject({ files: 3, rows: 300 });
  });
});

describe('the commands', () => {
  it('`wait` holds until a COPY has loaded rows and none is running, and fails for one that is not retried', async () => {
    const { sandbox, events, run } = await start();
    const since = new Date(sandbox.now()).toISOString();
    const status = async (more = '--timeout 0') =>
      (await run(`wait ${EVENTS} --since ${since} --json ${more}`)).json.status;
    events.copy({ noLoad: true });
    expect(await status()).toBe('waiting');
    events.copy();
    const end = events.start();
    expect(await status()).toBe('waiting');
    sandbox.clock.after(minutes(3), end);
    expect(await status('--timeout 10m')).toBe('landed');
    await sandbox.advance(minutes(1));
    events.copy({ bad: true });
    expect([await status(), await status('--timeout 1h')]).toEqual(['waiting', 'failed']);
  });

  it('`history` counts each load once, from day to day and after lost state', async () => {
    const { sandbox, events, elapse, watch, run, keepLoading } = await start({
      tables: `${EVENTS}: { expect: { cron: "20 * * * *", grace: 20m } }`,
    });
    keepLoading(events);
    await watch();
    await elapse(days(3));
    for (const name of ['head/', 'parts/']) await itemsOf(sandbox).remove(name);
    await elapse(hours(3));
    const [{ days: all }] = (await run('history events --since 5d --json')).json.feeds;
    expect(all.map(({ seen, files, rows }) => `${seen} ${files} ${rows}`)).toEqual([
      ...Array(5).fill('whole 24 2400'),
      'part 10 1000',
    ]);
    expect(all.at(-2)).toMatchObject({ deliveriesDue: 24, deliveriesOnTime: 24, rejectedFiles: null });
  });

  it('`restore plan` and the stack name the tables that a restore takes loads from, and leave the verdict alone', async () => {
    const { warehouse, events, add, elapse, watch, run } = await start({
      kind: 'workgroup',
      schedule: '15m',
      tables: `${EVENTS}: { expect: none }`,
    });
    add('public.untouched');
    const orders = warehouse.addJob('orders_in');
    orders.deliver();
    warehouse.keepBusy();
    await watch();
    await elapse(minutes(20));
    const snapshot = warehouse.snapshot('before');
    await elapse(minutes(1));
    for (const key of ['events/a.csv', 'events/b.csv']) events.copy({ key });
    orders.deliver();
    await elapse(minutes(40));
    const plan = (await run('restore plan --workgroup reporting --snapshot before --json')).json;
    expect(plan).toMatchObject({ verdict: 'pass', advice: [{ evidence: { loads: [{ name: EVENTS }] } }] });
    warehouse.restore(snapshot, { history: 'wiped' });
    const said = (await elapse(hours(1))).join();
    expect(said).toContain('Loads undone by a restore');
    expect(said).toContain('Restore verified');
    const verified = (await run('restore verify --workgroup reporting --json')).json;
    expect(verified).toMatchObject({
      verdict: 'pass',
      advice: [{ summary: expect.stringContaining(`${EVENTS} (last from s3://acme-staging/`) }],
    });
    expect((await run(`wait ${EVENTS} --since 3h --timeout 0 --json`)).json.status).toBe('waiting');
  });

  it('`init` offers the tables, and lists a warehouse with no integration without waking it', async () => {
    const { sandbox, warehouse } = await start();
    warehouse.addJob('orders_in');
    const asleep = sandbox.addWorkgroup('scratch-wg');
    const { stdout } = await cli(sandbox, 'init --print --config none.yml');
    expect(stdout).toMatch(/tables:\n +# dev\.public\.events:\n +# +expect: /);
    expect([stdout.includes('# - workgroup: scratch-wg'), asleep.statements]).toEqual([true, []]);
  });
});

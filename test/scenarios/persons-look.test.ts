// How what a person's command finds reaches the stack.
import { describe, expect, it } from 'vitest';
import { hours, minutes } from '../support/check.ts';
import { cli } from '../support/cli.ts';
import { names, paged, resolved, startFiles } from './files/setup.ts';

const NOT_A_NUMBER = { code: 1207, column: 'total' };
const FURTHER = 'reporting/job/dev/orders_in#2';

/** A workgroup whose two looks of the day have gone on its first check and on a rejected file. */
async function withBudgetSpent() {
  const scene = await startFiles({ kind: 'workgroup', schedule: '5m', settings: 'budget: { looksPerDay: 2 }' });
  scene.orders.deliver('first.csv');
  await scene.watch(minutes(31));
  const key = scene.orders.deliver('bad.csv', { bad: true });
  expect(await scene.elapse(minutes(30))).toEqual(paged('Load failed'));
  const mend = () => scene.orders.copyByHand([scene.orders.bucket.put(key).key]);
  return { ...scene, mend, lastText: () => JSON.stringify(scene.sandbox.slack().messages.at(-1)) };
}

describe("a person's look", () => {
  it('reaches the stack when one file was mended and another has failed', async () => {
    const { orders, elapse, run, mend } = await withBudgetSpent();
    mend();
    await elapse(minutes(30));
    orders.deliver('b.csv', { bad: NOT_A_NUMBER });
    expect(await elapse(minutes(30))).toEqual(['slack 🔴 May be worse: Load failed: dev/orders_in']);
    await run('check');
    expect(await elapse(minutes(7))).toEqual([
      'slack 🔴 New failure: Load failed: dev/orders_in',
      `ALARM ${FURTHER} (paged)`,
    ]);
  });

  it('has the stack look once for a difference that lasts, and again for news', async () => {
    const { sandbox, elapse, mend } = await withBudgetSpent();
    const config = 'warehouses: [{ workgroup: reporting, jobs: { dev/other_in: {} } }]';
    for (let run = 0; run < 12; run++) {
      await cli(sandbox, 'check', { config });
      await elapse(minutes(1));
    }
    expect(sandbox.gateway.calls['lambda:Invoke']).toBe(1);
    mend();
    await elapse(minutes(1));
    await cli(sandbox, 'check', { config });
    expect(await elapse(minutes(12))).toEqual(resolved('Load failed'));
  });

  it.each(['check', 'files orders_in'])(
    'with %s resolves a mended problem, dated from its mending',
    async (command) => {
      const { elapse, run, mend, lastText } = await withBudgetSpent();
      mend();
      expect(await elapse(hours(2))).toEqual([]);
      await run(command);
      expect(await elapse(minutes(7))).toEqual(resolved('Load failed'));
      expect(lastText()).toMatch(/It lasted \d\d min, until 2026-12-15 09:01 UTC/);
    },
  );

  it('with wait reaches the stack while that goes on waiting', async () => {
    const { orders, elapse, run, mend } = await withBudgetSpent();
    mend();
    await elapse(minutes(5));
    orders.stall();
    orders.deliver();
    await run('wait orders_in --since 2m --timeout 40m');
    expect((await elapse(0)).slice(0, 2)).toEqual(resolved('Load failed'));
  });

  it('with wait is passed on first and last for a problem that grows', async () => {
    const { sandbox, warehouse, orders, run, elapse } = await withBudgetSpent();
    orders.stall();
    orders.deliverEvery(minutes(2));
    await elapse(minutes(20));
    await run('wait orders_in --since 19m --timeout 70m');
    await elapse(0);
    expect(warehouse.statements.filter(({ name }) => name === 'ingest-watch:jobs').length).toBeGreaterThan(6);
    expect(sandbox.gateway.calls['lambda:Invoke']).toBe(2);
  });

  it('with wait reaches the stack when it ends on a further rejection for the same cause', async () => {
    const { sandbox, orders, run, elapse, mend } = await withBudgetSpent();
    sandbox.clock.after(minutes(6), () => {
      mend();
      orders.deliver('worse.csv', { bad: true });
    });
    expect((await run('wait orders_in --since 1m --timeout 1h')).exitCode).toBe(1);
    expect(await elapse(minutes(5))).toContain(`ALARM ${FURTHER} (paged)`);
  });

  it.each(['denied', 'timeout'])(
    'with wait warns once, and goes on, if the call to the stack ends as %s',
    async (fault) => {
      const { sandbox, orders, run, mend, elapse } = await withBudgetSpent();
      mend();
      await elapse(minutes(5));
      orders.deliver();
      sandbox.onCall(({ action }) => (action === 'lambda:Invoke' ? fault : undefined));
      const { exitCode, stderr } = await run('wait orders_in --since 2m --timeout 3m');
      expect([exitCode, stderr.match(/its own next look/g)?.length]).toEqual([0, 1]);
    },
  );

  it('with ack says so if SQL answers and does not show the files', async () => {
    const { warehouse, run, elapse } = await withBudgetSpent();
    await elapse(hours(2));
    warehouse.viewFaults.sys_copy_job_detail = 'denied';
    const { stdout, stderr } = await run('ack orders_in --why test');
    expect([stdout, stderr]).toEqual([
      expect.stringContaining('at 2026-12-15 08:40 UTC'),
      expect.stringContaining('did not look again'),
    ]);
  });

  it('costs no second look when it finds what the stack knows', async () => {
    const { sandbox, run } = await withBudgetSpent();
    const actions: string[] = [];
    sandbox.onCall(({ action }) => void actions.push(action));
    expect((await run('check')).exitCode).toBe(1);
    expect(actions).not.toContain('lambda:Invoke');
  });

  it('says so when it may not reach the stack', async () => {
    const { sandbox, run, mend, elapse } = await withBudgetSpent();
    mend();
    await elapse(minutes(5));
    sandbox.onCall(({ action }) => (action === 'lambda:Invoke' ? 'denied' : undefined));
    const { exitCode, stderr } = await run('check');
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining('needs lambda:InvokeFunction')]);
  });

  it('with ack accepts the files that have failed since the last look too', async () => {
    const { orders, run, elapse, status } = await withBudgetSpent();
    for (const name of names(89)) orders.deliver(name, { bad: true });
    await elapse(hours(5));
    expect((await run('ack orders_in --why test')).stdout).toContain('89 other files failed too');
    expect((await elapse(hours(2))).filter((line) => /🔴|ALARM/.test(line))).toEqual([]);
    expect(await status()).toBe(0);
  });
});

import { expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import { loadWatchState } from '../../shared/store/watch-state.ts';
import { startWatching } from '../support/watching.ts';

/** `deliver` starts the check function on a message, beside whatever the queue is doing. */
async function startPrompting() {
  const scene = await startWatching();
  const { sandbox, stack } = scene;
  const { account, region } = sandbox.runtime().home;
  const warehouse = { kind: 'cluster', name: 'reporting', account, region } as const;
  function deliver(more = {}) {
    const body = JSON.stringify({ warehouse, at: sandbox.now(), fleetSize: 1, ...more });
    void stack.function('check').invoke({ Records: [{ body, attributes: { ApproximateReceiveCount: '1' } }] });
  }
  const overtaken = () => sandbox.logs.filter(({ message }) => message.startsWith('Another check saved first')).length;
  const state = async () => (await loadWatchState(sandbox.runtime(), 'prod', warehouse)).state;
  return { ...scene, deliver, overtaken, state };
}

it('alerts once, and fails nothing, when two checks of one message overlap', async () => {
  const { orders, until, deliver, overtaken } = await startPrompting();
  orders.deliver('bad.csv', { bad: true });
  await until('08:13');
  deliver();
  deliver();
  expect(await until('08:30')).toEqual([
    '08:13 slack 🔴 Load failed: dev/orders_in',
    '08:14 ALARM reporting/job/dev/orders_in (paged)',
  ]);
  expect(overtaken()).toBe(1);
});

it('keeps the news of a restore that only the overtaken check had', async () => {
  const { sandbox, warehouse, until, deliver, overtaken, state } = await startPrompting();
  warehouse.viewFaults.sys_load_history = 5 * SECOND_MS;
  deliver();
  await sandbox.advance(2 * SECOND_MS);
  const call = { kind: 'call', id: 'one', at: sandbox.now(), optedOut: false, table: 'public.orders_copy' };
  deliver({ restoreNews: { signals: [call] } });
  await sandbox.advance(MINUTE_MS);
  expect([overtaken(), (await state()).tableRestore]).toEqual([1, undefined]);
  expect(await until('08:30')).toEqual(['08:15 slack 🔵 Table restored: reporting']);
});

it('looks again for an event that came during a check, but not for one from before it', async () => {
  const { sandbox, warehouse, deliver } = await startPrompting();
  warehouse.viewFaults.sys_load_history = 20 * SECOND_MS;
  const startedAt = sandbox.now();
  deliver();
  await sandbox.advance(MINUTE_MS);
  async function looksFor(at: number): Promise<boolean> {
    const before = warehouse.statements.length;
    deliver({ at });
    await sandbox.advance(MINUTE_MS);
    return warehouse.statements.length > before;
  }
  expect([await looksFor(startedAt - SECOND_MS), await looksFor(startedAt + 10 * SECOND_MS)]).toEqual([false, true]);
});

import { describe, expect, it } from 'vitest';
import { loadWatchState } from '../../shared/store/watch-state.ts';
import { cli } from '../support/cli.ts';
import { itemsOf } from '../support/items.ts';
import { startWatching } from '../support/watching.ts';

const REBUILT = '🔵 Stored state rebuilt: reporting';
const PAGE = ['08:15 slack 🔴 Load failed: dev/orders_in', '08:16 ALARM reporting/job/dev/orders_in (paged)'];

/** The clock shows 08:21, and `lose` starts the functions cold, as a warm one would not notice some damage. */
async function startWithRejectedFile() {
  const scene = await startWatching();
  const key = scene.orders.deliver('bad.csv', { bad: true });
  expect(await scene.until('08:21')).toEqual(PAGE);
  const items = itemsOf(scene.sandbox);
  async function lose(how: 'damage' | 'remove', ...names: string[]): Promise<void> {
    for (const name of names) await items[how](name);
    await scene.stack.update();
  }
  function mend(): void {
    scene.orders.bucket.put(key);
    scene.orders.copyByHand([key]);
  }
  /** Leaves the table as the only witness of the problem. */
  function hideEvidence(): void {
    scene.orders.bucket.delete(key);
    scene.warehouse.wipeHistory();
    scene.orders.deliver();
  }
  const status = async () => (await cli(scene.sandbox, 'status')).exitCode;
  return { ...scene, items, lose, mend, hideEvidence, status };
}

describe('a problem that the warehouse still shows', () => {
  it.each([
    ['damage', 'head/', REBUILT],
    ['remove', 'head/', REBUILT],
    ['damage', 'ledger/', REBUILT],
    ['damage', 'enrolment/', REBUILT],
    ['remove', 'enrolment/', REBUILT],
    ['damage', 'tick', REBUILT],
    ['damage', 'receipt/', `🔴 Load failed: dev/orders_in; ${REBUILT}`],
    ['damage', 'core/', `🔴 Load failed: dev/orders_in; ${REBUILT}`],
    ['damage', '', `🔴 Load failed: dev/orders_in; ${REBUILT}`],
    ['remove', '', `🔴 Load failed: dev/orders_in; ${REBUILT}`],
  ] as const)(
    'stays open through %s of "%s", which is told once, and ends when it is mended',
    async (how, name, told) => {
      const { until, lose, mend, status } = await startWithRejectedFile();
      await lose(how, name);
      expect([1, 3]).toContain(await status());
      expect(await until('08:51')).toEqual([`08:25 slack ${told}`]);
      expect(await status()).toBe(1);
      mend();
      expect(await until('09:10')).toEqual([
        '08:55 slack ✅ Resolved: Load failed: dev/orders_in',
        '08:56 OK reporting/job/dev/orders_in (paged)',
      ]);
      expect(await status()).toBe(0);
    },
  );
});

describe('a problem that only the lost state proved', () => {
  it.each([
    ['damage', 'ledger/', 'Load failed', REBUILT],
    ['damage', 'parts/', 'Load failed', `🔴 Load failed: dev/orders_in; ${REBUILT}`],
    ['remove', '', 'Problem of unknown state', `🔴 Problem of unknown state: dev/orders_in; ${REBUILT}`],
  ] as const)('keeps its page through %s of "%s", until a person acknowledges it', async (how, name, title, told) => {
    const { sandbox, until, lose, hideEvidence, status } = await startWithRejectedFile();
    hideEvidence();
    await lose(how, name);
    expect(await until('09:21')).toEqual([`08:25 slack ${told}`]);
    expect(await status()).toBe(3);
    expect((await cli(sandbox, 'check --cluster reporting --stage prod')).exitCode).toBe(3);

    expect((await cli(sandbox, 'ack orders_in --why loaded')).exitCode).toBe(0);
    expect(await until('09:40')).toEqual([
      `09:25 slack ⚪ Acknowledged: ${title}: dev/orders_in`,
      '09:26 OK reporting/job/dev/orders_in (paged)',
    ]);
    expect(await status()).toBe(0);
  });

  it('is not ended by a later problem of the same job that comes and goes', async () => {
    const { orders, until, lose, hideEvidence, status } = await startWithRejectedFile();
    hideEvidence();
    await lose('remove', '');
    expect(await until('08:41')).toHaveLength(1);
    const key = orders.deliver('later.csv', { bad: true });
    expect(await until('08:51')).toEqual(['08:45 slack 🔴 Load failed: dev/orders_in']);
    orders.bucket.put(key);
    orders.copyByHand([key]);
    expect(await until('09:10')).toEqual(['08:55 slack ✅ Resolved: Load failed: dev/orders_in']);
    expect(await status()).toBe(3);
  });

  it('gets no OK while CloudWatch does not say which alarms are firing', async () => {
    const { sandbox, until, lose, hideEvidence } = await startWithRejectedFile();
    hideEvidence();
    await lose('remove', '');
    sandbox.onCall(({ action }) => (action === 'cloudwatch:DescribeAlarms' ? 'server-error' : undefined));
    expect(await until('08:41')).toEqual([]);
    sandbox.onCall();
    expect(await until('09:00')).toEqual([`08:45 slack 🔴 Problem of unknown state: dev/orders_in; ${REBUILT}`]);
  });
});

it('keeps the ledgers, and goes on telling Slack, when only the head is gone', async () => {
  const { sandbox, orders, until, lose, hideEvidence, status } = await startWithRejectedFile();
  hideEvidence();
  await lose('remove', 'head/');
  expect(await until('08:31')).toEqual([`08:25 slack 🟡 Files unverified: dev/orders_in; ${REBUILT}`]);
  const runtime = sandbox.runtime();
  const { state } = await loadWatchState(runtime, 'prod', { kind: 'cluster', name: 'reporting', ...runtime.home });
  expect([state.lostAt, await status()]).toEqual([undefined, 1]);
  orders.drop();
  expect(await until('08:45')).toEqual([
    '08:35 slack 🔴 Job missing: dev/orders_in',
    '08:36 ALARM reporting/job/dev/orders_in#2 (paged)',
  ]);
});

it('tells of a damaged silence, and no longer keeps to it', async () => {
  const { sandbox, orders, until } = await startWatching();
  await cli(sandbox, 'silence orders_in --for 4h --why vendor');
  await itemsOf(sandbox).damage('silence/');
  expect((await cli(sandbox, 'status')).exitCode).toBe(3);
  orders.deliver('bad.csv', { bad: true });
  expect(await until('08:40')).toEqual([`${PAGE[0]}; ${REBUILT}`, PAGE[1]]);
  expect(JSON.stringify(sandbox.slack().messages)).toContain('the silence of copy-job:dev/orders_in');
});

it('is healthy again by itself if nothing was open', async () => {
  const { sandbox, until } = await startWatching();
  await itemsOf(sandbox).remove('');
  expect(await until('08:40')).toEqual([`08:15 slack ${REBUILT}`]);
  expect((await cli(sandbox, 'status')).exitCode).toBe(0);
});

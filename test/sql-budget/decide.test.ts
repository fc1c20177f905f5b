import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { calibrate, type Deliveries, loadSignals } from '../../shared/feeds/auto-copy/rules/load-counts.ts';
import { looksPerDay, withinDay } from '../../shared/sql-budget/allowance.ts';
import { isBusy } from '../../shared/sql-budget/busy.ts';
import { decideOnSql, type SqlDecisionInput } from '../../shared/sql-budget/decide.ts';
import { debit, noteOpenProblems } from '../../shared/sql-budget/outcome.ts';
import { NEW_SQL_BUDGET, type SqlBudget, type Suspicion } from '../../shared/sql-budget/sql-budget.ts';

const NOON = Date.parse('2026-12-15T12:00:00Z');
const TICK_MS = 5 * MINUTE_MS;
const minutes = (after: number) => NOON + after * MINUTE_MS;
const FAILED: Suspicion = {
  topic: 'failed loads',
  since: NOON,
  why: 'a load failed',
  suspected: { code: 'load-failed' },
};

/** An idle workgroup whose last look was at noon. */
function input(
  now: number,
  changes: Partial<SqlDecisionInput> = {},
  sqlBudget: Partial<SqlBudget> = {},
): SqlDecisionInput {
  return {
    ...{ now, answeredAt: NOON, looksPerDay: 12, suspicions: [], loadsCounted: true },
    ...{ provisioned: false, busy: false, verifiable: false, mendingSeen: false, partlyBlind: false },
    sqlBudget: { ...NEW_SQL_BUDGET, paid: [NOON], lastAttemptAt: NOON, ...sqlBudget },
    ...changes,
  };
}

/** The times of the paid looks when every look answers. */
function paidLooks(
  ticks: number,
  at: (tick: number, answeredAt: number) => Partial<SqlDecisionInput>,
  start: Partial<SqlBudget> = {},
) {
  let { sqlBudget } = input(NOON, {}, start);
  let answeredAt = NOON;
  for (let tick = 1; tick <= ticks; tick++) {
    const now = NOON + tick * TICK_MS;
    const decision = decideOnSql(input(now, { answeredAt, ...at(tick, answeredAt) }, sqlBudget));
    if (decision.look === 'no') continue;
    sqlBudget = { ...debit(sqlBudget, decision, false, now), unanswered: 0 };
    answeredAt = now;
  }
  return sqlBudget.paid;
}
const hoursOf = (looks: number[]) => looks.map((at) => Number(((at - NOON) / HOUR_MS).toFixed(2)));

describe('the budget', () => {
  test.each([
    [4, 12],
    [8, 12],
    [16, 10],
    [32, 5],
    [128, 2],
    [1024, 2],
    [undefined, 2],
  ])('at %s RPU is %i looks a day', (rpu, looks) => {
    expect(looksPerDay({ looksPerDay: 12, usdPerDay: 1, usdPerRpuHour: 0.375 }, rpu)).toBe(looks);
  });

  test('holds in any 24 hours, whatever the signals', () => {
    const signals = fc.record({ suspicious: fc.boolean(), loadsCounted: fc.boolean(), mendingSeen: fc.boolean() });
    const property = fc.property(
      fc.integer({ min: 2, max: 30 }),
      fc.array(signals, { minLength: 1 }),
      (limit, cycle) => {
        const at = (tick: number, answeredAt: number) => {
          const { suspicious, ...rest } = cycle[(tick >> 3) % cycle.length] ?? {};
          const suspicions = suspicious ? [FAILED] : [];
          return { ...rest, suspicions, looksPerDay: limit, verifiable: true, unverifiedSince: answeredAt };
        };
        const looks = paidLooks(600, at, { awaitingSqlSince: NOON });
        const most = Math.max(...looks.map((now, index) => withinDay(looks.slice(0, index + 1), now).length));
        expect(most).toBeLessThanOrEqual(limit);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test('keeps its last look for suspicion, and once spent passes the suspicion on', () => {
    const overdue = { unverifiedSince: NOON, looksPerDay: 3 };
    const twoSpent = { paid: [NOON - 1, NOON] };
    expect(decideOnSql(input(minutes(800), overdue)).look).toBe('paid');
    expect(decideOnSql(input(minutes(800), overdue, twoSpent)).look).toBe('no');
    expect(decideOnSql(input(minutes(5), { ...overdue, suspicions: [FAILED] }, twoSpent)).look).toBe('paid');
    const spent = decideOnSql(input(minutes(5), { looksPerDay: 2, suspicions: [FAILED] }, twoSpent));
    expect(spent).toMatchObject({ look: 'no', unconfirmed: [FAILED] });
  });
});

describe('paid looks', () => {
  const TWO_DAYS = (2 * DAY_MS) / TICK_MS;
  const steadyFiles = (_: number, answeredAt: number) => ({ unverifiedSince: answeredAt + HOUR_MS, verifiable: true });

  test('are daily when nothing happens', () => {
    expect(hoursOf(paidLooks(TWO_DAYS, () => ({})))).toEqual([0, 24, 48]);
  });

  test('are four hours apart under hourly files', () => {
    expect(hoursOf(paidLooks(150, steadyFiles))).toEqual([0, 4, 8, 12]);
  });

  test('are spaced over the day where loads are not counted, leaving a quarter of the budget', () => {
    const looks = paidLooks(TWO_DAYS, (tick, at) => ({ ...steadyFiles(tick, at), loadsCounted: false }));
    expect(hoursOf(looks).slice(0, 3)).toEqual([0, 2.67, 5.33]);
    expect(withinDay(looks, NOON + 2 * DAY_MS)).toHaveLength(9);
  });

  test('back off while a problem lasts', () => {
    expect(hoursOf(paidLooks(280, () => ({}), { awaitingSqlSince: NOON }))).toEqual([0, 0.33, 1.33, 5.33, 21.33]);
  });

  test('stop going first for a topic that came to nothing twice, and for that topic alone', () => {
    const refute = (sqlBudget: SqlBudget) => noteOpenProblems(sqlBudget, [], false, [FAILED], NOON);
    const { falseAlarms } = refute(refute(NEW_SQL_BUDGET));
    const lookFor = (suspicion: Suspicion) =>
      decideOnSql(input(minutes(5), { suspicions: [suspicion] }, { falseAlarms })).look;
    expect([lookFor(FAILED), lookFor({ ...FAILED, topic: 'status of shop' })]).toEqual(['no', 'paid']);
  });
});

describe('free looks', () => {
  const billed = (isFull: (minute: number) => boolean) =>
    Array.from({ length: 26 }, (_, index) => ({ at: minutes(index - 30), value: isFull(index) ? 480 : 0 }));

  test('need every minute of a quarter of an hour to be billed', () => {
    expect(isBusy(billed(Boolean), 8, NOON)).toBe(true);
    expect(
      isBusy(
        billed((minute) => minute % 5 < 4),
        8,
        NOON,
      ),
    ).toBe(false);
    expect(isBusy(billed(Boolean), 8, minutes(10))).toBe(false);
  });

  test('pause for five minutes of each half hour, unless every tick falls there', () => {
    const lookAt = (lastLook: number) =>
      decideOnSql(input(minutes(57), { busy: true }, { lastAttemptAt: minutes(lastLook) })).look;
    expect([lookAt(52), lookAt(27)]).toEqual(['no', 'free']);
  });
});

describe("AWS's load counts", () => {
  const job = (name: string, arrivals: number[], more: Partial<Deliveries> = {}): Deliveries => {
    const files = arrivals.map((at) => ({ at: minutes(at), verified: false }));
    return { job: name, stallMs: 15 * MINUTE_MS, listed: true, rejecting: false, files, ...more };
  };
  const points = (loads: number[]) => loads.map((at) => ({ at: minutes(at - (at % 5)), value: 1 }));
  const metrics = (succeeded: number[], failed: number[] = []) => ({
    ...{ loadsSucceeded: points(succeeded), loadsFailed: points(failed) },
    ...{ computeSeconds: [], integrations: [] },
  });
  const fears = (jobs: Deliveries[], succeeded: number[], failed: number[] = []) =>
    loadSignals(
      jobs,
      metrics(succeeded, failed),
      { ...NEW_SQL_BUDGET, loadsCounted: 'yes' },
      NOON,
      minutes(30),
    ).suspicions.map(({ suspected }) => `${suspected?.code} ${suspected?.subject?.name}`);

  test('show one job stalling beside a busy one', () => {
    const busy = [1, 6, 11, 16, 21];
    expect(fears([job('busy', busy), job('slow', [12])], [...busy, 12])).toEqual([]);
    expect(fears([job('busy', busy), job('slow', [12])], busy)).toEqual(['job-stalled undefined']);
  });

  test('raise nothing for loads that each end in the period after their file', () => {
    expect(fears([job('busy', [4.8, 9.8, 14.8, 19.8, 24.8])], [5, 10, 15, 20])).toEqual([]);
  });

  test("do not take an earlier manual COPY for a job's load, nor its failure for a job's", () => {
    expect(fears([job('orders', [12])], [2])).toEqual(['job-stalled orders']);
    expect(fears([job('orders', [])], [], [2])).toEqual([]);
  });

  test('show a new failure beside a job that rejects every file, and that job alone is no news', () => {
    const broken = job('broken', [21], { rejecting: true });
    expect(fears([broken, job('orders', [22])], [22], [21])).toEqual([]);
    expect(fears([broken, job('orders', [22])], [], [21, 22])).toEqual(['load-failed orders']);
  });

  test("are believed only if they go beyond the history's manual loads", () => {
    const history = { jobLoads: 2, manualLoads: 2 };
    expect(calibrate('unknown', history, metrics([1, 2, 3, 4]))).toBe('yes');
    expect(calibrate('yes', history, metrics([1, 2]))).toBe('no');
    expect(calibrate('yes', { jobLoads: 0, manualLoads: 0 }, metrics([]))).toBe('yes');
  });
});

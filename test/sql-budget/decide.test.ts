import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { allowanceOf, looksSaved, withinDay, withRate } from '../../shared/sql-budget/allowance.ts';
import { decideOnSql, type SqlDecisionInput } from '../../shared/sql-budget/decide.ts';
import { debit, noteOpenProblems } from '../../shared/sql-budget/outcome.ts';
import { NEW_SQL_BUDGET, type SqlBudget, type Suspicion } from '../../shared/sql-budget/sql-budget.ts';

const NOON = Date.parse('2026-12-15T12:00:00Z');
const TICK_MS = 5 * MINUTE_MS;
const TICKS_A_DAY = DAY_MS / TICK_MS;
const minutes = (after: number) => NOON + after * MINUTE_MS;
const FAILED: Suspicion = {
  topic: 'failed loads',
  since: NOON,
  why: 'a load failed',
  suspected: { code: 'load-failed' },
};
const allowance = (rpu: number | undefined, settings = {}, loadMinutesPerDay = 0) =>
  allowanceOf({ usdPerRpuHour: 0.375, ...settings }, { rpu, loadMinutesPerDay });

/** An idle workgroup of 8 RPU whose last look was at noon, and which has a day's looks saved. */
function input(now: number, changes: Partial<SqlDecisionInput> = {}, sqlBudget: Partial<SqlBudget> = {}) {
  return {
    ...{ now, answeredAt: NOON, allowance: allowance(8), suspicions: [], deliveriesPerDay: 24, scheduleMs: TICK_MS },
    ...{ provisioned: false, hasDelivery: false, isUnwatched: false, partlyBlind: false },
    sqlBudget: { ...NEW_SQL_BUDGET, paid: [NOON], lastAttemptAt: NOON, spentThrough: NOON - DAY_MS, ...sqlBudget },
    ...changes,
  };
}

/** The times of the paid looks after noon's, when every look answers. */
function paidLooks(
  ticks: number,
  at: (tick: number, answeredAt: number) => Partial<SqlDecisionInput>,
  start: Partial<SqlBudget> = {},
) {
  let { sqlBudget } = input(NOON, {}, start);
  const looks: number[] = [];
  for (let tick = 1; tick <= ticks; tick++) {
    const [now, answeredAt] = [NOON + tick * TICK_MS, looks.at(-1) ?? NOON];
    const given = input(now, { answeredAt, ...at(tick, answeredAt) }, sqlBudget);
    const decision = decideOnSql(given);
    if (decision.look === 'no') continue;
    sqlBudget = { ...debit(given, decision), unanswered: 0 };
    looks.push(now);
  }
  return looks;
}
const hoursOf = (looks: number[]) => looks.map((at) => Number(((at - NOON) / HOUR_MS).toFixed(2)));

describe('the default budget', () => {
  test.each([
    [8, 0, 12],
    [16, 0, 10],
    [128, 0, 1.25],
    [undefined, 0, 1.25],
    [128, 60, 6],
    [undefined, 60, 6],
    [128, 600, 12],
  ])('at %s RPU, with %i minutes of loads a day, is %f looks a day', (rpu, loadMinutes, looks) => {
    expect(allowance(rpu, {}, loadMinutes).perDay).toBe(looks);
  });

  test('owes no more looks after it has been raised', () => {
    const [small, raised] = [allowance(512), allowance(512, { usdPerDay: 40 })];
    const owing = withRate({ ...NEW_SQL_BUDGET, spentThrough: NOON + 3.2 * DAY_MS }, small, NOON);
    expect(looksSaved(withRate(owing, raised, NOON), raised, NOON)).toBeCloseTo(-1);
  });

  test('holds though no look ever shows what the workgroup spends', () => {
    const start = { spentThrough: undefined };
    expect(paidLooks(3 * TICKS_A_DAY, () => ({ allowance: allowance(512), suspicions: [FAILED] }), start)).toHaveLength(
      2,
    );
  });

  test('takes the capacity from the setting, unless AWS reports one', () => {
    expect(allowance(128, { rpu: 16 }).usdPerLook).toBe(0.8);
    expect(allowance(undefined, { rpu: 16 })).toMatchObject({ perDay: 10, usdPerLook: 0.1 });
  });

  test('saves for a week and no longer, so that quiet days pay for a bad one', () => {
    const badDayAfter = (quietDays: number) =>
      paidLooks(20, () => ({ allowance: allowance(128), suspicions: [FAILED] }), {
        spentThrough: NOON - quietDays * DAY_MS,
      }).length;
    expect([0, 4, 7, 30].map(badDayAfter)).toEqual([0, 5, 8, 8]);
  });

  test('starts with three looks, but with one under a limit below the price of a look', () => {
    const fresh = (settings: object) => looksSaved(NEW_SQL_BUDGET, allowance(128, settings), NOON);
    expect([{}, { usdPerDay: 0.2 }].map(fresh)).toEqual([3, 1]);
  });

  test('keeps its last looks for suspicions, and once spent passes them on', () => {
    const withSaved = (looks: number, more: object) =>
      decideOnSql(input(minutes(300), more, { spentThrough: minutes(300) - looks * 2 * HOUR_MS }));
    const [routine, suspicious] = [{ hasDelivery: true }, { suspicions: [FAILED] }];
    expect([withSaved(4, routine), withSaved(3, routine), withSaved(1, suspicious)].map(({ look }) => look)).toEqual([
      'paid',
      'no',
      'paid',
    ]);
    expect(withSaved(0.5, suspicious)).toMatchObject({ look: 'no', unconfirmed: [FAILED] });
  });
});

describe('whatever the signals', () => {
  const signals = fc.array(fc.record({ suspicious: fc.boolean(), hasDelivery: fc.boolean() }), { minLength: 1 });
  function looksUnder(cycle, given) {
    const at = (tick: number) => {
      const { suspicious, hasDelivery } = cycle[(tick >> 3) % cycle.length];
      return { hasDelivery, deliveriesPerDay: 1, suspicions: suspicious ? [FAILED] : [], allowance: given };
    };
    return paidLooks(3 * TICKS_A_DAY, at, { awaitingSqlSince: NOON });
  }

  test.each([
    ['looksPerDay', (limit: number) => ({ looksPerDay: limit, usdPerDay: 100 })],
    ['usdPerDay', (limit: number) => ({ usdPerDay: limit * 0.05 })],
  ])('a %s that is set holds in any 24 hours', (_, settingsFor) => {
    const property = fc.property(fc.integer({ min: 2, max: 30 }), signals, (limit, cycle) => {
      const looks = [NOON, ...looksUnder(cycle, allowance(8, settingsFor(limit), 1440))];
      const most = Math.max(...looks.map((now, index) => withinDay(looks.slice(0, index + 1), now).length));
      expect(most).toBeLessThanOrEqual(limit);
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test('no more is spent than has been earned', () => {
    const property = fc.property(fc.constantFrom(8, 32, 128, 1024), signals, (rpu, cycle) => {
      const given = allowance(rpu);
      expect(looksUnder(cycle, given).length).toBeLessThanOrEqual((1 + 3) * given.perDay);
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

describe('paid looks', () => {
  test('are daily when nothing happens, and none while little is saved', () => {
    expect(hoursOf(paidLooks(2 * TICKS_A_DAY, () => ({})))).toEqual([24, 48]);
    expect(hoursOf(paidLooks(3 * TICKS_A_DAY, () => ({ allowance: allowance(128) })))).toEqual([38.42, 62.42]);
  });

  test('are four hours apart under hourly files', () => {
    expect(hoursOf(paidLooks(150, () => ({ hasDelivery: true })))).toEqual([4, 8, 12]);
  });

  test('come sooner under a budget that has been raised', () => {
    const raised = allowance(8, { looksPerDay: 48, usdPerDay: 5 });
    expect(hoursOf(paidLooks(40, () => ({ hasDelivery: true, deliveriesPerDay: 96, allowance: raised })))).toEqual([
      1, 2, 3,
    ]);
  });

  test('follow each delivery where those are few', () => {
    const at = (tick: number) => ({ deliveriesPerDay: 3, hasDelivery: [12, 18, 120].includes(tick) });
    expect(hoursOf(paidLooks(150, at))).toEqual([1, 1.5, 10]);
  });

  test('back off while a problem lasts', () => {
    expect(hoursOf(paidLooks(150, () => ({}), { awaitingSqlSince: NOON }))).toEqual([1.5, 5.5, 9.5]);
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
  const lookAt = (minute: number, changes = {}, sqlBudget = {}) =>
    decideOnSql(input(minutes(minute), { busy: { until: minutes(minute - 4), isLevel: true }, ...changes }, sqlBudget))
      .look;

  /** A busy spell that had lasted so long by so many hours before noon. */
  const spellOf = (hours: number, hoursAgo = 0) => ({
    busySpell: { since: NOON - (hours + hoursAgo) * HOUR_MS, until: NOON - hoursAgo * HOUR_MS },
  });

  test('need no budget, and are hourly while it is overdrawn', () => {
    expect(lookAt(5, {}, { spentThrough: NOON })).toBe('free');
    expect([5, 60].map((minute) => lookAt(minute, {}, { spentThrough: NOON + 2 * HOUR_MS }))).toEqual(['no', 'free']);
  });

  test.each([
    [2, 2],
    [3, 4],
    [4, 8],
  ])('wait, with %i looks owed, until the spell has lasted %i hours', (owed, hours) => {
    const lookAfter = (spellHours: number) =>
      lookAt(60, {}, { spentThrough: minutes(60) + owed * 2 * HOUR_MS, ...spellOf(spellHours - 1) });
    expect([hours - 0.1, hours].map(lookAfter)).toEqual(['no', 'free']);
  });

  test('pause after two have turned out to be paid in a day, whatever is saved', () => {
    expect([115, 120].map((minute) => lookAt(minute, {}, { misjudged: [NOON - HOUR_MS, NOON] }))).toEqual([
      'no',
      'free',
    ]);
  });

  const limited = (looksPerDay: number) => ({ allowance: allowance(8, { looksPerDay }) });

  test('come hourly or for a suspicion as a limit is used up', () => {
    const lookWith = (paid: number, minute: number, suspicions = []) =>
      lookAt(minute, { ...limited(3), suspicions }, { paid: Array(paid).fill(NOON) });
    expect([lookWith(1, 5), lookWith(2, 60), lookWith(2, 5, [FAILED])]).toEqual(['free', 'free', 'free']);
    expect([lookWith(2, 5), lookWith(3, 5), lookWith(3, 60)]).toEqual(['no', 'no', 'free']);
  });

  test.each([
    [1, 3, 4],
    [2, 4, 16],
  ])(
    'wait, once %i of %i paid looks under a limit of three were taken as free, for a spell of %i hours',
    (wrong, paid, hours) => {
      const early = NOON - 20 * HOUR_MS;
      const looks = { paid: Array(paid).fill(early), misjudged: Array(wrong).fill(early) };
      const lookAfter = (spellHours: number) =>
        lookAt(60, { ...limited(3), suspicions: [FAILED] }, { ...looks, ...spellOf(spellHours - 1) });
      expect([hours - 0.1, hours].map(lookAfter)).toEqual(['no', 'free']);
    },
  );

  test('go on after a limit has been lowered below what was spent', () => {
    expect(lookAt(60, limited(2), { paid: Array(12).fill(NOON) })).toBe('free');
  });

  test.each(['presumedFree', 'doubtful'])('hold their place in the limit while they are %s', (kind) => {
    expect(lookAt(60, { ...limited(2), suspicions: [FAILED] }, { paid: [NOON, NOON], [kind]: [minutes(55)] })).toBe(
      'no',
    );
  });

  test('are left a place by suspicions, on a workgroup that has never been busy', () => {
    const paid = paidLooks(100, () => ({ ...limited(4), suspicions: [FAILED] }));
    expect(lookAt(600, limited(4), { paid: [NOON, ...paid] })).toBe('free');
  });

  test('keep no suspicion waiting under a limit of two, unless the workgroup was busy within a day', () => {
    const lookWhenBusy = (hoursAgo: number) =>
      lookAt(5, { ...limited(2), busy: undefined, suspicions: [FAILED] }, spellOf(1, hoursAgo));
    expect([25, 14].map(lookWhenBusy)).toEqual(['paid', 'no']);
  });

  test('leave the other place of a limit of two to a suspicion, and not to a routine look', () => {
    const lookFor = (signal: object) =>
      lookAt(1000, { ...limited(2), busy: undefined, ...signal }, { paid: [], ...spellOf(1) });
    expect([{ hasDelivery: true }, { suspicions: [FAILED] }].map(lookFor)).toEqual(['no', 'paid']);
  });

  test('wait until the last has been paid for, under a limit below the price of a look', () => {
    const lookWith = (savedDays: number) =>
      lookAt(
        60,
        { allowance: allowance(128, { usdPerDay: 0.2 }) },
        { paid: [], spentThrough: NOON - savedDays * DAY_MS },
      );
    expect([-1, 1].map(lookWith)).toEqual(['no', 'free']);
  });

  test('do not come each half hour on a level metric, from one stage or from two in turn', () => {
    const slow = { scheduleMs: 30 * MINUTE_MS };
    expect([lookAt(30), lookAt(90, slow)]).toEqual(['no', 'no']);
    const full = { ...slow, busy: { until: minutes(26), isLevel: false } };
    expect([lookAt(60, slow), lookAt(30, full)]).toEqual(['free', 'free']);
  });

  test.each([10, 15])('leave out the last of each hour on a level metric, every %i minutes too', (gap) => {
    const lookLast = (minute: number) =>
      lookAt(minute, { scheduleMs: gap * MINUTE_MS }, { lastAttemptAt: minutes(minute - gap) });
    expect([60 - 2 * gap, 60 - gap, 60].map(lookLast)).toEqual(['free', 'no', 'free']);
  });

  test('pause for five minutes of each hour, unless every tick falls there', () => {
    expect(
      [52, 27].map((last) =>
        lookAt(57, { busy: { until: minutes(53), isLevel: false } }, { lastAttemptAt: minutes(last) }),
      ),
    ).toEqual(['no', 'free']);
  });
});

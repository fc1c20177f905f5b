import { describe, expect, test } from 'vitest';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { busyNow, settlePresumed } from '../../shared/sql-budget/busy.ts';
import { capacityOf, capacitySeen, learnFrom } from '../../shared/sql-budget/capacity.ts';
import { computePointsOf } from '../../shared/sql-budget/compute-points.ts';

const NOON = Date.parse('2026-12-15T12:00:00Z');
const minutes = (after: number) => NOON + after * MINUTE_MS;
const READINGS = { 'each-minute': [0, 1, 1], 'half-hourly': [0, 30, 30], rolling: [-29, 1, 1] };

/** The metrics of the three hours from noon, where `isBilled` says which minutes ran at this capacity. */
function metricsOf(reading: string, rpu: number, isBilled: (minute: number) => boolean, isAveraged = false) {
  const [from, to, step] = READINGS[reading];
  const computeSeconds = Array.from({ length: 180 / step }, (_, index) => {
    const covered = Array.from({ length: to - from }, (_, each) => index * step + from + each);
    return { at: minutes(index * step), value: covered.filter(isBilled).length * 60 * rpu };
  });
  const capacityOf = (value: number) => (isAveraged ? Math.ceil(value / 60 / (to - from)) : value && rpu);
  return { computeSeconds, computeCapacity: computeSeconds.map(({ at, value }) => ({ at, value: capacityOf(value) })) };
}
const computeOf = (metrics, capacity) => ({ points: computePointsOf(metrics), capacity });
const isBusy = (metrics, capacity) => busyNow(computeOf(metrics, capacity), [], minutes(184)) !== undefined;
const settle = (look: number, metrics, capacity, minute = 184) =>
  settlePresumed([minutes(look)], computeOf(metrics, capacity), minutes(minute));
const learned = (metrics, minute = 184) =>
  capacityOf(learnFrom(computePointsOf(metrics), {}, undefined, minutes(184)), {}, minutes(minute));

describe.each(Object.keys(READINGS))('with ComputeSeconds as %s', (reading) => {
  test('a workgroup is busy though it runs below the capacity at which looks are priced', () => {
    const metrics = metricsOf(reading, 8, () => true);
    expect(isBusy(metrics, { setRpu: 128 })).toBe(true);
    expect(settle(125, metrics, { setRpu: 128 })).toEqual({
      unsettled: [],
      paid: [],
      doubtful: [],
    });
  });

  test('two looks in each half hour do not pass for a minute of twice the capacity', () => {
    const metrics = metricsOf(reading, 8, (minute) => minute % 15 === 0);
    expect(isBusy(metrics, { setRpu: 16 })).toBe(false);
  });

  test('a look beside scattered work is paid, even if ComputeCapacity is averaged over idle time', () => {
    const metrics = metricsOf(reading, 120, (minute) => minute % 10 === 0 || minute === 125, true);
    expect(settle(125, metrics, {}).paid).toEqual([minutes(125)]);
  });

  test('a look that took over just as the others stopped is not shown to be free', () => {
    const metrics = metricsOf(reading, 8, (minute) => minute <= 149);
    expect(settle(149, metrics, { baseRpu: 8 }, 210).doubtful).toEqual([minutes(149)]);
  });

  test('a workgroup is busy at its base capacity, or that of the setting, though ComputeCapacity has no points', () => {
    const withoutCapacity = (isBilled) => ({ ...metricsOf(reading, 8, isBilled), computeCapacity: [] });
    const metrics = [() => true, (minute: number) => minute % 10 > 0].map(withoutCapacity);
    for (const capacity of [{ baseRpu: 8 }, { setRpu: 8 }])
      expect(metrics.map((each) => isBusy(each, capacity))).toEqual([true, false]);
  });

  test('a workgroup is busy though the newest ComputeCapacity is not readable yet', () => {
    const metrics = metricsOf(reading, 8, () => true);
    metrics.computeCapacity.pop();
    expect(isBusy(metrics, {})).toBe(true);
  });

  test.each([
    ['is', false, (minute) => minute === 65, 240],
    ['is, while it is busy,', true, () => true, 240],
    [
      'is not, if it may be an average over idle time,',
      true,
      (minute) => minute === 65,
      reading === 'each-minute' ? 240 : undefined,
    ],
  ])('ComputeCapacity %s the price of a look', (_, isAveraged, isBilled, rpu) => {
    const metrics = metricsOf(reading, 240, isBilled, isAveraged);
    const seen = { ...metrics, points: computePointsOf(metrics), isBusy: isBusy(metrics, {}) };
    expect(capacitySeen({}, seen, minutes(184))?.rpu).toBe(rpu);
  });
});

describe.each(['half-hourly', 'rolling'])('beside a %s sum', (reading) => {
  test('one look shows whether ComputeCapacity leaves out idle time', () => {
    const omitsIdleTime = (isAveraged: boolean) =>
      learned(metricsOf(reading, 128, (minute) => minute === 65, isAveraged)).omitsIdleTime;
    expect([false, true].map(omitsIdleTime)).toEqual([true, false]);
  });

  test('that is believed for a week, and not beside a capacity at which no workgroup runs', () => {
    const metrics = metricsOf(reading, 128, (minute) => minute === 5 || minute === 125);
    expect([184, 8 * 1440].map((minute) => learned(metrics, minute).omitsIdleTime)).toEqual([true, false]);
    for (const point of metrics.computeCapacity) if (point.value && point.at > minutes(100)) point.value = 5;
    expect(learned(metrics).omitsIdleTime).toBe(false);
  });

  test('a level average at which no workgroup runs is not a busy one', () => {
    expect(
      isBusy(
        metricsOf(reading, 120, (minute) => minute % 10 === 0, true),
        {},
      ),
    ).toBe(false);
  });

  test('a ComputeCapacity for each minute shows the idle ones that a short, large query would hide', () => {
    const rpuAt = (minute: number) => ({ 160: 256, 179: 8 })[minute] ?? 0;
    const { computeSeconds } = metricsOf(reading, 8, (minute) => minute >= 150);
    const computeCapacity = Array.from({ length: 180 }, (_, minute) => ({ at: minutes(minute), value: rpuAt(minute) }));
    expect(isBusy({ computeSeconds, computeCapacity }, { baseRpu: 8, omitsIdleTime: true })).toBe(false);
  });
});

test('one doubled minute does not make a rolling sum of ComputeSeconds', () => {
  const metrics = metricsOf('each-minute', 8, () => true);
  metrics.computeSeconds[100].value *= 2;
  expect(learned(metrics).isRolling).toBe(false);
  expect(learned(metricsOf('rolling', 8, (minute) => minute % 15 === 0)).isRolling).toBe(true);
});

test('a pause of seconds, or a newest minute that is not whole yet, does not end a run of full minutes', () => {
  const metrics = metricsOf('each-minute', 8, () => true);
  metrics.computeSeconds[160].value *= 5 / 6;
  metrics.computeSeconds[179].value = 0;
  expect(busyNow(computeOf(metrics, { baseRpu: 8 }), [], minutes(180))).toMatchObject({ until: minutes(179) });
});

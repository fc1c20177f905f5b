import { groupBy } from '../../shared/core/group-by.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { sum } from '../../shared/patterns/sorted.ts';
import type { Workshop } from '../jobs.ts';
import { dollars, median, table } from '../table.ts';
import type { Profile } from './feeds.ts';
import type { RunOptions, RunResult } from './run.ts';

export interface MonthOptions {
  seed: number;
  days: number;
  profiles: Profile[];
}

export const OURS = ['counted', 'not counted'] as const;

export const totalUsd = ({ bill }: RunResult): number => sum(Object.values(bill));
const redshiftUsd = ({ bill }: RunResult) => bill.redshift ?? 0;

/** For each fault that was found, the minutes by which the alert came after the poller's. */
export function extraMinutes(ours: RunResult, poller: RunResult): { kind: string; minutes: number }[] {
  return ours.faults.flatMap(({ kind, toldAt }, index) => {
    const polledAt = poller.faults[index]?.toldAt;
    return toldAt && polledAt ? { kind, minutes: Math.round((toldAt - polledAt) / MINUTE_MS) } : [];
  });
}

export function runAll({ measure }: Workshop, runs: RunOptions[]): Promise<RunResult[]> {
  async function run(options: RunOptions): Promise<RunResult> {
    const result = await measure('runMonth', options);
    console.error(`Ran ${JSON.stringify(options)}`);
    return result;
  }
  return Promise.all(runs.map(run));
}

/** The runs beside their pollers, with the figures that the targets are set on. */
export async function benchMonth(workshop: Workshop, { seed, days, profiles }: MonthOptions) {
  // The longest first, so that the processes end together.
  const runs = [OURS, ['poller'] as const].flatMap((monitors) =>
    profiles.toReversed().flatMap((profile) => monitors.map((monitor) => ({ profile, monitor, seed, days }))),
  );
  const results = await runAll(workshop, runs);
  const pollers = results.filter((run) => run.monitor === 'poller');
  const ours = results.filter((run) => run.monitor !== 'poller').reverse();
  const pollerOf = (run: RunResult) => pollers.find((each) => each.profile === run.profile) as RunResult;
  const extrasOf = (some: RunResult[]) => some.flatMap((run) => extraMinutes(run, pollerOf(run)));
  const minutesOf = (some: RunResult[]) => extrasOf(some).map((each) => each.minutes);
  const found = (some: RunResult[]) => some.flatMap((run) => run.faults).filter((fault) => fault.toldAt).length;
  const counted = ours.filter((run) => run.monitor === 'counted');
  const idle = ours.filter((run) => run.profile === 'mostly idle');
  const dearest = ours.reduce((a, b) => (totalUsd(a) >= totalUsd(b) ? a : b));

  const figures = {
    computeRatio: Math.min(...idle.map((run) => redshiftUsd(pollerOf(run)) / redshiftUsd(run))),
    monthlyUsd: totalUsd(dearest),
    faultsInjected: ours.flatMap((run) => run.faults).length,
    faultsFound: found(ours),
    medianExtraMinutes: median(minutesOf(counted)),
    worstExtraMinutes: Math.max(...minutesOf(ours)),
    falseAlerts: ours.flatMap((run) => run.falseAlerts),
  };
  const headline = table([
    ['Figure', 'Target', 'Measured'],
    ["The poller's added compute over ours, mostly idle", 'at least 20', figures.computeRatio.toFixed(1)],
    ['Whole bill, dearest run', 'at most $40', dollars(figures.monthlyUsd)],
    ['Faults found', 'all', `${figures.faultsFound} of ${figures.faultsInjected}`],
    ["Median minutes beyond the poller's, loads counted", 'at most 5', figures.medianExtraMinutes],
    ["Worst minutes beyond the poller's", 'at most 240', figures.worstExtraMinutes],
    ['False alerts', 'none', figures.falseAlerts.length],
  ]);
  const byRun = table([
    ['Warehouse', 'Loads', 'Paid looks a day', 'Compute', "Poller's", 'Bill', 'Found', 'By poller', 'Median', 'Worst'],
    ...ours.map((run) => [
      ...[run.profile, run.monitor, (run.paidLooks.length / days).toFixed(1)],
      ...[redshiftUsd(run), redshiftUsd(pollerOf(run)), totalUsd(run)].map(dollars),
      ...[run, pollerOf(run)].map((each) => `${found([each])} of ${each.faults.length}`),
      ...[median(minutesOf([run])), Math.max(...minutesOf([run]))],
    ]),
  ]);

  function spread(kind: string, monitor: RunResult['monitor']): string {
    const extras = extrasOf(ours.filter((run) => run.monitor === monitor)).filter((each) => each.kind === kind);
    const minutes = extras.map((each) => each.minutes);
    return `${median(minutes)} / ${Math.max(...minutes)}`;
  }
  const polled = pollers.flatMap((run) => run.faults);
  const byKind = table([
    ['Fault', "Poller's median minutes", 'Beyond it, counted: median / worst', 'Not counted'],
    ...[...groupBy(polled, (fault) => fault.kind)]
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([kind, faults]) => [
        kind,
        Math.round(median(faults.flatMap(({ at, toldAt }) => (toldAt ? toldAt - at : []))) / MINUTE_MS),
        ...OURS.map((monitor) => spread(kind, monitor)),
      ]),
  ]);
  const items = Object.entries(dearest.bill).map(([item, usd]) => [item, dollars(usd)]);
  const bill = table([[`Item (${dearest.profile}, ${dearest.monitor})`, 'A month'], ...items]);
  const text = [`${days} days, seed ${seed}.`, headline, ...figures.falseAlerts, byRun, byKind, bill].join('\n\n');
  return { text, json: { ...figures, runs: results } };
}

/** Holds the shortcuts of the long runs against a run with every statement on PostgreSQL and every call over HTTP. */
export async function benchCalibration(workshop: Workshop, { seed }: MonthOptions) {
  const day = { profile: 'office hours', monitor: 'counted', seed, days: 1 } as const;
  const [full, quick] = (await runAll(workshop, [{ ...day, inFull: true }, day])) as [RunResult, RunResult];
  const row = (name: string, run: RunResult) => [
    name,
    run.paidLooks.length,
    dollars(totalUsd(run)),
    `${run.faults.filter((fault) => fault.toldAt).length} of ${run.faults.length}`,
    extraMinutes(run, full).filter(({ minutes }) => minutes !== 0).length,
  ];
  const rows = [row('With HTTP and all SQL', full), row('As in the month', quick)];
  const head = ['One day', 'Paid looks', 'Bill, as a month', 'Faults told that day', 'Told at another time'];
  return { text: table([head, ...rows]), json: { calibration: { full, quick } } };
}

import { type Clock, firstIndex, floorTo, HOUR, MINUTE } from '../clock.ts';

export interface Point {
  at: number;
  value: number;
}

export interface MetricName {
  namespace: string;
  name: string;
  dimensions: Record<string, string>;
}

/** Gives the points from `from` up to `to`, oldest first. */
export type Source = (from: number, to: number) => Point[];

export function metricKey({ namespace, name, dimensions }: MetricName): string {
  return JSON.stringify([namespace, name, Object.entries(dimensions).sort()]);
}

function between(points: Point[], from: number, to: number): Point[] {
  return points.slice(
    firstIndex(points, (point) => point.at >= from),
    firstIndex(points, (point) => point.at >= to),
  );
}

/** A source with a point for each minute that has ended `delayMs` ago and has a value. */
export function eachMinute(clock: Clock, delayMs: number, valueIn: (minute: number) => number | undefined): Source {
  return (from, to) => {
    const points: Point[] = [];
    const end = Math.min(to, floorTo(clock.now() - delayMs, MINUTE));
    for (let at = Math.ceil(from / MINUTE) * MINUTE; at < end; at += MINUTE) {
      const value = valueIn(at);
      if (value !== undefined) points.push({ at, value });
    }
    return points;
  };
}

/** Something that changes now and then, and can be asked what it was. */
export class History<Value> {
  #steps: { at: number; value: Value }[] = [];

  set(at: number, value: Value): void {
    if (this.#steps.at(-1)?.at === at) this.#steps.pop();
    this.#steps.push({ at, value });
  }

  at(time: number): Value | undefined {
    return this.#steps[firstIndex(this.#steps, (step) => step.at > time) - 1]?.value;
  }
}

/** A Region's metrics: those that were put, and those that AWS derives from its resources. */
export class Metrics {
  readonly stored = new Map<string, MetricName & { points: Point[] }>();
  #derived = new Map<string, Source>();
  #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  put(metric: MetricName, value: number, at = this.#clock.now()): void {
    const key = metricKey(metric);
    const series = this.stored.get(key) ?? { ...metric, points: [] };
    this.stored.set(key, series);
    const place = firstIndex(series.points, (point) => point.at > at);
    series.points.splice(place, 0, { at, value });
  }

  derive(metric: MetricName, source: Source): void {
    this.#derived.set(metricKey(metric), source);
  }

  read(key: string, from: number, to: number): Point[] {
    return this.#derived.get(key)?.(from, to) ?? between(this.stored.get(key)?.points ?? [], from, to);
  }

  /** Every series that was put under this name, whatever its namespace, narrowed by any dimensions given. */
  find(name: string, dimensions: Record<string, string> = {}): (MetricName & { points: Point[] })[] {
    const fits = (metric: MetricName) =>
      Object.entries(dimensions).every(([dimension, value]) => metric.dimensions[dimension] === value);
    return [...this.stored.values()].filter((metric) => metric.name === name && fits(metric));
  }

  /** A custom metric is charged for each hour in which it has data. */
  customMetricHours(): number {
    const custom = [...this.stored.values()].filter(({ namespace }) => !namespace.startsWith('AWS/'));
    return custom.reduce((sum, { points }) => sum + new Set(points.map(({ at }) => floorTo(at, HOUR))).size, 0);
  }
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

const STATISTICS: Record<string, (values: number[]) => number> = {
  Sum: sum,
  Average: (values) => sum(values) / values.length,
  Minimum: (values) => Math.min(...values),
  Maximum: (values) => Math.max(...values),
  SampleCount: (values) => values.length,
};

/** One point for each period that has data. Periods are counted from `origin`. */
export function aggregate(points: Point[], origin: number, periodMs: number, statistic: string): Point[] {
  const reduce = STATISTICS[statistic];
  if (!reduce) throw new Error(`The sandbox lacks the statistic ${statistic}.`);
  const periods: { at: number; values: number[] }[] = [];
  for (const { at, value } of points) {
    const start = origin + floorTo(at - origin, periodMs);
    const last = periods.at(-1);
    if (last?.at === start) last.values.push(value);
    else periods.push({ at: start, values: [value] });
  }
  return periods.map(({ at, values }) => ({ at, value: reduce(values) }));
}

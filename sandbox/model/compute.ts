import { type Clock, firstIndex, floorTo, MINUTE, SECOND } from '../clock.ts';
import { eachMinute } from './metrics.ts';
import type { Warehouse } from './warehouse.ts';

const MINIMUM_CHARGE_MS = MINUTE;
const HALF_HOUR = 30 * MINUTE;
const NAMESPACE = 'AWS/Redshift-Serverless';
const QUERY_TYPES = ['SELECT', 'LOAD', 'COPY'] as const;

export type QueryType = (typeof QUERY_TYPES)[number];

/** The spans for which a workgroup is billed: while any query runs, and for at least a minute at a time. */
class Bursts {
  #clock: Clock;
  #spans: { start: number; end: number }[] = [];
  #running = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  begin(): void {
    const now = this.#clock.now();
    this.#extend();
    const last = this.#spans.at(-1);
    if (!last || (this.#running === 0 && last.end <= now))
      this.#spans.push({ start: now, end: now + MINIMUM_CHARGE_MS });
    this.#running++;
  }

  end(): void {
    this.#extend();
    this.#running--;
  }

  seconds(from = 0, to = Number.POSITIVE_INFINITY): number {
    this.#extend();
    const overlapping = this.#spans.slice(
      firstIndex(this.#spans, (span) => span.end > from),
      firstIndex(this.#spans, (span) => span.start >= to),
    );
    return overlapping.reduce((sum, span) => sum + Math.min(span.end, to) - Math.max(span.start, from), 0) / SECOND;
  }

  #extend(): void {
    const last = this.#spans.at(-1);
    if (last && this.#running > 0) last.end = Math.max(last.end, this.#clock.now());
  }
}

/** What runs on a warehouse: its bill with and without the Data API's statements, and AWS's metrics of it. */
export class Compute {
  #clock: Clock;
  #all: Bursts;
  #others: Bursts;
  #queries: Bursts;
  #scaled: { from: number; to: number; extraRpu: number }[] = [];
  /** By metric and query type, then by minute. */
  #counts = new Map<string, Map<number, number>>();

  constructor(warehouse: Warehouse) {
    this.#clock = warehouse.clock;
    this.#all = new Bursts(this.#clock);
    this.#others = new Bursts(this.#clock);
    this.#queries = new Bursts(this.#clock);
    if (warehouse.kind === 'workgroup') this.#publish(warehouse);
  }

  /** Starts some work, and gives the function that ends it. */
  begin(by: 'monitor' | 'others' | 'replication'): () => void {
    const bills = [this.#all];
    if (by !== 'monitor') bills.push(this.#others);
    if (by !== 'replication') bills.push(this.#queries);
    for (const bursts of bills) bursts.begin();
    return () => {
      for (const bursts of bills.splice(0)) bursts.end();
    };
  }

  /** Whatever runs in this span runs at so much more than the base capacity. */
  scale(from: number, to: number, extraRpu: number): void {
    this.#scaled.push({ from, to, extraRpu });
  }

  countQuery(type: QueryType, succeeded: boolean, at = this.#clock.now()): void {
    const counts = this.#counts.get(`${succeeded ? 'QueriesSucceeded' : 'QueriesFailed'} ${type}`);
    const minute = floorTo(at, MINUTE);
    counts?.set(minute, (counts.get(minute) ?? 0) + 1);
  }

  /** Billed seconds so far, and how many of them would not have been billed without the monitor. */
  billedSeconds(): { total: number; added: number } {
    const total = this.#all.seconds();
    return { total, added: total - this.#others.seconds() };
  }

  #scaledRpuSeconds(from: number, to: number): number {
    return this.#scaled
      .filter((span) => span.from < to && span.to > from)
      .reduce(
        (sum, span) => sum + span.extraRpu * this.#all.seconds(Math.max(from, span.from), Math.min(to, span.to)),
        0,
      );
  }

  #publish({ region, name: Workgroup, rpu, quirks }: Warehouse): void {
    const { metricDelayMs } = region.world.options;
    const derive = (
      name: string,
      dimensions: Record<string, string>,
      valueIn: (at: number) => number | undefined,
      delayMs = metricDelayMs,
    ) => region.metrics.derive({ namespace: NAMESPACE, name, dimensions }, eachMinute(this.#clock, delayMs, valueIn));
    const isHalfHourly = quirks.computeSeconds === 'half-hourly';
    const periodMs = quirks.computeSeconds === 'each-minute' ? MINUTE : HALF_HOUR;
    const compute = (name: string, valueFrom: (rpuSeconds: number, seconds: number) => number) =>
      derive(
        name,
        { Workgroup },
        (minute) => {
          if (isHalfHourly && minute % HALF_HOUR !== 0) return undefined;
          const to = minute + (isHalfHourly ? HALF_HOUR : MINUTE);
          const seconds = this.#all.seconds(to - periodMs, to);
          return valueFrom(rpu * seconds + this.#scaledRpuSeconds(to - periodMs, to), seconds);
        },
        metricDelayMs + (isHalfHourly ? HALF_HOUR - MINUTE : 0),
      );
    compute('ComputeSeconds', (rpuSeconds) => rpuSeconds);
    compute('ComputeCapacity', (rpuSeconds, seconds) =>
      quirks.computeCapacity === 'with-idle-time'
        ? Math.ceil(rpuSeconds / (periodMs / SECOND))
        : seconds && Math.round((rpuSeconds / seconds) * 100) / 100,
    );
    derive('QueriesRunning', { QueryType: 'SELECT', Workgroup }, (minute) =>
      Number(this.#queries.seconds(minute, minute + 1) > 0),
    );
    for (const name of ['QueriesSucceeded', 'QueriesFailed']) {
      for (const QueryType of QUERY_TYPES) {
        const counts = new Map<number, number>();
        this.#counts.set(`${name} ${QueryType}`, counts);
        derive(name, { QueryType, Workgroup }, (minute) => counts.get(minute));
      }
    }
  }
}

import { describe, expect, test } from 'vitest';
import { MINUTE_MS } from '../../../shared/core/time.ts';
import { calibrate, type Deliveries, loadSignals } from '../../../shared/feeds/auto-copy/rules/load-counts.ts';
import { NEW_SQL_BUDGET } from '../../../shared/sql-budget/sql-budget.ts';

const NOON = Date.parse('2026-12-15T12:00:00Z');
const minutes = (after: number) => NOON + after * MINUTE_MS;

describe("AWS's load counts", () => {
  const job = (name: string, arrivals: number[], more: Partial<Deliveries> = {}): Deliveries => {
    const files = arrivals.map((at) => ({ at: minutes(at), verified: false }));
    return { job: name, stallMs: 15 * MINUTE_MS, listed: true, rejecting: false, files, ...more };
  };
  const points = (loads: number[]) => loads.map((at) => ({ at: minutes(at - (at % 5)), value: 1 }));
  /** The newest point of ComputeSeconds shows how far the metrics have come. */
  const metrics = (succeeded: number[], failed: number[] = [], readUntil = 26) => ({
    loads: { succeeded: points(succeeded), failed: points(failed) },
    ...{ computeSeconds: [{ at: minutes(readUntil - 1), value: 0 }], computeCapacity: [], integrations: [] },
  });
  const fears = (jobs: Deliveries[], succeeded: number[], failed: number[] = [], readUntil = 26) =>
    loadSignals(
      jobs,
      metrics(succeeded, failed, readUntil),
      { ...NEW_SQL_BUDGET, loadsCounted: 'yes' },
      NOON,
      minutes(30),
    ).suspicions.map(({ suspected, topic, minor }) =>
      suspected && !minor ? `${suspected.code} ${suspected.subject?.name}` : topic,
    );

  test('owe no load for a time that the metrics have not reached', () => {
    expect(fears([job('orders', [12])], [], [], 26)).toEqual(['job-stalled orders']);
    expect(fears([job('orders', [12])], [], [], 14)).toEqual([]);
  });

  test("take a failure for a plain COPY's when every delivery has its success", () => {
    expect(fears([job('orders', [21])], [21], [22])).toEqual([]);
    expect(fears([job('orders', [21])], [], [22])).toEqual(['load-failed orders']);
  });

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

  test('show a new failure beside a job that rejects every file, and only a minor doubt for that job alone', () => {
    const broken = job('broken', [21], { rejecting: true });
    expect(fears([broken, job('orders', [22])], [22], [21])).toEqual(['further failed loads']);
    expect(fears([broken, job('orders', [22])], [], [21, 22])).toEqual(['load-failed orders']);
  });

  test("are believed only if they go beyond the history's manual loads", () => {
    const history = { jobLoads: 2, manualLoads: 2 };
    expect(calibrate('unknown', history, metrics([1, 2, 3, 4]))).toBe('yes');
    expect(calibrate('yes', history, metrics([1, 2]))).toBe('no');
    expect(calibrate('yes', { jobLoads: 0, manualLoads: 0 }, metrics([]))).toBe('yes');
  });
});

import { MINUTE_MS } from '../../../shared/core/time.ts';
import type { PlacedLoad } from '../../../shared/feeds/auto-copy/files/completed-loads.ts';
import type { FileContext } from '../../../shared/feeds/auto-copy/files/context.ts';
import type { Coverage } from '../../../shared/feeds/auto-copy/files/coverage.ts';
import type { FileRules, TrackedFile } from '../../../shared/feeds/auto-copy/files/file.ts';
import type { Ledger } from '../../../shared/feeds/auto-copy/files/ledger.ts';
import { applyListing, type ListingContext, type S3Object } from '../../../shared/feeds/auto-copy/files/listing.ts';
import type { RecordRow } from '../../../shared/feeds/auto-copy/files/record.ts';

/** So many minutes after the scope of every ledger here begins. */
export const at = (minute: number) => Date.UTC(2026, 11, 15) + minute * MINUTE_MS;
export const NOW = at(100);
export const KEY = 'orders/a.csv';
export const SEEDED = { seed: 20261215, numRuns: 300 };

export const RULES: FileRules = { stallMs: 15 * MINUTE_MS, manual: false, isData: ({ size }) => size !== 0 };
export const CONTEXT: FileContext = { rules: RULES, rewinds: [], now: NOW };
export const ALL_READ: Coverage = { record: { readAt: NOW }, history: { readAt: NOW }, breaks: [] };

export const rewind = (snapshot: number, start: number) => ({ snapshotAt: at(snapshot), startedAt: at(start) });
export const load = (minute: number, more = {}) => ({ at: at(minute), readAt: at(minute), exact: true, ...more });

export function ledgerOf(files: TrackedFile[] = [], more: Partial<Ledger> = {}): Ledger {
  return {
    ...{ id: 'orders', job: 'dev/orders_in', loaders: [{ name: 'dev/orders_in', id: '1' }] },
    ...{ location: { bucket: 'drop', prefix: 'orders/' }, watchedFrom: at(0), scopeFrom: at(0), knownFrom: 0 },
    ...{ files, shards: [], arrivals: [], ...more },
  };
}

/** It arrived at minute 10, under a key that was known not to exist before. */
export function file(state: TrackedFile['state'], more: Partial<TrackedFile> = {}): TrackedFile {
  const loaded = state === 'loaded' && { loads: [load(11)], stateAt: at(11) };
  const content = { key: KEY, arrivedAt: at(10), size: 80, etagCrc: 1, listed: true, absentAt: at(5) };
  return { ...content, state, stateAt: at(10), ...loaded, ...more };
}

export const object = (more: Partial<S3Object> = {}): S3Object => ({
  ...{ key: KEY, modifiedAt: at(10), size: 80, etagCrc: 1 },
  ...more,
});

export function row(status: string, more: Partial<RecordRow> = {}): RecordRow {
  return {
    ...{ job: 'dev/orders_in', jobId: '1', key: KEY, size: 80, etagCrc: 1, modifiedAt: at(10), queuedAt: at(10) },
    ...{ status, sortKey: '2026', rank: 1, askedRows: 1, firstModifiedAt: at(0), firstQueuedAt: at(0), ...more },
  };
}

/** By hand at minute 50, and known to have gone into the table. */
export function completed(more: Partial<PlacedLoad> = {}): PlacedLoad {
  return {
    ...{ path: `drop/${KEY}`, database: 'dev', table: 'orders', queryId: '7', startedAt: at(50), endedAt: at(51) },
    ...{ files: 1, loadedRows: 10, lines: 10, errors: 0, sortKey: '2026', byLoader: false, proven: true, ...more },
  };
}

/** By default the listing took in the whole prefix. */
export function list(
  ledger: Ledger,
  objects: S3Object[],
  context: Partial<ListingContext> = {},
  covered = [{ after: '' }],
) {
  const usual = { ...CONTEXT, sweptAsOf: at(5), archived: new Map(), room: 100, keep: 'all' as const };
  return applyListing(ledger, { objects, covered, whole: false }, { ...usual, ...context });
}

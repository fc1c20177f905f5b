// Reads a ledger as format 1 stored it, in the state table or in a saved inventory.

import type { LoadFailure } from '../../aws-text/load-errors.ts';
import { HISTORY_KEPT_MS } from '../../core/limits.ts';
import type { ReadStatus } from '../../core/reading.ts';
import { earliest, type Instant } from '../../core/time.ts';
import type { Dated } from '../../core/versions.ts';
import { addBreak, type Break, type Coverage, startOver } from '../../feeds/auto-copy/files/coverage.ts';
import type { FileState, Load, TrackedFile } from '../../feeds/auto-copy/files/file.ts';
import type { Ledger } from '../../feeds/auto-copy/files/ledger.ts';
import { isMarker } from '../../feeds/auto-copy/files/markers.ts';
import type { JobFacts } from '../../feeds/auto-copy/jobs/job.ts';
import { crcOfEtag } from '../../feeds/auto-copy/jobs/key-encoding.ts';
import { targetOfJob } from '../../feeds/auto-copy/jobs/target.ts';
import { NO_SIZES, rememberSizes } from '../../patterns/sizes.ts';

interface OldFile
  extends Pick<TrackedFile, 'key' | 'arrivedAt' | 'size' | 'foundAt' | 'listed' | 'goneAt' | 'acknowledged'> {
  etag?: string;
  fate: Exclude<FileState, 'pending'> | 'unknown' | 'unreadable';
  fateAt: Instant;
  loaded?: { at: Instant; firstAt: Instant; secondContentAt?: Instant; arrivedAt: Instant; etag?: string };
  rolledBack?: { at: Instant; loadedAt?: Instant };
  failure?: LoadFailure;
  beyondHistory?: true;
  rewritten?: true;
}

export interface OldLedger
  extends Pick<Ledger, 'job' | 'location' | 'scopeFrom' | 'lastRecordAt' | 'arrivals' | 'learned'> {
  files: OldFile[];
  forgottenThrough?: Instant;
  jobId?: string;
  wipedAt?: Instant;
}

export interface OldListing {
  job: string;
  lastRead: ReadStatus;
  whole: boolean;
  objects: number;
  untracked: number;
  sweptAsOf?: Instant;
}

/** What format 1 kept of a job outside its ledger. */
export interface OldContext {
  versions: Dated<JobFacts>[];
  recordAsOf?: Instant;
  listing?: OldListing;
  /** The starts of the restores after which the load history was not seen to have survived. */
  wipingRestores: Instant[];
}

/** Format 1 dropped the objects out of scope beyond this many. */
const OUT_OF_SCOPE_KEPT = 300;
const STATES: Partial<Record<OldFile['fate'], FileState>> = {
  unverified: 'pending',
  unknown: 'pending',
  unreadable: 'unverified',
};

const crcOf = (etag: string | undefined) => (etag === undefined ? undefined : crcOfEtag(etag));

function loadsOf({ loaded, rolledBack, fate, arrivedAt, etag }: OldFile): Load[] | undefined {
  const content = loaded && fate !== 'loaded' ? loaded : { arrivedAt, etag };
  const times = [rolledBack?.loadedAt, loaded?.firstAt, loaded?.secondContentAt, loaded?.at].flatMap((at) => at ?? []);
  const loads = [...new Set(times)]
    .sort((a, b) => a - b)
    .map((at): Load => {
      const isEarlierContent = at < (loaded?.secondContentAt ?? 0);
      return {
        at,
        exact: true,
        ...(isEarlierContent ? { readAt: 0 } : { readAt: content.arrivedAt, etagCrc: crcOf(content.etag) }),
      };
    });
  return loads.length > 0 ? loads : undefined;
}

function statesLeft({ fate, arrivedAt }: OldFile, watchedFrom: Instant): FileState[] | undefined {
  if (fate === 'lost') return ['unseen'];
  return fate === 'unknown' && watchedFrom - arrivedAt < HISTORY_KEPT_MS ? ['unverified'] : undefined;
}

function migrateFile(old: OldFile, knewAllKeys: boolean, watchedFrom: Instant, recordAsOf?: Instant): TrackedFile {
  const { key, arrivedAt, size, foundAt, listed, goneAt, acknowledged, failure, fate, fateAt, rolledBack } = old;
  const state = STATES[fate] ?? (fate as FileState);
  const isOpen = ['unseen', 'queued', 'rejected', 'lost', 'overwritten'].includes(state);
  // A key that format 1 had forgotten looked new when it was written again.
  const mayBeOld = !knewAllKeys && (state === 'unseen' || state === 'lost') && !rolledBack;
  return {
    ...{ key, arrivedAt, size, foundAt, listed, goneAt, acknowledged, failure, state },
    stateAt: fateAt,
    etagCrc: crcOf(old.etag),
    loads: loadsOf(old),
    was: acknowledged ? undefined : statesLeft(old, watchedFrom),
    absentAt: knewAllKeys && state === 'pending' ? arrivedAt : undefined,
    unloadedAt: isOpen ? recordAsOf : undefined,
    undoneAt: rolledBack?.at,
    hadOtherContent: old.rewritten,
    doubted: old.beyondHistory || fate === 'unreadable' || mayBeOld || undefined,
  };
}

/** Format 1 stopped at limits and forgot keys, so both logs and the prefix are read once more from their start. */
export function migrateLedger(old: OldLedger, context: OldContext): { ledger: Ledger; coverage: Coverage } {
  const { job, location, scopeFrom, lastRecordAt, arrivals, learned, forgottenThrough, wipedAt = 0 } = old;
  const { versions, recordAsOf, listing, wipingRestores } = context;
  const outOfScope = old.files.filter(({ fate }) => fate === 'out-of-scope').length;
  const knewAllKeys = listing?.untracked === 0 && forgottenThrough === undefined && outOfScope < OUT_OF_SCOPE_KEPT;
  const watchedFrom = earliest(versions.map((each) => each.firstSeenAt)) ?? recordAsOf ?? 0;
  const loader = versions.findLast(({ id }) => id !== undefined && id === (old.jobId ?? id));
  const id = old.jobId ?? loader?.id;
  const wipes = [...wipingRestores, wipedAt].map((until): Break => ({ from: 0, until, cause: 'wiped' }));
  return {
    ledger: {
      ...{ id: job, job, location, scopeFrom, lastRecordAt, arrivals, learned, forgottenThrough, watchedFrom },
      loaders: id === undefined ? [] : [{ name: job, id }],
      table: loader && targetOfJob(loader),
      copy: loader && { target: loader.target, options: loader.options, role: loader.role },
      files: old.files.map((file) => migrateFile(file, knewAllKeys, watchedFrom, recordAsOf)),
      shards: [],
      sizes: rememberSizes(
        NO_SIZES,
        old.files.flatMap(({ key, size, arrivedAt: at }) => (size && !isMarker(key) ? { at, bytes: size } : [])),
      ),
    },
    coverage: {
      ...startOver({ breaks: wipes.reduce(addBreak, []) }, recordAsOf),
      listing: listing && {
        ...{
          lastRead: listing.lastRead,
          whole: listing.whole,
          objects: listing.objects,
          deferred: 0,
          reachedRecord: true,
        },
        sweptAsOf: knewAllKeys ? listing.sweptAsOf : undefined,
      },
    },
  };
}

import { jobSettings } from '../config/settings.ts';
import { type Ledger, type ListingProgress, openFiles } from '../files/ledger.ts';
import type { Dated } from '../memory/dated.ts';
import type { ReplicaFacts } from '../memory/facts.ts';
import { known } from '../reading.ts';
import { count } from '../text.ts';
import { describeTime, SECOND_MS } from '../time.ts';
import { lagOf, tablesOf } from './replicas.ts';
import type { FeedReport } from './report.ts';
import type { Scene } from './scene.ts';
import { expectedBy } from './silence.ts';
import { isFailed, totalOf } from './table-groups.ts';

type Details = Omit<FeedReport, 'kind' | 'name' | 'status' | 'integration'>;

function coverageOf(listing: ListingProgress | undefined, ledger: Ledger | undefined): Details {
  if (listing?.sight.state !== 'seen') return { coverage: 'S3 was not listed' };
  const objects = count(listing.objects, 'object');
  const sweep = listing.sweptAsOf ? `; all of it since ${describeTime(listing.sweptAsOf)}` : '';
  const unknown = openFiles(ledger, 'unknown').length;
  const parts = [
    listing.whole ? `the whole prefix was listed (${objects})` : `part of the prefix was listed (${objects})${sweep}`,
    unknown > 0 && `Redshift's record does not reach ${count(unknown, 'file')}`,
    ledger?.unsweptThrough &&
      `files came faster than the sweep until ${describeTime(ledger.unsweptThrough)}, and not all were compared`,
    listing.untracked > 0 && `${count(listing.untracked, 'older object')} did not fit the comparison`,
  ].filter(Boolean);
  return { coverage: parts.join('; '), partlyCovered: !listing.whole || parts.length > 1 };
}

export function jobDetails({ memory, settings, now }: Scene, job: string, ledger: Ledger | undefined): Details {
  const own = jobSettings(settings, job);
  const unverified = own.mode === 'manual' ? [] : openFiles(ledger, 'unverified');
  const due = expectedBy(ledger, own, now);
  return {
    verifiedAt: memory.recordAsOf[job],
    lastArrivalAt: ledger?.arrivals.at(-1),
    lastLoadAt: known(memory.sql?.activity)?.find((each) => each.job === job)?.lastCompletedAt,
    unverified: unverified[0] && { files: unverified.length, since: unverified[0].fateAt },
    rhythm: due && { source: due.source, words: due.words, dueAt: due.dueAt, pin: due.pin },
    ...coverageOf(
      memory.listings.find((each) => each.job === job),
      ledger,
    ),
  };
}

export function replicaDetails(scene: Scene, replica: Dated<ReplicaFacts>): Details {
  const { lagMs } = lagOf(scene, replica);
  const failed = tablesOf(scene, replica)?.filter((group) => isFailed(group) && !group.ignored);
  return {
    verifiedAt: replica.lastSeenAt,
    lagSeconds: lagMs === undefined ? undefined : Math.max(0, Math.round(lagMs / SECOND_MS)),
    tables: { replicated: replica.replicatedTables, failed: failed ? totalOf(failed) : replica.failedTables },
  };
}

import { type BlindSpot, sqlBlindSpots } from '../check/blind-spots.ts';
import type { Memory } from '../check/state.ts';
import { watchedIn } from '../check/watched.ts';
import type { Settings } from '../config/settings.ts';
import { blindTrial, type Trial } from '../core/diagnostic.ts';
import { GRANT_CURE } from '../core/grant.ts';
import { blindnessOf } from '../core/reading.ts';
import { count, nameFirst } from '../core/text.ts';
import { present } from '../core/versions.ts';

const NEAR_LIMIT = 0.8;

function integrationCounts(memory: Memory): { s3: number; zeroEtl: number } {
  const all = present(memory.integrations);
  const s3 = all.filter((each) => each.source === 's3').length;
  return { s3, zeroEtl: all.length - s3 };
}

function agreement(name: string, spots: BlindSpot[], detail: string, listed: boolean): Trial[] {
  const distinct = new Map(spots.map((spot) => [spot.cause, spot]));
  if (distinct.size > 0) return [...distinct.values()].map((spot) => blindTrial(name, spot));
  if (listed) return [{ name, verdict: 'pass', detail }];
  return [{ name, verdict: 'unknown', detail: "AWS's list of integrations is not whole, so SQL was held to nothing." }];
}

function grant({ sql }: Memory, anyBlind: boolean): Trial[] {
  if (!sql?.user) return [];
  const name = 'the grant';
  if (sql.user.seesAll) return [{ name, verdict: 'pass', detail: `${sql.user.name} may see every user's rows` }];
  // The view of grants leaves out roles that are held through another role.
  const detail = `${sql.user.name} has not been granted sys:monitor itself, so it may see only its own jobs.`;
  return [{ name, verdict: anyBlind ? 'fail' : 'warn', detail, cure: GRANT_CURE }];
}

function listings(memory: Memory): Trial[] {
  const all = Object.values(memory.coverage).flatMap(({ listing }) => listing ?? []);
  const refused = all.flatMap(({ sight }) => blindnessOf(sight) ?? []);
  const trials = refused.map((blindness) => blindTrial('s3:ListBucket', blindness));
  const listed = all.length - refused.length;
  if (listed > 0) trials.push({ name: 's3:ListBucket', verdict: 'pass', detail: count(listed, 'prefix', 'prefixes') });

  const unplaced = memory.ledgers.filter(({ location }) => !location).map(({ job }) => job);
  if (unplaced.length === 0) return trials;
  const detail = `Redshift does not reveal the prefix of ${nameFirst(unplaced)}, so files that it never saw go unnoticed.`;
  const cure = 'Give each a `source: s3://bucket/prefix/` under `jobs:` in the configuration.';
  return [...trials, { name: 'the prefix of each job', verdict: 'warn', detail, cure }];
}

function configuredFeeds(memory: Memory, settings: Settings): Trial[] {
  const absent = watchedIn(memory, settings, []).expected.map((feed) => feed.name);
  if (absent.length === 0) return [];
  const detail = `The configuration names ${nameFirst(absent)}, which SQL does not show. That is a critical finding.`;
  return [{ name: 'configured feeds', verdict: 'warn', detail, cure: 'Correct the name, or take it out.' }];
}

/** Holds what AWS lists, and what the configuration names, against what one check saw. */
export function compareSources(memory: Memory, settings: Settings): Trial[] {
  const spots = sqlBlindSpots(memory);
  const hiding = (kind: BlindSpot['hides']) => spots.filter((spot) => spot.hides === kind);
  const { s3, zeroEtl } = integrationCounts(memory);
  const listed = memory.integrations.knownSince !== undefined;
  const jobs = `${count(s3, 'S3 integration')}, ${count(present(memory.jobs).length, 'job')}`;
  const databases = `${count(zeroEtl, 'integration')}, ${count(present(memory.replicas).length, 'database')}`;
  return [
    ...grant(memory, spots.length > 0),
    ...agreement('AWS and SQL agree on auto-copy', hiding('copy-job'), jobs, listed),
    ...agreement('AWS and SQL agree on zero-ETL', hiding('zero-etl'), databases, listed),
    ...listings(memory),
    ...(spots.length > 0 ? [] : configuredFeeds(memory, settings)),
  ];
}

export function nearLimits(memory: Memory, postgresDatabases: number): Trial[] {
  const { s3, zeroEtl } = integrationCounts(memory);
  const uses: [used: number, limit: number, what: string][] = [
    [present(memory.jobs).length, 200, 'COPY JOBs'],
    [s3, 50, 'S3 event integrations'],
    [zeroEtl, 50, 'zero-ETL integrations'],
    [postgresDatabases, 100, 'PostgreSQL databases'],
  ];
  const name = "Redshift's limits";
  const cure = 'Redshift refuses one more at the limit. Drop what is unused, or plan another warehouse.';
  const warnings = uses
    .filter(([used, limit]) => used >= NEAR_LIMIT * limit)
    .map(([used, limit, what]): Trial => ({ name, verdict: 'warn', detail: `${used} of ${limit} ${what}.`, cure }));
  return warnings.length > 0 ? warnings : [{ name, verdict: 'pass', detail: 'what can be seen is not near any' }];
}

import type { Finding } from '../../shared/core/finding.ts';
import type { Doubt, FeedReport, Report } from '../../shared/core/report.ts';
import { type Instant, isoTime } from '../../shared/core/time.ts';

export function optionalTime(time: Instant | undefined): string | undefined {
  return time === undefined ? undefined : isoTime(time);
}

export function feedJson({ verifiedAt, lastArrivalAt, lastLoadAt, unverified, rhythm, ...feed }: FeedReport): object {
  return {
    ...feed,
    verifiedAt: optionalTime(verifiedAt),
    lastArrivalAt: optionalTime(lastArrivalAt),
    lastLoadAt: optionalTime(lastLoadAt),
    unverified: unverified && { ...unverified, since: isoTime(unverified.since) },
    rhythm: rhythm && { ...rhythm, dueAt: isoTime(rhythm.dueAt) },
  };
}

/** Without the fields that only serve the monitor's own decisions. */
export function publicPart({
  members,
  failures,
  suspicion,
  sharedCause,
  inDigest,
  isUndeclared,
  ...finding
}: Finding): Finding {
  return finding;
}

function findingJson(finding: Finding): object {
  const { code, severity, subject, since, nextStep, commands = [], ...rest } = publicPart(finding);
  // A script that shows only `nextStep` still gets what there is to paste.
  const step = [nextStep, ...commands].join('\n');
  return { code, severity, subject: subject.name, since: isoTime(since), ...rest, nextStep: step, commands };
}

export function doubtJson({ subject, why }: Doubt): object {
  return { subject: subject.name, why };
}

/** One entry of `warehouses` in the output of `--json`. */
export function reportJson({
  warehouse,
  status,
  checkedAt,
  feeds,
  integrations,
  findings,
  doubts,
  sql,
}: Report): object {
  const { name, kind, account, region } = warehouse;
  return {
    name,
    kind,
    account,
    region,
    status,
    checkedAt: isoTime(checkedAt),
    feeds: feeds.map(feedJson),
    integrations,
    findings: findings.map(findingJson),
    doubts: doubts.map(doubtJson),
    sql: { ...sql, asOf: optionalTime(sql.asOf) },
  };
}

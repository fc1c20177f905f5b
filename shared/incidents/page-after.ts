import type { Config } from '../config/schema.ts';
import { jobSettings, replicaSettings, type Settings } from '../config/settings.ts';
import type { Finding, Subject } from '../core/finding.ts';
import type { Report } from '../core/report.ts';

type Problem = Pick<Finding, 'code' | 'subject' | 'beyondTables'>;

/** The nearest setting that covers the code. NEEDS_ATTENTION falls back on that of the failed tables behind it. */
function delayOf({ code, beyondTables }: Problem, nearestFirst: Config['pageAfter'][]): number {
  const isOfTables = code === 'integration-needs-attention' && !beyondTables;
  const delays = nearestFirst.map((setting) => {
    if (typeof setting !== 'object') return setting;
    return setting[code] ?? (isOfTables ? setting['table-failed'] : undefined);
  });
  return delays.find((each) => each !== undefined) ?? 0;
}

/** How long a critical problem must last before it pages. A zero-ETL integration shares its databases' alarm and delay. */
export function pageAfterMs(problem: Problem, { feeds }: Report, config: Config, settings: Settings): number {
  const { subject } = problem;
  function ofSubject({ kind, name }: Subject): number {
    const own = kind === 'copy-job' ? jobSettings : kind === 'zero-etl' ? replicaSettings : undefined;
    return delayOf(problem, [own?.(settings, name).pageAfter, settings.pageAfter, config.pageAfter]);
  }
  const databases = feeds.filter(
    (feed) => subject.kind === 'integration' && feed.kind === 'zero-etl' && feed.integration === subject.name,
  );
  return Math.min(...(databases.length > 0 ? databases : [subject]).map(ofSubject));
}

import type { Code } from '../findings/catalogue.ts';
import type { Subject } from '../findings/finding.ts';
import type { Report } from '../findings/report.ts';
import type { Config } from './schema.ts';
import { jobSettings, replicaSettings, type Settings } from './settings.ts';

/** The nearest setting that covers the code. NEEDS_ATTENTION falls back on that of the failed tables behind it. */
function delayOf(code: Code, nearestFirst: Config['pageAfter'][]): number {
  const delays = nearestFirst.map((setting) => {
    if (typeof setting !== 'object') return setting;
    return setting[code] ?? (code === 'integration-needs-attention' ? setting['table-failed'] : undefined);
  });
  return delays.find((each) => each !== undefined) ?? 0;
}

/** How long a critical problem must last before it pages. A zero-ETL integration shares its databases' alarm and delay. */
export function pageAfterMs(
  { code, subject }: { code: Code; subject: Subject },
  { feeds }: Report,
  config: Config,
  settings: Settings,
): number {
  function ofSubject({ kind, name }: Subject): number {
    const own = kind === 'copy-job' ? jobSettings : kind === 'zero-etl' ? replicaSettings : undefined;
    return delayOf(code, [own?.(settings, name).pageAfter, settings.pageAfter, config.pageAfter]);
  }
  const databases = feeds.filter(
    (feed) => subject.kind === 'integration' && feed.kind === 'zero-etl' && feed.integration === subject.name,
  );
  return Math.min(...(databases.length > 0 ? databases : [subject]).map(ofSubject));
}

import type { Config } from '../config/schema.ts';
import { feedSettings, type Settings } from '../config/settings.ts';
import { CATALOGUE } from '../core/catalogue.ts';
import type { Finding, Subject } from '../core/finding.ts';
import type { Report } from '../core/report.ts';
import { SUBJECT_KINDS } from '../core/subject-kinds.ts';

type Problem = Pick<Finding, 'code' | 'subject' | 'beyondTables'>;

/** The nearest setting that covers the code. NEEDS_ATTENTION falls back on that of the failed tables behind it. */
function delayOf({ code, beyondTables }: Problem, nearestFirst: Config['pageAfter'][]): number {
  const cause = beyondTables ? undefined : CATALOGUE[code].toldThrough;
  const delays = nearestFirst.map((setting) => {
    if (typeof setting !== 'object') return setting;
    return setting[code] ?? (cause && setting[cause]);
  });
  return delays.find((each) => each !== undefined) ?? 0;
}

/** How long a critical problem must last before it pages. A zero-ETL integration shares its databases' alarm and delay. */
export function pageAfterMs(problem: Problem, { feeds }: Report, config: Config, settings: Settings): number {
  const { subject } = problem;
  const ofSubject = (each: Subject) =>
    delayOf(problem, [feedSettings(settings, each)?.pageAfter, settings.pageAfter, config.pageAfter]);
  const databases = feeds.filter(
    (feed) =>
      subject.kind === 'integration' &&
      SUBJECT_KINDS[feed.kind].isOneWithIntegration &&
      feed.integration === subject.name,
  );
  return Math.min(...(databases.length > 0 ? databases : [subject]).map(ofSubject));
}

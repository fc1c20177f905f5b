import type { Settings } from '../config/settings.ts';
import type { JobFacts } from '../core/facts.ts';
import type { Subject } from '../core/finding.ts';
import { isJobNamed } from '../core/job-name.ts';
import type { Retirement } from '../core/operator-actions.ts';
import type { Instant } from '../core/time.ts';
import { type Dated, newestVersions } from '../core/versions.ts';
import type { Watched } from '../feeds/interface/context.ts';
import { rewindsOf } from '../restore/restore.ts';
import { undoneBy } from '../restore/rewinds.ts';
import type { Memory } from './state.ts';

/** What is watched: all that was ever seen or is configured, less what has been retired and has not been made anew. */
export function watchedIn(memory: Memory, settings: Settings, retirements: Retirement[]): Watched {
  const retired: Subject[] = [];
  function keep(subject: Subject, bornAt: Instant = 0, alsoRetired = false): boolean {
    const matches = ({ subject: { kind, name }, at }: Retirement) =>
      kind === subject.kind && name === subject.name && at >= bornAt;
    const isRetired = alsoRetired || retirements.some(matches);
    if (isRetired) retired.push(subject);
    return !isRetired;
  }

  // AUTO OFF before the DROP makes a new version of a job, but not a new job. A restore can undo a DROP that no look saw.
  function watchedAnewAt({ name, bornAt, firstSeenAt, lastSeenAt }: Dated<JobFacts>): Instant {
    const retiredAt = retirements.find(({ subject }) => subject.kind === 'copy-job' && subject.name === name)?.at;
    const restoredAt = retiredAt && undoneBy(retiredAt, rewindsOf(memory.restores))?.startedAt;
    return restoredAt && restoredAt < lastSeenAt ? restoredAt : (bornAt ?? firstSeenAt);
  }

  const allIntegrations = newestVersions(memory.integrations);
  const integrations = allIntegrations.filter((each) =>
    keep({ kind: 'integration', name: each.name }, each.firstSeenAt),
  );
  const retiredIds = allIntegrations.filter((each) => !integrations.includes(each)).map((each) => each.id);
  const allJobs = newestVersions(memory.jobs);
  const allReplicas = newestVersions(memory.replicas);

  const expected: Subject[] = [];
  for (const key of Object.keys(settings.jobs)) {
    if (allJobs.some(({ name }) => isJobNamed(name, key))) continue;
    const database = settings.database ?? memory.warehouse?.firstDatabase ?? 'dev';
    expected.push({ kind: 'copy-job', name: key.includes('/') ? key : `${database}/${key}` });
  }
  for (const name of Object.keys(settings.replicas)) {
    if (!allReplicas.some((each) => each.name === name)) expected.push({ kind: 'zero-etl', name });
  }

  return {
    integrations,
    jobs: allJobs.filter((each) => keep({ kind: 'copy-job', name: each.name }, watchedAnewAt(each))),
    replicas: allReplicas.filter((each) =>
      keep({ kind: 'zero-etl', name: each.name }, each.firstSeenAt, retiredIds.includes(each.integrationId)),
    ),
    expected: expected.filter((subject) => keep(subject)),
    retired,
  };
}

/** Whether `--feed` names this feed. A job may be named without its database. */
export function isFeedNamed(feed: Subject, wanted: string): boolean {
  return feed.kind === 'copy-job' ? isJobNamed(feed.name, wanted) : feed.name === wanted;
}

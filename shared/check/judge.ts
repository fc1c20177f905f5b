import { SEVERITY_RANK } from '../core/catalogue.ts';
import { type Assessment, type Subject, subjectKey } from '../core/finding.ts';
import { groupBy } from '../core/group-by.ts';
import type { FeedReport, Judgement, Report, Status } from '../core/report.ts';
import type { Instant } from '../core/time.ts';
import { jobDetails, replicaDetails } from '../feeds/auto-copy/rules/details.ts';
import { jobSceneOf } from '../feeds/auto-copy/rules/job-context.ts';
import { assessJob, integrationOf, jobMissing } from '../feeds/auto-copy/rules/jobs.ts';
import { assessIntegration, integrationMissing } from '../feeds/integrations/integrations.ts';
import type { Scene } from '../feeds/interface/context.ts';
import { assessReplica } from '../feeds/zero-etl/rules/replicas.ts';
import { muteRestoreSymptoms } from '../restore/mute.ts';
import { warehouseUnavailable } from './availability.ts';
import { type BlindSpot, cannotSee, warehouseBlindSpots } from './blind-spots.ts';
import { doubtsOf, NOTHING_TO_WATCH } from './doubts.ts';
import { muteSymptoms, withConfiguredSeverity } from './mute.ts';
import { assessRestores, statusAfterRestore } from './restore-findings.ts';
import { withUnconfirmed } from './unconfirmed.ts';
import { isFeedNamed } from './watched.ts';

export interface JudgeOptions {
  sql: Report['sql'];
  /** The maintenance window that began last. */
  maintenance?: { end: Instant };
  /** Judges this feed and its causes alone. */
  onlyFeed?: string;
}

type Feed = Omit<FeedReport, 'status'> & { assessments: Assessment[] };

/** A known problem outranks unknown. */
export function worstStatus(statuses: Status[]): Status {
  return statuses.includes('unhealthy') ? 'unhealthy' : statuses.includes('unknown') ? 'unknown' : 'healthy';
}

function statusOf(assessment: Assessment): Status {
  if (assessment.state === 'unknown') return 'unknown';
  if (assessment.state !== 'firing') return 'healthy';
  if (assessment.code === 'cannot-see') return 'unknown';
  if (assessment.finding.severity === 'info') return 'healthy';
  // A cause has a status of its own. A maintenance window or a restore has none, and must not pass for health.
  if (assessment.mutedBy === 'maintenance' || assessment.mutedBy === 'restore') return 'unknown';
  return assessment.mutedBy ? 'healthy' : 'unhealthy';
}

function assessFeeds(scene: Scene): Feed[] {
  const { watched, memory } = scene;
  const jobs = watched.jobs.map((job): Feed => {
    const own = jobSceneOf(scene, job);
    const integration = integrationOf(scene, job, own.ledger)?.name;
    return {
      kind: 'copy-job',
      name: job.name,
      integration,
      ...jobDetails(scene, own),
      assessments: assessJob(scene, own),
    };
  });
  const replicas = watched.replicas.map((replica): Feed => {
    const integration = memory.integrations.versions.findLast((each) => each.id === replica.integrationId)?.name;
    const assessments = assessReplica(scene, replica);
    return { kind: 'zero-etl', name: replica.name, integration, ...replicaDetails(scene, replica), assessments };
  });
  const expected = watched.expected.map((subject): Feed => {
    const { name } = subject;
    return subject.kind === 'copy-job'
      ? { kind: 'copy-job', name, assessments: [jobMissing(scene, subject)] }
      : { kind: 'zero-etl', name, assessments: [integrationMissing(scene, subject)] };
  });
  return [...jobs, ...replicas, ...expected];
}

/** Asks every question of what is known of a warehouse. */
export function judge(scene: Scene, { sql, maintenance, onlyFeed }: JudgeOptions): Judgement {
  const warehouse: Subject = { kind: 'warehouse', name: scene.warehouse.name };
  const feeds = assessFeeds(scene).filter((feed) => onlyFeed === undefined || isFeedNamed(feed, onlyFeed));
  const narrowed = onlyFeed !== undefined;
  const integrations = scene.watched.integrations.filter(
    ({ name }) => !narrowed || feeds.some((feed) => feed.integration === name),
  );
  const hides = (spot: BlindSpot, kind: Subject['kind']) => spot.hides === undefined || spot.hides === kind;
  const blindSpots = warehouseBlindSpots(scene).filter(
    (spot) => !narrowed || feeds.length === 0 || feeds.some((feed) => hides(spot, feed.kind)),
  );

  const availability = warehouseUnavailable(scene, warehouse, maintenance?.end);
  const raw = withUnconfirmed(scene, warehouse, [
    availability,
    cannotSee(scene, warehouse, blindSpots),
    ...integrations.flatMap((each) => assessIntegration(scene, each)),
    ...feeds.flatMap((feed) => feed.assessments),
    ...assessRestores(scene, warehouse, narrowed ? feeds : undefined),
  ]).map((each) => withConfiguredSeverity(each, scene.settings));
  const inMaintenance = (maintenance?.end ?? 0) > scene.now;
  const feedsIntegration = new Map(feeds.map((feed) => [subjectKey(feed), feed.integration ?? '']));
  const assessments = muteSymptoms(muteRestoreSymptoms(scene, raw), feedsIntegration, inMaintenance);

  const bySubject = groupBy(assessments, (each) => subjectKey(each.subject));
  const ownStatuses = (subject: Subject) => bySubject.get(subjectKey(subject))?.map(statusOf) ?? [];
  const warehouseStatus = statusOf(assessments[0] ?? availability);
  function inheritedStatus(subject: Subject, ...causes: Subject[]): Status {
    const isBlind = blindSpots.some((spot) => hides(spot, subject.kind));
    return worstStatus([
      isBlind ? 'unknown' : 'healthy',
      warehouseStatus,
      statusAfterRestore(scene.memory, subject),
      ...[subject, ...causes].flatMap(ownStatuses),
    ]);
  }

  const findings = assessments.flatMap((each) => (each.state === 'firing' && !each.mutedBy ? each.finding : []));
  const doubts = doubtsOf(assessments);
  const status = worstStatus([
    ...assessments.map(statusOf),
    ...feeds.map((feed) => statusAfterRestore(scene.memory, feed)),
  ]);
  const isEmpty = !narrowed && status === 'healthy' && feeds.length + integrations.length === 0;
  const report: Report = {
    warehouse: scene.warehouse,
    checkedAt: scene.now,
    status: isEmpty ? 'unknown' : status,
    feeds: feeds.map(({ assessments: _, ...feed }) => ({
      ...feed,
      status: inheritedStatus(feed, { kind: 'integration', name: feed.integration ?? '' }),
    })),
    integrations: integrations.map(({ name, id, source }) => ({
      name,
      id,
      source: source === 's3' ? 's3' : 'zero-etl',
      status: inheritedStatus({ kind: 'integration', name }),
    })),
    findings: findings.sort((a, b) => SEVERITY_RANK[b.severity] - SEVERITY_RANK[a.severity] || a.since - b.since),
    doubts: isEmpty ? [{ subject: warehouse, why: NOTHING_TO_WATCH }] : doubts,
    sql,
  };
  return { report, assessments, retired: scene.watched.retired };
}

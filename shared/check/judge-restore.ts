import type { JobFacts, ReplicaFacts } from '../core/facts.ts';
import type { Subject } from '../core/finding.ts';
import { blind, isWhole } from '../core/reading.ts';
import type { Dated } from '../core/versions.ts';
import { formerJobRevert, jobRevert } from '../feeds/auto-copy/restore/reverted-jobs.ts';
import { fileResults } from '../feeds/auto-copy/restore/verify-files.ts';
import { integrationOf, whyOrphaned } from '../feeds/auto-copy/rules/jobs.ts';
import { accountOf } from '../feeds/auto-copy/state/job-files.ts';
import { integrationResult } from '../feeds/integrations/restore.ts';
import { type Inquiry, outOfSight, snapshotUnknown } from '../feeds/interface/restore-context.ts';
import { tableResults } from '../feeds/zero-etl/restore/verify.ts';
import { type FormerJob, isOver } from '../restore/restore.ts';
import { noEvidence, type Result, result, worstFirst } from '../restore/result.ts';
import { sqlBlindSpots } from './blind-spots.ts';

function vanished(subject: Subject): Result {
  return noEvidence(subject, 'It is gone, and nothing shows that the restore took it.', 'See what `check` says of it.');
}

function jobResults(inquiry: Inquiry, job: Dated<JobFacts>): Result[] {
  const subject: Subject = { kind: 'copy-job', name: job.name };
  const ledger = accountOf(inquiry.memory, job.name).current?.ledger;
  const integration = integrationOf(inquiry, job, ledger);
  const tagged = (results: Result[]) => results.map((each) => ({ ...each, integration: integration?.name }));
  const revert = jobRevert(inquiry, job);

  if (job.goneAt !== undefined) {
    if (!revert && job.goneAt <= inquiry.restore.startedAt) return [];
    // To accept that the job is gone is not to accept that its table lacks files.
    const isAccepted = inquiry.restore.results?.some((each) => each.subject.name === job.name && each.acknowledgedAt);
    const owed = isAccepted ? fileResults(inquiry, subject).filter((each) => each.verdict === 'fail') : [];
    return tagged([integrationResult(inquiry, subject, integration) ?? revert ?? vanished(subject), ...owed]);
  }
  const orphaned = whyOrphaned(inquiry, { job, ledger }) || undefined;
  const cause = integrationResult(inquiry, subject, integration, orphaned);
  const ofFiles = fileResults(inquiry, subject);
  // A broken integration explains why nothing loads, but not why a file has left S3.
  if (cause) return tagged([cause, ...ofFiles.filter((each) => each.reason === 'files-lost')]);
  if (!revert) return tagged(ofFiles);
  return tagged([revert, ...ofFiles.filter((each) => each.verdict === 'fail' || each.reason === 'catching-up')]);
}

function formerJobResults(inquiry: Inquiry, job: FormerJob): Result[] {
  const revert = formerJobRevert(inquiry, job);
  if (!revert) return [];
  const integration = inquiry.watched.integrations.find(({ bucket }) => bucket && bucket === job.bucket);
  return [{ ...(integrationResult(inquiry, revert.subject, integration) ?? revert), integration: integration?.name }];
}

function replicaResults(inquiry: Inquiry, replica: Dated<ReplicaFacts>): Result[] {
  const subject: Subject = { kind: 'zero-etl', name: replica.name };
  const { integrations } = inquiry.memory;
  if ((replica.goneAt ?? Infinity) <= (inquiry.restore.snapshot?.at ?? inquiry.restore.startedAt)) return [];
  const integration = integrations.versions.findLast((each) => each.id === replica.integrationId);
  const orphaned = !integration && isWhole(integrations.sight) ? 'AWS no longer lists its integration' : undefined;
  const cause = integrationResult(inquiry, subject, integration, orphaned);
  const own = () => (replica.goneAt === undefined ? tableResults(inquiry, subject, replica) : [vanished(subject)]);
  return (cause ? [cause] : own()).map((each) => ({ ...each, integration: integration?.name }));
}

/** Integrations whose feeds are not there, or cannot be seen. */
function feedlessResults(inquiry: Inquiry, ofFeeds: Result[]): Result[] {
  const { watched, restore } = inquiry;
  return watched.integrations
    .filter(({ name }) => !ofFeeds.some((each) => each.integration === name))
    .filter(({ goneAt = Infinity }) => goneAt > (restore.snapshot?.at ?? restore.startedAt))
    .flatMap((each) => integrationResult(inquiry, { kind: 'integration', name: each.name }, each) ?? []);
}

/** A feed that cannot be seen is not on the list, so the list itself must be vouched for. */
function warehouseResults(inquiry: Inquiry, others: Result[]): Result[] {
  const { memory, warehouse } = inquiry;
  const subject: Subject = { kind: 'warehouse', name: warehouse.name };
  const lists = [memory.statusSight, memory.integrations.sight, memory.jobs.sight, memory.replicas.sight];
  if (lists.every(isWhole) || others.some((each) => each.awaits === 'sight')) return [];
  return [outOfSight(inquiry, subject, ...lists, ...sqlBlindSpots(memory).map(blind))];
}

/** While the restore runs, a warehouse that does not answer is no news. */
function whileRunning(each: Result): Result {
  if (each.awaits !== 'sight') return each;
  const text = { summary: 'The restore is still running.', evidence: {}, nextStep: 'Wait until it has ended.' };
  return result('catching-up', each.subject, text);
}

/** Each feed's results, the worst first. There are none for a warehouse that is seen to have no feed. */
export function judgeRestore(inquiry: Inquiry): Result[] {
  const { watched, restore, warehouse, planned } = inquiry;
  const ofFeeds = [
    ...watched.jobs.flatMap((job) => jobResults(inquiry, job)),
    ...watched.replicas.flatMap((replica) => replicaResults(inquiry, replica)),
    ...(inquiry.memory.sql?.formerJobs ?? []).flatMap((job) => formerJobResults(inquiry, job)),
  ];
  const found = [...ofFeeds, ...feedlessResults(inquiry, ofFeeds)];
  const all = [...found, ...warehouseResults(inquiry, found)];
  if (planned) return worstFirst(all);
  // Without its call, the start is only a bound, and no load or table can be placed before or after it.
  const isUndated = !restore.call && warehouse.kind === 'workgroup';
  const dated = all.map((each) =>
    isUndated && /^(not-)?(caught|catching)-up$/.test(each.reason) ? snapshotUnknown(inquiry, each.subject) : each,
  );
  const isRunning = !isOver(restore) && inquiry.memory.warehouse?.condition === 'changing';
  return worstFirst(isRunning ? dated.map(whileRunning) : dated);
}

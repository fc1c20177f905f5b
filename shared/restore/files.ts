import { jobSettings } from '../config/settings.ts';
import type { FileRules, Ledger, TrackedFile } from '../files/ledger.ts';
import { SURELY_KEPT_MS } from '../files/record.ts';
import { fileRules } from '../files/rules.ts';
import { nameFiles } from '../findings/files.ts';
import type { Subject } from '../findings/finding.ts';
import { commandFor } from '../findings/scene.ts';
import { hasCurrentRecord } from '../memory/memory.ts';
import { isWhole, known } from '../reading.ts';
import { count } from '../text.ts';
import { describeSpan, describeTime, earliest, HOUR_MS, type Instant, isoTime, latest } from '../time.ts';
import { type Backlog, backlogOf, witnessOf } from './backlog.ts';
import { type Inquiry, outOfSight, snapshotUnknown } from './inquiry.ts';
import { isOver, type Restore, type Rewind, rewindsOf } from './restore.ts';
import { noEvidence, type Result, result } from './result.ts';
import { cameAfter, rollBack } from './rollback.ts';

const NO_PROGRESS_MS = HOUR_MS;
const LONGEST_LOAD_MS = 6 * HOUR_MS;
/** A verdict is stored and shown whole. `files` lists the rest. */
const FILES_LISTED = 100;

interface JobCase {
  inquiry: Inquiry;
  subject: Subject;
  ledger: Ledger;
  rules: FileRules;
  rewind: Rewind;
  backlog: Backlog;
  asOf: Instant;
}

function listed(files: TrackedFile[]) {
  return { files: files.length, firstFiles: files.slice(0, FILES_LISTED).map((file) => file.key) };
}

/** Whether a file's absence from Redshift's views means that it has not been loaded. */
export function seesAllLoads({ memory, restore }: Pick<Inquiry, 'memory' | 'restore'>, job: string): boolean {
  const { history, jobsInHistory = [] } = restore.look ?? {};
  return isWhole(history) && (hasCurrentRecord(memory, job) || jobsInHistory.includes(job));
}

/** A COPY that is running may be the one that `recover` wrote, and it shows its files only when it ends. */
export function isLoadedByHand({ look }: Restore, job: string): boolean {
  return look?.jobsLoadedByHand?.includes(job) ?? false;
}

function filesLost({ inquiry, subject, backlog: { lost } }: JobCase): Result {
  const files = `${count(lost.length, 'file')} from after the snapshot, no longer in S3`;
  const cure = 'from an earlier version in the bucket or from the producer';
  return result('files-lost', subject, {
    summary: `The restore ${inquiry.planned ? 'would lose' : 'lost'} ${files}: ${nameFiles(lost)}.`,
    evidence: listed(lost),
    nextStep: inquiry.planned
      ? `Restore a later snapshot, or first put the files back, ${cure}.`
      : `Get the files back, ${cure}, and load them with a plain COPY. Or restore a later snapshot.`,
  });
}

/** New deliveries that load are no progress with the files that the restore undid. */
function lastProgressAt({ inquiry, subject, backlog, asOf }: JobCase): Instant {
  const { restore, memory } = inquiry;
  const running = known(memory.sql?.activity)?.find((each) => each.job === subject.name)?.running ?? [];
  const loading = running.some(({ startedAt }) => startedAt >= restore.startedAt && asOf - startedAt < LONGEST_LOAD_MS);
  if (loading || isLoadedByHand(restore, subject.name) || !isOver(restore)) return asOf;
  const waitingSince = earliest([...backlog.outstanding, ...backlog.justDelivered].map((file) => file.arrivedAt));
  const reloads = backlog.reloaded.map((file) => file.loaded?.at);
  return latest([restore.startedAt, restore.endedAt, waitingSince, ...reloads]) ?? asOf;
}

function filesOutstanding(job: JobCase, waiting: TrackedFile[]): Result {
  const { inquiry, subject, backlog, asOf } = job;
  const progressAt = lastProgressAt(job);
  const dueAt = progressAt + NO_PROGRESS_MS;
  const evidence = { ...listed(waiting), reloaded: backlog.reloaded.length };
  const files = `${count(waiting.length, 'file is', 'files are')} still to be loaded`;
  if (asOf < dueAt) {
    return result('catching-up', subject, {
      summary: `${files}: ${nameFiles(waiting)}.`,
      evidence: { ...evidence, failsAt: isoTime(dueAt) },
      nextStep: `Wait, and load nothing by hand. It fails if nothing moves by ${describeTime(dueAt)}.`,
      dueAt,
    });
  }
  return result('not-caught-up', subject, {
    summary: `${files}, with no progress for ${describeSpan(asOf - progressAt)}: ${nameFiles(waiting)}.`,
    evidence,
    nextStep:
      'Make sure that their rows are missing from the table, then load them with the COPY that `recover` writes.',
    commands: [commandFor(inquiry, 'recover', subject.name)],
    alertsByItself: waiting.every((file) => file.fate === 'rejected'),
  });
}

function unwitnessed({ inquiry, subject, backlog }: JobCase): Result {
  const summary = 'No record shows all that was loaded after the snapshot, so a lost file would leave no trace.';
  const nextStep = inquiry.planned
    ? "Choose a snapshot from within Redshift's seven days of history, or add --stage."
    : "Compare the table with the producer's own list. Before the next restore, run `restore plan --save`.";
  return noEvidence(subject, summary, nextStep, { evidence: { reloaded: backlog.reloaded.length } });
}

/** Redshift does not say when a job was created. */
function isInSnapshot({ inquiry, ledger, rewind: { snapshotAt } }: JobCase): boolean {
  const seen = inquiry.memory.jobs.versions.some((each) => each.name === ledger.job && each.firstSeenAt <= snapshotAt);
  const isOnRecord = (file: TrackedFile) => (file.loaded ?? file.rolledBack?.loadedAt ?? file.failure) !== undefined;
  return seen || ledger.files.some((file) => isOnRecord(file) && !cameAfter(file, snapshotAt));
}

function predict(job: JobCase): Result {
  const { inquiry, subject, ledger, rewind, rules, backlog } = job;
  if (!witnessOf(inquiry, ledger, rewind, rules)) return unwitnessed(job);
  const { outstanding } = backlog;
  if (outstanding.length > 0 && !isInSnapshot(job)) {
    const summary = 'All of its files on record are from after the snapshot. If the job is too, it would be gone.';
    return noEvidence(subject, summary, 'Find out when the job was created, and keep its definition.');
  }
  if (
    outstanding.length > 0 &&
    inquiry.watched.jobs.some(({ name, auto }) => name === subject.name && auto === false)
  ) {
    const summary = `The job is AUTO OFF, so nothing shows that ${count(outstanding.length, 'file')} would be loaded again.`;
    const nextStep = 'Keep the files since the snapshot in S3, and run the job after the restore.';
    return noEvidence(subject, summary, nextStep, { evidence: listed(outstanding) });
  }
  return result('will-resume', subject, {
    summary: `${count(outstanding.length, 'file')} since the snapshot would be loaded again from S3.`,
    evidence: listed(outstanding),
    nextStep: 'Keep the files since the snapshot in S3 until the job has caught up.',
  });
}

function conclude(job: JobCase): Result {
  const { inquiry, subject, ledger, rewind, rules, backlog } = job;
  const { reloaded, loadedSince, justDelivered } = backlog;
  const isQuiet = reloaded.length + loadedSince.length === 0;
  if (isQuiet && justDelivered.length > 0) return filesOutstanding(job, justDelivered);
  if (isQuiet) {
    const summary = 'No file since the snapshot has been loaded or is owed, so nothing shows that the job still loads.';
    return noEvidence(subject, summary, 'Wait for the next delivery, or send a file.', { awaits: 'delivery' });
  }
  const witness = witnessOf(inquiry, ledger, rewind, rules);
  if (!witness) return unwitnessed(job);
  const loadTimes = (files: TrackedFile[]) => files.map((file) => file.loaded?.at);
  const loaded = [
    reloaded.length > 0 && `${count(reloaded.length, 'file')} from after the snapshot`,
    loadedSince.length > 0 && count(loadedSince.length, 'new file'),
  ];
  return result('caught-up', subject, {
    summary: `Loaded since the restore began: ${loaded.filter(Boolean).join(' and ')}. None is outstanding.`,
    evidence: { ...listed(reloaded), loadedSince: loadedSince.length, comparedWith: witness },
    nextStep: 'Nothing.',
    caughtUpAt: latest(loadTimes(reloaded)) ?? earliest(loadTimes(loadedSince)),
  });
}

/** What the restore means for the files of a job that is there. A loss and a backlog are two results. */
export function fileResults(inquiry: Inquiry, subject: Subject, stored: Ledger | undefined): Result[] {
  const { memory, restore, settings, planned } = inquiry;
  const { snapshot, startedAt, look, jobsSeenAt = inquiry.now } = restore;
  if (!snapshot) return [snapshotUnknown(inquiry, subject)];
  const listing = memory.listings.find((each) => each.job === subject.name)?.sight;
  const blind = outOfSight(inquiry, subject, listing, memory.jobs.sight, memory.sql?.fileRecord, look?.history);
  const seesAll = seesAllLoads(inquiry, subject.name);
  if (!stored || listing?.state === 'blind' || !(seesAll || hasCurrentRecord(memory, subject.name))) return [blind];
  if (jobsSeenAt - startedAt > SURELY_KEPT_MS) {
    const summary = "Redshift's record of the days after the restore has aged out.";
    return [noEvidence(subject, summary, "Compare the table with the producer's own list.")];
  }

  const asOf = memory.sql?.asOf ?? inquiry.now;
  const rules = fileRules(jobSettings(settings, subject.name), stored.location?.prefix);
  const rewind = { snapshotAt: snapshot.at, startedAt };
  const ledger = rollBack(stored, [...rewindsOf(memory.restores), ...(planned ? [rewind] : [])], rules, asOf);
  const backlog = backlogOf(ledger, rewind, rules, asOf);
  const job = { inquiry, subject, ledger, rules, rewind, backlog, asOf };
  const { lost, outstanding } = backlog;

  if (planned && lost.length > 0) return [filesLost(job)];
  if (planned && !stored.location) {
    const summary = "Redshift does not show the job's prefix, so whether its files are still in S3 is not known.";
    return [noEvidence(subject, summary, 'Set `source: s3://bucket/prefix/` for this job.')];
  }
  if (planned) return [predict(job)];
  if (lost.length + outstanding.length === 0) return [conclude(job)];
  if (!seesAll) return [blind];
  return [
    ...(lost.length > 0 ? [filesLost(job)] : []),
    ...(outstanding.length > 0 ? [filesOutstanding(job, outstanding)] : []),
  ];
}

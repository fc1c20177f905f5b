import { bareJobName } from '../config/settings.ts';
import { activityOf, type ErrorRow, failuresOf, type LoadRow, unexplainedFailure } from '../files/activity.ts';
import { countsDisagree, cutPoints, isHistoryWiped, withJobId, withScope } from '../files/reach.ts';
import { applyFailures, applyRecord, type RecordRow } from '../files/record.ts';
import { settle } from '../files/settle.ts';
import { isRecordHidden } from '../findings/cross-checks.ts';
import { needsGrant } from '../findings/grant.ts';
import { groupBy } from '../group-by.ts';
import { present } from '../memory/dated.ts';
import type { Memory, SqlMemory } from '../memory/memory.ts';
import { fileRecord, type MessageRow, type RecordQuery } from '../observe/sql/job-statements.ts';
import type { SqlSession } from '../observe/sql/session.ts';
import { isWhole, known, type Reading, sightOf } from '../reading.ts';
import { nameFirst } from '../text.ts';
import { earliest, type Instant } from '../time.ts';
import { listFiles } from './list-files.ts';
import { proveLoads } from './prove-loads.ts';
import { type JobInHand, jobsToCheck, type Task, withLedgers } from './task.ts';

/** What the first round of a look said of files and loads. */
export interface FileAnswers {
  asOf: Instant;
  user: SqlMemory['user'];
  query: RecordQuery;
  record: Reading<RecordRow[]>;
  loads: Reading<LoadRow[]>;
  errors: ErrorRow[];
  messages: MessageRow[];
  historyFrom?: Instant;
  resumedAt?: Instant;
}

interface JobAnswers {
  rows: RecordRow[];
  loads: LoadRow[];
  errors: ErrorRow[];
  /** Whether a file's absence from `rows` means anything. */
  recordSeen: boolean;
  hidden: boolean;
  historyWiped: boolean;
  cutBefore?: Instant;
}

/** A second, deeper reading for the few jobs whose counts show a file to be missing beyond the first one's limit. */
const DEEPER_ROWS = 60_000;

function answersByJob(memory: Memory, jobs: JobInHand[], answers: FileAnswers): Map<string, JobAnswers> {
  const { record, asOf } = answers;
  // Seeing the files of any job shows that the view is open to this user.
  const user = known(record)?.length ? undefined : answers.user;
  const rowsOf = groupBy(known(record) ?? [], (row) => row.job);
  const loadsOf = groupBy(known(answers.loads) ?? [], (load) => load.jobId);
  const errorsOf = groupBy(answers.errors, (error) => error.jobId);
  const cuts = cutPoints(known(record) ?? [], answers.query.maxRows);
  const historySeen = answers.loads.state === 'seen' && (answers.historyFrom !== undefined || loadsOf.size === 0);
  const historyWiped = historySeen && isHistoryWiped(known(memory.sql?.activity) ?? [], answers.historyFrom, asOf);
  const listedAt = memory.jobs.sight?.state === 'seen' ? memory.jobs.sight.asOf : Infinity;
  return new Map(
    jobs.map(({ job, ledger }) => {
      const rows = rowsOf.get(job.name) ?? [];
      // A job that was created again has loads under its earlier ids too.
      const ids = [...new Set([job.id, ...rows.map((row) => row.jobId)])];
      const loads = ids.flatMap((id) => loadsOf.get(id ?? '') ?? []);
      const hidden = record.state === 'seen' && rows.length === 0 && isRecordHidden(ledger, loads, user, asOf);
      const recordSeen = rows.length > 0 || (isWhole(record) && !hidden && job.lastSeenAt >= listedAt);
      const errors = ids.flatMap((id) => errorsOf.get(id ?? '') ?? []);
      return [job.name, { rows, loads, errors, recordSeen, hidden, historyWiped, cutBefore: cuts.get(job.name) }];
    }),
  );
}

function takeRecord(each: JobInHand, own: JobAnswers | undefined, asOf: Instant): JobInHand {
  if (!own?.recordSeen) return each;
  const ledger = withJobId(withScope(each.ledger, each.job, own.rows, asOf), each.job.id);
  return { ...each, ledger: applyRecord(ledger, own.rows, each.rules, asOf, own.historyWiped) };
}

async function readDeeper(session: SqlSession, jobs: JobInHand[], byJob: Map<string, JobAnswers>, asOf: Instant) {
  const short = jobs.filter(({ job, ledger }) => {
    const { rows = [], cutBefore } = byJob.get(job.name) ?? {};
    return cutBefore !== undefined && countsDisagree(ledger, rows, cutBefore);
  });
  if (short.length === 0) return jobs;
  const jobNames = short.map(({ job }) => bareJobName(job.name));
  const rows = known(await session.run(fileRecord({ since: 0, maxRows: DEEPER_ROWS, jobNames }))) ?? [];
  const [rowsOf, cuts] = [groupBy(rows, (row) => row.job), cutPoints(rows, DEEPER_ROWS)];
  return jobs.map((each) => {
    const [own, deeper] = [byJob.get(each.job.name), rowsOf.get(each.job.name)];
    if (!own || !deeper || deeper.length <= own.rows.length) return each;
    byJob.set(each.job.name, { ...own, rows: deeper, cutBefore: cuts.get(each.job.name) });
    return takeRecord(each, byJob.get(each.job.name), asOf);
  });
}

function conclude(each: JobInHand, own: JobAnswers, answers: FileAnswers, memory: Memory, isAudit: boolean) {
  const { job, rules, acknowledgedThrough = 0 } = each;
  const before = known(memory.sql?.activity)?.find((activity) => activity.job === job.name);
  const { asOf, historyFrom, resumedAt } = answers;
  const { ledger, untied } = applyFailures(each.ledger, failuresOf(own.loads, own.errors), rules, asOf);
  const firstRecordAt = earliest(own.rows.map((row) => row.firstModifiedAt));
  const reach = {
    asOf,
    askedFrom: answers.query.since,
    cutBefore: own.cutBefore,
    firstRecordAt,
    historyFrom,
    resumedAt,
    isAudit,
  };

  const activity = activityOf(job.name, own.loads);
  const settledAt = Math.max(acknowledgedThrough, own.recordSeen ? (activity.lastCompletedAt ?? 0) : 0);
  // Without the record, a failure that an earlier reading of it explained would look new.
  const fresh = own.recordSeen ? untied : untied.filter(({ at }) => at > (memory.recordAsOf[job.name] ?? 0));
  // It does not end by ageing out of the history.
  const failures = [...fresh, ...(before?.unexplainedFailure ? [before.unexplainedFailure] : [])];
  return {
    job: { ...each, ledger: own.recordSeen ? settle(ledger, reach, rules) : ledger },
    activity: {
      ...activity,
      table: activity.table ?? before?.table,
      unexplainedFailure: unexplainedFailure(failures, own.rows, settledAt),
      lastMessage: answers.messages.find((message) => message.job === job.name),
    },
  };
}

/** Compares Redshift's record with S3, job by job. */
export async function accountForFiles(
  task: Task,
  session: SqlSession,
  before: Memory,
  answers: FileAnswers,
): Promise<{ memory: Memory } & Pick<SqlMemory, 'fileRecord' | 'activity' | 'loadProofs'>> {
  const { asOf, record, loads } = answers;
  const inHand = jobsToCheck(task, before);
  const byJob = answersByJob(before, inHand, answers);
  const recorded = inHand.map((each) => takeRecord(each, byJob.get(each.job.name), asOf));

  // A scheduled check has listed already, but for the jobs that this look has only now revealed, or found again.
  const isNew = ({ job }: JobInHand) => {
    const sight = before.listings.find((each) => each.job === job.name)?.sight;
    return !sight || (sight.state === 'seen' && sight.asOf < job.firstSeenAt);
  };
  const listed = await listFiles(task, before, recorded, asOf, task.mode === 'scheduled' ? isNew : undefined);
  const deepened = task.mode === 'on-demand' ? await readDeeper(session, listed.jobs, byJob, asOf) : listed.jobs;

  const concluded = deepened.flatMap((each) => {
    const own = byJob.get(each.job.name);
    return own ? [{ ...conclude(each, own, answers, before, task.mode === 'audit'), bucket: own.rows[0]?.bucket }] : [];
  });
  const { jobs, sight: loadProofs } = await proveLoads(task, session, concluded, present(before.jobs));

  const namesWhere = (test: (own: JobAnswers) => boolean) =>
    [...byJob].filter(([, own]) => test(own)).map(([name]) => name);
  const hidden = nameFirst(namesWhere((own) => own.hidden));
  const gap =
    hidden && needsGrant(`SYS_COPY_JOB_DETAIL shows no file of ${hidden}, and this user may not be shown them.`);
  const readNow = Object.fromEntries(namesWhere((own) => own.recordSeen).map((name) => [name, asOf]));
  return {
    memory: { ...withLedgers(listed.memory, jobs), recordAsOf: { ...before.recordAsOf, ...readNow } },
    fileRecord: gap ? { state: 'seen', asOf, gap } : sightOf(record),
    activity: loads.state === 'blind' ? loads : { ...loads, value: concluded.map((each) => each.activity) },
    loadProofs,
  };
}

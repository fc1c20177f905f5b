import { tableOf } from '../files/copy-text.ts';
import { isOpen, type TrackedFile } from '../files/ledger.ts';
import { applyProofs, proofRange } from '../files/proofs.ts';
import type { JobActivity, JobFacts } from '../memory/facts.ts';
import { loadProofs, runningManualLoads } from '../observe/sql/load-statements.ts';
import type { SqlSession } from '../observe/sql/session.ts';
import { known, type Sight, sightOf } from '../reading.ts';
import type { Instant } from '../time.ts';
import { type JobInHand, LIMITS, type Task } from './task.ts';

interface Concluded {
  job: JobInHand;
  activity: JobActivity;
  /** The bucket that Redshift's record gives. */
  bucket?: string;
}

function needsProof(file: TrackedFile, { rules }: JobInHand, task: Task, now: Instant): boolean {
  if (task.mode === 'audit') return file.fate !== 'loaded' && file.fate !== 'out-of-scope';
  if (rules.manual && file.fate !== 'rejected' && file.fate !== 'overwritten') return false;
  return isOpen(file) && (file.fate !== 'queued' || now - file.fateAt > rules.stallMs);
}

/** Looks in the load history for a COPY, by hand or by a job, that has loaded any file which seems to be missing. */
export async function proveLoads(
  task: Task,
  session: SqlSession,
  concluded: Concluded[],
  allJobs: JobFacts[],
): Promise<{ jobs: JobInHand[]; sight?: Sight }> {
  const now = task.probe.runtime.now();
  const searches = concluded.map(({ job: each, activity, bucket: recorded }) => {
    const { job, ledger } = each;
    const bucket = ledger.location?.bucket ?? recorded ?? job.channel?.bucket;
    const table = activity.table ?? tableOf(job.target ?? '')?.name;
    const wanted = ledger.files.filter((file) => needsProof(file, each, task, now));
    const loadsElsewhere = (other: JobFacts) => other.name !== job.name && (!job.target || other.target !== job.target);
    const otherJobIds = wanted.length > 0 ? allJobs.filter(loadsElsewhere).flatMap(({ id }) => id ?? []) : [];
    const path = bucket && table ? { bucket, table, database: job.database, otherJobIds } : undefined;
    return { each, wanted, path, range: path && proofRange(path.bucket, wanted) };
  });
  const ranges = searches.flatMap(({ range }) => range ?? []);
  const unchanged = concluded.map(({ job }) => job);
  if (ranges.length === 0 || !session.answered) return { jobs: unchanged };

  const maxRows = LIMITS[task.mode].recordRows;
  // Asked first, so that a COPY which ends in between is seen one way or the other.
  const running = task.mode === 'audit' ? known(await session.run(runningManualLoads)) : undefined;
  const proofs = await session.run(loadProofs(ranges, maxRows));
  if (proofs.state === 'blind') return { jobs: unchanged, sight: proofs };
  const jobs = searches.map(({ each, wanted, path, range }) =>
    path && range ? { ...each, ledger: applyProofs(each.ledger, wanted, proofs.value, path) } : each,
  );
  const busy = running?.find(({ database, table }) =>
    searches.some(({ path, range }) => range && path?.database === database && path?.table === table),
  );
  if (busy) {
    const gap = { cause: `A manual COPY into ${busy.table} is running.`, cure: 'Try again when it has ended.' };
    return { jobs, sight: { state: 'seen', asOf: proofs.asOf, gap } };
  }
  // Manual loads come first, and a job's own loads show in its record, so only a cut among the former loses anything.
  if (proofs.value.length < maxRows || proofs.value.at(-1)?.jobId) return { jobs, sight: sightOf(proofs) };
  const cause = `SYS_LOAD_DETAIL has over ${maxRows} manual loads of the files in question, and not all were read.`;
  return {
    jobs,
    sight: { state: 'seen', asOf: proofs.asOf, gap: { cause, cure: 'Later looks read on.', transient: true } },
  };
}

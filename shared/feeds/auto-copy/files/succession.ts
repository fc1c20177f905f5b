// Gives each job its ledger. An unloaded file is still missing from its table when the job's id, name or prefix changes.

import { DAY_MS, type Instant, wholeSecond } from '../../../core/time.ts';
import type { Dated } from '../../../core/versions.ts';
import type { JobFacts, S3Location } from '../jobs/job.ts';
import { isSameTarget, type TargetTable, targetOfJob } from '../jobs/target.ts';
import { change, withState } from './file.ts';
import { type Ledger, revise } from './ledger.ts';

/** The newest version of a job, with the location that Redshift or the configuration gives. */
export type PlacedJob = Dated<JobFacts> & { isWatched: boolean; nameFirstSeenAt: Instant };

/** A job that replaces another may be created a while before that one is dropped. */
const OVERLAP_MS = DAY_MS;

const isSamePlace = (a: S3Location, b: S3Location) => a.bucket === b.bucket && a.prefix === b.prefix;
const unlessSame = <Value>(old: Value, fresh: Value) => (JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh);

/** What is not known of a job is taken to be unchanged, but never makes it another job's successor. */
function fits(ledger: Ledger, job: PlacedJob): boolean {
  const [table, isOwn] = [targetOfJob(job), ledger.job === job.name];
  if (isOwn && ledger.closedAt === undefined && ledger.loaders.at(-1)?.id === job.id && !job.location) return true;
  const samePlace = ledger.location && job.location ? isSamePlace(ledger.location, job.location) : isOwn;
  const isSameJob = isOwn && ledger.loaders.some(({ id }) => id === job.id);
  return samePlace && (isSameJob || (ledger.table && table ? isSameTarget(ledger.table, table) : isOwn));
}

function open(job: PlacedJob, former: Ledger | undefined, now: Instant): Ledger {
  const { arrivals = [], learned } = former ?? {};
  return {
    id: `${job.name} ${now}`,
    job: job.name,
    loaders: [],
    watchedFrom: now,
    files: [],
    shards: [],
    arrivals,
    learned,
  };
}

/** An earlier acknowledgement of the new job must not cover the old one's files. */
function handOver(ledger: Ledger, job: string, now: Instant): Ledger {
  if (ledger.job === job) return ledger;
  const files = ledger.files.map((file) => (file.foundAt === undefined ? file : change(file, { foundAt: now })));
  return revise(ledger, { job, files });
}

/** Redshift never loads the files that a dropped job had queued. */
function abandonQueue(ledger: Ledger, now: Instant): Ledger {
  const files = ledger.files.map((file) =>
    file.state === 'queued' ? withState(file, 'unseen', file.stateAt, now) : file,
  );
  return revise(ledger, { files });
}

function heldBy(before: Ledger, job: PlacedJob, now: Instant): Ledger {
  const { name, id, target, options, role, location = before.location } = job;
  const last = before.loaders.at(-1);
  const isNewLoader = id !== undefined && (last?.id !== id || last.name !== name);
  const others = before.loaders.filter((each) => each.id !== id || each.name !== name);
  const table = targetOfJob(job);
  const ledger = handOver(isNewLoader && last ? abandonQueue(before, now) : before, name, now);
  return revise(ledger, {
    loaders: isNewLoader ? [...others, { name, id }] : ledger.loaders,
    location: unlessSame(ledger.location, location),
    table: table
      ? unlessSame<TargetTable | undefined>(ledger.table, { ...table, schema: table.schema ?? ledger.table?.schema })
      : ledger.table,
    copy: id === undefined ? ledger.copy : unlessSame(ledger.copy, { target, options, role }),
    closedAt: undefined,
    formerHeir: before.closedAt !== undefined && before.job !== name ? before.job : before.formerHeir,
  });
}

function successorOf(ledger: Ledger, gone: PlacedJob, jobs: PlacedJob[]): PlacedJob | undefined {
  return jobs.find((job) => {
    const table = targetOfJob(job);
    const cameAfter = job.nameFirstSeenAt > gone.nameFirstSeenAt && job.nameFirstSeenAt >= gone.lastSeenAt - OVERLAP_MS;
    return cameAfter && table && ledger.table && isSameTarget(table, ledger.table);
  });
}

/**
 * A job takes over the ledger of its prefix and table, whoever had it. A ledger that no job holds is closed, and its
 * files are reported under the job of the same name, or, once that job is retired, under a new job on the same table.
 */
export function assignLedgers(ledgers: Ledger[], jobs: PlacedJob[], now: Instant): Ledger[] {
  const present = jobs.filter((job) => job.goneAt === undefined);
  const byName = new Map(jobs.map((job) => [job.name, job]));
  const holders = new Map<Ledger, PlacedJob>();
  const opened: Ledger[] = [];
  const ownOf = (job: PlacedJob) => ledgers.filter((ledger) => ledger.job === job.name);
  const openFirst = (some: Ledger[]) => some.toSorted((a, b) => (b.closedAt ?? now + 1) - (a.closedAt ?? now + 1));
  const claim = (job: PlacedJob, among: Ledger[]) => {
    const ledger = openFirst(among).find((each) => !holders.has(each) && fits(each, job));
    if (ledger) holders.set(ledger, job);
    return ledger !== undefined;
  };
  for (const job of present.filter((each) => !claim(each, ownOf(each)))) {
    if (job.isWatched && !claim(job, ledgers)) opened.push(heldBy(open(job, openFirst(ownOf(job))[0], now), job, now));
  }

  const watched = present.filter((job) => job.isWatched);
  const kept = ledgers.map((ledger) => {
    const holder = holders.get(ledger);
    if (holder) return heldBy(ledger, holder, now);
    const owner = byName.get(ledger.job);
    // Until it is retired, a dropped job goes on answering for its own prefix, where files may still arrive.
    const heir =
      owner?.goneAt === undefined ? owner : owner.isWatched ? undefined : successorOf(ledger, owner, watched);
    const dropped = abandonQueue(ledger, now);
    return heir ? revise(handOver(dropped, heir.name, now), { closedAt: ledger.closedAt ?? now }) : dropped;
  });
  return [...kept, ...opened];
}

/**
 * A job that is made again on its prefix, for another table, is noticed only at the next look. Its first record shows
 * from when on the files are the new table's.
 */
export function closeAtSuccessor(ledger: Ledger, all: Ledger[]): Ledger {
  const { closedAt, location, job } = ledger;
  if (closedAt === undefined || !location) return ledger;
  const others = all.filter((each) => each.job === job && each.location && isSamePlace(each.location, location));
  const next = others.find((each) => each.watchedFrom === closedAt);
  // A job that goes back to a table takes up that table's old ledger, whose scope began with an earlier job.
  const backAt = others.find((each) => each.closedAt === undefined)?.loaders.at(-1)?.firstModifiedAt ?? 0;
  const isBack = !next && backAt > Math.max(ledger.watchedFrom, ledger.lastRecordAt ?? 0);
  const from = isBack ? wholeSecond(backAt) : next?.lastRecordAt === undefined ? undefined : next.scopeFrom;
  if (from === undefined || from > closedAt) return ledger;
  const files = ledger.files.filter(
    ({ state, arrivedAt, was, loads }) => state !== 'pending' || arrivedAt < from || was || loads,
  );
  return revise(ledger, { files, closedAt: from - 1 });
}

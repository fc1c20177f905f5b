import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import type { JobFacts } from '../../../core/facts.ts';
import { needsGrant } from '../../../core/grant.ts';
import { groupBy } from '../../../core/group-by.ts';
import { databaseOf } from '../../../core/job-name.ts';
import { type Blindness, blindnessOf, known, type Reading, seen } from '../../../core/reading.ts';
import { nameFirst } from '../../../core/text.ts';
import type { LoadRow } from '../files/activity.ts';
import type { RecordRow } from '../files/record.ts';
import { type JobRow, jobDefinitions } from './job-definitions.ts';
import { type ChannelRow, fileRecord, jobChannels, type RecordQuery } from './job-statements.ts';

export interface JobReadings {
  jobs: Reading<JobFacts[]>;
  channels: Reading<ChannelRow[]>;
  record: Reading<RecordRow[]>;
}

/** Joins the readings of several databases. Whatever one of them could not show is a gap in the whole. */
function combine<Item>(first: Reading<Item[]>, others: Reading<Item[]>[]): Reading<Item[]> {
  const all = [first, ...others];
  const worked = all.find((each) => each.state === 'seen');
  if (!worked) return first;
  const items = all.flatMap((each) => known(each) ?? []);
  return seen(items, worked.asOf, all.map(blindnessOf).find(Boolean));
}

function keep<Item, Kept>(reading: Reading<Item[]>, choose: (items: Item[]) => Kept[]): Reading<Kept[]> {
  return reading.state === 'blind' ? reading : { ...reading, value: choose(reading.value) };
}

/** SYS_COPY_JOB names no database. If it turns out to show the whole warehouse, other views say which is whose. */
function placeJobs(rows: (JobRow & { database: string })[], channels: ChannelRow[], record: RecordRow[]): JobFacts[] {
  const recorded = new Map(record.map((row) => [row.jobId, databaseOf(row.job)]));
  const channelOf = (database: string, jobName: string) =>
    channels.find((each) => each.database === database && each.jobName === jobName);
  return [...groupBy(rows, (row) => `${row.id} ${row.jobName}`).values()].map((copies) => {
    const { jobName, ...job } =
      copies.find((each) => recorded.get(each.id ?? '') === each.database) ??
      copies.find((each) => channelOf(each.database, each.jobName)) ??
      copies[0];
    return { ...job, name: `${job.database}/${jobName}`, channel: channelFacts(channelOf(job.database, jobName)) };
  });
}

function channelFacts(row: ChannelRow | undefined): JobFacts['channel'] {
  return row && { arn: row.arn, bucket: row.bucket, state: row.state, jobState: row.jobState };
}

function assemble(definitions: Reading<JobFacts[]>, channels: ChannelRow[], asOf: number): Reading<JobFacts[]> {
  const defined = known(definitions) ?? [];
  const names = new Set(defined.map((each) => each.name));
  const hinted = channels.flatMap(({ database = '', jobName, ...rest }): JobFacts[] => {
    const name = `${database}/${jobName}`;
    return jobName && !names.has(name) ? [{ name, database, channel: rest }] : [];
  });
  if (hinted.length === 0) return definitions;
  const gap: Blindness =
    blindnessOf(definitions) ??
    needsGrant(`SYS_COPY_JOB does not show ${nameFirst(hinted.map((each) => each.name))}, though another view does.`);
  return seen([...defined, ...hinted], asOf, gap);
}

/**
 * Reads the job views in the database signed in to, then in each other database that anything says has jobs, and in those
 * that are `unasked`, since a job that has lost its integration and its history shows nowhere else. AWS does
 * not state the scope of these views, so one is asked again only where its first answer held nothing of that database.
 */
export async function readJobs(
  session: SqlSession,
  query: RecordQuery,
  expectedJobs: string[],
  loads: Promise<Reading<LoadRow[]>>,
  unasked: Promise<string[]>,
): Promise<JobReadings> {
  const asOf = session.probe.runtime.now();
  const home = session.signIn.database;
  const definedIn = async (database: string) =>
    keep(await session.run(jobDefinitions, database), (rows) => rows.map((row) => ({ ...row, database })));
  const [homeJobs, homeChannels, homeRecord, loadRows] = await Promise.all([
    definedIn(home),
    session.run(jobChannels),
    session.run(fileRecord(query)),
    loads,
  ]);

  const withChannels = new Set(known(homeChannels)?.map((row) => row.database ?? ''));
  const withRecord = new Set(known(homeRecord)?.map((row) => databaseOf(row.job)));
  const withLoads = known(loadRows)?.map((row) => row.database) ?? [];
  const databases = new Set([
    ...withChannels,
    ...withRecord,
    ...withLoads,
    ...expectedJobs.map(databaseOf),
    ...(await unasked),
  ]);

  async function readElsewhere(database: string) {
    const none = seen([], asOf);
    const jobs = await definedIn(database);
    // The history outlives a dropped database.
    if (jobs.state === 'blind' && jobs.noSuchDatabase) return { jobs: none, channels: none, record: none };
    const ask = Boolean(known(jobs)?.length);
    const [channels, record] = await Promise.all([
      ask && !withChannels.has(database) ? session.run(jobChannels, database) : none,
      ask && !withRecord.has(database) ? session.run(fileRecord(query), database) : none,
    ]);
    return {
      jobs,
      channels: keep<ChannelRow, ChannelRow>(channels, (rows) => rows.filter((row) => row.database === database)),
      record: keep<RecordRow, RecordRow>(record, (rows) => rows.filter((row) => databaseOf(row.job) === database)),
    };
  }

  const elsewhere = session.answered ? [...databases].filter((each) => each && each !== home) : [];
  const others = await pMap(elsewhere, readElsewhere, { concurrency: 4 });
  const channels = combine(
    homeChannels,
    others.map((each) => each.channels),
  );
  const record =
    homeRecord.state === 'blind'
      ? homeRecord
      : combine(
          homeRecord,
          others.map((each) => each.record),
        );
  const definitions = keep(
    combine(
      homeJobs,
      others.map((each) => each.jobs),
    ),
    (rows) => placeJobs(rows, known(channels) ?? [], known(record) ?? []),
  );
  return { jobs: assemble(definitions, known(channels) ?? [], asOf), channels, record };
}

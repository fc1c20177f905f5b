import pMap from 'p-map';
import type { SqlSession } from '../../../aws/data-api.ts';
import { databaseOf } from '../../../core/job-name.ts';
import { known, type Reading, seen } from '../../../core/reading.ts';
import type { LoadRow } from '../files/activity.ts';
import type { RecordRow } from '../files/record.ts';
import type { JobFacts } from '../jobs/job.ts';
import { type ChannelRow, joinReadings, mapItems, placeJobs, withJobsOfChannels } from '../state/job-readings.ts';
import type { RecordQuery } from '../state/record-query.ts';
import { jobDefinitions } from './job-definitions.ts';
import { fileRecord, jobChannels } from './job-statements.ts';

export interface JobReadings {
  jobs: Reading<JobFacts[]>;
  channels: Reading<ChannelRow[]>;
  record: Reading<RecordRow[]>;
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
  const asOf = session.aws.runtime.now();
  const home = session.signIn.database;
  const definedIn = async (database: string) =>
    mapItems(await session.run(jobDefinitions, database), (rows) => rows.map((row) => ({ ...row, database })));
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
      channels: mapItems<ChannelRow, ChannelRow>(channels, (rows) => rows.filter((row) => row.database === database)),
      record: mapItems<RecordRow, RecordRow>(record, (rows) => rows.filter((row) => databaseOf(row.job) === database)),
    };
  }

  const elsewhere = session.answered ? [...databases].filter((each) => each && each !== home) : [];
  const others = await pMap(elsewhere, readElsewhere, { concurrency: 4 });
  const channels = joinReadings(
    homeChannels,
    others.map((each) => each.channels),
  );
  const record =
    homeRecord.state === 'blind'
      ? homeRecord
      : joinReadings(
          homeRecord,
          others.map((each) => each.record),
        );
  const definitions = mapItems(
    joinReadings(
      homeJobs,
      others.map((each) => each.jobs),
    ),
    (rows) => placeJobs(rows, known(channels) ?? [], known(record) ?? []),
  );
  return { jobs: withJobsOfChannels(definitions, known(channels) ?? [], asOf), channels, record };
}

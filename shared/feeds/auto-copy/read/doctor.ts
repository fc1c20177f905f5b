// What `doctor` tries and counts for auto-copy.
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import pMap from 'p-map';
import { type AwsCall, tryCall } from '../../../aws/call.ts';
import { type Diagnostic, diagnosticOfFailure, optional } from '../../../core/diagnostic.ts';
import { readFailureOf } from '../../../core/reading.ts';
import { count, nameFirst } from '../../../core/text.ts';
import { DAY_MS } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import type { DoctorRules } from '../../interface/feed-kind.ts';
import { END_OF_LOG } from '../files/coverage.ts';
import { type AutoCopyState, isFromS3 } from '../state/state.ts';
import { completedLoads, loadTargets, skippedRows } from './completed-load-statements.ts';
import { jobDefinitions } from './job-definitions.ts';
import { fileRecord, jobChannels, jobMessages, localDatabases } from './job-statements.ts';
import { jobLoads, loadErrors, loadTotals, runningManualLoads } from './load-statements.ts';

function listings(state: AutoCopyState): Diagnostic[] {
  const all = Object.values(state.coverage).flatMap(({ listing }) => listing ?? []);
  const refused = all.flatMap(({ lastRead }) => readFailureOf(lastRead) ?? []);
  const trials = refused.map((readFailure) => diagnosticOfFailure('s3:ListBucket', readFailure));
  const listed = all.length - refused.length;
  if (listed > 0) trials.push({ name: 's3:ListBucket', verdict: 'pass', detail: count(listed, 'prefix', 'prefixes') });

  const unplaced = state.ledgers.filter(({ location }) => !location).map(({ job }) => job);
  if (unplaced.length === 0) return trials;
  const detail = `Redshift does not reveal the prefix of ${nameFirst(unplaced)}, so files that it never saw go unnoticed.`;
  const cure = 'Give each a `source: s3://bucket/prefix/` under `jobs:` in the configuration.';
  return [...trials, { name: 'the prefix of each job', verdict: 'warn', detail, cure }];
}

function unlistedBuckets(state: AutoCopyState): string[] {
  const listed = new Set(state.ledgers.map(({ location }) => location?.bucket));
  return present(state.integrations).flatMap(({ bucket }) => (bucket && !listed.has(bucket) ? bucket : []));
}

/** For buckets that no job could be seen to read, and that a check has therefore not listed. */
function tryBuckets(aws: AwsCall, buckets: string[]): Promise<Diagnostic[]> {
  const client = aws.runtime.client(S3Client, aws.place);
  async function tryBucket(Bucket: string): Promise<Diagnostic> {
    const command = new ListObjectsV2Command({ Bucket, MaxKeys: 1 });
    const diagnostic = await tryCall(aws, 's3:ListBucket', () => client.send(command, aws.options));
    const detail = [Bucket, diagnostic.detail].filter(Boolean).join(': ');
    return optional({ ...diagnostic, detail }, 'A job that reads this bucket will need it, at least for its prefix.');
  }
  return pMap(buckets, tryBucket, { concurrency: 5 });
}

const FEW_ROWS = 100;

const countIntegrations = (state: AutoCopyState) => present(state.integrations).filter(isFromS3).length;

export const autoCopyDoctor: DoctorRules<AutoCopyState> = {
  statements(_, now) {
    const since = now - DAY_MS;
    const spans = [{ from: since, through: END_OF_LOG }];
    return [
      jobDefinitions,
      jobChannels,
      localDatabases,
      fileRecord({ spans: new Map([['dev/example', spans]]), others: { named: ['example'] }, maxRows: FEW_ROWS }),
      jobMessages,
      jobLoads,
      loadErrors,
      loadTotals(since, now),
      completedLoads(
        [{ first: 'example/', last: 'example/\u{10fffd}', spans, table: 'example', onlyWithErrors: true }],
        FEW_ROWS,
      ),
      loadTargets([]),
      skippedRows([]),
      runningManualLoads,
    ];
  },
  describe: (state) =>
    `${count(countIntegrations(state), 'S3 integration')}, ${count(present(state.jobs).length, 'job')}`,
  diagnose: async (aws, state) => [...listings(state), ...(await tryBuckets(aws, unlistedBuckets(state)))],
  quotas: async (_, state) => [
    [present(state.jobs).length, 200, 'COPY JOBs'],
    [countIntegrations(state), 50, 'S3 event integrations'],
  ],
};

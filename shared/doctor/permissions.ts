import { DescribeClusterSnapshotsCommand, RedshiftClient } from '@aws-sdk/client-redshift';
import {
  GetRecoveryPointCommand,
  GetSnapshotCommand,
  RedshiftServerlessClient,
} from '@aws-sdk/client-redshift-serverless';
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import pMap from 'p-map';
import { failedCall, isRefusal, type Probe } from '../aws/call.ts';
import { listInboundIntegrations, listOwnIntegrations } from '../aws/integrations.ts';
import { readFreeMetrics } from '../aws/metrics.ts';
import { blindTrial, optional, type Trial, trialOf } from '../core/diagnostic.ts';
import { errorName } from '../core/errors.ts';
import type { Sight } from '../core/reading.ts';
import { HOUR_MS } from '../core/time.ts';
import type { Place } from '../core/warehouse.ts';

const NO_SUCH_ID = '00000000-0000-4000-8000-000000000000';
const NO_RESTORE_TIMES = 'Without it, a restore cannot be dated from its snapshot.';

/** Passes if IAM lets the call through, even for the service to say that there is no such thing. */
export async function tryCall({ place }: Probe<Place>, action: string, call: () => Promise<unknown>): Promise<Trial> {
  try {
    await call();
  } catch (error) {
    const gotThrough = !isRefusal(error) && /NotFound|Validation/.test(errorName(error));
    if (!gotThrough) return blindTrial(action, failedCall(action, error, place));
    return { name: action, verdict: 'pass', detail: 'not refused, though there was nothing to act on' };
  }
  return { name: action, verdict: 'pass' };
}

function trySnapshots(probe: Probe): Promise<Trial>[] {
  const { runtime, place, options } = probe;
  if (place.kind === 'cluster') {
    const command = new DescribeClusterSnapshotsCommand({ ClusterIdentifier: place.name, MaxRecords: 20 });
    const client = runtime.client(RedshiftClient, place);
    return [tryCall(probe, 'redshift:DescribeClusterSnapshots', () => client.send(command, options))];
  }
  const client = runtime.client(RedshiftServerlessClient, place);
  return [
    tryCall(probe, 'redshift-serverless:GetSnapshot', () =>
      client.send(new GetSnapshotCommand({ snapshotName: 'ingest-watch-doctor' }), options),
    ),
    tryCall(probe, 'redshift-serverless:GetRecoveryPoint', () =>
      client.send(new GetRecoveryPointCommand({ recoveryPointId: NO_SUCH_ID }), options),
    ),
  ];
}

/** The calls to AWS that are about the warehouse and run no SQL. */
export function tryControlPlane(probe: Probe, namespaceArn: string | undefined): Promise<Trial[]> {
  const named = (action: string) => (sight: Sight) => trialOf(action, sight);
  const from = probe.runtime.now() - HOUR_MS;
  const trials = [listOwnIntegrations(probe).then(named('redshift:DescribeIntegrations'))];
  if (namespaceArn) {
    trials.push(listInboundIntegrations(probe, namespaceArn).then(named('redshift:DescribeInboundIntegrations')));
  }
  if (probe.place.kind === 'workgroup') {
    trials.push(readFreeMetrics(probe, [], { loads: from, compute: from }).then(named('cloudwatch:GetMetricData')));
  }
  return Promise.all([...trials, ...trySnapshots(probe).map(async (each) => optional(await each, NO_RESTORE_TIMES))]);
}

/** For buckets that no job could be seen to read, and that a check has therefore not listed. */
export function tryBuckets(probe: Probe, buckets: string[]): Promise<Trial[]> {
  const client = probe.runtime.client(S3Client, probe.place);
  async function tryBucket(Bucket: string): Promise<Trial> {
    const command = new ListObjectsV2Command({ Bucket, MaxKeys: 1 });
    const trial = await tryCall(probe, 's3:ListBucket', () => client.send(command, probe.options));
    const detail = [Bucket, trial.detail].filter(Boolean).join(': ');
    return optional({ ...trial, detail }, 'A job that reads this bucket will need it, at least for its prefix.');
  }
  return pMap(buckets, tryBucket, { concurrency: 5 });
}

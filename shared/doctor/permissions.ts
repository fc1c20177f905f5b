import { DescribeClusterSnapshotsCommand, RedshiftClient } from '@aws-sdk/client-redshift';
import {
  GetRecoveryPointCommand,
  GetSnapshotCommand,
  RedshiftServerlessClient,
} from '@aws-sdk/client-redshift-serverless';
import { type Probe, tryCall } from '../aws/call.ts';
import { listInboundIntegrations, listOwnIntegrations } from '../aws/integrations.ts';
import { readFreeMetrics } from '../aws/metrics.ts';
import { optional, type Trial, trialOf } from '../core/diagnostic.ts';
import type { Sight } from '../core/reading.ts';
import { HOUR_MS } from '../core/time.ts';

const NO_SUCH_ID = '00000000-0000-4000-8000-000000000000';
const NO_RESTORE_TIMES = 'Without it, a restore cannot be dated from its snapshot.';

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

import { DescribeClusterSnapshotsCommand, RedshiftClient } from '@aws-sdk/client-redshift';
import {
  GetRecoveryPointCommand,
  GetSnapshotCommand,
  RedshiftServerlessClient,
} from '@aws-sdk/client-redshift-serverless';
import { type AwsCall, tryCall } from '../aws/call.ts';
import { listInboundIntegrations, listOwnIntegrations } from '../aws/integrations.ts';
import { readFreeMetrics } from '../aws/metrics.ts';
import { type Diagnostic, diagnosticOf, optional } from '../core/diagnostic.ts';
import type { ReadStatus } from '../core/reading.ts';
import { HOUR_MS } from '../core/time.ts';

const NO_SUCH_ID = '00000000-0000-4000-8000-000000000000';
const NO_RESTORE_TIMES = 'Without it, a restore cannot be dated from its snapshot.';

function trySnapshots(aws: AwsCall): Promise<Diagnostic>[] {
  const { runtime, place, options } = aws;
  if (place.kind === 'cluster') {
    const command = new DescribeClusterSnapshotsCommand({ ClusterIdentifier: place.name, MaxRecords: 20 });
    const client = runtime.client(RedshiftClient, place);
    return [tryCall(aws, 'redshift:DescribeClusterSnapshots', () => client.send(command, options))];
  }
  const client = runtime.client(RedshiftServerlessClient, place);
  return [
    tryCall(aws, 'redshift-serverless:GetSnapshot', () =>
      client.send(new GetSnapshotCommand({ snapshotName: 'ingest-watch-doctor' }), options),
    ),
    tryCall(aws, 'redshift-serverless:GetRecoveryPoint', () =>
      client.send(new GetRecoveryPointCommand({ recoveryPointId: NO_SUCH_ID }), options),
    ),
  ];
}

/** The calls to AWS that are about the warehouse and run no SQL. */
export function tryControlPlane(aws: AwsCall, namespaceArn: string | undefined): Promise<Diagnostic[]> {
  const named = (action: string) => (lastRead: ReadStatus) => diagnosticOf(action, lastRead);
  const from = aws.runtime.now() - HOUR_MS;
  const diagnostics = [listOwnIntegrations(aws).then(named('redshift:DescribeIntegrations'))];
  if (namespaceArn) {
    diagnostics.push(listInboundIntegrations(aws, namespaceArn).then(named('redshift:DescribeInboundIntegrations')));
  }
  if (aws.place.kind === 'workgroup') {
    diagnostics.push(readFreeMetrics(aws, [], { loads: from, compute: from }).then(named('cloudwatch:GetMetricData')));
  }
  return Promise.all([
    ...diagnostics,
    ...trySnapshots(aws).map(async (each) => optional(await each, NO_RESTORE_TIMES)),
  ]);
}

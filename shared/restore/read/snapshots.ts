import { DescribeClusterSnapshotsCommand, RedshiftClient } from '@aws-sdk/client-redshift';
import {
  GetRecoveryPointCommand,
  GetSnapshotCommand,
  paginateListRecoveryPoints,
  paginateListSnapshots,
  RedshiftServerlessClient,
} from '@aws-sdk/client-redshift-serverless';
import { type AwsCall, failedCall } from '../../aws/call.ts';
import { readPages } from '../../aws/integrations.ts';
import { errorName } from '../../core/errors.ts';
import { known, type Reading, seen } from '../../core/reading.ts';
import type { RestoreSource, Snapshot } from '../restore.ts';

export type NamedSnapshot = Snapshot & { source: RestoreSource };

async function describe({ runtime, place, options }: AwsCall, { kind, name, ownerAccount }: RestoreSource) {
  const isArn = name.startsWith('arn:');
  if (place.kind === 'cluster') {
    const command = new DescribeClusterSnapshotsCommand(isArn ? { SnapshotArn: name } : { SnapshotIdentifier: name });
    const { Snapshots = [] } = await runtime.client(RedshiftClient, place).send(command, options);
    return { created: Snapshots[0]?.SnapshotCreateTime };
  }
  const client = runtime.client(RedshiftServerlessClient, place);
  if (kind === 'recovery point') {
    const { recoveryPoint } = await client.send(new GetRecoveryPointCommand({ recoveryPointId: name }), options);
    return { created: recoveryPoint?.recoveryPointCreateTime, namespaceArn: recoveryPoint?.namespaceArn };
  }
  const command = new GetSnapshotCommand({ ...(isArn ? { snapshotArn: name } : { snapshotName: name }), ownerAccount });
  const { snapshot } = await client.send(command, options);
  return { created: snapshot?.snapshotCreateTime, namespaceArn: snapshot?.namespaceArn };
}

/** When a snapshot or recovery point was taken, and of what. The value is missing if there is no such thing. */
export async function readSnapshot(aws: AwsCall, source: RestoreSource): Promise<Reading<Snapshot | undefined>> {
  const { runtime, place } = aws;
  try {
    const { created, namespaceArn } = await describe(aws, source);
    return seen(created && { at: created.getTime(), namespaceArn }, runtime.now());
  } catch (error) {
    if (/NotFound|^ValidationException$/.test(errorName(error))) return seen(undefined, runtime.now());
    const serverless = `redshift-serverless:Get${source.kind === 'snapshot' ? 'Snapshot' : 'RecoveryPoint'}`;
    return failedCall(place.kind === 'cluster' ? 'redshift:DescribeClusterSnapshots' : serverless, error, place);
  }
}

/** A namespace's snapshots and recovery points, oldest first, as far as they may be listed. */
export async function listSnapshots(aws: AwsCall, namespaceName: string): Promise<NamedSnapshot[]> {
  const client = aws.runtime.client(RedshiftServerlessClient, aws.place);
  const snapshotPages = paginateListSnapshots({ client }, { namespaceName }, aws.options);
  const pointPages = paginateListRecoveryPoints({ client }, { namespaceName }, aws.options);
  const [snapshots, points] = await Promise.all([
    readPages(aws, 'redshift-serverless:ListSnapshots', snapshotPages, (page) => page.snapshots),
    readPages(aws, 'redshift-serverless:ListRecoveryPoints', pointPages, (page) => page.recoveryPoints),
  ]);
  const named = (kind: RestoreSource['kind'], name?: string, created?: Date, namespaceArn?: string) =>
    name && created ? [{ source: { kind, name }, at: created.getTime(), namespaceArn }] : [];
  return [
    ...(known(snapshots) ?? [])
      .filter((each) => each.status === 'AVAILABLE')
      .flatMap((each) => named('snapshot', each.snapshotName, each.snapshotCreateTime, each.namespaceArn)),
    ...(known(points) ?? []).flatMap((each) =>
      named('recovery point', each.recoveryPointId, each.recoveryPointCreateTime, each.namespaceArn),
    ),
  ].sort((a, b) => a.at - b.at);
}

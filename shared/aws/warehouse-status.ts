import { type Cluster, DescribeClustersCommand, RedshiftClient } from '@aws-sdk/client-redshift';
import {
  GetNamespaceCommand,
  GetWorkgroupCommand,
  RedshiftServerlessClient,
} from '@aws-sdk/client-redshift-serverless';
import { errorName } from '../core/errors.ts';
import type { WarehouseFacts } from '../core/facts.ts';
import { type Reading, seen } from '../core/reading.ts';
import { type AwsCall, failedCall } from './call.ts';

const GONE: WarehouseFacts = { status: 'not found', condition: 'gone' };
const DOWN = /^(paus|delet|final-snapshot|storage-full|incompatible|hardware-failure|failed)/;
const CHANGING = /^(creating|modifying|rebooting|renaming|resizing|resuming|restoring|rotating|updating|cancelling)/;

function conditionOf(status: string): WarehouseFacts['condition'] {
  if (status.startsWith('available')) return 'available';
  if (DOWN.test(status)) return 'down';
  return CHANGING.test(status) ? 'changing' : 'unrecognised';
}

function clusterFacts(cluster: Cluster): WarehouseFacts {
  const status =
    cluster.ClusterAvailabilityStatus === 'Failed' ? 'failed' : (cluster.ClusterStatus ?? '').toLowerCase();
  return {
    status,
    condition: conditionOf(status),
    namespaceArn: cluster.ClusterNamespaceArn,
    firstDatabase: cluster.DBName,
    createdAt: cluster.ClusterCreateTime?.getTime(),
    restoreStatus: cluster.RestoreStatus?.Status,
    multiAz: /^enabled$/i.test(cluster.MultiAZ ?? '') || undefined,
  };
}

async function readCluster({ runtime, place, options }: AwsCall): Promise<Reading<WarehouseFacts>> {
  try {
    const command = new DescribeClustersCommand({ ClusterIdentifier: place.name });
    const [cluster] = (await runtime.client(RedshiftClient, place).send(command, options)).Clusters ?? [];
    return seen(cluster ? clusterFacts(cluster) : GONE, runtime.now());
  } catch (error) {
    if (errorName(error) === 'ClusterNotFoundFault') return seen(GONE, runtime.now());
    return failedCall('redshift:DescribeClusters', error, place);
  }
}

async function readWorkgroup({ runtime, place, options }: AwsCall): Promise<Reading<WarehouseFacts>> {
  const client = runtime.client(RedshiftServerlessClient, place);
  let action = 'GetWorkgroup';
  try {
    const { workgroup } = await client.send(new GetWorkgroupCommand({ workgroupName: place.name }), options);
    action = 'GetNamespace';
    const namespaceName = workgroup?.namespaceName;
    const { namespace } = await client.send(new GetNamespaceCommand({ namespaceName }), options);
    const status = ((workgroup?.status === 'AVAILABLE' ? namespace?.status : workgroup?.status) ?? '').toLowerCase();
    const facts = {
      status,
      condition: conditionOf(status),
      namespaceArn: namespace?.namespaceArn,
      namespaceName,
      workgroupId: workgroup?.workgroupId,
      firstDatabase: namespace?.dbName,
      baseRpu: Math.max(0, workgroup?.baseCapacity ?? 0) || undefined,
      patch: workgroup?.patchVersion,
      createdAt: namespace?.creationDate?.getTime(),
    };
    return seen(facts, runtime.now());
  } catch (error) {
    // A name that AWS does not accept is one that no workgroup has.
    if (/^(ResourceNotFound|Validation)Exception$/.test(errorName(error))) return seen(GONE, runtime.now());
    return failedCall(`redshift-serverless:${action}`, error, place);
  }
}

export function readWarehouseStatus(aws: AwsCall): Promise<Reading<WarehouseFacts>> {
  return aws.place.kind === 'cluster' ? readCluster(aws) : readWorkgroup(aws);
}

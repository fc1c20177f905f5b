import type * as Api from '@aws-sdk/client-redshift-serverless';
import { type Snapshot, snapshotArn } from '../model/snapshot.ts';
import type { Warehouse } from '../model/warehouse.ts';
import { type Call, fail, paginate, type Service } from './service.ts';

const PAGE = { min: 1, max: 100, error: 'ValidationException' };

const workgroups = ({ region }: Call) => region.warehousesOfKind('workgroup');
const notFound = (what: string) => fail('ResourceNotFoundException', `${what} was not found.`, 404);

function named(call: Call, field: 'name' | 'namespace', name = ''): Warehouse {
  if (!/^[a-z0-9-]{3,64}$/.test(name)) fail('ValidationException', `The name '${name}' fails to satisfy a constraint.`);
  const kind = field === 'name' ? 'workgroup' : 'namespace';
  return workgroups(call).find((each) => each[field] === name) ?? notFound(`Serverless ${kind} ${name}`);
}

function workgroupOf(warehouse: Warehouse): Api.Workgroup {
  return {
    workgroupName: warehouse.name,
    workgroupId: warehouse.id,
    workgroupArn: warehouse.arn,
    namespaceName: warehouse.namespace,
    status: warehouse.status.toUpperCase() as Api.WorkgroupStatus,
    baseCapacity: warehouse.quirks.reportsCapacity ? warehouse.rpu : -1,
    patchVersion: String(warehouse.patch),
    creationDate: new Date(warehouse.createdAt),
  };
}

function namespaceOf(warehouse: Warehouse): Api.Namespace {
  return {
    namespaceName: warehouse.namespace,
    namespaceId: warehouse.namespaceId,
    namespaceArn: warehouse.namespaceArn,
    dbName: warehouse.database,
    status: warehouse.status.toUpperCase() as Api.NamespaceStatus,
    creationDate: new Date(warehouse.createdAt),
  };
}

function snapshotOf(snapshot: Snapshot): Api.Snapshot {
  const { namespace: namespaceName, namespaceArn, region } = snapshot.warehouse;
  return {
    snapshotName: snapshot.name,
    snapshotArn: snapshotArn(snapshot),
    snapshotCreateTime: new Date(snapshot.at),
    ownerAccount: region.account,
    namespaceName,
    namespaceArn,
    status: 'AVAILABLE',
  };
}

function recoveryPointOf({ id, at, warehouse }: Snapshot): Api.RecoveryPoint {
  const { namespace: namespaceName, namespaceArn, name: workgroupName } = warehouse;
  return { recoveryPointId: id, recoveryPointCreateTime: new Date(at), namespaceName, namespaceArn, workgroupName };
}

function listed(call: Call, field: 'snapshots' | 'recoveryPoints', input: Api.ListRecoveryPointsRequest) {
  const { namespaceName, namespaceArn, startTime, endTime } = input;
  const owners = workgroups(call).filter(
    (each) =>
      (!namespaceName || each.namespace === namespaceName) && (!namespaceArn || each.namespaceArn === namespaceArn),
  );
  const inRange = ({ at }: Snapshot) => at >= (startTime?.getTime() ?? at) && at <= (endTime?.getTime() ?? at);
  const found = owners.flatMap((owner) => owner[field].filter(inRange));
  return paginate(found, input.nextToken, input.maxResults, PAGE);
}

const operations = {
  GetWorkgroup({ workgroupName }: Api.GetWorkgroupRequest, call: Call): Api.GetWorkgroupResponse {
    const warehouse = named(call, 'name', workgroupName);
    call.authorize(warehouse.arn);
    return { workgroup: workgroupOf(warehouse) };
  },

  GetNamespace({ namespaceName }: Api.GetNamespaceRequest, call: Call): Api.GetNamespaceResponse {
    const warehouse = named(call, 'namespace', namespaceName);
    call.authorize(warehouse.namespaceArn);
    return { namespace: namespaceOf(warehouse) };
  },

  ListWorkgroups({ nextToken, maxResults }: Api.ListWorkgroupsRequest, call: Call): Api.ListWorkgroupsResponse {
    call.authorize('*');
    const { page, next } = paginate(workgroups(call), nextToken, maxResults, PAGE);
    return { workgroups: page.map(workgroupOf), nextToken: next };
  },

  ListNamespaces({ nextToken, maxResults }: Api.ListNamespacesRequest, call: Call): Api.ListNamespacesResponse {
    call.authorize('*');
    const { page, next } = paginate(workgroups(call), nextToken, maxResults, PAGE);
    return { namespaces: page.map(namespaceOf), nextToken: next };
  },

  GetSnapshot({ snapshotName, snapshotArn: arn }: Api.GetSnapshotRequest, call: Call): Api.GetSnapshotResponse {
    const all = workgroups(call).flatMap(({ snapshots }) => snapshots);
    const found = all.find((each) => each.name === snapshotName || snapshotArn(each) === arn);
    if (!found) call.authorize(call.region.arn('redshift-serverless', 'snapshot/unknown'));
    const snapshot = found ?? notFound(`Snapshot ${snapshotName ?? arn}`);
    call.authorize(snapshotArn(snapshot));
    return { snapshot: snapshotOf(snapshot) };
  },

  GetRecoveryPoint({ recoveryPointId }: Api.GetRecoveryPointRequest, call: Call): Api.GetRecoveryPointResponse {
    const all = workgroups(call).flatMap(({ recoveryPoints }) => recoveryPoints);
    call.authorize(call.region.arn('redshift-serverless', `recoverypoint/${recoveryPointId}`));
    const point = all.find(({ id }) => id === recoveryPointId) ?? notFound(`Recovery point ${recoveryPointId}`);
    return { recoveryPoint: recoveryPointOf(point) };
  },

  ListSnapshots(input: Api.ListSnapshotsRequest, call: Call): Api.ListSnapshotsResponse {
    call.authorize(call.region.arn('redshift-serverless', 'snapshot/*'));
    const { page, next } = listed(call, 'snapshots', input);
    return { snapshots: page.map(snapshotOf), nextToken: next };
  },

  ListRecoveryPoints(input: Api.ListRecoveryPointsRequest, call: Call): Api.ListRecoveryPointsResponse {
    call.authorize(call.region.arn('redshift-serverless', 'recoverypoint/*'));
    const { page, next } = listed(call, 'recoveryPoints', input);
    return { recoveryPoints: page.map(recoveryPointOf), nextToken: next };
  },
};

export const redshiftServerless: Service = { name: 'redshift-serverless', operations };

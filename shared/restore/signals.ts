import type { Instant } from '../core/time.ts';
import type { Warehouse } from '../core/warehouse.ts';
import type { RestoreSignal, RestoreSource } from './restore.ts';

/** The calls that restore each kind of warehouse, whole or one table of it. */
export const RESTORE_CALLS = {
  workgroup: {
    whole: ['RestoreFromSnapshot', 'RestoreFromRecoveryPoint'],
    table: ['RestoreTableFromSnapshot', 'RestoreTableFromRecoveryPoint'],
  },
  cluster: { whole: ['RestoreFromClusterSnapshot'], table: ['RestoreTableFromClusterSnapshot'] },
};

/** A signal, and whatever it says of the warehouse that it is about. */
export interface AddressedSignal {
  signal: RestoreSignal;
  kind: Warehouse['kind'];
  /** The warehouse's name, or its namespace's name or ARN. */
  names: string[];
}

type Json = Record<string, unknown>;

const asObject = (value: unknown): Json => (typeof value === 'object' && value !== null ? (value as Json) : {});
const asText = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);

function sourceOf(request: Json): RestoreSource | undefined {
  const recoveryPoint = asText(request.recoveryPointId);
  if (recoveryPoint) return { kind: 'recovery point', name: recoveryPoint };
  const name = asText(request.snapshotArn) ?? asText(request.snapshotName) ?? asText(request.snapshotIdentifier);
  return name === undefined ? undefined : { kind: 'snapshot', name, ownerAccount: asText(request.ownerAccount) };
}

/** Reads a CloudTrail record. A refused call is no restore, and nor is another service's call of the same name. */
export function signalOfCall(value: unknown, at: Instant): AddressedSignal | undefined {
  const record = asObject(value);
  const kind = record.eventSource === 'redshift.amazonaws.com' ? 'cluster' : 'workgroup';
  if (record.errorCode || !/^redshift(-serverless)?\./.test(String(record.eventSource))) return undefined;
  const isTable = RESTORE_CALLS[kind].table.includes(String(record.eventName));
  if (!isTable && !RESTORE_CALLS[kind].whole.includes(String(record.eventName))) return undefined;

  const [request, identity] = [asObject(record.requestParameters), asObject(record.userIdentity)];
  const namespace = asObject(asObject(record.responseElements).namespace);
  // A namespace may share its name with another's workgroup, so the workgroup's name stands alone where it is given.
  const named = asText(request.workgroupName) ?? asText(request.clusterIdentifier)?.toLowerCase();
  const namespaces = [asText(namespace.namespaceArn), asText(request.namespaceName)];
  return {
    kind,
    names: named ? [named] : namespaces.flatMap((each) => (each ? namespaceName(each) : [])),
    signal: {
      kind: 'call',
      id: asText(record.eventID) ?? String(at),
      at,
      by: asText(identity.arn) ?? asText(identity.invokedBy),
      source: sourceOf(request),
      optedOut: String(request.maintainIntegration) === 'false',
      table: isTable ? (asText(request.newTableName) ?? 'a new table') : undefined,
    },
  };
}

function namespaceName(nameOrArn: string): string {
  return `namespace ${nameOrArn}`;
}

function stringsIn(value: unknown): string[] {
  return typeof value === 'string' ? [value] : Object.values(asObject(value)).flatMap(stringsIn);
}

function endingIn(text: string): 'completed' | 'failed' | undefined {
  const id = /REDSHIFT-SERVERLESS-EVENT-(100[4-7])\b/.exec(text)?.[1];
  if (id) return id === '1004' || id === '1006' ? 'completed' : 'failed';
  const verb = /restore from (?:snapshot|recovery point).*\s(completed successfully|failed)(?![\w-])/i.exec(text)?.[1];
  return verb === undefined ? undefined : /^failed/i.test(verb) ? 'failed' : 'completed';
}

/** Reads a Serverless management event or an integration event. Their keys are not published, so only text counts. */
export function signalOfEvent(detail: unknown, resources: unknown, at: Instant): AddressedSignal | undefined {
  const text = [...stringsIn(detail), ...stringsIn(resources)].join('\n');
  const mentioned = /REDSHIFT-INTEGRATION-EVENT-00(12|25)\b/.test(text) || isRestoreOfTarget(asObject(detail));
  const kind = endingIn(text) ?? (mentioned ? 'mentioned' : undefined);
  if (!kind) return undefined;
  const arns = text.match(/arn:[\w-]+:redshift-serverless:[\w-]+:\d+:namespace\/[\w-]+/g) ?? [];
  const named = [...text.matchAll(/\bnamespace:? +["']?([a-z0-9-]{3,64})/g)].flatMap((match) => match[1] ?? []);
  return { kind: 'workgroup', signal: { kind, at }, names: (arns.length > 0 ? arns : named).map(namespaceName) };
}

/** A source database can be restored too, and a table can be named `restore_log`. */
function isRestoreOfTarget({ integrationStatus, eventDescription }: Json): boolean {
  const description = asText(eventDescription) ?? '';
  const namesTarget = /\b(namespace|target|serverless|data warehouse)\b/i.test(description);
  const namesRestore = /\brestored?\b/i.test(description) && /snapshot|recovery point/i.test(description);
  return integrationStatus !== undefined && namesTarget && namesRestore;
}

export function isAbout(
  { kind, names }: Omit<AddressedSignal, 'signal'>,
  warehouse: Warehouse,
  namespaces: (string | undefined)[] = [],
): boolean {
  const own = [warehouse.name, ...namespaces.flatMap((each) => (each ? namespaceName(each) : []))];
  return kind === warehouse.kind && names.some((name) => own.includes(name));
}

/** Where API calls go. Without `roleArn` they use the caller's own credentials. */
export interface Place {
  region: string;
  roleArn?: string;
}

export interface Warehouse extends Place {
  kind: 'workgroup' | 'cluster';
  name: string;
  account: string;
}

/** Keeps warehouses of one name apart in state, queues, metrics and alarms. */
export function warehouseId({ account, region, kind, name }: Warehouse): string {
  return `${account}/${region}/${kind}/${name}`;
}

/** `workgroup analytics-wg (123456789012, us-east-1)`. */
export function describeWarehouse({ kind, name, account, region }: Warehouse): string {
  return `${kind} ${name} (${account}, ${region})`;
}

export type Home = { account: string; region: string };

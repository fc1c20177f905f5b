import { allow, type PolicyStatement, type Scope } from '../../../aws/iam.ts';
import type { WarehouseConfig } from '../../../config/schema.ts';

/** Without `buckets`, only Redshift knows where the jobs read from. */
function bucketsOf({ buckets, jobs = {} }: Partial<WarehouseConfig>): string[] {
  const sources = Object.values(jobs).flatMap(({ source }) => source?.split('/')[2] ?? []);
  return buckets ? [...buckets, ...sources] : ['*'];
}

export function listingPermissions({ partition }: Scope, warehouse: Partial<WarehouseConfig>): PolicyStatement[] {
  const buckets = bucketsOf(warehouse).map((bucket) => `arn:${partition}:s3:::${bucket}`);
  return buckets.length > 0 ? [allow(['s3:ListBucket'], buckets)] : [];
}

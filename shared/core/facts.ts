// What AWS's control plane and metrics say of a warehouse, with no SQL.
import type { Instant } from './time.ts';

export interface WarehouseFacts {
  /** As AWS words it, in lower case. */
  status: string;
  condition: 'available' | 'changing' | 'down' | 'gone' | 'unrecognised';
  /** What integrations name as their target. */
  namespaceArn?: string;
  namespaceName?: string;
  workgroupId?: string;
  firstDatabase?: string;
  baseRpu?: number;
  patch?: string;
  createdAt?: Instant;
  /** A cluster's `RestoreStatus`. */
  restoreStatus?: string;
  multiAz?: true;
}

export interface IntegrationFacts {
  arn: string;
  id: string;
  /** Its own name, else the last part of its source's ARN. */
  name: string;
  sourceArn: string;
  source: 's3' | 'dynamodb' | 'application' | 'database';
  bucket?: string;
  status: string;
  /** Each message is cut down to its known phrases and names. */
  errors: { code: string; message?: string }[];
  createdAt?: Instant;
}

export interface MetricPoint {
  at: Instant;
  value: number;
}

/** AWS's own metrics for a Serverless workgroup. Series are oldest first, and counts are per five minutes. */
export interface FreeMetrics {
  /** Missing when they were not asked for. */
  loads?: { succeeded: MetricPoint[]; failed: MetricPoint[] };
  computeSeconds: MetricPoint[];
  /** In RPUs. */
  computeCapacity: MetricPoint[];
  /** A point for each minute and type of query. */
  queriesRunning?: MetricPoint[];
  integrations: {
    id: string;
    lagSeconds?: MetricPoint;
    state?: MetricPoint;
    failedTables?: number;
    /** The minutes in which tables were found to hold duplicates, and how many. It says nothing of those found before. */
    duplicatesFound?: MetricPoint[];
  }[];
}

export type KnownIntegration = IntegrationFacts & { statusSince: Instant };

export interface DatabaseUser {
  name: string;
  /** It is a superuser, or holds `sys:monitor`. */
  seesAll: boolean;
}

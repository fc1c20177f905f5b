import { SECOND } from '../clock.ts';
import type { CopyJob } from '../model/copy-job.ts';
import type { Integration, SourceKind } from '../model/integration.ts';
import { LOADER_USER_ID } from '../model/loads.ts';
import type { Warehouse } from '../model/warehouse.ts';
import type { Row, ViewName } from './views.ts';

/** Who is signed in, and where. */
export interface Connection {
  warehouse: Warehouse;
  database: string;
  user: string;
}

export const CONNECTED_USER_ID = 107;

const SOURCE_NAMES: Record<SourceKind, string> = {
  s3: 'S3_EVENT_NOTIFICATIONS',
  'aurora-mysql': 'MySQL',
  'aurora-postgresql': 'PostgreSQL',
  dynamodb: 'DynamoDB',
};

function jobRow({ id, definition, createdAt, warehouse: { region } }: CopyJob): Row {
  const { name, table, source, options, auto } = definition;
  const role = `arn:${region.partition}:iam::${region.account}:role/redshift-loader`;
  // Redshift blanks the role in the text that it keeps.
  const copy = `COPY ${table} FROM '${source.replaceAll("'", "''")}' IAM_ROLE '' ${options}`;
  const stored = { copy, role, ...definition.stored };
  return {
    job_id: id,
    job_name: name,
    iam_role: stored.role,
    job_text: stored.copy,
    is_auto: Number(auto),
    on_error_suspend: 0,
    data_source: source,
    copy_query: stored.copy,
    job_create_time: createdAt,
  };
}

function channelRows({ integration, bucket, definition }: CopyJob): Row[] {
  if (!integration?.exists) return [];
  const idle = integration.status === 'creating' ? 'Pending' : 'Inactive';
  return [
    {
      job_owner: LOADER_USER_ID,
      channel_arn: integration.arn,
      bucket: bucket.name,
      channel_state: integration.delivers ? 'Established' : idle,
      db_name: definition.database,
      job_name: definition.name,
      job_state: integration.delivers ? 0 : 1,
    },
  ];
}

function integrationRows({ id, kind, status, replicas, warehouse }: Integration): Row[] {
  const now = warehouse.clock.now();
  const common = { integration_id: id, source: SOURCE_NAMES[kind] };
  if (replicas.size === 0) return [{ ...common, target_database: '', state: 'PendingDbConnectState' }];
  return [...replicas.values()].map((replica) => {
    const { replicated, failed, lagMsAt } = replica.sample();
    return {
      ...common,
      target_database: replica.name,
      state: status === 'failed' ? 'ErrorState' : replica.state,
      current_lag: lagMsAt(now),
      last_replicated_checkpoint: '{"txn_seq":9834,"txn_id":126597515}',
      total_tables_replicated: replicated,
      total_tables_failed: failed,
      creation_time: replica.createdAt,
      refresh_interval: replica.refreshIntervalMs / SECOND,
      source_database: replica.name,
      is_history_mode: false,
      latest_detected_change_time: now,
      latest_applied_change_time: now - lagMsAt(now),
      auto_remediation: false,
      latest_shipped_source_commit_time: now,
    };
  });
}

/** The views that show the present, and so are worked out for each statement. */
export const PRESENT_VIEWS: Partial<Record<ViewName, (connection: Connection) => Row[]>> = {
  sys_copy_job: ({ warehouse, database }) =>
    [...warehouse.jobs].filter((job) => job.definition.database === database).map(jobRow),
  svv_copy_job_integrations: ({ warehouse }) => [...warehouse.jobs].flatMap(channelRows),
  svv_integration: ({ warehouse }) => [...warehouse.integrations].flatMap(integrationRows),
  svv_redshift_databases: ({ warehouse }) =>
    [...warehouse.databases].map((name) => ({ database_name: name, database_owner: 1, database_type: 'local' })),
  svv_user_info: ({ warehouse, user }) => [
    {
      user_name: user,
      user_id: CONNECTED_USER_ID,
      superuser: warehouse.grantOf(user) === 'superuser',
      syslog_access: 'RESTRICTED',
    },
  ],
  svv_user_grants: ({ warehouse, user }) =>
    warehouse.grantOf(user) === 'monitor'
      ? [{ user_id: CONNECTED_USER_ID, user_name: user, role_id: 105, role_name: 'sys:monitor', admin_option: false }]
      : [],
};

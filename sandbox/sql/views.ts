import type { Quirks } from '../model/quirks.ts';

/** A timestamp is held as milliseconds since the epoch. A column that is left out is NULL. */
export type Row = Record<string, string | number | boolean | undefined>;

export interface Column {
  name: string;
  type: string;
  /** The width of a char column. */
  maxBytes?: number;
}

/** The columns of AWS's reference pages, in their order. char(n) stays, so that values come back padded. */
const DEFINITIONS = {
  sys_load_history: `user_id integer, query_id bigint, transaction_id bigint, session_id integer, database_name text,
    status text, table_name text, start_time timestamp, end_time timestamp, duration bigint, data_source text,
    file_format text, loaded_rows bigint, loaded_bytes bigint, source_file_count integer, source_file_bytes bigint,
    file_count_scanned integer, file_bytes_scanned bigint, error_count bigint, copy_job_id bigint`,
  sys_load_error_detail: `user_id integer, query_id bigint, transaction_id bigint, session_id integer,
    database_name char(64), table_id integer, start_time timestamp, file_name char(256), line_number bigint,
    column_name char(127), column_type char(10), column_length char(10), position integer, error_code integer,
    error_message char(512)`,
  sys_load_detail: `user_id integer, query_id integer, file_name char(256), bytes_scanned integer,
    lines_scanned integer, record_time timestamp, splits_scanned integer, start_time timestamp, end_time timestamp,
    file_etag char(256), file_last_modified timestamp`,
  sys_copy_job: `job_id bigint, job_name char(128), iam_role char(128), job_text char(256), is_auto integer,
    on_error_suspend integer, data_source text, copy_query text, job_create_time timestamp`,
  sys_copy_job_detail: `user_id integer, database_name text, job_id integer, job_name text, file_location text,
    file_name text, file_size bigint, file_etag text, job_text char(256), modification_time timestamp,
    enqueue_time timestamp, status text`,
  sys_copy_job_info: `job_id bigint, job_name char(128), database_name char(128), record_time timestamp,
    message char(512)`,
  svv_copy_job_integrations: `job_owner integer, channel_arn varchar(128), bucket text, channel_state varchar(128),
    db_name varchar(128), job_name text, job_state integer`,
  svv_integration: `integration_id char(128), target_database char(128), source char(128), state char(128),
    current_lag bigint, last_replicated_checkpoint char(128), total_tables_replicated integer,
    total_tables_failed integer, creation_time timestamp, refresh_interval integer, source_database char(128),
    is_history_mode boolean, latest_detected_change_time timestamp, latest_applied_change_time timestamp,
    auto_remediation boolean, latest_shipped_source_commit_time timestamp`,
  svv_integration_table_state: `integration_id char(128), target_database char(128), schema_name char(128),
    table_name char(128), table_state char(128), table_last_replicated_checkpoint char(128), reason char(256),
    last_updated_timestamp timestamp, table_rows bigint, table_size bigint, is_history_mode boolean`,
  sys_integration_table_state_change: `integration_id char(128), database_name char(128), schema_name char(128),
    table_name char(128), new_state char(128), table_last_replicated_checkpoint char(128),
    state_change_reason char(256), record_time timestamp`,
  sys_query_history: `user_id integer, query_id bigint, query_label char(320), transaction_id bigint,
    session_id integer, database_name char(128), query_type char(32), status char(10), start_time timestamp,
    end_time timestamp, error_message char(512), query_text char(4000)`,
  sys_query_detail: `user_id integer, query_id bigint, metrics_level char(32), step_name char(32), table_id integer,
    table_name char(136), start_time timestamp, end_time timestamp, output_rows bigint`,
  svv_redshift_databases: 'database_name varchar(128), database_owner integer, database_type varchar(32)',
  svv_user_info: 'user_name text, user_id integer, superuser boolean, syslog_access text',
  svv_user_grants: 'user_id integer, user_name text, role_id integer, role_name text, admin_option boolean',
};

export type ViewName = keyof typeof DEFINITIONS;

export const VIEW_NAMES = Object.keys(DEFINITIONS) as ViewName[];

/** A user without a grant is refused these. The others show such a user their own rows, which here are none. */
export const SUPERUSER_VIEWS: ViewName[] = [
  'svv_integration',
  'svv_integration_table_state',
  'sys_integration_table_state_change',
];

/** The column by which each log forgets after seven days. */
export const EXPIRES_BY: Partial<Record<ViewName, string>> = {
  sys_load_history: 'start_time',
  sys_load_error_detail: 'start_time',
  sys_load_detail: 'start_time',
  sys_query_history: 'start_time',
  sys_query_detail: 'start_time',
  sys_copy_job_detail: 'enqueue_time',
  sys_copy_job_info: 'record_time',
  sys_integration_table_state_change: 'record_time',
};

function parseColumn(definition: string): Column {
  const [name = '', type = ''] = definition.trim().split(' ');
  const width = /^char\((\d+)\)/.exec(type)?.[1];
  return { name, type, maxBytes: width === undefined ? undefined : Number(width) };
}

export const COLUMNS = Object.fromEntries(
  VIEW_NAMES.map((view) => [view, DEFINITIONS[view].split(',').map(parseColumn)]),
) as Record<ViewName, Column[]>;

function absentColumns(view: ViewName, { jobView, fileView, olderPatch }: Quirks): string[] {
  const last = (count: number) => COLUMNS[view].slice(-count).map(({ name }) => name);
  if (view === 'sys_copy_job' && jobView === 'documented') return last(3);
  if (view === 'sys_copy_job' && jobView === 'with-source') return last(1);
  if (view === 'sys_copy_job' && jobView === 'without-job-text') return ['job_text'];
  if (view === 'sys_copy_job_detail' && fileView === 'sample') return ['job_text'];
  if (view === 'svv_integration' && olderPatch) return last(4);
  if (view === 'sys_load_detail' && olderPatch) return last(2);
  return [];
}

/** How a view differs from its reference page on a warehouse with these quirks. */
export function shapeOf(view: ViewName, quirks: Quirks) {
  return {
    absent: [...absentColumns(view, quirks), ...(quirks.missingColumns[view] ?? [])],
    oneLetterStatus: view === 'sys_copy_job_detail' && quirks.fileView === 'documented',
    extraColumn: quirks.extraColumn,
  };
}

/** The select list that gives a view this shape. */
export function selectList(
  view: ViewName,
  { absent, oneLetterStatus, extraColumn }: ReturnType<typeof shapeOf>,
): string {
  const columns = COLUMNS[view]
    .filter(({ name }) => !absent.includes(name))
    .map(({ name, type }) => `"${name}"::${oneLetterStatus && name === 'status' ? 'char(1)' : type}`);
  return [...(extraColumn ? ["'x'::char(36) AS query_uuid"] : []), ...columns].join(', ');
}

/** Redshift's widths are in bytes. No character is split. */
export function cutToBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes || Buffer.byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

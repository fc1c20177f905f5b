import type { Statement } from '../../../aws/statement.ts';
import { digest } from '../../../core/digest.ts';
import { isRole } from '../jobs/copy-options.ts';
import { parseCopy, parseLocation } from '../jobs/copy-text.ts';
import type { JobRow } from '../state/job-readings.ts';

const DEFINING_COLUMNS = ['job_text', 'data_source', 'iam_role'];
const ROLE_COLUMN_WIDTH = 128;

/** The start of a long ARN looks like a whole one, and may even name another role. */
function wholeRole(column = ''): string | undefined {
  if (/^default$/i.test(column)) return 'default';
  const role = column.trim().replace(/^aws_iam_role=/i, '');
  return column.length !== ROLE_COLUMN_WIDTH && isRole(role) ? role : undefined;
}

/** AWS's pages disagree on this view's columns, so all but three are optional. It may show one database only. */
export const jobDefinitions: Statement<JobRow> = {
  name: 'jobs',
  views: 'SYS_COPY_JOB',
  sql: 'SELECT * FROM sys_copy_job',
  needs: ['job_id', 'job_name', 'is_auto'],
  read(row) {
    const copy = parseCopy(row.text('copy_query') ?? row.text('job_text') ?? '');
    return {
      ...copy,
      location: copy.location ?? parseLocation(row.text('data_source') ?? '', 'may be cut'),
      role: wholeRole(row.text('iam_role')),
      readByTokens: true,
      jobName: row.text('job_name') ?? '',
      id: row.text('job_id'),
      auto: row.flag('is_auto'),
      createdAt: row.time('job_create_time'),
      tableId: row.text('table_id'),
      digests: Object.fromEntries(
        DEFINING_COLUMNS.flatMap((column) => (row.text(column) ? [[column, digest(row.text(column) ?? '')]] : [])),
      ),
    };
  },
};

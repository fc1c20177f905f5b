import { withAwsCall } from '../aws/call.ts';
import { openSession } from '../aws/data-api.ts';
import type { Runtime } from '../aws/runtime.ts';
import type { Settings } from '../config/settings.ts';
import { COMMAND_TIME_LIMIT_MS } from '../core/limits.ts';
import type { Warehouse } from '../core/warehouse.ts';
import type { WarehouseState } from '../feeds/kinds.ts';
import { reportOnAws } from './report-aws.ts';
import { reportOnSql, UNREADABLE } from './report-sql.ts';
import { enumerated } from './vocabulary.ts';

/** What no call can show. */
export const NOT_ANSWERED = [
  "the payload of a Serverless restore's event",
  'whether S3 integrations emit events, and the status codes in events',
  'whether job and query numbers survive a restore',
];

/** What one warehouse shows of the things that AWS leaves undocumented. It is meant to be made public. */
export function reportOn(
  runtime: Runtime,
  warehouse: Warehouse,
  settings: Settings,
  state: WarehouseState,
): Promise<object> {
  return withAwsCall(runtime, warehouse, runtime.now() + COMMAND_TIME_LIMIT_MS, async (aws) => {
    const session = openSession(aws, settings, state.warehouse);
    const { status, patch, baseRpu } = state.warehouse ?? {};
    return {
      kind: warehouse.kind,
      status: enumerated(status),
      patch,
      baseRpu,
      sql: state.sql?.answered ? await reportOnSql(session, state) : UNREADABLE,
      aws: await reportOnAws(session, state),
    };
  });
}

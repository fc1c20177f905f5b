import type * as Api from '@aws-sdk/client-redshift-data';
import { HOUR, SECOND } from '../clock.ts';
import { type Answer, runQuery } from '../sql/engine.ts';
import type { Connection } from '../sql/present.ts';
import { parseSql } from '../sql/text.ts';
import type { ViewName } from '../sql/views.ts';
import { signIn } from './redshift-data-sign-in.ts';
import { type Call, fail, paginate, type Service, unsupported } from './service.ts';

export interface StatementRecord {
  /** Its `StatementName`. */
  name?: string;
  sql: string;
  parameters: Record<string, string>;
  views: ViewName[];
  database: string;
  user: string;
  at: number;
  status: 'STARTED' | 'FINISHED' | 'FAILED' | 'ABORTED';
  error?: string;
  /** How many it returned. */
  rows?: number;
}

export interface Statement {
  id: string;
  ownerId: string;
  record: StatementRecord;
  endsAt: number;
  outcome: Promise<Answer>;
  end(status: StatementRecord['status']): void;
}

const MAX_SQL_BYTES = 100 * 1024;
const PAGE = { min: 1, max: 1000, error: 'ValidationException' };
/** AWS keeps results for a day and tokens for eight hours. An hour is enough, and spares memory in long runs. */
const KEPT_MS = HOUR;

/** PostgreSQL takes this, and Redshift does not. */
const ESCAPED_PARAMETER = /\blike\s+:\w+\s+escape\b/i;
const NO_LIKE_ESCAPE = { error: 'ERROR: Function "like_escape(text,text)" not supported.' };

const invalid = (message: string) => fail('ValidationException', message);

function checkParameters(given: Api.SqlParameter[] | undefined, used: Set<string>): Record<string, string> {
  if (given?.length === 0) invalid('Parameters must have length greater than or equal to 1.');
  const values = new Map<string, string>();
  for (const { name = '', value } of given ?? []) {
    if (!used.has(name) || values.has(name)) invalid(`The parameter ${name} is repeated, or not used in the SQL.`);
    values.set(name, value || invalid(`The value of ${name} must have length greater than or equal to 1.`));
  }
  for (const name of used) if (!values.has(name)) invalid(`The SQL uses :${name}, which is not among the parameters.`);
  return Object.fromEntries(values);
}

function submit(input: Api.ExecuteStatementInput, connection: Connection, call: Call): Statement {
  const { Sql: sql = '', StatementName: name } = input;
  const { warehouse, database, user } = connection;
  const { clock, random, options } = call.region.world;
  const parsed = parseSql(sql);
  if (Buffer.byteLength(sql) > MAX_SQL_BYTES) invalid('Cannot process query string larger than 100kB');
  if (!parsed.readsOnly) unsupported(`SQL other than one SELECT: ${sql}`);
  const query = { name, sql, parameters: checkParameters(input.Parameters, parsed.parameters), views: parsed.views };
  const record: StatementRecord = { ...query, database, user, at: clock.now(), status: 'STARTED' };
  warehouse.statements.push(record);

  const slowness = query.views.map((view) => warehouse.viewFaults[view]).filter((fault) => typeof fault === 'number');
  const release = warehouse.compute.begin('monitor');
  const statement: Statement = {
    id: random.uuid(),
    ownerId: call.session.userId,
    record,
    endsAt: clock.now() + Math.max(options.latency.statementMs, ...slowness),
    outcome: ESCAPED_PARAMETER.test(sql) ? Promise.resolve(NO_LIKE_ESCAPE) : runQuery(connection, query),
    end(status) {
      if (record.status !== 'STARTED') return;
      record.status = status;
      release();
      warehouse.compute.countQuery('SELECT', status === 'FINISHED');
    },
  };
  return statement;
}

/** The query has really run by the time this resolves. On the simulated clock it may still be running. */
async function scheduleEnd(statement: Statement, { region, now }: Call): Promise<void> {
  const outcome = await statement.outcome;
  const end = () => {
    if (statement.record.status !== 'STARTED') return;
    Object.assign(statement.record, 'error' in outcome ? outcome : { rows: outcome.rows.length });
    statement.end('error' in outcome ? 'FAILED' : 'FINISHED');
  };
  if (statement.endsAt <= now()) end();
  else region.world.clock.at(statement.endsAt, end);
}

async function longPoll({ record, endsAt }: Statement, waitSeconds: number | undefined, call: Call): Promise<void> {
  if (waitSeconds === undefined) return;
  if (!(waitSeconds >= 1 && waitSeconds <= 30)) invalid('WaitTimeSeconds must be from 1 to 30.');
  if (record.status === 'STARTED') await call.session.actor.pause(Math.min(waitSeconds * SECOND, endsAt - call.now()));
}

function find(id: string | undefined, call: Call): Statement {
  const statement = call.region.statements.get(id ?? '') ?? fail('ResourceNotFoundException', 'Query does not exist.');
  call.authorize('*', { context: { 'redshift-data:statement-owner-iam-userid': statement.ownerId } });
  return statement;
}

function progressOf({ id, record }: Statement) {
  const { status, at, database } = record;
  return { Id: id, Status: status, CreatedAt: new Date(at), Database: database, HasResultSet: status === 'FINISHED' };
}

function toField(text: string | null, typeName: string | undefined): Api.Field {
  if (text === null) return { isNull: true };
  if (typeName === 'bool') return { booleanValue: text === 't' };
  if (typeName?.startsWith('int')) return { longValue: Number(text) };
  return typeName?.startsWith('float') ? { doubleValue: Number(text) } : { stringValue: text };
}

const operations = {
  async ExecuteStatement(input: Api.ExecuteStatementInput, call: Call): Promise<Api.ExecuteStatementOutput> {
    const { statements, world } = call.region;
    const connection = signIn(input, call);
    const token = `token ${input.ClientToken ?? world.random.uuid()}`;
    let statement = statements.get(token);
    if (!statement) {
      statement = submit(input, connection, call);
      const keys = [token, statement.id];
      for (const key of keys) statements.set(key, statement);
      world.clock.at(statement.endsAt + KEPT_MS, () => {
        for (const key of keys) statements.delete(key);
      });
      await scheduleEnd(statement, call);
    }
    await longPoll(statement, input.WaitTimeSeconds, call);
    if (input.WaitTimeSeconds === undefined)
      return { ...progressOf(statement), Status: 'SUBMITTED', HasResultSet: false };
    return progressOf(statement);
  },

  async DescribeStatement(input: Api.DescribeStatementRequest, call: Call): Promise<Api.DescribeStatementResponse> {
    const statement = find(input.Id, call);
    await longPoll(statement, input.WaitTimeSeconds, call);
    const { sql, error, rows = -1 } = statement.record;
    return { ...progressOf(statement), QueryString: sql, Error: error, ResultRows: rows };
  },

  async GetStatementResult(input: Api.GetStatementResultRequest, call: Call): Promise<Api.GetStatementResultResponse> {
    const statement = find(input.Id, call);
    await longPoll(statement, input.WaitTimeSeconds, call);
    const table = await statement.outcome;
    if (statement.record.status !== 'FINISHED' || 'error' in table) {
      fail('ResourceNotFoundException', 'Query does not have result. Please check query status with DescribeStatement');
    }
    const { columns, rows } = table;
    const { page, next } = paginate(rows, input.NextToken, undefined, PAGE);
    return {
      ColumnMetadata: input.NextToken ? undefined : columns.map((column) => ({ ...column, label: column.name })),
      Records: page.map((row) => row.map((text, index) => toField(text, columns[index]?.typeName))),
      TotalNumRows: rows.length,
      NextToken: next,
    };
  },

  CancelStatement({ Id }: Api.CancelStatementRequest, call: Call): Api.CancelStatementResponse {
    const statement = find(Id, call);
    const { status } = statement.record;
    if (status !== 'STARTED') invalid(`Could not cancel a query that is already in ${status} state with ID: ${Id}`);
    statement.end('ABORTED');
    return { Status: true };
  },
};

export const redshiftData: Service = {
  name: 'redshift-data',
  rates: { ExecuteStatement: 30, DescribeStatement: 100, GetStatementResult: 20, CancelStatement: 3 },
  operations,
};

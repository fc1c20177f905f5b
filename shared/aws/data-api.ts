import {
  CancelStatementCommand,
  DescribeStatementCommand,
  ExecuteStatementCommand,
  RedshiftDataClient,
} from '@aws-sdk/client-redshift-data';
import { homeDatabase, type Settings } from '../config/settings.ts';
import { errorName, messageOf } from '../core/errors.ts';
import type { WarehouseFacts } from '../core/facts.ts';
import { type Blind, blind, type Reading, seen } from '../core/reading.ts';
import { type Instant, SECOND_MS } from '../core/time.ts';
import { type AwsCall, failedCall, isRefusal, withAwsCall } from './call.ts';
import { resultPageCommand } from './result-page.ts';
import { explainSqlError, explainWarehouseError, isWorthRetrying, missingColumns } from './sql-cures.ts';
import { Row, type Statement } from './statement.ts';

export type SignIn = Pick<Settings, 'dbUser' | 'secretArn'> & { database: string };

/** A statement that ended with this error of Redshift's. */
type Failed = { state: 'failed'; error: string };

/** Within the minute that a Serverless workgroup bills in any case. */
const STATEMENT_LIMIT_MS = 50 * SECOND_MS;
/** Left before the check's deadline, to cancel in. */
const CANCEL_RESERVE_MS = 3 * SECOND_MS;
/** AWS takes three cancellations a second. */
const CANCEL_GAP_MS = 350;
const MAX_LONG_POLL_SECONDS = 20;
const MIN_POLL_GAP_MS = 500;
export const ENDED_STATUSES = ['FINISHED', 'FAILED', 'ABORTED'];

/** Runs statements through the Data API, each on its own, so that one failure leaves the others alone. */
export class SqlSession {
  readonly aws: AwsCall;
  readonly signIn: SignIn;
  /** Whether any statement has reached the database, even to be refused there. */
  answered = false;
  #nextCancelAt = 0;
  readonly #client: RedshiftDataClient;
  readonly #isMultiAz: boolean;
  readonly #shared = new Map<Statement<unknown>, Promise<Reading<unknown[]>>>();

  constructor(aws: AwsCall, signIn: SignIn, isMultiAz = false) {
    this.#isMultiAz = isMultiAz;
    this.aws = aws;
    this.signIn = signIn;
    this.#client = aws.runtime.client(RedshiftDataClient, aws.place);
  }

  /** Never throws. The reading is dated from the submission, since later changes may be missing from it. */
  async run<Item>(statement: Statement<Item>, database = this.signIn.database): Promise<Reading<Item[]>> {
    const { runtime, deadline } = this.aws;
    const giveUpAt = Math.min(runtime.now() + STATEMENT_LIMIT_MS, deadline - CANCEL_RESERVE_MS);
    const attempt = () => this.#attempt(statement, database, giveUpAt);
    let outcome = await attempt();
    if (outcome.state === 'failed' && isWorthRetrying(outcome.error)) outcome = await attempt();
    if (outcome.state !== 'failed') return outcome;
    const readFailure = explainSqlError(statement.views, outcome.error, this.#isMultiAz);
    this.answered ||= !readFailure.transient;
    return blind(readFailure);
  }

  /** For a statement that several readers need. All get the first one's answer. */
  runOnce<Item>(statement: Statement<Item>): Promise<Reading<Item[]>> {
    if (!this.#shared.has(statement)) this.#shared.set(statement, this.run(statement));
    return this.#shared.get(statement) as Promise<Reading<Item[]>>;
  }

  async #attempt<Item>(
    statement: Statement<Item>,
    database: string,
    giveUpAt: Instant,
  ): Promise<Reading<Item[]> | Failed> {
    const { runtime, place } = this.aws;
    const asOf = runtime.now();
    if (giveUpAt <= asOf) return tooSlow(statement);

    let action = 'ExecuteStatement';
    let runningId: string | undefined;
    try {
      const submitted = await this.#submit(statement, database, giveUpAt);
      const id = submitted.Id ?? '';
      if (submitted.Status !== 'FINISHED') {
        [action, runningId] = ['DescribeStatement', id];
        const ended = await this.#waitFor(id, giveUpAt);
        if (!ended) return tooSlow(statement);
        runningId = undefined;
        if (ended.Status !== 'FINISHED') return { state: 'failed', error: ended.Error || 'Query cancelled.' };
      }
      action = 'GetStatementResult';
      const items = await this.#fetch(id, statement);
      this.answered = true;
      return Array.isArray(items) ? seen(items, asOf) : items;
    } catch (error) {
      const ofWarehouse = explainWarehouseError(messageOf(error));
      if (ofWarehouse) return blind(ofWarehouse);
      // The Data API may pass on the database's own error as it submits.
      if (/\b(?:ERROR|FATAL): /.test(messageOf(error))) return { state: 'failed', error: messageOf(error) };
      if (errorName(error) !== 'ValidationException' || isRefusal(error)) {
        // Signing in takes permissions of its own, and the refusal names the one that is missing.
        const refused = /perform:? ([\w-]+:\w+)/.exec(messageOf(error))?.[1];
        return failedCall(refused ?? `redshift-data:${action}`, error, place);
      }
      return blind({
        cause: `The Data API did not take the statement: ${messageOf(error)}`,
        cure: 'Check that the warehouse is available, and that database, dbUser and secretArn are right for it.',
        transient: true,
      });
    } finally {
      if (runningId) await this.#cancel(runningId);
    }
  }

  #waitSeconds(giveUpAt: Instant): number {
    const leftSeconds = Math.floor((giveUpAt - this.aws.runtime.now()) / SECOND_MS);
    return Math.max(1, Math.min(MAX_LONG_POLL_SECONDS, leftSeconds));
  }

  #submit({ name, sql, parameters = {} }: Statement<unknown>, database: string, giveUpAt: Instant) {
    const { place, options } = this.aws;
    const pairs = Object.entries(parameters).map(([key, value]) => ({ name: key, value }));
    const command = new ExecuteStatementCommand({
      ...(place.kind === 'cluster' ? { ClusterIdentifier: place.name } : { WorkgroupName: place.name }),
      Database: database,
      DbUser: this.signIn.dbUser,
      SecretArn: this.signIn.secretArn,
      StatementName: `ingest-watch:${name}`,
      Sql: sql,
      Parameters: pairs.length > 0 ? pairs : undefined,
      WaitTimeSeconds: this.#waitSeconds(giveUpAt),
    });
    return this.#client.send(command, options);
  }

  async #waitFor(Id: string, giveUpAt: Instant) {
    const { runtime, options } = this.aws;
    do {
      const askedAt = runtime.now();
      const command = new DescribeStatementCommand({ Id, WaitTimeSeconds: this.#waitSeconds(giveUpAt) });
      const description = await this.#client.send(command, options);
      if (ENDED_STATUSES.includes(description.Status ?? '')) return description;
      if (runtime.now() - askedAt < MIN_POLL_GAP_MS) await runtime.sleep(MIN_POLL_GAP_MS);
    } while (runtime.now() < giveUpAt);
    return undefined;
  }

  async #fetch<Item>(Id: string, statement: Statement<Item>): Promise<Item[] | Blind> {
    const items: Item[] = [];
    let columns: Map<string, number> | undefined;
    let NextToken: string | undefined;
    do {
      const page = await this.#client.send(resultPageCommand({ Id, NextToken }), this.aws.options);
      // One of AWS's pages prints a column's name with a space.
      columns ??= new Map(page.ColumnMetadata?.map(({ name = '' }, at) => [name.toLowerCase().replace(' ', '_'), at]));
      const missing = statement.needs?.filter((column) => !columns?.has(column)) ?? [];
      if (missing.length > 0) return blind(missingColumns(statement.views, missing));
      for (const fields of page.Records ?? []) items.push(statement.read(new Row(columns, fields)));
      NextToken = page.NextToken;
    } while (NextToken);
    return items;
  }

  /** A statement left running would keep a Serverless workgroup billing. */
  async #cancel(Id: string): Promise<void> {
    const { runtime, place } = this.aws;
    const waitMs = Math.max(0, this.#nextCancelAt - runtime.now());
    this.#nextCancelAt = runtime.now() + waitMs + CANCEL_GAP_MS;
    if (waitMs > 0) await runtime.sleep(waitMs);
    const cancel = ({ options }: AwsCall) => this.#client.send(new CancelStatementCommand({ Id }), options);
    await withAwsCall(runtime, place, runtime.now() + CANCEL_RESERVE_MS, cancel).catch((error: unknown) => {
      runtime.log.warn('Could not cancel a statement', { statementId: Id, error: messageOf(error) });
    });
  }
}

function tooSlow({ views }: Statement<unknown>): Blind {
  return blind({
    cause: `${views} did not answer in time.`,
    cure: 'Look in SYS_QUERY_HISTORY for what is holding queries up. It is tried again later.',
    transient: true,
  });
}

export function openSession(aws: AwsCall, settings: Settings, warehouse: WarehouseFacts | undefined): SqlSession {
  const [{ dbUser, secretArn }, database] = [settings, homeDatabase(settings, warehouse)];
  return new SqlSession(aws, { database, dbUser, secretArn }, warehouse?.multiAz);
}

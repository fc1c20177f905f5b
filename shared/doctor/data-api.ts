import {
  CancelStatementCommand,
  DescribeStatementCommand,
  ExecuteStatementCommand,
  GetStatementResultCommand,
  RedshiftDataClient,
} from '@aws-sdk/client-redshift-data';
import { tryCall } from '../aws/call.ts';
import type { SqlSession } from '../aws/data-api.ts';
import type { Statement } from '../aws/statement.ts';
import { type Diagnostic, diagnosticOf } from '../core/diagnostic.ts';

const WAIT_SECONDS = 20;

const signIn: Statement<undefined> = { name: 'sign-in', views: 'SELECT 1', sql: 'SELECT 1', read: () => undefined };

/** Gives the statement's id, which a session keeps to itself. */
export async function submit({ aws, signIn }: SqlSession, sql: string): Promise<string | undefined> {
  const { runtime, place, options } = aws;
  const command = new ExecuteStatementCommand({
    [place.kind === 'cluster' ? 'ClusterIdentifier' : 'WorkgroupName']: place.name,
    Database: signIn.database,
    DbUser: signIn.dbUser,
    SecretArn: signIn.secretArn,
    StatementName: 'ingest-watch:doctor',
    Sql: sql,
    WaitTimeSeconds: WAIT_SECONDS,
  });
  return (await runtime.client(RedshiftDataClient, place).send(command, options)).Id;
}

export async function columnsOf(session: SqlSession, view: string): Promise<string[]> {
  const { runtime, place, options } = session.aws;
  const Id = await submit(session, `SELECT * FROM ${view} LIMIT 0`);
  const command = new GetStatementResultCommand({ Id, WaitTimeSeconds: WAIT_SECONDS });
  const { ColumnMetadata = [] } = await runtime.client(RedshiftDataClient, place).send(command, options);
  return ColumnMetadata.map(({ name, typeName }) => `${name} ${typeName}`);
}

export async function trySignIn(session: SqlSession): Promise<Diagnostic> {
  const { database, dbUser, secretArn } = session.signIn;
  const way = secretArn ? 'with the secret' : dbUser ? `as ${dbUser}` : 'with IAM';
  return diagnosticOf('sign in and read a result', await session.run(signIn), `to ${database}, ${way}`);
}

/** A check makes these calls only when a statement is slow, which is a bad time to find them refused. */
export function trySlowStatementCalls(session: SqlSession): Promise<Diagnostic[]> {
  const { aws } = session;
  const client = aws.runtime.client(RedshiftDataClient, aws.place);
  const submitted = submit(session, signIn.sql);
  return Promise.all([
    tryCall(aws, 'redshift-data:DescribeStatement', async () =>
      client.send(new DescribeStatementCommand({ Id: await submitted }), aws.options),
    ),
    tryCall(aws, 'redshift-data:CancelStatement', async () =>
      client.send(new CancelStatementCommand({ Id: await submitted }), aws.options),
    ),
  ]);
}

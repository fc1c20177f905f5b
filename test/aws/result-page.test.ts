import { ExecuteStatementCommand, GetStatementResultCommand, RedshiftDataClient } from '@aws-sdk/client-redshift-data';
import { expect, test } from 'vitest';
import { resultPageCommand } from '../../shared/aws/result-page.ts';
import { startSandbox } from '../support/sandbox.ts';

async function withResult(rows: number) {
  const sandbox = await startSandbox({ transport: 'http' });
  const warehouse = sandbox.addWorkgroup();
  warehouse.addJob('orders').seedHistory(
    Array.from({ length: rows }, (_, index) => sandbox.now() - 60_000 - index),
    (index) => `größe-😀-${index}.csv`,
  );
  const client = sandbox.runtime().client(RedshiftDataClient);
  const { Id } = await client.send(
    new ExecuteStatementCommand({
      WorkgroupName: warehouse.name,
      Database: warehouse.database,
      Sql: 'SELECT file_name, file_size, CAST(NULL AS varchar) AS blank FROM sys_copy_job_detail',
      WaitTimeSeconds: 20,
    }),
  );
  return { sandbox, client, Id };
}

test("each page of a result is what the SDK's own command gives", async () => {
  const { sandbox, client, Id } = await withResult(1500);
  // A client keeps one middleware stack for each class of command, so the SDK's own needs another client.
  const plain = sandbox.runtime().client(RedshiftDataClient);
  const sizes: (number | undefined)[] = [];
  let NextToken: string | undefined;
  do {
    const { $metadata: _ours, ...page } = await client.send(resultPageCommand({ Id, NextToken }));
    const { $metadata: _sdks, ...expected } = await plain.send(new GetStatementResultCommand({ Id, NextToken }));
    expect(page).toEqual(expected);
    sizes.push(page.Records?.length);
    NextToken = page.NextToken;
  } while (NextToken);
  expect(sizes).toEqual([1000, 500]);
});

test("a refusal is still the SDK's error", async () => {
  const { client } = await withResult(1);
  const command = resultPageCommand({ Id: '00000000-0000-4000-8000-000000000000' });
  await expect(client.send(command)).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
});

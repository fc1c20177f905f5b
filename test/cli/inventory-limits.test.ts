import { expect, test } from 'vitest';
import { withOrders } from '../support/check.ts';
import { cli, temporaryFile } from '../support/cli.ts';

test.each([
  ['deep', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'over the limit of 32 levels'],
  ['dense', `[${'[],'.repeat(3_000_000)}0]`, 'over the limit of 3000000 lists and objects'],
  ['altered', JSON.stringify(`\\"${'['.repeat(100)}`), 'its content has changed'],
])('a %s inventory is refused', async (_, memory, why) => {
  const { sandbox } = await withOrders();
  const head =
    '"format":"ingest-watch inventory","version":1,"sha256":"","warehouse":"","savedAt":"2026-12-15T08:32:00Z"';
  const file = await temporaryFile('before.json', `{${head},"memory":${memory}}`);
  const { exitCode, stderr } = await cli(sandbox, ['restore', 'verify', '--before', file]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(why)]);
});

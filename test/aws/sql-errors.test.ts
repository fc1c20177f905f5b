import { expect, test } from 'vitest';
import { allowedApiError } from '../../shared/aws-text/api-errors.ts';
import { check, withOrders } from '../support/check.ts';

/** The statements on this view fail with the error, this many times. */
function failOn(warehouse, name, error, times = Infinity) {
  let left = times;
  warehouse.shortcut = (query) => (query.name === `ingest-watch:${name}` && left-- > 0 ? { error } : undefined);
  return () => warehouse.statements.filter((each) => each.name === `ingest-watch:${name}`).length;
}

test.each([
  [1, 0],
  [Infinity, 3],
])('a statement that is cancelled %d times is sent twice, and gives exit %i', async (times, exitCode) => {
  const { sandbox, warehouse } = await withOrders();
  const sent = failOn(warehouse, 'jobs', "ERROR: Query (4711) cancelled on user's request", times);
  expect([(await check(sandbox)).exitCode, sent()]).toEqual([exitCode, 2]);
});

test.each([
  ['ERROR: Query reached usage limit and was cancelled', /usage limit.*Raise the limit/],
  ['User is not authorized to perform: kms:CreateGrant on resource', /key policy allows kms:CreateGrant/],
  ['ERROR: This view is not supported on Multi-AZ clusters', /Multi-AZ cluster/],
  ['ERROR: permission denied for relation sys_copy_job', /GRANT ROLE sys:monitor.*GRANT SELECT ON sys_copy_job TO "/s],
  ['ERROR: column "is_auto" does not exist', /column "is_auto" does not exist.*doctor --report/],
  ['ERROR: invalid input syntax for integer: "hush"', /could not be read\. .*FROM sys_query_history/],
])('"%s" gets its own cure, and no second try', async (error, told) => {
  const { sandbox, warehouse } = await withOrders();
  const sent = failOn(warehouse, 'jobs', error);
  const result = await check(sandbox);
  const { summary, nextStep } = result.finding('cannot-see');
  expect(`${summary} ${nextStep}`).toMatch(told);
  expect([result.exitCode, sent(), result.stdout.includes('hush')]).toEqual([3, 1, false]);
});

test('a missing SVV view is put down to Multi-AZ only on a cluster that has it', async () => {
  const { sandbox } = await withOrders();
  const cluster = sandbox.addCluster('reporting');
  cluster.addReplica('shop');
  cluster.viewFaults.svv_integration = 'missing';
  const summary = async () =>
    (await check(sandbox, { args: ['--cluster', 'reporting'] })).finding('cannot-see').summary;
  expect(await summary()).not.toContain('Multi-AZ');
  cluster.multiAz = true;
  expect(await summary()).toContain('Multi-AZ');
});

test("a failed call gives its code and IAM's own sentence, and nothing else of its message", () => {
  const failure = (name, message) => Object.assign(new Error(message), { name, $fault: 'client' });
  const refusal =
    'User: arn:aws:sts::123456789012:assumed-role/reader/me is not authorized to perform: s3:ListBucket ' +
    'on resource: arn:aws:s3:::acme-drop because no identity-based policy allows the s3:ListBucket action';
  expect(allowedApiError(failure('AccessDenied', `${refusal}. hush`))).toBe(`AccessDenied: ${refusal}`);
  expect(allowedApiError(failure('ValidationException', 'Value "hush" is invalid'))).toBe('ValidationException');
});

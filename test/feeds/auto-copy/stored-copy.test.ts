import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blind, seen } from '../../../shared/core/reading.ts';
import { differ } from '../../../shared/feeds/auto-copy/jobs/job-versions.ts';
import { rememberJobs } from '../../../shared/feeds/auto-copy/state/state.ts';
import { emptyState } from '../../../shared/feeds/kinds.ts';
import { check, deliverUnseen, minutes, withOrders } from '../../support/check.ts';
import { cli, temporaryFile } from '../../support/cli.ts';

async function withMissedFile(stored) {
  const { sandbox, orders } = await withOrders();
  orders.definition.stored = stored;
  deliverUnseen(orders, 'missed.csv');
  await sandbox.advance(minutes(20));
  return sandbox;
}

test('a FROM in a comment does not hide a missed file', async () => {
  const copy = "COPY public.orders\n-- FROM 's3://acme-drop/old/'\nFROM 's3://acme-drop/orders/' IAM_ROLE '' CSV";
  expect((await check(await withMissedFile({ copy }))).problems).toEqual(['job-stalled dev/orders_in']);
});

test.each([
  [127, /IAM_ROLE 'arn:aws:iam::123456789012:role\/r{96}' FORMAT/],
  [140, /IAM_ROLE <[^>]+> FORMAT/],
])('recover takes a role of %i characters only if its column holds it whole', async (length, expected) => {
  const sandbox = await withMissedFile({ role: 'arn:aws:iam::123456789012:role/'.padEnd(length, 'r') });
  const out = await temporaryFile('out');
  const { stdout } = await cli(sandbox, ['recover', 'orders_in', '--out', out]);
  expect(readFileSync(join(out, 'missed.sql'), 'utf8')).toMatch(expected);
  expect(stdout.includes('Fill in the gaps')).toBe(length > 128);
});

const common = { name: 'dev/a', database: 'dev', id: '7', auto: true, digests: { job_text: 'x' } };
const location = { bucket: 'drop', prefix: 'in/' };
const today = { ...common, location, target: 't', options: "MASTER_SYMMETRIC_KEY '' CSV", readByTokens: true };
const tail = "MASTER_SYMMETRIC_KEY 'hush'\n  CSV JOB CREATE a -- remark";

test.each([
  ['a remark', { location, target: 't', options: tail }],
  ['a tag before it', { location, options: tail }],
  [
    'a FROM in a comment',
    { location: { ...location, prefix: 'old/' }, target: 't --', options: `x\nFROM 's3://drop/in/' ${tail}` },
  ],
])('a job with %s that version 0.1.0 stored is the same job, and loses its secret', (_, old) => {
  const stored = { ...emptyState(), jobs: { versions: [{ ...common, ...old, firstSeenAt: 1, lastSeenAt: 2 }] } };
  expect(rememberJobs(stored, seen([today], 3)).jobs.versions).toEqual([{ ...today, firstSeenAt: 1, lastSeenAt: 3 }]);

  const [unread] = rememberJobs(stored, blind({ cause: '', cure: '' })).jobs.versions;
  expect(JSON.stringify(unread)).not.toContain('hush');
  expect(differ(unread, { ...today, id: '8' })).toBe(false);
  expect(differ(unread, { ...today, id: '8', options: 'GZIP', digests: { job_text: 'y' } })).toBe(true);
});

test("a job made again differs in more than Query Editor's tag, or not at all", () => {
  expect(differ(today, { ...today, id: '8', digests: { job_text: 'y' } })).toBe(false);
});

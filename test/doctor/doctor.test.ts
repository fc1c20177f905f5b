import { readdir, readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { warehouseStatements } from '../../shared/app/policy.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { wordingOf } from '../../shared/doctor/vocabulary.ts';
import { type CliOptions, cli } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack, type StackOptions } from '../support/scenario.ts';

const SLACK = 'slack: { webhookParameter: /ingest-watch/slack }';
const TRAIL = { Effect: 'Allow', Action: ['cloudtrail:LookupEvents'] };
const EMAIL = 'alarms: { subscribe: [oncall@example.com] }';

async function shop(transport: 'http' | 'direct' = 'direct') {
  const sandbox = await startSandbox({ transport });
  const warehouse = sandbox.addWorkgroup('analytics-wg');
  const orders = warehouse.addJob('orders_in');
  orders.deliver();
  warehouse.addReplica('shop');
  await sandbox.advance(2 * MINUTE_MS);
  return { sandbox, warehouse, orders };
}

/** `amiss` has a line for each trial that did not pass. */
async function doctor(sandbox: Sandbox, line = '', options?: CliOptions) {
  const { exitCode, json } = await cli(sandbox, `doctor --json ${line}`.trim(), options);
  const trials = json.sections.flatMap(({ as, trials }) => trials.map((trial) => ({ as, ...trial })));
  const problems = trials.filter(({ verdict }) => verdict !== 'pass');
  return { exitCode, json, problems, amiss: problems.map(({ as, verdict, name }) => `${as} ${verdict}: ${name}`) };
}

describe('as the caller', () => {
  test('passes a sound setup, and runs every statement that the product has', async () => {
    const { sandbox, warehouse } = await shop();
    expect(await doctor(sandbox)).toMatchObject({ exitCode: 0, amiss: [] });

    const folder = new URL('../../shared/', import.meta.url);
    const paths = (await readdir(folder, { recursive: true })).filter((path) => /^(feeds|aws).*\.ts$/.test(path));
    const sources = await Promise.all(paths.map((path) => readFile(new URL(path, folder), 'utf8')));
    const names = [...sources.join().matchAll(/name: '([\w-]+)',\s+views:/g)].map(([, name]) => `ingest-watch:${name}`);
    expect(names.length).toBeGreaterThan(10);
    const run = warehouse.statements.map(({ name }) => name);
    expect(
      names.filter((name) => !run.includes(name)),
      "missing from its kind's statements for doctor",
    ).toEqual([]);
  });

  test.each(['workgroup', 'cluster'])('notices the lack of each action in the policy for a %s', async (kind) => {
    const sandbox = await startSandbox({ transport: 'direct' });
    (kind === 'cluster' ? sandbox.addCluster('main') : sandbox.addWorkgroup('main')).addJob('orders_in');
    const policy = [...warehouseStatements(sandbox.runtime().home, { [kind]: 'main' }), TRAIL];
    // A cluster's checks read no metrics.
    const unused = kind === 'cluster' ? ['cloudwatch:GetMetricData'] : [];
    for (const action of policy.flatMap(({ Action }) => Action).filter((each) => !unused.includes(each))) {
      const denying = [{ Effect: 'Deny', Action: action }, ...policy];
      const role = sandbox.addRole('arn:aws:iam::123456789012:role/narrow', denying);
      const { problems, json } = await doctor(sandbox, `--${kind} main`, { role });
      expect(problems.map(({ cure }) => cure).join(), action).toContain(`Allow ${action}`);
      expect(JSON.stringify(json.policy), action).toContain(action);
    }
  });

  test('without the grant it fails, and prints the statement once', async () => {
    const { sandbox, warehouse } = await shop();
    warehouse.grant('none');
    const { exitCode, stdout } = await cli(sandbox, 'doctor');
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/fail +AWS and SQL agree on auto-copy\s+AWS lists the S3 integration/);
    expect(stdout.split('GRANT ROLE sys:monitor TO "IAMR:engineer";')).toHaveLength(2);
  });

  test('finds a fault in a statement that a check of a healthy warehouse never runs', async () => {
    const { sandbox, warehouse } = await shop();
    warehouse.viewFaults.sys_load_detail = 'missing';
    expect(await doctor(sandbox)).toMatchObject({ exitCode: 1, amiss: ['caller fail: SQL completed-loads'] });
  });

  test('a paused cluster is unknown, a wrong database fails, and a wrong name is a usage error', async () => {
    const { sandbox } = await shop();
    sandbox.addCluster('reporting').pause();
    expect((await doctor(sandbox, '--cluster reporting')).exitCode).toBe(3);
    expect((await doctor(sandbox, '--database typo')).amiss).toEqual(['caller fail: sign in and read a result']);
    expect((await cli(sandbox, 'doctor --workgroup typo')).exitCode).toBe(2);
    expect((await cli(sandbox, 'doctor --stage typo')).exitCode).toBe(2);
  });

  test('warns near the limits, and of a configured job that is not there', async () => {
    const sandbox = await startSandbox({ transport: 'direct' });
    const warehouse = sandbox.addWorkgroup('analytics-wg');
    for (let n = 0; n < 160; n++) warehouse.addJob(`job_${n}`, { source: `s3://drop-${n % 40}/${n}/` });
    const integration = warehouse.addIntegration('app', 'aurora-postgresql');
    for (let n = 0; n < 80; n++) integration.addDatabase(`tenant_${n}`);
    const config = 'warehouses: [{ workgroup: analytics-wg, jobs: { typo: {} } }]';
    const { exitCode, problems } = await doctor(sandbox, '', { config });
    expect(exitCode).toBe(0);
    expect(problems.map(({ detail }) => detail)).toEqual([
      expect.stringContaining('names dev/typo'),
      '160 of 200 COPY JOBs.',
      '40 of 50 S3 event integrations.',
      '80 of 100 PostgreSQL databases.',
    ]);
  });
});

describe('with a stack', () => {
  async function deployed(config: string, transport?: 'http', alter?: StackOptions['alter']) {
    const parts = await shop(transport);
    const stack = await deployStack(parts.sandbox, { config, alter, mayBeDenied: true });
    await parts.sandbox.advanceTo('08:06');
    const [topic] = parts.sandbox.home.topics.values();
    return {
      ...parts,
      stack,
      topic,
      examine: (more = '') => doctor(parts.sandbox, `--stage prod ${more}`, { config }),
    };
  }

  test('passes without sending anything, and sends a test when asked', async () => {
    const { sandbox, topic, examine } = await deployed(`${SLACK}\n${EMAIL}`, 'http');
    topic.subscriptions[0].confirmed = true;
    expect(await examine()).toMatchObject({ exitCode: 0, amiss: [] });
    expect([sandbox.slack().messages, topic.messages, sandbox.gateway.denied]).toEqual([[], [], []]);
    expect((await examine('--send-test')).exitCode).toBe(0);
    expect([sandbox.slack().messages.length, topic.messages.length]).toEqual([1, 1]);
  });

  test("fails for what only the stack's role lacks", async () => {
    const config = `${SLACK}\nwarehouses: [{ workgroup: analytics-wg, buckets: [another] }]`;
    const { warehouse, stack, examine } = await deployed(config);
    expect((await examine()).amiss).toEqual(['stack fail: s3:ListBucket', 'caller warn: alarm topic']);

    warehouse.grant('none', stack.databaseUser);
    const { exitCode, problems } = await examine();
    expect(exitCode).toBe(1);
    expect(problems.find(({ name }) => name === 'the grant')).toMatchObject({
      as: 'stack',
      commands: [`GRANT ROLE sys:monitor TO "${stack.databaseUser}";`],
    });
  });

  test("notices what only the notifier's or the schedule's role is refused, before any alert", async () => {
    const { examine } = await deployed(SLACK, undefined, ({ Resources: { NotifyRole, ScheduleRole } }) => {
      const denial = { Effect: 'Deny', Action: ['ssm:GetParameter', 'cloudtrail:LookupEvents'], Resource: '*' };
      for (const role of [NotifyRole, ScheduleRole]) role.Properties.Policies[0].PolicyDocument.Statement.push(denial);
    });
    const { amiss, problems } = await examine();
    expect(amiss).toEqual([
      "caller warn: CloudTrail's history, as the schedule's role",
      'caller fail: Slack webhook',
      'caller warn: alarm topic',
      'caller fail: somebody would hear an alarm',
    ]);
    expect(problems[0].detail).toContain('cloudtrail:LookupEvents was refused');
    expect(problems[1].cure).toContain('KMS key');
  });

  test('fails unless a subscription is confirmed or a webhook works', async () => {
    const { sandbox, topic, examine } = await deployed(`${SLACK}\n${EMAIL}`);
    const nobody = 'caller fail: somebody would hear an alarm';
    expect(await examine()).toMatchObject({ exitCode: 0, amiss: ['caller warn: alarm topic'] });

    sandbox.slack().state = 'revoked';
    const { exitCode, amiss, json } = await examine();
    expect([exitCode, amiss]).toEqual([1, ['caller fail: Slack webhook', 'caller warn: alarm topic', nobody]]);
    expect(JSON.stringify(json)).not.toContain('/services/');

    topic.subscriptions[0].confirmed = true;
    expect((await examine()).amiss).toEqual(['caller fail: Slack webhook']);
  });

  test('fails when the schedule has stopped', async () => {
    const { sandbox, examine } = await deployed(SLACK);
    sandbox.onEvent(() => []);
    await sandbox.advanceTo('08:45');
    expect((await examine()).amiss).toEqual(
      expect.arrayContaining(['caller fail: scheduled checks', "caller fail: the monitor's own alarms"]),
    );
  });

  test('reaches another account through the stack, though the caller cannot', async () => {
    const sandbox = await startSandbox({ transport: 'direct' });
    sandbox.addWorkgroup('far-wg', { account: '210987654321' }).addJob('orders_in');
    const config = `${SLACK}\nwarehouses: [{ workgroup: far-wg, roleArn: "arn:aws:iam::210987654321:role/watch" }]`;
    await deployStack(sandbox, { config });
    await sandbox.advanceTo('08:06');
    const { exitCode, amiss, json } = await doctor(sandbox, '--stage prod', { config });
    expect([exitCode, amiss]).toEqual([0, ["caller warn: the warehouse's status", 'caller warn: alarm topic']]);
    expect(json.sections.find(({ as }) => as === 'stack').trials.length).toBeGreaterThan(20);
  });
});

describe('--report', () => {
  test('answers what AWS leaves open, and holds no name, id, key or value', async () => {
    const sandbox = await startSandbox({ transport: 'direct' });
    const warehouse = sandbox.addWorkgroup('zqmain-wg', { database: 'zqdb' });
    const job = warehouse.addJob('zqjob', { source: 's3://zq-bucket/zqprefix/', table: 'zqtable' });
    warehouse.addJob('zqother', { database: 'zqdb2', source: 's3://zq-shut/zq/' }).bucket.listable = false;
    job.deliver('zq key.csv');
    await sandbox.advance(5 * MINUTE_MS);
    warehouse.restore(warehouse.snapshot('zqsnapshot'));
    await sandbox.advance(20 * MINUTE_MS);
    job.deliver('zqbad.csv', { bad: { code: 1207, message: "Invalid digit, Value 'zqvalue'", column: 'zqcolumn' } });
    job.logMessage('Access denied to bucket zq-bucket for role arn:aws:iam::123456789012:role/zqrole');
    const replica = warehouse.addReplica('zqshop');
    replica.setTable('zqschema.zqorders', 'Failed', 'Table zqschema.zqorders does not have a primary key');
    replica.integration.setStatus('needs_attention', { code: 'zqcode', message: 'zqmessage' });
    const config = 'slack: { webhookParameter: /zq/hook }\nalarms: { subscribe: [zq@example.com] }';
    await deployStack(sandbox, { config, stage: 'zqstage' });
    await sandbox.advance(10 * MINUTE_MS);

    const result = await cli(sandbox, 'doctor --report --stage zqstage', { config });
    expect(result.stderr).toBe('');
    const { stdout, json } = result;
    expect(stdout).not.toMatch(/zq|123456789012|us-east-1|engineer|\barn:|[0-9a-f]{8}-[0-9a-f]{4}/i);
    expect(stdout).not.toContain('could not be read');
    const { sql, aws } = json.sections[0].warehouse;
    expect(sql.columns.sys_copy_job).toContain('copy_query varchar');
    expect(sql.jobViewScope).toBe('the connected database');
    expect(sql.jobStates).toEqual({ 'auto true, channel Established, job_state 0': 2 });
    expect(sql.files).toContainEqual(expect.objectContaining({ status: 'Ingested', keysWithSpace: 1 }));
    expect(Object.keys(sql.tableReasons).join()).toContain('table … does not have a primary key');
    expect(aws.restoreRecords.RestoreFromSnapshot.requestKeys).toContain('snapshotName');
    expect(Object.keys(aws.listedSources.DescribeIntegrations)).toEqual([
      'S3 source, redshift ARN, this account, active',
    ]);
    expect(json.sections[0].trials).toContain('fail: s3:ListBucket');
  });

  test('a quoted value is left out even if it is made of ordinary words', () => {
    expect(wordingOf(`Invalid value "active data" in payroll.`)).toBe('invalid value … in …');
  });
});

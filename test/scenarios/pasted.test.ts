import { describe, expect, it } from 'vitest';
import { runbookSections } from '../../deploy/runbook.ts';
import { MONITOR_ALARMS, type MonitorAlarm } from '../../shared/alerts/cloudwatch/monitor-alarms.ts';
import { alarmMessage } from '../../shared/alerts/slack/alarm-message.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import { commandFor } from '../../shared/core/command-line.ts';
import { cli } from '../support/cli.ts';
import { commandsIn, paste } from '../support/paste.ts';
import { deployStack } from '../support/scenario.ts';
import { HOME, textsOf } from '../support/timeline.ts';
import { startScene } from '../support/watching.ts';

const MEMBER = '210987654321';
const ROLE = `roleArn: "arn:aws:iam::${MEMBER}:role/ingest-watch"`;
const configOf = (...entries: string[]) =>
  `slack: { webhookParameter: /ingest-watch/slack }\nwarehouses: [${entries.map((each) => `{ cluster: reporting, ${each} }`)}]`;

/** A rejected file in a cluster that the stage `staging` watches, beside any healthy namesake at home. */
async function startAlerted({ where = {}, entries = [''], name = 'orders_in', database = 'dev', ...options } = {}) {
  const { sandbox, until } = await startScene();
  const warehouse = sandbox.addCluster('reporting', where);
  const job = warehouse.addJob(name, { database, table: 'public.orders', source: 's3://drop/orders/' });
  if (Object.keys(where).length > 0) sandbox.addCluster('reporting').addJob('orders_in').deliver();
  const config = configOf(...entries);
  await deployStack(sandbox, { stage: 'staging', config, ...options });
  job.deliver('bad.csv', { bad: true });
  await until('08:11');
  const slack = sandbox.slack().messages.flatMap(textsOf).join('\n');
  const [recover] = commandsIn(slack.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&'));
  return { sandbox, warehouse, until, config, recover };
}

const recovered = { exitCode: 0, stdout: expect.stringContaining(': 1 missed file.') };

describe('a command about a warehouse elsewhere', () => {
  const abroad = { where: { account: MEMBER, region: 'eu-west-1' }, entries: ['', `region: eu-west-1, ${ROLE}`] };

  it("runs from the warehouse's account, with the configuration or without", async () => {
    const { sandbox, config, recover } = await startAlerted(abroad);
    const role = sandbox.addRole(`arn:aws:iam::${MEMBER}:role/engineer`);
    for (const options of [{ role }, { role, config }, { role, config, region: 'eu-west-1' }]) {
      const result = await paste(sandbox, recover, options);
      expect(result).toMatchObject(recovered);
      expect(result.stderr).toContain("Redshift's seven days alone");
    }
    const check = await paste(sandbox, recover.replace('recover dev/orders_in', 'check'), { role });
    expect(commandsIn(check.stdout)).toEqual([recover]);
    const doctor = await paste(sandbox, recover.replace('recover dev/orders_in', 'doctor'), { role, config });
    expect(doctor.exitCode).toBe(0);
    const own = await cli(sandbox, 'check', { role, config: configOf(`region: eu-west-1, ${ROLE}`) });
    expect(own.stdout).toContain('load-failed');
    const init = await cli(sandbox, 'init', { role, config: configOf(`region: eu-west-1, ${ROLE}`) });
    expect(init.stdout).toContain('GRANT ROLE sys:monitor TO "IAMR:ingest-watch"');
  });

  it("runs from the stack's account for a role that the member trusts, and tells others what to do", async () => {
    const { sandbox, config, recover } = await startAlerted({ ...abroad, memberParameters: { AlsoTrust: 'on-call' } });
    const role = sandbox.addRole(`arn:aws:iam::${HOME.account}:role/on-call`);
    for (const options of [{ role }, { role, config }, { role, region: 'eu-west-1' }]) {
      expect(await paste(sandbox, recover, options)).toMatchObject({ ...recovered, stderr: '' });
    }
    const refused = await paste(sandbox, recover);
    expect([refused.exitCode, refused.stderr]).toEqual([
      3,
      expect.stringContaining(`credentials of account ${MEMBER}`),
    ]);
  });

  it('runs from either Region of one account, as does that of its alarm', async () => {
    const elsewhere = { where: { region: 'eu-west-1' }, entries: ['', 'region: eu-west-1'] };
    const { sandbox, config, recover } = await startAlerted(elsewhere);
    const [, alarm] = [...sandbox.home.alarms.byName].find(([name]) => /eu-west-1.*job/.test(name));
    const [status] = commandsIn(JSON.stringify(alarm));
    for (const options of [{}, { region: 'eu-west-1' }]) {
      expect(await paste(sandbox, recover, { ...options, config })).toMatchObject({ ...recovered, stderr: '' });
      const shown = await paste(sandbox, status, options);
      expect([shown.exitCode, commandsIn(shown.stdout)]).toEqual([1, [recover]]);
    }
  });

  it("acknowledges from the stack's account alone, and never takes a namesake for the warehouse", async () => {
    const { sandbox, until } = await startAlerted(abroad);
    const role = sandbox.addRole(`arn:aws:iam::${MEMBER}:role/engineer`);
    const warehouse = { kind: 'cluster', name: 'reporting', ...abroad.where } as const;
    const target = { warehouse, stage: 'staging', origin: { home: HOME, hasNamesake: true } };
    const ack = commandFor(target, 'ack', 'dev/orders_in', { why: "it's a test" });
    expect(await paste(sandbox, ack, { role })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(HOME.account),
    });
    expect((await paste(sandbox, ack)).exitCode).toBe(0);
    expect((await cli(sandbox, `check --cluster reporting --account ${MEMBER} --no-stage`)).exitCode).toBe(2);
    await until('08:21');
  });

  it('tells the warehouse at home from its namesake', async () => {
    const { sandbox, config, recover } = await startAlerted({ entries: ['', 'region: eu-west-1'] });
    expect(await paste(sandbox, recover, { config })).toMatchObject(recovered);
  });
});

describe('a command with an odd name', () => {
  it.each([
    ['dev', `it's "$HOME" & <a> *`],
    ['-dev', '--help'],
    ['dev', 'a\nb\\n%s```\x1b1'],
  ])('runs from Slack, status and check: %j, %j', async (database, name) => {
    const { sandbox, recover } = await startAlerted({ database, name });
    for (const verb of ['status', 'check']) {
      expect(commandsIn((await cli(sandbox, `${verb} --stage staging`)).stdout)).toEqual([recover]);
    }
    expect(await paste(sandbox, recover)).toMatchObject(recovered);
  });
});

describe('a command that another prints', () => {
  it('keeps the options that were typed', async () => {
    const { sandbox, config } = await startAlerted();
    const [recover] = commandsIn((await cli(sandbox, 'check --no-stage --database dev', { config })).stdout);
    expect(recover).toMatch(/ --no-stage --database dev --config /);
    expect(await paste(sandbox, recover)).toMatchObject(recovered);
    const [check] = commandsIn((await cli(sandbox, 'recover nobody --stage staging', { config })).stderr);
    expect((await paste(sandbox, check)).stdout).toContain('dev/orders_in');
  });

  it('names the warehouse for doctor, and is not broken across lines', async () => {
    const { sandbox } = await startScene();
    sandbox.addCluster('reporting').addJob('orders_in').deliver();
    const policy = [
      { Effect: 'Allow', Action: '*', Resource: '*' },
      { Effect: 'Deny', Action: 'cloudwatch:GetMetricData', Resource: '*' },
      { Effect: 'Deny', Action: 'redshift:DescribeInboundIntegrations', Resource: '*' },
    ];
    const role = sandbox.addRole(`arn:aws:iam::${HOME.account}:role/limited`, policy);
    const commands = commandsIn((await cli(sandbox, 'check --cluster reporting', { role, columns: 40 })).stdout);
    expect(commands).toEqual(['ingest-watch doctor --cluster reporting']);
    expect((await paste(sandbox, commands[0], { role })).stdout).toContain('The IAM policy that you need');
  });
});

it("every command in the dashboard's runbook and the monitor's alarms runs on its stage", async () => {
  const { sandbox } = await startAlerted();
  const sender = { home: HOME, config: parseConfig(''), stage: 'staging' };
  const alarms = (Object.keys(MONITOR_ALARMS) as MonitorAlarm[]).flatMap((alarm) =>
    textsOf(alarmMessage({ alarm, firing: true, at: 0 }, sender)),
  );
  const described = [...sandbox.home.alarms.byName.values()].map((alarm) => JSON.stringify(alarm));
  const commands = commandsIn([...runbookSections('staging'), ...alarms, ...described].join('\n'));
  expect(commands.length).toBeGreaterThan(5);
  for (const command of commands) {
    expect(command).toContain('--stage staging');
    // The warehouse has no verdict to accept, so the job stands in for it.
    const { exitCode, stderr } = await paste(sandbox, command.replace(/JOB|WAREHOUSE/, 'orders_in'));
    expect(exitCode, `${command}: ${stderr}`).not.toBe(2);
  }
});

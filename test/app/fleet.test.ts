import { describe, expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { deployStack } from '../support/scenario.ts';
import { startScene, startWatching } from '../support/watching.ts';

const MEMBER = '210987654321';
const ROLE = `arn:aws:iam::${MEMBER}:role/ingest-watch`;
const TWO_ACCOUNTS = `
slack: { webhookParameter: /ingest-watch/slack }
warehouses:
  - { cluster: reporting, roleArn: "${ROLE}" }
  - { cluster: reporting }`;

async function startTwoAccounts(members = true) {
  const scene = await startScene();
  const [ours, theirs] = [{}, { account: MEMBER }].map((where) =>
    scene.sandbox.addCluster('reporting', where).addJob('orders_in'),
  );
  const stack = await deployStack(scene.sandbox, { config: TWO_ACCOUNTS, members, mayBeDenied: !members });
  return { ...scene, stack, ours, theirs };
}

describe('many warehouses', () => {
  it('keeps two of one name apart in state, alarms, Slack and commands', async () => {
    const { sandbox, ours, theirs, until } = await startTwoAccounts();
    ours.deliver();
    theirs.deliver('bad.csv', { bad: true });
    expect(await until('08:11')).toEqual([
      '08:05 slack 🔴 Load failed: dev/orders_in',
      '08:06 ALARM watch/210987654321/us-east-1/cluster/reporting/job/dev/orders_in (paged)',
    ]);
    expect(sandbox.slack().messages[0]?.text).toContain(MEMBER);
    ours.deliver('bad.csv', { bad: true });
    expect(await until('08:21')).toEqual([
      '08:15 slack 🔴 Load failed: dev/orders_in',
      '08:16 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    expect((await cli(sandbox, 'ack orders_in --why test')).stderr).toContain('--account');
    await cli(sandbox, `ack orders_in --why test --account ${MEMBER}`);
    expect(await until('08:35')).toEqual([
      '08:25 slack ⚪ Acknowledged: Load failed: dev/orders_in',
      '08:26 OK watch/210987654321/us-east-1/cluster/reporting/job/dev/orders_in (paged)',
    ]);
  });

  it('tells an unreachable account once for all its warehouses, and checks the others on time', async () => {
    const { sandbox, ours, stack, until } = await startTwoAccounts(false);
    sandbox.addCluster('vault', { account: MEMBER }).addJob('vault_in');
    await stack.update({ config: `${TWO_ACCOUNTS}\n  - { cluster: vault, roleArn: "${ROLE}" }` });
    ours.deliver('bad.csv', { bad: true });
    expect(await until('08:31')).toEqual([
      '08:05 slack 🟡 Cannot see: reporting',
      '08:05 slack 🔴 Load failed: dev/orders_in',
      '08:06 ALARM reporting/job/dev/orders_in (paged)',
    ]);
    await stack.update({ members: true });
    expect(await until('09:20')).toEqual(['08:35 slack ✅ Resolved: Cannot see: reporting']);
  });

  it("creates a fleet's alarms over several ticks, within the API's rate", async () => {
    const { sandbox, alarms, until } = await startScene();
    for (const name of ['a', 'b', 'c']) {
      const warehouse = sandbox.addCluster(name);
      for (let index = 0; index < 35; index++) warehouse.addJob(`${name}_${index}`);
    }
    await deployStack(sandbox);
    expect([await until('08:09'), alarms('/watch/').length]).toEqual([[], 90]);
    expect([await until('08:14'), alarms('/job/').length]).toEqual([[], 105]);
    expect(sandbox.meter().throttled['cloudwatch:PutMetricAlarm']).toBeUndefined();
  });

  it('checks at once on an event about an integration, and not on its routine reports', async () => {
    const { sandbox, shop, until } = await startWatching({ replica: true });
    const checks = () => sandbox.logs.filter(({ message }) => message === 'Checked').length;
    const before = checks();
    shop.integration.setStatus('active');
    expect([await until('08:12'), checks()]).toEqual([[], before]);
    sandbox.onEvent(() => [0, 0]);
    shop.integration.setStatus('failed');
    expect(await until('08:14')).toEqual([
      '08:12 slack 🔴 Integration failed: shop-db',
      '08:13 ALARM reporting/integration/shop-db (paged)',
    ]);
    expect(checks()).toBe(before + 1);
  });
});

describe('two stages in one account', () => {
  it("survive an update with their state, and a removal touches none of the other's alarms", async () => {
    const { sandbox, stack, orders, alarms, until } = await startWatching();
    await deployStack(sandbox, { stage: 'prod-eu', config: 'slack: { webhookParameter: /team/eu }' });
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:21')).toEqual([
      '08:15 slack 🔴 Load failed: dev/orders_in',
      '08:15 eu 🔴 Load failed: dev/orders_in',
      '08:16 ALARM prod-eu/reporting/job/dev/orders_in (paged)',
      '08:16 ALARM reporting/job/dev/orders_in (paged)',
    ]);

    await stack.update({ config: '{ schedule: 10m, slack: { webhookParameter: /ingest-watch/slack } }' });
    expect(await until('08:51')).toEqual([]);
    expect(alarms('/prod/watch/').sort()).toEqual(alarms('/prod-eu/watch/').sort());

    await stack.remove();
    expect(await until('09:20')).toEqual([]);
    expect([alarms('/prod/').length, alarms('/prod-eu/watch/').length]).toEqual([0, 4]);
  });

  it('puts back an alarm that was deleted by hand', async () => {
    const { sandbox, orders, until } = await startWatching();
    const { byName } = sandbox.home.alarms;
    for (const name of [...byName.keys()]) if (name.includes('/job/')) byName.delete(name);
    orders.deliver('bad.csv', { bad: true });
    expect(await until('08:20')).toEqual([
      '08:15 slack 🔴 Load failed: dev/orders_in',
      '08:16 ALARM reporting/job/dev/orders_in (paged)',
    ]);
  });
});

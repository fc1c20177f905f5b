import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { USD } from '../../cli/setup/prices.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { loadConfig } from '../../shared/config/load.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import { DAY_MS, HOUR_MS } from '../../shared/core/time.ts';
import { cli, temporaryFile } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack } from '../support/scenario.ts';

const CHECK_USER = '"IAMR:ingest-watch-prod-us-east-1-check"';

async function shop() {
  const sandbox = await startSandbox({ transport: 'direct' });
  const warehouse = sandbox.addWorkgroup('analytics-wg', { rpu: 8 });
  const orders = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
  warehouse.addReplica('shop');
  return { sandbox, warehouse, orders, file: await temporaryFile('ingest-watch.yml') };
}

const init = (sandbox: Sandbox, file: string, ...more: string[]) => cli(sandbox, ['init', '--config', file, ...more]);
const uncommentFeeds = (text: string) => text.replace(/^ {6}# /gm, '      ');

test('writes a file that narrows IAM and names no feed, with a learned rhythm ready to pin', async () => {
  const { sandbox, orders, file } = await shop();
  orders.seedHistory(Array.from({ length: 6 * 24 }, (_, hour) => sandbox.now() - 6 * DAY_MS + (hour + 0.5) * HOUR_MS));
  const { exitCode, stdout } = await init(sandbox, file);

  expect(exitCode).toBe(0);
  const [written] = (await loadConfig(file)).warehouses;
  expect(written).toMatchObject({ workgroup: 'analytics-wg', buckets: ['acme-drop'] });
  expect([written.jobs, written.replicas]).toEqual([{}, {}]);
  const [pinned] = parseConfig(uncommentFeeds(await readFile(file, 'utf8'))).warehouses;
  expect(pinned.jobs['dev/orders_in'].expect.every).toBeLessThan(6 * HOUR_MS);
  expect(Object.keys(pinned.replicas)).toEqual(['shop']);
  expect(existsSync(join(dirname(file), 'ingest-watch.schema.json'))).toBe(true);

  expect(stdout).toContain(`workgroup/${written.workgroupId}"`);
  expect(stdout).toContain('"arn:aws:s3:::acme-drop"');
  expect(stdout).not.toMatch(/GetObject|secretsmanager|Not seen yet/);
  expect(stdout).toMatch(/\$18\.00 +Serverless SQL, at most 12 paid looks a day/);
});

test('works before any grant, and says what it could not see', async () => {
  const { sandbox, warehouse, file } = await shop();
  warehouse.grant('none');
  const { exitCode, json } = await init(sandbox, file, '--json');

  expect(exitCode).toBe(0);
  expect(json.unseen.join()).toContain('sys:monitor');
  expect(json.warehouses[0].grants.filter((line) => !line.startsWith('--'))).toEqual([
    `CREATE USER ${CHECK_USER} PASSWORD DISABLE; -- skip if it already exists`,
    `GRANT ROLE sys:monitor TO ${CHECK_USER};`,
    'GRANT ROLE sys:monitor TO "IAMR:engineer";',
  ]);
  expect((await loadConfig(file)).warehouses[0].buckets).toEqual(['acme-drop']);
});

test('what it writes, grants and prints is enough for the stack and for the caller', async () => {
  const { sandbox, warehouse, orders, file } = await shop();
  orders.deliver();
  warehouse.grant('none');
  const { json } = await init(sandbox, file, '--json');
  const granted = json.warehouses[0].grants.flatMap((line) => /^GRANT .* "(.+)";/.exec(line)?.[1] ?? []);
  for (const user of granted) warehouse.grant('monitor', user);
  await deployStack(sandbox, { config: await readFile(file, 'utf8') });
  await sandbox.advanceTo('08:11');

  const role = sandbox.addRole('arn:aws:iam::123456789012:role/engineer', json.callerPolicy.Statement);
  expect((await cli(sandbox, 'status --json', { role })).json.status).toBe('healthy');
  const { sections } = (await cli(sandbox, ['doctor', '--stage', 'prod', '--config', file, '--json'], { role })).json;
  const amiss = sections.flatMap(({ trials }) => trials).filter(({ verdict }) => verdict !== 'pass');
  expect(amiss.map(({ name }) => name)).toEqual(['alarm topic', 'somebody would hear an alarm']);
});

test('replaces a file only with --force, and otherwise goes by what it says', async () => {
  const { sandbox } = await shop();
  sandbox.addCluster('reporting').addJob('events_in');
  const mine = 'warehouses: [{ cluster: reporting, dbUser: watcher }] # mine\n';
  const file = await temporaryFile('ingest-watch.yml', mine);

  const { stdout } = await init(sandbox, file);
  expect(stdout).toContain(`Kept ${file}`);
  expect(stdout).toContain('dbuser:reporting/watcher');
  expect(parseConfig((await init(sandbox, file, '--print')).stdout).warehouses[0].dbUser).toBe('watcher');
  expect(await readFile(file, 'utf8')).toBe(mine);

  await init(sandbox, file, '--force');
  expect((await loadConfig(file)).warehouses).toMatchObject([{ workgroup: 'analytics-wg' }, { cluster: 'reporting' }]);
});

test('names stay text in the file', async () => {
  const { sandbox, file } = await shop();
  const name = 'a: "b" #c\nschedule: 1h\x1b[2J';
  sandbox.addWorkgroup('1e3', { database: 'null' }).addJob(name);
  const { stdout } = await init(sandbox, file, '--workgroup', '1e3');

  const text = await readFile(file, 'utf8');
  expect(parseConfig(text)).toMatchObject({ schedule: 300_000, warehouses: [{ workgroup: '1e3', database: 'null' }] });
  expect(Object.keys(parseConfig(uncommentFeeds(text)).warehouses[0].jobs)).toEqual([`null/${name}`]);
  expect(text + stdout).not.toContain('\x1b');
});

test('gives the most that looks may cost on a large workgroup', async () => {
  const sandbox = await startSandbox({ transport: 'direct' });
  sandbox.addWorkgroup('analytics-wg', { rpu: 128 }).addJob('orders_in');
  const { stdout } = await init(sandbox, await temporaryFile('ingest-watch.yml'));
  expect(stdout).toMatch(/\$30\.00 +Serverless SQL, .* or up to \$288 if other work/);
});

test('writes nothing when it finds nothing', async () => {
  const sandbox = await startSandbox({ transport: 'direct' });
  const file = await temporaryFile('ingest-watch.yml');
  expect(await init(sandbox, file)).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('AWS_REGION') });
  expect((await init(sandbox, file, '--workgroup', 'typo')).exitCode).toBe(2);
  expect(existsSync(file)).toBe(false);
});

test('the bill counts what a deployed stack really uses', async () => {
  const { sandbox, orders, file } = await shop();
  orders.deliver();
  const { lines } = (await init(sandbox, file, '--json')).json.bill;
  const line = (item: string) => lines.find((each) => each.item === item);
  await deployStack(sandbox, { config: await readFile(file, 'utf8') });
  // A whole day, since a healthy feed's metric has data in only one hour of it.
  await sandbox.advanceTo('10:00');
  const before = sandbox.meter().usd;
  await sandbox.advance(DAY_MS);
  const monthly = (item: string) => (sandbox.meter().usd[item] - before[item]) * 30;

  expect(line('alarms').basis).toBe(`${sandbox.home.alarms.byName.size} alarms`);
  // Eight metrics are read only of a workgroup that scales, which this one does not.
  const ifItScales = { metricReads: 8 * 30 * 288 * USD.metricRequested };
  for (const item of ['metrics', 'metricReads', 's3', 'dashboard']) {
    const share = (line(item).usd - (ifItScales[item] ?? 0)) / monthly(item);
    expect(share, item).toBeGreaterThan(0.99);
    // It allows for a whole budget of looks, each with a metric's hour, and for load counts to be read on every check.
    expect(share, item).toBeLessThan({ metrics: 1.25, metricReads: 2 }[item] ?? 1.1);
  }
  const others = ['cloudwatchCalls', 'dynamodb', 'sqs', 'lambda'].map(monthly);
  expect(line('other').usd).toBeGreaterThan(others.reduce((sum, usd) => sum + usd));
});

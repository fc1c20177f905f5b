import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { cleanup } from '../../deploy/alarms.ts';
import { OFFLINE_ENV } from '../../scripts/offline-env.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { temporaryFile } from '../support/cli.ts';
import { deployStack } from '../support/scenario.ts';
import { startScene } from '../support/watching.ts';

it('lets the first heartbeat become readable before its alarm exists', async () => {
  const { sandbox, alarms } = await startScene();
  let existedEarly: string[] | undefined;
  sandbox.clock.after(2 * MINUTE_MS - 1, () => (existedEarly = alarms('/monitor/heart')));
  await deployStack(sandbox, { alter: ({ Resources }) => (Resources.Cleanup = cleanup(parseConfig(''))) });
  expect([existedEarly, alarms('/monitor/heart')]).toEqual([[], ['beat']]);
});

it('does not page when an update makes the schedule faster', async () => {
  const { sandbox, until } = await startScene();
  sandbox.addCluster('reporting').addJob('orders_in').deliver();
  const stack = await deployStack(sandbox, { config: 'schedule: 1h' });
  await sandbox.advanceTo('09:50');
  await stack.update({ config: 'schedule: 5m' });
  expect(await until('10:30')).toEqual([]);
});

it('refuses to update a stack from a folder that has no configuration', async () => {
  const identity = '<Account>123456789012</Account><Arn>arn:aws:iam::123456789012:user/dana</Arn>';
  const asked: string[] = [];
  const aws = createServer(({ method, url = '' }, response) => {
    asked.push(`${method} ${url.split('/').at(-1)}`);
    const caller = `<Response><GetCallerIdentityResult>${identity}</GetCallerIdentityResult></Response>`;
    response.end(method === 'GET' ? '{}' : caller);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void aws.close());
  await once(aws, 'listening');

  const env = { ...OFFLINE_ENV, AWS_ENDPOINT_URL: `http://127.0.0.1:${(aws.address() as AddressInfo).port}` };
  const cwd = dirname(await temporaryFile('notes.txt', ''));
  const args = [resolve('node_modules/tsx/dist/cli.mjs'), resolve('scripts/stack.ts'), 'deploy'];
  await expect(promisify(execFile)(process.execPath, args, { cwd, env })).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('there is no ingest-watch.yml here'),
  });
  expect(asked).toEqual(['POST ', 'GET ingest-watch-prod-check']);
});

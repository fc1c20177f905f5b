import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { temporaryFile } from '../support/cli.ts';
import { startSandbox } from '../support/sandbox.ts';

const SCRIPT = `
  import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
  import { Sandbox } from './sandbox/sandbox.ts';
  const sandbox = await Sandbox.start({ account: '999999999999' });
  const clients = [sandbox.runtime().client(STSClient), new STSClient({ useFipsEndpoint: false })];
  for (const client of clients) console.log((await client.send(new GetCallerIdentityCommand())).Account);
  await sandbox.close();`;

it("serves a child process, whose own sandbox heeds none of the child's AWS settings", async () => {
  const outer = await startSandbox({ start: Date.now() });
  const env = {
    ...outer.childEnvironment(),
    AWS_ENDPOINT_URL_STS: outer.server.url,
    AWS_CONFIG_FILE: await temporaryFile(
      'config',
      `[default]\nendpoint_url = ${outer.server.url}\nuse_fips_endpoint = true\n`,
    ),
  };
  const args = ['--import', 'tsx', '--input-type', 'module', '--eval', SCRIPT];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });
  expect(stdout).toBe('999999999999\n123456789012\n');
  expect(outer.meter().calls).toEqual({ 'sts:GetCallerIdentity': 1 });
  expect(outer.now()).toBeGreaterThan(outer.world.options.start);
});

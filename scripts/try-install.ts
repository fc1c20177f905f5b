// Installs the package as users do, outside the checkout, and runs it. The git URL gives what is committed.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import manifest from '../package.json' with { type: 'json' };
import { Sandbox } from '../sandbox/sandbox.ts';
import { HOUR_MS, MINUTE_MS } from '../shared/core/time.ts';
import { OFFLINE_ENV } from './offline-env.ts';

const ROOT = new URL('..', import.meta.url);
const run = promisify(execFile);

/** Runs the installed executable with nothing of this process's environment but the PATH. */
async function ingestWatch(cwd: string, args: string[], env: Record<string, string>) {
  const executable = join(cwd, 'node_modules/.bin/ingest-watch');
  const options = { cwd, env: { PATH: process.env.PATH, ...env }, timeout: 3 * MINUTE_MS };
  const { code = 0, stdout, stderr } = await run(executable, args, options).catch((failure) => failure);
  assert.equal(stderr, '', `${args[0]} wrote to standard error`);
  return { exitCode: code, stdout };
}

async function tryDemo(folder: string): Promise<void> {
  // Without the variable that hides the SDK's notice, which the executable must hide itself.
  const { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: _notice, ...env } = OFFLINE_ENV;
  const { exitCode, stdout } = await ingestWatch(folder, ['demo'], env);
  assert.equal(exitCode, 0);
  assert.match(stdout, /Load failed[\s\S]*Resolved/);
  assert.ok(!stdout.includes('\x1b'), 'demo wrote escape codes into a pipe');
}

async function tryCheck(folder: string): Promise<void> {
  const sandbox = await Sandbox.start({ start: Date.now() - HOUR_MS });
  try {
    const warehouse = sandbox.addWorkgroup('analytics-wg');
    warehouse.addJob('clicks_in').deliver();
    warehouse.addJob('orders_in').deliver('broken.csv', { bad: true });
    await sandbox.advance(HOUR_MS);
    const { exitCode, stdout } = await ingestWatch(folder, ['check', '--json'], sandbox.childEnvironment());
    const findings: { code: string; subject: string }[] = JSON.parse(stdout).warehouses[0].findings;
    assert.deepEqual(
      findings.map(({ code, subject }) => `${code} ${subject}`),
      ['load-failed dev/orders_in'],
    );
    assert.equal(exitCode, 1);
  } finally {
    await sandbox.close();
  }
}

async function tryInstall(folder: string, source: string): Promise<void> {
  await mkdir(folder);
  await writeFile(join(folder, 'package.json'), '{ "private": true }');
  await run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source], { cwd: folder });
  await tryDemo(folder);
  await tryCheck(folder);
  console.log(`demo and check work when installed from ${source}`);
}

const scratch = await mkdtemp(join(tmpdir(), 'ingest-watch-install-'));
try {
  await run('npm', ['pack', '--pack-destination', scratch], { cwd: fileURLToPath(ROOT) });
  await tryInstall(join(scratch, 'from-pack'), join(scratch, `${manifest.name}-${manifest.version}.tgz`));
  await tryInstall(join(scratch, 'from-git'), `git+${ROOT.href.replace(/\/$/, '')}`);
} finally {
  await rm(scratch, { recursive: true, force: true });
}

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { OFFLINE_ENV } from '../scripts/offline-env.ts';

/** Runs Node in a new process, and gives what it printed. */
export async function runNode(args: string[], env: NodeJS.ProcessEnv = OFFLINE_ENV): Promise<string> {
  return (await promisify(execFile)(process.execPath, args, { env, maxBuffer: 2 ** 28 })).stdout;
}

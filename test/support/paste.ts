import { execFileSync } from 'node:child_process';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { type CliOptions, type CliResult, cli, temporaryFile } from './cli.ts';

/** Each `ingest-watch` command in a text, whether on a line of its own or between backticks. */
export function commandsIn(text: string): string[] {
  const found = text.replaceAll('```', '\n').matchAll(/^ *(ingest-watch .*)$|`(ingest-watch [^`]*)`/gm);
  return [...new Set([...found].map(([, line, inline]) => line ?? inline))];
}

/** Has a real shell read the command, and runs it in an empty folder. */
export async function paste(sandbox: Sandbox, command: string, options?: CliOptions): Promise<CliResult> {
  const script = `ingest-watch() { printf '%s\\0' "$@"; }\n${command}`;
  const args = execFileSync('bash', ['-c', script], { encoding: 'utf8' }).split('\0').slice(0, -1);
  const before = process.cwd();
  process.chdir(await temporaryFile('.'));
  try {
    return await cli(sandbox, args, options);
  } finally {
    process.chdir(before);
  }
}

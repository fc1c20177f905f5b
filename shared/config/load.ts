import { existsSync } from 'node:fs';
import { readText } from '../read-text.ts';
import { parseConfig } from './parse.ts';
import type { Config } from './schema.ts';

export const CONFIG_FILE = 'ingest-watch.yml';
const MAX_CONFIG_MEGABYTES = 1;

/** Reads the named file, else ingest-watch.yml if the current directory has one, else gives the defaults. */
export async function loadConfig(path?: string): Promise<Config> {
  const file = path ?? [CONFIG_FILE, 'ingest-watch.yaml'].find((name) => existsSync(name));
  return file === undefined ? parseConfig('') : parseConfig(await readText(file, MAX_CONFIG_MEGABYTES), file);
}

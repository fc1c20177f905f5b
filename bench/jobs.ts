import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import pLimit from 'p-limit';
import { packageTemplate } from '../scripts/packaging.ts';
import { runNode } from './run-node.ts';
import type { MEASUREMENTS } from './worker.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

type Measurements = typeof MEASUREMENTS;

export interface Workshop {
  /** For bundles. It is inside node_modules, so that they find the packages. */
  folder: string;
  /** Runs a measurement in a new process when a processor is free, unless the same one has been made. */
  measure<Name extends keyof Measurements>(
    name: Name,
    input: Parameters<Measurements[Name]>[0],
  ): Promise<Awaited<ReturnType<Measurements[Name]>>>;
}

export async function bundle(entry: string, outfile: string): Promise<void> {
  const entryPoints = [join(ROOT, entry)];
  // The sources find the project's files from one folder below its root.
  const define = { 'import.meta.url': JSON.stringify(import.meta.url) };
  await build({ entryPoints, outfile, define, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
}

/** Packages the template and bundles the worker once, for all the measurements that `use` makes. */
export async function inWorkshop<Result>(
  processes: number,
  use: (workshop: Workshop) => Promise<Result>,
): Promise<Result> {
  const cache = join(ROOT, 'node_modules/.cache');
  await mkdir(cache, { recursive: true });
  const folder = await mkdtemp(join(cache, 'bench-'));
  const [worker, template] = [join(folder, 'worker.mjs'), join(folder, 'template.json')];
  try {
    await writeFile(template, JSON.stringify(await packageTemplate()));
    await bundle('bench/worker.ts', worker);
    const outputs = new Map<string, Promise<string>>();
    const inTurn = pLimit(processes);
    const measure: Workshop['measure'] = async (name, input) => {
      const json = JSON.stringify(Object.fromEntries(Object.entries(input).sort()));
      const key = `${name} ${json}`;
      const output =
        outputs.get(key) ?? inTurn(() => runNode(['--max-semi-space-size=64', worker, name, json, template]));
      outputs.set(key, output);
      return JSON.parse(await output);
    };
    return await use({ folder, measure });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

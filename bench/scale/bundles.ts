import { readdir, readFile, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { parse } from 'yaml';
import { ROOT } from '../jobs.ts';
import { runNode } from '../run-node.ts';
import { median } from '../table.ts';

export interface BundleFigures {
  name: string;
  bytes: number;
  importMs: number;
  bareImportMs: number;
}

const IMPORTS = 11;
const SDK_IMPORT = /^import (\{[^}]+\}) from '(@aws-sdk\/client-[\w-]+)';/gm;

/** The options with which serverless.yml has the functions bundled. */
async function lambdaOptions(): Promise<BuildOptions> {
  const service = parse(await readFile(join(ROOT, 'serverless.yml'), 'utf8'), { logLevel: 'error' });
  const { format, target, minify, mainFields, banner, exclude: external } = service.custom.esbuild;
  const plugins = createRequire(ROOT)('./scripts/esbuild-plugins.cjs');
  return {
    plugins,
    format,
    target,
    minify,
    mainFields,
    banner,
    external,
    bundle: true,
    platform: 'node',
    absWorkingDir: ROOT,
  };
}

/** Bundles a function to where its zip has it, and gives the source files that went in. */
export async function bundleFunction(name: string, folder: string): Promise<{ file: string; sources: string[] }> {
  const file = join(folder, 'functions', `${name}.mjs`);
  const stdin = { contents: `export { handler } from './functions/${name}.ts';`, resolveDir: ROOT };
  const { metafile } = await build({ ...(await lambdaOptions()), stdin, outfile: file, metafile: true });
  const inputs = Object.entries(Object.values(metafile.outputs)[0]?.inputs ?? {});
  const sources = inputs.filter(([path, { bytesInOutput }]) => /^(shared|functions)\//.test(path) && bytesInOutput > 0);
  return { file, sources: sources.map(([path]) => path) };
}

/** A handler that does nothing but hold the SDK clients and commands that these sources import. */
async function bundleBare(sources: string[], outfile: string): Promise<void> {
  const texts = await Promise.all(sources.map((path) => readFile(join(ROOT, path), 'utf8')));
  const exported = [...texts.join('\n').matchAll(SDK_IMPORT)].flatMap(([, names = '', from]) =>
    names
      .slice(1, -1)
      .split(',')
      .map((name) => name.trim())
      .filter((name) => /^\w+$/.test(name))
      .map((name) => `export { ${name} } from '${from}';`),
  );
  const contents = `${[...new Set(exported)].join('\n')}\nexport const handler = async () => {};`;
  await build({ ...(await lambdaOptions()), stdin: { contents, resolveDir: ROOT }, outfile });
}

/** Processor time, which other work on the machine disturbs less than it does the clock. */
async function timeImport(file: string): Promise<number> {
  const script = `const before = process.cpuUsage(); await import(process.argv[1]);
    const { user, system } = process.cpuUsage(before); console.log((user + system) / 1000);`;
  return Number(await runNode(['--input-type=module', '--eval', script, file]));
}

export async function measureBundles(folder: string): Promise<BundleFigures[]> {
  const figures: BundleFigures[] = [];
  for (const source of await readdir(join(ROOT, 'functions'))) {
    const name = source.replace(/\.ts$/, '');
    const { file, sources } = await bundleFunction(name, folder);
    const bare = join(folder, `bare-${name}.mjs`);
    await bundleBare(sources, bare);
    const [own, bares]: [number[], number[]] = [[], []];
    for (let round = 0; round < IMPORTS; round++) {
      own.push(await timeImport(file));
      bares.push(await timeImport(bare));
    }
    figures.push({ name, bytes: (await stat(file)).size, importMs: median(own), bareImportMs: median(bares) });
  }
  return figures;
}

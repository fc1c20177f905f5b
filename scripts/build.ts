import { mkdir, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { packageTemplate } from './packaging.ts';

// `demo` wires its sandbox from this, so an installed package needs no Serverless Framework.
const template = await packageTemplate();
// Chunks are named by their content, so those of earlier builds would pile up and be published.
await rm('dist', { recursive: true, force: true });
await mkdir('dist');
await writeFile('dist/template.json', JSON.stringify(template, null, 2));

await build({
  entryPoints: { 'ingest-watch': 'cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  // Keeps the sandbox in a chunk that only `demo` loads.
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  logLevel: 'warning',
});

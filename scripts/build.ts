import { build } from 'esbuild';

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

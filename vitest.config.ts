import { defineConfig } from 'vitest/config';
import { OFFLINE_ENV } from './scripts/offline-env.ts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    env: { ...OFFLINE_ENV, TZ: 'Pacific/Chatham' },
    // Files in one worker share modules, and with them one PGlite, which takes seconds to start.
    isolate: false,
    maxWorkers: 2,
    // Both cores have a worker, so V8's helper threads only take time from them.
    execArgv: ['--single-threaded-gc', '--wasm-tiering-budget=100000000'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import type { CopyJob } from '../../../sandbox/model/copy-job.ts';
import type { Quirks } from '../../../sandbox/model/quirks.ts';
import type { Limits } from '../../../shared/core/limits.ts';
import { check, minutes, untimed } from '../../support/check.ts';
import { cli, temporaryFile } from '../../support/cli.ts';
import { startSandbox } from '../../support/sandbox.ts';
import { deployStack, transcriptOf } from '../../support/scenario.ts';

/** A few dozen files pass every one of these. */
export const SMALL_LIMITS: Limits = {
  rowsPerStatement: 15,
  openFiles: 15,
  keysPerListCall: 10,
  keysPerShard: 8,
  recentFiles: 3,
};

const HEARTBEAT = [
  'ALARM monitor/heartbeat (paged)',
  'slack ✅ ingest-watch alarm ended: The schedule has stopped',
  'OK monitor/heartbeat',
];

interface Options {
  /** Default: a cluster, on which every check may run SQL. */
  kind?: 'cluster' | 'workgroup';
  limits?: Partial<Limits>;
  quirks?: Partial<Quirks>;
  /** Default: 15m. */
  schedule?: string;
  /** YAML keys for the warehouse. */
  settings?: string;
  /** A line for the top of the configuration. */
  top?: string;
}

export const paged = (title: string, job = 'orders_in') => [
  `slack 🔴 ${title}: dev/${job}`,
  `ALARM reporting/job/dev/${job} (paged)`,
];
export const resolved = (title: string, job = 'orders_in') => [
  `slack ✅ Resolved: ${title}: dev/${job}`,
  `OK reporting/job/dev/${job} (paged)`,
];

export const lastText = ({ sandbox }) => JSON.stringify(sandbox.slack().messages.at(-1).blocks);

export const names = (total: number, stem = 'part') =>
  Array.from({ length: total }, (_, index) => `${stem}-${String(index).padStart(3, '0')}.csv`);

/** How often the job's table holds each key, whatever its content. */
export const copies = (job: CopyJob, keys: string[]) =>
  keys.map((key) => [...job.copiesOf(key).values()].reduce((sum, each) => sum + each, 0));

export const sendAgain = (job, key: string) => job.bucket.put(key, { etag: job.bucket.get(key).etag });

export const once = (keys: string[]) => keys.map(() => 1);

/** A warehouse with one job and no file, at 08:00. Nothing is deployed until `watch`. */
export async function startFiles({
  kind = 'cluster',
  limits,
  quirks,
  schedule = '15m',
  settings = '',
  top = '',
}: Options = {}) {
  const sandbox = await startSandbox({ transport: 'direct' });
  const unlimited = sandbox.runtime.bind(sandbox);
  sandbox.runtime = (options) => ({ ...unlimited(options), limits });
  const warehouse = sandbox[kind === 'cluster' ? 'addCluster' : 'addWorkgroup']('reporting', { quirks });
  const orders = warehouse.addJob('orders_in', { source: 's3://acme-drop/orders/' });
  const config = `${top}
schedule: ${schedule}
slack: { webhookParameter: /ingest-watch/slack, remindEvery: never }
warehouses: [{ ${kind}: reporting, ${settings} }]`;
  const transcript = transcriptOf(sandbox);
  const run = (line: string | string[]) => cli(sandbox, line, /^(ack|retire|status)/.test(`${line}`) ? {} : { config });
  const awaited = new Set<string>();

  /** Lets the span pass, and gives the messages and alarm changes since the last call. */
  async function elapse(spanMs: number): Promise<string[]> {
    await sandbox.advance(spanMs);
    return untimed(transcript()).filter((line) => !awaited.delete(line));
  }

  async function recover(job = orders, ...args: string[]) {
    const result = await run(['recover', job.definition.name, '--json', '--out', await temporaryFile('out'), ...args]);
    expect(result.stdout, result.stderr).not.toBe('');
    return { ...result.json, exitCode: result.exitCode };
  }

  return {
    ...{ sandbox, warehouse, orders, run, elapse, recover },
    /** Deploys the stack, which says nothing in its first checks. */
    async watch(spanMs = minutes(35)) {
      const stack = await deployStack(sandbox, { config });
      expect(await elapse(spanMs)).toEqual([]);
      return stack;
    },
    /** No check runs for this span. What the heartbeat says of that, once, is left out of the transcript. */
    async down(spanMs: number): Promise<void> {
      sandbox.onEvent(() => []);
      for (const line of HEARTBEAT) awaited.add(line);
      expect(await elapse(spanMs)).toEqual([]);
      sandbox.onEvent();
    },
    check: (...args: string[]) => check(sandbox, { config, args }),
    status: async () => (await run('status')).exitCode,
    ack: async (name: string) => expect(await run(['ack', name, '--why', 'accepted'])).toMatchObject({ exitCode: 0 }),
    recoverText: async (job = orders) =>
      (await run(['recover', job.definition.name, '--out', await temporaryFile('out')])).stdout,
    /** The state of each key, as `files` gives it. */
    async states(job = orders, ...args: string[]): Promise<Record<string, string>> {
      const { files } = (await run(['files', job.definition.name, '--json', ...args])).json;
      return Object.fromEntries(files.map(({ key, state }) => [key, state]));
    },
    /** Runs each COPY that `recover` writes, and gives the keys of their manifests. */
    async loadMissed(job = orders, ...args: string[]): Promise<string[]> {
      const written = await recover(job, ...args);
      const loaded: string[] = [];
      for (const { load, target } of [written, ...written.earlier].filter((each) => each.load)) {
        const { entries } = JSON.parse(await readFile(load.manifest, 'utf8'));
        const keys = entries.map(({ url }) => url.replace(`s3://${job.bucket.name}/`, ''));
        expect(job.copyByHand(keys, { manifest: true, table: target })).toBe(true);
        loaded.push(...keys);
      }
      return loaded.sort();
    },
  };
}

/** The same with a file loaded and the stack deployed. With the default schedule the clock shows 08:35. */
export async function watchFiles(options: Options = {}) {
  const scene = await startFiles(options);
  const first = scene.orders.deliver('first.csv');
  const stack = await scene.watch(minutes(options.schedule === '1h' ? 65 : 35));
  return { ...scene, first, stack };
}

import { expect } from 'vitest';
import type { SandboxOptions } from '../../sandbox/sandbox.ts';
import { startSandbox } from './sandbox.ts';
import { deployStack, type StackOptions, transcriptOf } from './scenario.ts';

interface Options extends StackOptions, Pick<SandboxOptions, 'transport'> {
  /** Beside `orders_in`. */
  jobs?: string[];
  replica?: boolean;
  discover?: boolean;
  /** YAML keys for `slack:` and for the warehouse. */
  slack?: string;
  settings?: string;
}

/** A sandbox at 08:00, and `until`, which moves its clock and gives the messages and alarm changes meanwhile. */
export async function startScene(transport: SandboxOptions['transport'] = 'direct') {
  const sandbox = await startSandbox({ transport });
  const transcript = transcriptOf(sandbox);
  return {
    sandbox,
    async until(time: string): Promise<string[]> {
      await sandbox.advanceTo(time);
      return transcript();
    },
    /** What follows this text in the names of the alarms that have it. */
    alarms: (text: string) => [...sandbox.home.alarms.byName.keys()].flatMap((name) => name.split(text)[1] ?? []),
  };
}

/** A healthy cluster, on which every check may run SQL, after two quiet checks. The clock shows 08:11. */
export async function startWatching({
  jobs = [],
  replica,
  discover,
  slack = '',
  settings = '',
  ...options
}: Options = {}) {
  const scene = await startScene(options.transport);
  const warehouse = scene.sandbox.addCluster('reporting');
  const orders = warehouse.addJob('orders_in');
  for (const job of [orders, ...jobs.map((name) => warehouse.addJob(name))]) job.deliver();
  const shop = replica ? warehouse.addReplica('shop') : undefined;
  const config = [
    `slack: { webhookParameter: /ingest-watch/slack, ${slack} }`,
    discover ? '' : `warehouses: [{ cluster: reporting, ${settings} }]`,
  ].join('\n');
  const stack = await deployStack(scene.sandbox, { config, ...options });
  expect(await scene.until('08:11')).toEqual([]);
  return { ...scene, warehouse, orders, shop, stack };
}

import { type Command, Option } from 'commander';
import { loadConfig } from '../shared/config/load.ts';
import { configuredWarehouses } from '../shared/config/settings.ts';
import { UsageError } from '../shared/errors.ts';
import { discoverWarehouses } from '../shared/observe/discover.ts';
import type { Warehouse } from '../shared/warehouse.ts';
import type { CallerRuntime, Context } from './context.ts';

export interface TargetOptions {
  workgroup?: string;
  cluster?: string;
  database?: string;
  config?: string;
  json?: boolean;
}

export interface Target {
  runtime: CallerRuntime;
  warehouses: Warehouse[];
  /** Why discovery may have missed a warehouse. */
  gaps: string[];
}

/** The options with which every command that looks at a warehouse chooses it. */
export function withTargetOptions(command: Command): Command {
  return command
    .addOption(new Option('--workgroup <name>', 'a Serverless workgroup').conflicts('cluster'))
    .option('--cluster <name>', 'a provisioned cluster')
    .option('--database <name>', "the database to connect to (default: the warehouse's first)")
    .option('--config <file>', 'the configuration (default: ingest-watch.yml, if there is one)')
    .option('--json', 'print one JSON document');
}

/** The warehouse named on the command line, else those in the configuration, else all that have an integration. */
export async function resolveTarget(context: Context, options: TargetOptions): Promise<Target> {
  const runtime = await context.connect(await loadConfig(options.config));
  const configured = configuredWarehouses(runtime.config, runtime.home);
  const name = options.workgroup ?? options.cluster;
  if (name === undefined) {
    return {
      runtime,
      ...(configured.length ? { warehouses: configured, gaps: [] } : await discoverWarehouses(runtime)),
    };
  }
  const kind = options.workgroup === undefined ? 'cluster' : 'workgroup';
  const named = configured.filter((each) => each.kind === kind && each.name === name);
  const { account, region } = runtime.home;
  return { runtime, warehouses: named.length ? named : [{ kind, name, account, region }], gaps: [] };
}

export function onlyWarehouse({ warehouses, gaps }: Target): Warehouse {
  const [first, second] = warehouses;
  if (!first) throw new Error(['No warehouse with an integration was found.', ...gaps].join(' '));
  if (!second) return first;
  const names = warehouses.map((each) => `${each.name} (${each.account}, ${each.region})`).join(', ');
  throw new UsageError(`This fits ${names}. Choose one with --workgroup or --cluster, or with a --config of its own.`);
}

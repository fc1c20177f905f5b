import { join } from 'node:path';
import type { Template } from '../../deploy/cloudformation.ts';
import { deploy } from '../../sandbox/deploy.ts';
import { seedPlainLoads } from '../../sandbox/model/loads.ts';
import type { Warehouse } from '../../sandbox/model/warehouse.ts';
import { Sandbox } from '../../sandbox/sandbox.ts';
import { runQuery } from '../../sandbox/sql/engine.ts';
import { VIEW_NAMES } from '../../sandbox/sql/views.ts';
import { DAY_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { runNode } from '../run-node.ts';
import { functionEnvironment, LAMBDA_HEAP, RELAY } from './apart.ts';

export interface Load {
  jobs: number;
  /** Loaded in the last six days, and so in Redshift's record. */
  filesPerJob: number;
  /** Older objects under each job's prefix. */
  oldObjectsPerJob?: number;
  /** Of each kind, S3 and zero-ETL. */
  integrations: number;
  tables: number;
  /** Half of them the jobs', and half manual. */
  loadRows?: number;
  /** The tables that plain COPYs fill, and how many COPYs that took in six days. */
  plain?: { tables: number; loads: number };
  /** Measures `ingest-watch check` as well. */
  withCli?: boolean;
}

export interface Usage {
  peakMb: number;
  cpuMs: number;
  status: string;
  /** For one check. */
  statements: number;
}

/** A first check, and one that has the first's state to read. */
const CHECKS = 2;

export function fill(warehouse: Warehouse, load: Load): void {
  const { filesPerJob, oldObjectsPerJob = 0, integrations, tables, loadRows } = load;
  const now = warehouse.clock.now();
  const nameOf = (index: number) => `region=eu/part-${String(index).padStart(8, '0')}-c000.snappy.parquet`;
  const jobs = Array.from({ length: load.jobs }, (_, index) => {
    const job = warehouse.addJob(`job_${index}`, { source: `s3://${warehouse.id}-${index % integrations}/${index}/` });
    const ageOf = (old: number) => 7 * DAY_MS + (1 - old / oldObjectsPerJob) * 300 * DAY_MS;
    job.bucket.seed(oldObjectsPerJob, (old) => ({ key: job.prefix + nameOf(old), at: now - ageOf(old) }));
    const timeOf = (file: number) => Math.round(now - MINUTE_MS - (1 - (file + 1) / filesPerJob) * 6 * DAY_MS);
    const times = Array.from({ length: filesPerJob }, (_, file) => timeOf(file));
    job.seedHistory(times, (file) => nameOf(oldObjectsPerJob + file));
    return job;
  });
  for (let index = 0; index < integrations; index++)
    warehouse.addReplica(`db_${index}`, { tables: tables / integrations });
  if (load.plain) seedPlainLoads(warehouse, load.plain.loads, load.plain.tables);
  if (loadRows) for (const owners of [jobs, []]) warehouse.seedLoadRows(loadRows / 2, owners);
}

/** The bundles in `folder` check a cluster, which gets SQL on every check, over HTTP from processes of their own. */
export async function measureLoad(
  { load, folder }: { load: Load; folder: string },
  packaged: Template,
): Promise<{ handler: Usage; cli?: Usage }> {
  const sandbox = await Sandbox.start({ start: Date.now() });
  const warehouse = sandbox.addCluster();
  fill(warehouse, load);
  // Writing the rows into PostgreSQL must not use up a statement's time.
  const connection = { warehouse, database: warehouse.database, user: 'bench' };
  const views = VIEW_NAMES.filter((view) => view !== 'sys_query_history');
  await runQuery(connection, { sql: 'SELECT 1', parameters: {}, views });
  sandbox.onEvent(() => []);
  const stack = await deploy(sandbox, { packaged, config: '' });
  const env = await functionEnvironment(sandbox, stack, folder);
  const { account, name: region } = sandbox.home;

  async function probe(checks: number, mode: 'handler' | 'cli', ...args: string[]): Promise<Usage> {
    const before = warehouse.statements.length;
    const heap = mode === 'handler' ? LAMBDA_HEAP : [];
    const output = await runNode(['--eval', RELAY, '--', ...heap, join(folder, 'probe.mjs'), mode, ...args], env);
    const status = [
      ...new Set([...output.matchAll(/^(?: {2}|\{.*?)"status": ?"(\w+)"/gm)].map(([, each]) => each)),
    ].join();
    // A warehouse whose tables could not be read has none, and would be measured as healthy.
    const tables = output.match(/"kind": "table"/g)?.length ?? 0;
    if (mode === 'cli' && tables < (load.plain?.tables ?? 0)) throw new Error(`Only ${tables} tables were found.`);
    const statements = (warehouse.statements.length - before) / checks;
    return { ...JSON.parse(output.slice(output.lastIndexOf('\n'))), status, statements };
  }
  const target = JSON.stringify({ kind: 'cluster', name: warehouse.name, account, region });
  const handler = await probe(CHECKS, 'handler', join(folder, 'functions/check.mjs'), target, `${CHECKS}`);
  const cli = load.withCli
    ? await probe(1, 'cli', join(folder, 'cli.mjs'), 'check', '--cluster', warehouse.name, '--json')
    : undefined;
  return { handler, cli };
}

import type { CopyJob } from '../../../sandbox/model/copy-job.ts';
import type { Warehouse } from '../../../sandbox/model/warehouse.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import type { Limits } from '../../../shared/core/limits.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../../../shared/core/time.ts';
import type { Dice } from '../dice.ts';
import { Verdict } from '../verdict.ts';
import { Diary } from './diary.ts';
import { GUARANTEES, type Guarantee } from './guarantees.ts';

export const TICK_MS = HOUR_MS;
export const STALL_MS = 15 * MINUTE_MS;
export const LIST_CALLS = 6;
export const CONFIG = JSON.stringify({
  schedule: '1h',
  listCalls: LIST_CALLS,
  slack: { webhookParameter: '/ingest-watch/slack' },
});

const SMALL_LIMITS: Partial<Limits> = {
  rowsPerStatement: 40,
  openFiles: 50,
  keysPerListCall: 12,
  keysPerShard: 32,
  recentFiles: 10,
};

export interface JobPlan {
  name: string;
  prefix: string;
  table: string;
}

/** One producer with a bucket of its own, and the jobs that have loaded its files. */
export interface Feed {
  stem: string;
  /** The job as its owners want it, which a restore or a gap can leave them without. */
  plan: JobPlan;
  /** Every job that it has had, oldest first. */
  jobs: CopyJob[];
  /** The one made last. It need not exist now. */
  job: CopyJob;
  keys: 'dated' | 'random';
  everyMs: number;
  /** Whether its owners are between dropping its job and making the next. */
  remaking: boolean;
  /** Whether its job has ever been AUTO OFF, which a restore may then undo or bring back. */
  wasOff?: boolean;
  /** The tables whose job was retired, and which no other has taken over. */
  givenUp: Set<string>;
  hasRetired?: true;
  /** When a job last took over such a table. */
  inheritedAt?: Instant;
}

export interface World {
  sandbox: Sandbox;
  warehouse: Warehouse;
  feeds: Feed[];
  /** Absent where the product's own hold. */
  limits?: Partial<Limits>;
  dice: Dice;
  diary: Diary;
  verdict: Verdict<Guarantee>;
  traits: string[];
}

export const feedName = (job: { name: string }): string => `dev/${job.name}`;

export function addJob(warehouse: Warehouse, stem: string, { name, prefix, table }: JobPlan): CopyJob {
  return warehouse.addJob(name, { source: `s3://acme-${stem}/${prefix}`, table });
}

/** The feed's jobs that exist now. */
export function presentJobs({ jobs }: Feed): CopyJob[] {
  return jobs.filter((job) => job.warehouse.jobs.has(job));
}

export function feedNamed({ feeds }: World, name: string): Feed | undefined {
  return feeds.find(({ jobs }) => jobs.some((job) => feedName(job.definition) === name));
}

function addFeed(warehouse: Warehouse, dice: Dice, stem: string): Feed {
  const plan = { name: `${stem}_in`, prefix: 'in/', table: `public.${stem}` };
  const job = addJob(warehouse, stem, plan);
  const keys = dice.pick(['dated', 'random'] as const);
  return {
    stem,
    plan,
    jobs: [job],
    job,
    keys,
    everyMs: dice.pick([2, 3, 4]) * HOUR_MS,
    remaking: false,
    givenUp: new Set(),
  };
}

/** One warehouse with one or two jobs, drawn by lot. */
export function createWorld(sandbox: Sandbox, dice: Dice): World {
  const serverless = dice.chance(0.6);
  const quirks = {
    fileView: dice.pick(['sample', 'documented'] as const),
    olderPatch: dice.chance(0.15),
    jobLoadsCounted: dice.chance(0.8),
  };
  const warehouse = serverless
    ? sandbox.addWorkgroup('analytics', { quirks })
    : sandbox.addCluster('analytics', { quirks });
  const feeds = dice.pick([['orders'], ['orders'], ['orders', 'prices']]).map((stem) => addFeed(warehouse, dice, stem));
  const limits = dice.chance(0.7) ? SMALL_LIMITS : undefined;
  const traits = [
    serverless ? 'Serverless' : 'provisioned',
    feeds.length > 1 ? 'two jobs' : 'one job',
    ...new Set(feeds.map(({ keys }) => `${keys} keys`)),
    ...(limits ? ['small limits'] : []),
  ];
  const diary = new Diary(sandbox.clock.now);
  diary.note('world', JSON.stringify({ quirks, limits }));
  return { sandbox, warehouse, feeds, limits, dice, diary, verdict: new Verdict(GUARANTEES), traits };
}

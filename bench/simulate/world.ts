import type { CopyJob } from '../../sandbox/model/copy-job.ts';
import type { Replica } from '../../sandbox/model/replica.ts';
import type { Warehouse } from '../../sandbox/model/warehouse.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../../shared/core/time.ts';
import type { Dice } from './dice.ts';
import type { Target } from './truth.ts';

export const MEMBER_ACCOUNT = '210987654321';
export const DESTINATIONS = { rest: '/slack/rest', orders: '/slack/orders', critical: '/slack/critical' };
export const DECLARED_GAP_MS = 45 * MINUTE_MS;

export interface JobFeed extends Target {
  integration: string;
  job: CopyJob;
  everyMs: number;
  /** Whether the configuration says how often files come. */
  declared: boolean;
  delivering: boolean;
  /** The keys that its producer has delivered, but for those that a fault put there. */
  delivered: string[];
}

export interface ReplicaFeed extends Target {
  integration: string;
  replica: Replica;
}

export interface World {
  sandbox: Sandbox;
  warehouse: Warehouse;
  whole: Target;
  jobs: JobFeed[];
  replicas: ReplicaFeed[];
  tickMs: number;
  destinations: string[];
  /** The paid looks that it earns a day, and whether the configuration makes that a limit for any 24 hours. */
  allowance: number;
  isLimitSet: boolean;
  /** When other people keep the workgroup billed. */
  busy?: { from: Instant; until: Instant };
  config: string;
  traits: string[];
}

function addJob(warehouse: Warehouse, dice: Dice, stem: string, declared: boolean): JobFeed {
  const { clock } = warehouse;
  const job = warehouse.addJob(`${stem}_in`, { source: `s3://acme-${stem}/in/` });
  const everyMs = dice.pick([10, 15, 20]) * MINUTE_MS;
  const name = `dev/${stem}_in`;
  const names = { name, integration: `acme-${stem}-s3`, alarm: `job/${name}` };
  const feed: JobFeed = { ...names, job, everyMs, declared, delivering: true, delivered: [] };
  job.seedHistory([clock.now() - 2 * HOUR_MS, clock.now() - 2 * MINUTE_MS], (index) => `old-${index}.csv`);
  const deliver = () => feed.delivering && feed.delivered.push(job.deliver());
  clock.every(everyMs, deliver, clock.now() + dice.between(0, everyMs));
  return feed;
}

function addReplica(warehouse: Warehouse): ReplicaFeed {
  const replica = warehouse.addReplica('shop', { tables: ['sales.orders', 'sales.items'] });
  // Redshift does not give the name of an integration that RDS owns, so it goes by its source's.
  return { name: 'shop', integration: 'shop-db', alarm: 'integration/shop-db', replica };
}

/** The default of 12 looks a day seldom binds in a short run, so half the workgroups get less. */
function chooseBudget(dice: Dice): { rpu: number; looksPerDay?: number; allowance: number } {
  if (dice.chance(0.5)) return { rpu: 8, allowance: 12 };
  // A dollar a day buys five minutes of 32 RPU.
  if (dice.chance(0.3)) return { rpu: 32, allowance: 5 };
  const looksPerDay = dice.pick([2, 3, 4]);
  return { rpu: 8, looksPerDay, allowance: looksPerDay };
}

/** One warehouse with its feeds and the monitor's configuration, all drawn by lot. */
export function createWorld(sandbox: Sandbox, dice: Dice): World {
  const serverless = dice.chance(0.55);
  const place = dice.pick(['discovered', 'configured', 'configured', 'in another account']);
  const { rpu, looksPerDay, allowance } = chooseBudget(dice);
  const quirks = {
    fileView: dice.pick(['sample', 'documented'] as const),
    olderPatch: dice.chance(0.2),
    jobLoadsCounted: dice.chance(0.75),
    computeSeconds: dice.pick(['each-minute', 'half-hourly', 'rolling'] as const),
  };
  const account = place === 'in another account' ? MEMBER_ACCOUNT : undefined;
  const options = { account, rpu, quirks };
  const warehouse = serverless ? sandbox.addWorkgroup('analytics', options) : sandbox.addCluster('analytics', options);

  const stems = dice.pick([[], ['orders'], ['orders'], ['orders', 'prices'], ['orders', 'prices']]);
  const jobs = stems.map((stem) => addJob(warehouse, dice, stem, place !== 'discovered' && dice.chance(0.5)));
  const replicas = jobs.length === 0 || dice.chance(0.6) ? [addReplica(warehouse)] : [];

  // A slower schedule lets a run of the same length cover the hours that a budget spans.
  const slowTicks = allowance < 12 ? [15, 30, 60] : [5, 5, 15];
  const tickMs = dice.pick(serverless ? slowTicks : [5, 5, 10]) * MINUTE_MS;
  const busyFrom = sandbox.now() + dice.between(0, 6 * tickMs);
  const busySpell = { from: busyFrom, until: busyFrom + dice.between(4 * tickMs, 14 * tickMs) };
  const busy = serverless && dice.chance(0.25) ? busySpell : undefined;
  if (busy) warehouse.keepBusy(busy.from, busy.until);

  const routes = [
    ...(dice.chance(0.35) ? [{ webhookParameter: DESTINATIONS.orders, feeds: ['orders_in'] }] : []),
    ...(dice.chance(0.25) ? [{ webhookParameter: DESTINATIONS.critical, severity: 'critical' }] : []),
  ];
  const expect = { every: `${DECLARED_GAP_MS / MINUTE_MS}m` };
  const entry = {
    [warehouse.kind]: warehouse.name,
    roleArn: account && `arn:aws:iam::${account}:role/ingest-watch`,
    jobs: Object.fromEntries(jobs.filter((feed) => feed.declared).map((feed) => [feed.name, { expect }])),
  };
  const config = JSON.stringify({
    schedule: `${tickMs / MINUTE_MS}m`,
    budget: { looksPerDay },
    slack: { webhookParameter: DESTINATIONS.rest, routes },
    warehouses: place === 'discovered' ? [] : [entry],
  });
  const destinations = [DESTINATIONS.rest, ...routes.map((route) => route.webhookParameter)];
  const traits = [
    serverless ? 'Serverless' : 'provisioned',
    place,
    ...(jobs.length > 0 ? ['jobs'] : []),
    ...(replicas.length > 0 ? ['zero-ETL'] : []),
    ...(routes.length > 0 ? ['several destinations'] : []),
    ...(busy ? ['busy for a while'] : []),
  ];
  const whole = { name: warehouse.name, alarm: 'warehouse/warehouse-unavailable' };
  return {
    sandbox,
    warehouse,
    whole,
    jobs,
    replicas,
    tickMs,
    destinations,
    allowance,
    isLimitSet: looksPerDay !== undefined,
    busy,
    config,
    traits,
  };
}

import type { ViewName } from '../../sandbox/sql/views.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import type { Chaos } from './chaos.ts';
import type { Harm, Target } from './truth.ts';
import { MEMBER_ACCOUNT, type World } from './world.ts';

function blindness(subject: Target, hides: Target[], needsSql: boolean, mend: () => void): Harm {
  // It is announced once it has lasted two more checks.
  const ripensMs = 10 * MINUTE_MS;
  return { claim: { code: 'cannot-see', subject: subject.name }, critical: false, ripensMs, hides, needsSql, mend };
}

function spoilView(world: World, view: ViewName, fault: 'denied' | number, hides: Target[]): Harm | undefined {
  if (hides.length === 0) return undefined;
  const { viewFaults } = world.warehouse;
  viewFaults[view] = fault;
  return blindness(world.whole, hides, true, () => delete viewFaults[view]);
}

/** Faults that hide or mute the feeds' own. Each gives nothing if this world cannot have it. */
export const WAREHOUSE_FAULTS: Record<string, (world: World, chaos: Chaos) => Harm | undefined> = {
  'cluster paused'({ warehouse }) {
    if (warehouse.kind !== 'cluster') return undefined;
    warehouse.pause();
    const claim = { code: 'warehouse-unavailable', subject: warehouse.name } as const;
    return { claim, needsSql: false, mend: () => warehouse.resume() };
  },
  'grant revoked'({ warehouse, whole, jobs, replicas }) {
    warehouse.grant('none');
    return blindness(whole, [...jobs, ...replicas], true, () => warehouse.grant('monitor'));
  },
  'load history refused': (world) => spoilView(world, 'sys_load_history', 'denied', world.jobs),
  'file record too slow': (world) => spoilView(world, 'sys_copy_job_detail', 2 * MINUTE_MS, world.jobs),
  'table states refused': (world) => spoilView(world, 'svv_integration_table_state', 'denied', world.replicas),
  'listing refused'({ jobs: [feed] }) {
    if (!feed) return undefined;
    feed.job.bucket.listable = false;
    return blindness(feed, [feed], false, () => (feed.job.bucket.listable = true));
  },
  'account out of reach'({ warehouse, whole, jobs, replicas }, chaos) {
    if (warehouse.region.account !== MEMBER_ACCOUNT) return undefined;
    chaos.memberRefuses = true;
    return blindness(whole, [...jobs, ...replicas], false, () => (chaos.memberRefuses = false));
  },
};

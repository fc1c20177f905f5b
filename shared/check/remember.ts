import type { IntegrationFacts, JobFacts, ReplicaFacts, WarehouseFacts } from '../core/facts.ts';
import { type Reading, sightOf } from '../core/reading.ts';
import { present, track } from '../core/versions.ts';
import { rereadJobs } from '../feeds/auto-copy/jobs/job-versions.ts';
import type { KnownIntegration, Memory } from './state.ts';

export function rememberWarehouse(memory: Memory, reading: Reading<WarehouseFacts>): Memory {
  const statusSight = sightOf(reading);
  if (reading.state === 'blind') return { ...memory, statusSight };

  const { value, asOf } = reading;
  const before = memory.warehouse;
  const conditionSince = before?.condition === value.condition ? before.conditionSince : asOf;
  // A paused cluster comes back by way of `resuming`, so the clock restarts when that ends too.
  const wasStopped = before?.condition === 'down' || before?.conditionSince === memory.resumedAt;
  const resumed = before && before.condition !== 'available' && before.condition !== value.condition && wasStopped;
  return {
    ...memory,
    statusSight,
    warehouse: { ...value, conditionSince },
    resumedAt: resumed ? asOf : memory.resumedAt,
  };
}

/** Two integrations from one source would share a name. The older keeps it, and each keeps its own for life. */
function nameApart(found: IntegrationFacts[], known: KnownIntegration[], whole: boolean): IntegrationFacts[] {
  const arns = new Set(found.map((each) => each.arn));
  const taken = new Set(known.filter((each) => !whole || arns.has(each.arn)).map((each) => each.name));
  return found
    .toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0))
    .map((each) => {
      const fresh = taken.has(each.name) ? `${each.name}-${each.id.slice(0, 8)}` : each.name;
      const name = known.find(({ arn }) => arn === each.arn)?.name ?? fresh;
      taken.add(name);
      return { ...each, name };
    });
}

export function rememberIntegrations(memory: Memory, reading: Reading<IntegrationFacts[]>): Memory {
  const byArn = (each: KnownIntegration) => each.arn;
  if (reading.state === 'blind') return { ...memory, integrations: track(memory.integrations, reading, byArn) };

  const known = present(memory.integrations);
  const value = nameApart(reading.value, known, !reading.gap).map((each) => {
    const before = known.find(({ arn, status }) => arn === each.arn && status === each.status);
    return { ...each, statusSince: before?.statusSince ?? reading.asOf };
  });
  return { ...memory, integrations: track(memory.integrations, { ...reading, value }, byArn) };
}

function jobVersion(job: JobFacts): string {
  return JSON.stringify([job.name, job.id, job.auto, job.location, job.target, job.options, job.digests]);
}

export function rememberJobs(stored: Memory, reading: Reading<JobFacts[]>): Memory {
  const memory = { ...stored, jobs: rereadJobs(stored.jobs, reading.state === 'seen' ? reading.value : []) };
  if (reading.state === 'blind') return { ...memory, jobs: track(memory.jobs, reading, jobVersion) };
  // A job seen only by its channel has not changed its definition.
  const known = new Map(present(memory.jobs).map((each) => [each.name, each]));
  const value = reading.value.map((each) => (each.id === undefined ? { ...known.get(each.name), ...each } : each));
  return { ...memory, jobs: track(memory.jobs, { ...reading, value }, jobVersion) };
}

export function rememberReplicas(memory: Memory, reading: Reading<ReplicaFacts[]>): Memory {
  return { ...memory, replicas: track(memory.replicas, reading, (each) => `${each.integrationId} ${each.name}`) };
}

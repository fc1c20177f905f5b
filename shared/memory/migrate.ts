import { withAllowedTexts } from '../aws-text/stored-texts.ts';
import type { Dated } from './dated.ts';
import type { JobFacts } from './facts.ts';
import type { Memory } from './memory.ts';

/** Format 1 did not note when a job began, so that is worked out from the versions that lead up to each. */
function withBirths(versions: Dated<JobFacts>[]): Dated<JobFacts>[] {
  const dated: Dated<JobFacts>[] = [];
  for (const each of versions) {
    const before = dated.findLast(({ name }) => name === each.name);
    const continues = before?.goneAt === each.firstSeenAt && (before.id ?? each.id) === each.id;
    dated.push(continues ? { ...each, bornAt: before.bornAt ?? before.firstSeenAt } : each);
  }
  return dated;
}

/** Turns a memory that was stored in format 1, with its ledgers, into today's. */
export function migrateMemory(memory: Memory): Memory {
  return withAllowedTexts({ ...memory, jobs: { ...memory.jobs, versions: withBirths(memory.jobs.versions) } });
}

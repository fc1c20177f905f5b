import { hasCurrentRecord, type Memory } from '../memory/memory.ts';
import { blindnessOf, type Sight, seenAt } from '../reading.ts';

/** The latest look's sight of Redshift's record of one job's files. */
export function recordSight(memory: Memory, job: string): Sight | undefined {
  if (hasCurrentRecord(memory, job)) return seenAt(memory.recordAsOf[job]);
  return [memory.sql?.fileRecord, memory.jobs.sight].find(blindnessOf);
}

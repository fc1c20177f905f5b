import { withDoctorFor } from '../core/command-line.ts';
import { type Assessment, clear, type FeedKind, firing, type Subject } from '../core/finding.ts';
import { GRANT_CURE, grantStatements } from '../core/grant.ts';
import { type Blindness, blindnessOf, isWhole, type Sight, seenAt } from '../core/reading.ts';
import { count, shorten } from '../core/text.ts';
import { present } from '../core/versions.ts';
import type { Scene } from '../feeds/interface/context.ts';
import type { Memory } from './state.ts';

/** Something that could not be read, and the kind of feed that depends on it. Without a kind, all do. */
export type BlindSpot = Blindness & { hides?: FeedKind };

function spots(hides: FeedKind | undefined, ...sights: (Sight | undefined)[]): BlindSpot[] {
  return sights.flatMap((sight) => blindnessOf(sight) ?? []).map((each) => ({ ...each, hides }));
}

export function sqlBlindSpots({ sql, jobs, replicas }: Memory): BlindSpot[] {
  // With no job in sight and none expected, the views of loads have nothing to hide.
  const anyJob = present(jobs).length > 0 || !isWhole(jobs.sight);
  const ofLoads = anyJob ? [sql?.channels, sql?.fileRecord, sql?.activity, sql?.loadErrors, sql?.loadProofs] : [];
  const ofTables = present(replicas).length > 0 || !isWhole(replicas.sight) ? sql?.tables : undefined;
  return [...spots('copy-job', jobs.sight, ...ofLoads), ...spots('zero-etl', replicas.sight, ofTables)];
}

export function warehouseBlindSpots({ memory, metrics }: Scene): BlindSpot[] {
  const found = [...spots(undefined, memory.statusSight, memory.integrations.sight, metrics), ...sqlBlindSpots(memory)];
  if (memory.warehouse?.condition === 'unrecognised') {
    found.push({ cause: `AWS reports the unknown status "${memory.warehouse.status}".`, cure: 'See the console.' });
  }
  if (!memory.sql && found.length === 0) {
    found.push({ cause: 'No SQL has answered yet.', cure: 'It is tried on a later check, as the budget allows.' });
  }
  return found;
}

export function cannotSee(scene: Scene, subject: Subject, blindness: Blindness[]): Assessment {
  // Each source keeps its failure until it is read again, so having none is a fact of this check.
  if (blindness.length === 0) return clear('cannot-see', subject, seenAt(scene.now));
  const causes = [...new Set(blindness.map((each) => shorten(each.cause.replace(/([^.])$/, '$1.'), 400)))];
  const cures = [...new Set(blindness.map((each) => each.cure))];
  const more = causes.length > 2 ? ` ${count(causes.length - 2, 'more source')} could not be read.` : '';
  return firing('cannot-see', subject, {
    since: scene.now,
    summary: causes.slice(0, 2).join(' ') + more,
    evidence: { causes },
    nextStep: withDoctorFor(scene, cures.slice(0, 3).join(' ')),
    ...(blindness.some((each) => each.unreachable) && { unreachable: true }),
    ...(cures.includes(GRANT_CURE) && { commands: grantStatements(scene.databaseUser, blindness) }),
  });
}

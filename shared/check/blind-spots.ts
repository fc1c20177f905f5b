import { type Blindness, blindnessOf, type Sight } from '../core/reading.ts';
import type { FeedKindName } from '../core/subject-kinds.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import { type AnyKind, KINDS, type Memory } from '../feeds/kinds.ts';

/** Something that could not be read, and the kind of feed that depends on it. Without a kind, all do. */
export type BlindSpot = Blindness & { hides?: FeedKindName };

function spots(hides: FeedKindName | undefined, ...sights: (Sight | undefined)[]): BlindSpot[] {
  return sights.flatMap((sight) => blindnessOf(sight) ?? []).map((each) => ({ ...each, hides }));
}

export function sqlBlindSpots(memory: Memory): BlindSpot[] {
  return Object.entries<AnyKind>(KINDS).flatMap(([name, kind]) =>
    spots(name as FeedKindName, kind.listRead(memory), ...kind.viewsRead(memory)),
  );
}

export function warehouseBlindSpots({ memory, metrics }: RuleContext<Memory>): BlindSpot[] {
  const found = [...spots(undefined, memory.statusSight, memory.integrations.sight, metrics), ...sqlBlindSpots(memory)];
  if (memory.warehouse?.condition === 'unrecognised') {
    found.push({ cause: `AWS reports the unknown status "${memory.warehouse.status}".`, cure: 'See the console.' });
  }
  if (!memory.sql && found.length === 0) {
    found.push({ cause: 'No SQL has answered yet.', cure: 'It is tried on a later check, as the budget allows.' });
  }
  return found;
}

import { type ReadFailure, type ReadStatus, readFailureOf } from '../core/reading.ts';
import type { FeedKindName } from '../core/subject-kinds.ts';
import type { RuleContext } from '../feeds/interface/context.ts';
import { type AnyKind, KINDS, type WarehouseState } from '../feeds/kinds.ts';

/** Something that could not be read, and the kind of feed that depends on it. Without a kind, all do. */
export type BlindSpot = ReadFailure & { hides?: FeedKindName };

function spots(hides: FeedKindName | undefined, ...reads: (ReadStatus | undefined)[]): BlindSpot[] {
  return reads.flatMap((lastRead) => readFailureOf(lastRead) ?? []).map((each) => ({ ...each, hides }));
}

export function sqlBlindSpots(state: WarehouseState): BlindSpot[] {
  return Object.entries<AnyKind>(KINDS).flatMap(([name, kind]) =>
    spots(name as FeedKindName, kind.listRead(state), ...kind.viewsRead(state)),
  );
}

export function warehouseBlindSpots({ state, metrics }: RuleContext<WarehouseState>): BlindSpot[] {
  const found = [...spots(undefined, state.statusRead, state.integrations.lastRead, metrics), ...sqlBlindSpots(state)];
  if (state.warehouse?.condition === 'unrecognised') {
    found.push({ cause: `AWS reports the unknown status "${state.warehouse.status}".`, cure: 'See the console.' });
  }
  if (!state.sql && found.length === 0) {
    found.push({ cause: 'No SQL has answered yet.', cure: 'It is tried on a later check, as the budget allows.' });
  }
  return found;
}

// Runs one step of a check for every kind of feed.
import { ALL_KINDS, type AnyKind, type WarehouseState } from '../feeds/kinds.ts';

type Changes = Partial<WarehouseState> | undefined;

export function withChanges(state: WarehouseState, all: Changes[]): WarehouseState {
  // A kind may give back the whole state that it got, and its stale copy of another's keys must not undo that one's work.
  const changed = all
    .flatMap((each) => Object.entries(each ?? {}))
    .filter(([key, value]) => value !== state[key as keyof WarehouseState]);
  return { ...state, ...Object.fromEntries(changed) };
}

/** For steps that change only their own kind's keys. */
export async function allAtOnce(
  state: WarehouseState,
  step: (kind: AnyKind) => Promise<Changes> | undefined,
): Promise<WarehouseState> {
  return withChanges(state, await Promise.all(ALL_KINDS.map(step)));
}

/** Each kind gets the state as the one before left it. */
export async function inTurn(
  before: WarehouseState,
  step: (kind: AnyKind, state: WarehouseState) => Promise<Changes> | Changes,
): Promise<WarehouseState> {
  let state = before;
  for (const kind of ALL_KINDS) state = { ...state, ...(await step(kind, state)) };
  return state;
}

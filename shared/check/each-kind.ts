// Runs one step of a check for every kind of feed.
import { ALL_KINDS, type AnyKind, type Memory } from '../feeds/kinds.ts';

type Changes = Partial<Memory> | undefined;

export function withChanges(memory: Memory, all: Changes[]): Memory {
  // A kind may give back the whole state that it got, and its stale copy of another's keys must not undo that one's work.
  const changed = all
    .flatMap((each) => Object.entries(each ?? {}))
    .filter(([key, value]) => value !== memory[key as keyof Memory]);
  return { ...memory, ...Object.fromEntries(changed) };
}

/** For steps that change only their own kind's keys. */
export async function allAtOnce(
  memory: Memory,
  step: (kind: AnyKind) => Promise<Changes> | undefined,
): Promise<Memory> {
  return withChanges(memory, await Promise.all(ALL_KINDS.map(step)));
}

/** Each kind gets the state as the one before left it. */
export async function inTurn(
  before: Memory,
  step: (kind: AnyKind, memory: Memory) => Promise<Changes> | Changes,
): Promise<Memory> {
  let memory = before;
  for (const kind of ALL_KINDS) memory = { ...memory, ...(await step(kind, memory)) };
  return memory;
}

// Three tables that plain COPYs fill every hour.

import { type CopyContent, Loader } from '../../../sandbox/model/loader.ts';
import type { Warehouse } from '../../../sandbox/model/warehouse.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../../../shared/core/time.ts';
import type { Dice } from '../dice.ts';

export const DECLARED = 'dev.public.events';
export const LONGEST_GAP_MS = 2 * HOUR_MS;

export interface LoadedTable {
  loader: Loader;
  /** All that was run, in order. */
  copies: { at: Instant; isAborted: boolean; rows: number }[];
  /** The start of the failure that `status` last showed. */
  toldFailingSince?: Instant;
  trouble?: { how: 'fails' | 'stops' | 'loads-nothing'; until: Instant };
}

export function runCopy({ loader, copies }: LoadedTable, at: Instant, content: CopyContent): void {
  const isAborted = !loader.copy(content);
  copies.push({ at, isAborted, rows: isAborted || content.noLoad ? 0 : (content.rows ?? 0) });
}

/** The second shares its name with the first, which is declared. */
export function addTables(sandbox: Sandbox, warehouse: Warehouse, dice: Dice): LoadedTable[] {
  return ['public.events', 'staging.events', 'public.clicks'].map((name) => {
    const table: LoadedTable = { loader: new Loader(warehouse, name), copies: [] };
    const first = sandbox.now() + dice.between(1, 59) * MINUTE_MS;
    const past = Array.from({ length: 60 }, (_, index) => first - (60 - index) * HOUR_MS);
    table.loader.seedHistory(past, () => ({ rows: 100 }));
    table.copies.push(...past.map((at) => ({ at, isAborted: false, rows: 100 })));
    function load(): void {
      const how = sandbox.now() < (table.trouble?.until ?? 0) ? table.trouble?.how : undefined;
      if (how === 'stops' || warehouse.restoring) return;
      runCopy(table, sandbox.now(), {
        rows: dice.between(90, 110),
        bad: how === 'fails' || undefined,
        noLoad: how === 'loads-nothing',
      });
    }
    sandbox.clock.every(HOUR_MS, load, first);
    return table;
  });
}

/** The first aborted COPY that no COPY with rows had followed by then. */
export function failingSince({ copies }: LoadedTable, time: Instant): Instant | undefined {
  const upTo = copies.filter(({ at }) => at <= time);
  return upTo.slice(upTo.findLastIndex(({ rows }) => rows > 0) + 1).find(({ isAborted }) => isAborted)?.at;
}

export function quietFor({ copies }: LoadedTable, time: Instant): number {
  return time - (copies.findLast(({ at, isAborted }) => at <= time && !isAborted)?.at ?? 0);
}

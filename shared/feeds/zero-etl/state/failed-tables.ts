import type { Instant } from '../../../core/time.ts';
import type { LastFailures, TableGroup } from './replica.ts';
import { isAtRest, isFailed } from './table-groups.ts';

/** `groups` are one database's, read at `asOf`. What had failed is kept, since its integration's status outlasts it. */
export function trackFailures(
  groups: TableGroup[],
  before: LastFailures | undefined,
  asOf: Instant,
): LastFailures | undefined {
  const failed = groups.filter(isFailed).map(({ database, cause, ignored, total, examples }) => ({
    database,
    cause,
    ignored,
    total,
    examples: examples.map(({ schema, table }) => ({ schema, table })),
  }));
  if (failed.length > 0) return { groups: failed, seenAt: asOf };
  if (!before || before.endedAt !== undefined) return before;
  // A table that is mended resyncs first.
  return groups.every(isAtRest) ? { ...before, endedAt: asOf } : before;
}

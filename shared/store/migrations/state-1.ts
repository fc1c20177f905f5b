import type { Memory } from '../../check/state.ts';
import type { JobFacts } from '../../core/facts.ts';
import type { Instant } from '../../core/time.ts';
import type { Dated } from '../../core/versions.ts';
import type { Restore } from '../../restore/restore.ts';
import { migrateLedger, type OldLedger, type OldListing } from './ledger-1.ts';
import { withAllowedTexts } from './texts-1.ts';

export interface OldMemory extends Omit<Memory, 'ledgers' | 'coverage' | 'restores'> {
  ledgers: OldLedger[];
  recordAsOf?: Record<string, Instant>;
  /** An inventory has none. */
  listings?: OldListing[];
  restores?: (Restore & { historyKept?: true })[];
}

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
export function migrateMemory({ recordAsOf, listings, restores, ledgers, ...rest }: OldMemory): Memory {
  const memory = withAllowedTexts({
    ...rest,
    jobs: { ...rest.jobs, versions: withBirths(rest.jobs.versions) },
    restores: restores?.map(({ historyKept: _, look, ...restore }) => ({
      ...restore,
      look: look && { tables: look.tables },
    })),
    ledgers: [],
    coverage: {},
  });
  const wipingRestores =
    restores?.flatMap(({ startedAt, failed, historyKept }) => (failed || historyKept ? [] : startedAt)) ?? [];
  const migrated = ledgers.map((old) =>
    migrateLedger(old, {
      versions: memory.jobs.versions.filter(({ name }) => name === old.job),
      recordAsOf: recordAsOf?.[old.job],
      listing: listings?.find(({ job }) => job === old.job),
      wipingRestores,
    }),
  );
  const coverage = Object.fromEntries(migrated.map((each) => [each.ledger.id, each.coverage]));
  return { ...memory, ledgers: migrated.map(({ ledger }) => ledger), coverage };
}

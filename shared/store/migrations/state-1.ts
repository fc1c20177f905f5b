// Turns a warehouse's state in format 1 into today's. This folder has the migrations of the state table and of inventories.
import type { Instant } from '../../core/time.ts';
import type { Dated } from '../../core/versions.ts';
import type { JobFacts } from '../../feeds/auto-copy/jobs/job.ts';
import type { LoadViews } from '../../feeds/auto-copy/state/state.ts';
import type { WarehouseState } from '../../feeds/kinds.ts';
import type { Restore } from '../../restore/restore.ts';
import type { SqlBudget } from '../../sql-budget/sql-budget.ts';
import { migrateLedger, type OldLedger, type OldListing } from './ledger-1.ts';
import { withAllowedTexts } from './texts-1.ts';

export interface OldState extends Omit<WarehouseState, 'ledgers' | 'coverage' | 'restores' | 'sql' | 'sqlBudget'> {
  sql?: NonNullable<WarehouseState['sql']> & LoadViews & NonNullable<WarehouseState['replicaViews']>;
  sqlBudget: Omit<SqlBudget, 'signatures'> & { signatures: { id: string; listed: string; disagreement?: string }[] };
  ledgers: OldLedger[];
  recordAsOf?: Record<string, Instant>;
  /** An inventory has none. */
  listings?: OldListing[];
  restores?: (Restore & { historyKept?: true; look?: { tables?: WarehouseState['tablesAfterRestore'] } })[];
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

/** Format 1 kept what a look found of both kinds of feed together. */
function sortByKind({ sql, sqlBudget, restores }: OldState): Partial<WarehouseState> {
  const { signatures } = sqlBudget;
  const ofSignals = {
    sqlBudget: { ...sqlBudget, signatures: signatures.map(({ id, listed }) => ({ id, listed })) },
    disagreements: Object.fromEntries(
      signatures.flatMap(({ id, disagreement }) => (disagreement ? [[id, disagreement]] : [])),
    ),
    tablesAfterRestore: restores?.findLast((each) => each.look)?.look?.tables,
  };
  if (!sql) return ofSignals;
  const { asOf, answered, user, awaitingDatabase, tables, ...loadViews } = sql;
  return { ...ofSignals, sql: { asOf, answered, user }, loadViews, replicaViews: { awaitingDatabase, tables } };
}

/** Turns a state that was stored in format 1, with its ledgers, into today's. */
export function migrateState(old: OldState): WarehouseState {
  const { recordAsOf, listings, restores, ledgers, ...rest } = old;
  const state = withAllowedTexts({
    ...rest,
    ...sortByKind(old),
    jobs: { ...rest.jobs, versions: withBirths(rest.jobs.versions) },
    restores: restores?.map(({ historyKept: _, look, ...restore }) => ({
      ...restore,
      looked: look && true,
    })),
    ledgers: [],
    coverage: {},
  });
  const wipingRestores =
    restores?.flatMap(({ startedAt, failed, historyKept }) => (failed || historyKept ? [] : startedAt)) ?? [];
  const migrated = ledgers.map((ledger) =>
    migrateLedger(ledger, {
      versions: state.jobs.versions.filter(({ name }) => name === ledger.job),
      recordAsOf: recordAsOf?.[ledger.job],
      listing: listings?.find(({ job }) => job === ledger.job),
      wipingRestores,
    }),
  );
  const coverage = Object.fromEntries(migrated.map((each) => [each.ledger.id, each.coverage]));
  return { ...state, ledgers: migrated.map(({ ledger }) => ledger), coverage };
}

import type { SqlSession } from '../../../aws/data-api.ts';
import type { Memory } from '../../../check/state.ts';
import type { Settings } from '../../../config/settings.ts';
import type { ReplicaFacts, TableGroup } from '../../../core/facts.ts';
import { needsGrant } from '../../../core/grant.ts';
import { isWhole, known, type Reading, seen } from '../../../core/reading.ts';
import { nameFirst } from '../../../core/text.ts';
import type { Instant } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import { trackFailures } from '../state/failed-tables.ts';
import { dateResyncs } from '../state/resyncs.ts';
import { isResyncing } from '../state/table-groups.ts';
import { mergeExamples, type TableRow, tableId } from '../state/table-rows.ts';
import { replicaStates, resyncStarts, tableGroups } from './statements.ts';

export interface ReplicaReadings {
  replicas: Reading<ReplicaFacts[]>;
  awaitingDatabase: string[];
  tables: Reading<TableGroup[]>;
}

function checkTables(reading: Reading<TableRow[]>, replicas: ReplicaFacts[]): Reading<TableGroup[]> {
  if (reading.state === 'blind') return reading;
  const shown = new Set(reading.value.map((row) => row.database));
  const hidden = replicas.filter((each) => each.replicatedTables + each.failedTables > 0 && !shown.has(each.name));
  const names = nameFirst(hidden.map((each) => each.name));
  const gap = names ? needsGrant(`SVV_INTEGRATION_TABLE_STATE shows no table of ${names}, which has some.`) : undefined;
  return seen(mergeExamples(reading.value), reading.asOf, gap);
}

/** The log of changes is asked only while a table is resyncing. Without it, the dates are those of our own looks. */
async function withResyncsDated(
  session: SqlSession,
  tables: Reading<TableRow[]>,
  found: ReplicaFacts[],
  before: ReplicaFacts[],
  wasBlind: boolean,
): Promise<{ tables: Reading<TableRow[]>; replicas: ReplicaFacts[] }> {
  const rows = known(tables) ?? [];
  const resyncing = rows.filter((row) => isResyncing(row) && !row.ignored);
  const starts = resyncing.length > 0 ? known(await session.run(resyncStarts)) : [];
  const logged = new Map(starts?.map(({ id, at }) => [id, at]));
  const replicas = found.map((replica) => {
    const { resyncs } = before.find((each) => each.name === replica.name) ?? {};
    const isOwn = (row: TableRow) => row.database === replica.name;
    if (tables.state === 'blind' || !rows.some(isOwn)) return { ...replica, resyncs };
    const own = resyncing.filter(isOwn).map((row) => ({ id: tableId(row), updatedAt: row.updatedAt }));
    const dated = own.map((each) => ({ ...each, loggedAt: logged.get(each.id) }));
    return { ...replica, resyncs: dateResyncs(dated, resyncs, tables.asOf, wasBlind) };
  });
  const resyncsOf = new Map([...before, ...replicas].map((each) => [each.name, each.resyncs]));
  const value = rows.map((row) =>
    isResyncing(row) ? { ...row, resync: resyncsOf.get(row.database)?.tables[tableId(row)] } : row,
  );
  return { replicas, tables: tables.state === 'blind' ? tables : { ...tables, value } };
}

/** Adds what only earlier looks can tell. */
function withPast(
  replica: ReplicaFacts,
  before: ReplicaFacts[],
  tables: Reading<TableGroup[]>,
  asOf: Instant,
): ReplicaFacts {
  const old = before.find(
    ({ name, integrationId }) => name === replica.name && integrationId === replica.integrationId,
  );
  const groups = known(tables)?.filter((group) => group.database === replica.name) ?? [];
  return {
    ...replica,
    stateSince: old?.state === replica.state ? (old.stateSince ?? asOf) : asOf,
    lastFailures: groups.length > 0 ? trackFailures(groups, old?.lastFailures, asOf) : old?.lastFailures,
  };
}

/** Whether AWS's own listing shows that there is no zero-ETL, and nothing else says that there is. */
export function hasNoZeroEtl({ integrations, replicas }: Memory, settings: Settings): boolean {
  const onlyS3 = isWhole(integrations.sight) && present(integrations).every((each) => each.source === 's3');
  return onlyS3 && present(replicas).length + Object.keys(settings.replicas).length === 0;
}

/** Reads the zero-ETL views, and holds them against what the API lists. */
export async function readReplicas(session: SqlSession, settings: Settings, memory: Memory): Promise<ReplicaReadings> {
  const asOf = session.probe.runtime.now();
  const [states, tableRows] = await Promise.all([
    session.run(replicaStates),
    session.run(tableGroups(settings.replicas)),
  ]);
  if (states.state === 'blind' && hasNoZeroEtl(memory, settings)) {
    return { replicas: seen([], asOf), awaitingDatabase: [], tables: seen([], asOf) };
  }
  const integrations = present(memory.integrations);
  const s3Ids = new Set(integrations.filter((each) => each.source === 's3').map((each) => each.id));
  const rows = (known(states) ?? []).filter((row) => !row.fromS3 && !s3Ids.has(row.integrationId));
  const found = rows.filter((row) => row.name).map(({ fromS3: _, ...replica }) => replica);
  const before = present(memory.replicas);
  const dated = await withResyncsDated(session, tableRows, found, before, !known(memory.sql?.tables));
  const tables = checkTables(dated.tables, found);
  const replicas = dated.replicas.map((each) => withPast(each, before, tables, asOf));

  const shown = new Set(rows.map((row) => row.integrationId));
  const hidden = integrations.filter(
    (each) => each.source !== 's3' && !shown.has(each.id) && !['creating', 'failed', 'deleting'].includes(each.status),
  );
  const names = nameFirst(hidden.map((each) => each.name));
  const gap = names ? needsGrant(`AWS lists the integration ${names}, but SVV_INTEGRATION does not.`) : undefined;
  return {
    replicas: states.state === 'blind' ? states : seen(replicas, states.asOf, gap),
    awaitingDatabase: [...shown].filter((id) => !replicas.some((each) => each.integrationId === id)),
    tables,
  };
}

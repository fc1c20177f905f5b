import type { Settings } from '../../config/settings.ts';
import { needsGrant } from '../../findings/grant.ts';
import { groupBy } from '../../group-by.ts';
import type { IntegrationFacts, ReplicaFacts, TableGroup } from '../../memory/facts.ts';
import { known, type Reading, seen } from '../../reading.ts';
import { nameFirst } from '../../text.ts';
import { replicaStates, tableGroups } from './replica-statements.ts';
import type { SqlSession } from './session.ts';

export interface ReplicaReadings {
  replicas: Reading<ReplicaFacts[]>;
  awaitingDatabase: string[];
  tables: Reading<TableGroup[]>;
}

export function mergeExamples(rows: TableGroup[]): TableGroup[] {
  const groups = groupBy(rows, (row) =>
    JSON.stringify([row.database, row.state, row.cause, row.ignored, row.historyMode]),
  );
  return [...groups.values()].map((group) => ({ ...group[0], examples: group.flatMap((row) => row.examples) }));
}

function checkTables(reading: Reading<TableGroup[]>, replicas: ReplicaFacts[]): Reading<TableGroup[]> {
  if (reading.state === 'blind') return reading;
  const shown = new Set(reading.value.map((row) => row.database));
  const hidden = replicas.filter((each) => each.replicatedTables + each.failedTables > 0 && !shown.has(each.name));
  const names = nameFirst(hidden.map((each) => each.name));
  const gap = names ? needsGrant(`SVV_INTEGRATION_TABLE_STATE shows no table of ${names}, which has some.`) : undefined;
  return seen(mergeExamples(reading.value), reading.asOf, gap);
}

/** Reads the zero-ETL views, and holds them against what the API lists. */
export async function readReplicas(
  session: SqlSession,
  settings: Settings,
  integrations: IntegrationFacts[],
): Promise<ReplicaReadings> {
  const [states, tables] = await Promise.all([session.run(replicaStates), session.run(tableGroups(settings.replicas))]);
  const s3Ids = new Set(integrations.filter((each) => each.source === 's3').map((each) => each.id));
  const rows = (known(states) ?? []).filter((row) => !row.fromS3 && !s3Ids.has(row.integrationId));
  const replicas = rows.filter((row) => row.name).map(({ fromS3: _, ...replica }) => replica);

  const shown = new Set(rows.map((row) => row.integrationId));
  const hidden = integrations.filter(
    (each) => each.source !== 's3' && !shown.has(each.id) && !['creating', 'failed', 'deleting'].includes(each.status),
  );
  const names = nameFirst(hidden.map((each) => each.name));
  const gap = names ? needsGrant(`AWS lists the integration ${names}, but SVV_INTEGRATION does not.`) : undefined;
  return {
    replicas: states.state === 'blind' ? states : seen(replicas, states.asOf, gap),
    awaitingDatabase: [...shown].filter((id) => !replicas.some((each) => each.integrationId === id)),
    tables: checkTables(tables, replicas),
  };
}

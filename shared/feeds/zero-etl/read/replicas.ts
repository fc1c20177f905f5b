// Reads the zero-ETL views. This folder has all of zero-ETL's SQL.

import { openSession, type SqlSession } from '../../../aws/data-api.ts';
import { known } from '../../../core/reading.ts';
import { earliest } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import type { Restore } from '../../../restore/restore.ts';
import type { CheckContext, SqlLook } from '../../interface/check-context.ts';
import { databasesMended, withMendings } from '../state/outages.ts';
import { resyncingIn, takeReplicaAnswers } from '../state/readings.ts';
import type { ZeroEtlState } from '../state/state.ts';
import { mergeExamples } from '../state/table-rows.ts';
import { replicaStates, resyncStarts, tableGroups, tableOutages } from './statements.ts';

export async function readReplicas(
  { settings }: CheckContext,
  { session, asOf }: SqlLook,
  state: ZeroEtlState,
): Promise<ZeroEtlState> {
  const [states, tableRows] = await Promise.all([
    session.runOnce(replicaStates),
    session.run(tableGroups(settings.replicas)),
  ]);
  const starts = resyncingIn(tableRows).length > 0 ? known(await session.run(resyncStarts)) : [];
  const next = takeReplicaAnswers(state, { asOf, states, tableRows, starts }, settings);
  const mended = databasesMended(state, next);
  const since = earliest(mended.flatMap(({ failures, resyncs }) => [failures?.at, resyncs.at]));
  if (since === undefined) return next;
  const outages = known(await session.run(tableOutages(settings.replicas, since))) ?? [];
  return withMendings(next, mended, outages, settings);
}

/** Those that SQL shows now, and those that it has shown before. */
export async function readDestinations(session: SqlSession, state: ZeroEtlState): Promise<string[]> {
  const shown = known(await session.runOnce(replicaStates))?.filter((each) => !each.fromS3) ?? [];
  return [...shown, ...present(state.replicas)].map(({ name }) => name);
}

/** The statement that a restore adds to a look: whether each table has been synced since it began. */
export async function readTablesAfterRestore(
  check: CheckContext,
  state: ZeroEtlState,
  { startedAt }: Restore,
): Promise<Partial<ZeroEtlState>> {
  if (present(state.replicas).length === 0) return { tablesAfterRestore: undefined };
  const tables = await openSession(check.aws, check.settings, state.warehouse).run(
    tableGroups(check.settings.replicas, startedAt),
  );
  return { tablesAfterRestore: tables.state === 'seen' ? { ...tables, value: mergeExamples(tables.value) } : tables };
}

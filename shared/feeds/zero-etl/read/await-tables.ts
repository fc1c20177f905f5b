// Follows a zero-ETL database, or one of its tables, for `wait`.
import { openSession } from '../../../aws/data-api.ts';
import { known } from '../../../core/reading.ts';
import { isReplicating } from '../../integrations/states.ts';
import type { CheckContext } from '../../interface/check-context.ts';
import { type Landing, noRhythm, type WaitRequest } from '../../interface/landing.ts';
import { landingOfTables } from '../rules/landing.ts';
import { tablesOf } from '../rules/replicas.ts';
import { watchedReplicas, type ZeroEtlContext } from '../state/state.ts';
import { tableNames } from '../state/table-groups.ts';
import { tableState } from './statements.ts';

/** Nothing if it could not be read. */
async function readTable({ aws, settings }: CheckContext, { state }: ZeroEtlContext, database: string, name: string) {
  const rows = known(await openSession(aws, settings, state.warehouse).run(tableState(database, name)));
  const exact = rows?.filter((each) => tableNames([each])[0] === name);
  return exact?.[0] ? exact : rows;
}

export async function landingsOfReplicas(
  check: CheckContext,
  context: ZeroEtlContext,
  { name, since }: WaitRequest,
): Promise<Landing[]> {
  const { feeds } = watchedReplicas(context.state, context);
  const replica = feeds.find((each) => each.name === name) ?? feeds.find((each) => name.startsWith(`${each.name}.`));
  if (!replica) return [];
  const groups = tablesOf(context, replica);
  const isWhole = replica.name === name;
  const tables = isWhole
    ? groups?.filter(({ ignored }) => !ignored)
    : await readTable(check, context, replica.name, name.slice(replica.name.length + 1));
  // A database that is still finding its tables may yet list it.
  if (!isWhole && tables?.length === 0 && groups?.[0] && isReplicating(replica)) return [];
  if (since === undefined) throw noRhythm(name);
  return [landingOfTables(context, replica, !isWhole && !groups && !tables?.[0] ? undefined : tables, { name, since })];
}

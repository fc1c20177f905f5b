// What a restore would do to each zero-ETL database.

import type { Subject } from '../../../core/finding.ts';
import { count } from '../../../core/text.ts';
import type { Dated } from '../../../core/versions.ts';
import { type RestoreResult, result } from '../../../restore/result.ts';
import { predictIntegration, withIntegration } from '../../integrations/restore.ts';
import { snapshotUnknown } from '../../interface/restore-context.ts';
import type { ReplicaFacts } from '../state/replica.ts';
import type { ZeroEtlRestoreContext } from '../state/state.ts';
import { totalOf } from '../state/table-groups.ts';
import { databasesOf, historyGap, replicatedTables } from './tables.ts';

function predictTables(context: ZeroEtlRestoreContext, subject: Subject, replica: Dated<ReplicaFacts>): RestoreResult {
  const tables = replicatedTables(context, subject, replica, context.state.replicaViews?.tables);
  if ('reason' in tables) return tables;
  if (tables.historic.length > 0) {
    const nextStep =
      'UNLOAD the versions since the snapshot first. A later snapshot shortens the gap, and none avoids it.';
    return historyGap(context, subject, tables.historic, { verb: 'would be', nextStep });
  }
  if (!context.restore.snapshot) return snapshotUnknown(context, subject);
  return result('will-resume', subject, {
    summary: `${count(totalOf(tables.groups), 'table')} would be resynced in full.`,
    evidence: { tables: totalOf(tables.groups) },
    nextStep: 'Expect the tables to be unavailable while they resync.',
  });
}

export function predictReplicas(context: ZeroEtlRestoreContext): RestoreResult[] {
  return databasesOf(context).flatMap((database) => {
    const predicted =
      predictIntegration(context, database) ?? predictTables(context, database.subject, database.replica);
    return withIntegration([predicted], database);
  });
}

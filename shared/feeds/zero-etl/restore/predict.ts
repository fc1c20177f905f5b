// What a restore would do to each zero-ETL database.

import type { Subject } from '../../../core/finding.ts';
import { count } from '../../../core/text.ts';
import type { Dated } from '../../../core/versions.ts';
import { type Result, result } from '../../../restore/result.ts';
import { predictIntegration, withIntegration } from '../../integrations/restore.ts';
import { snapshotUnknown } from '../../interface/restore-context.ts';
import type { ReplicaFacts } from '../state/replica.ts';
import type { ZeroEtlRestoreContext } from '../state/state.ts';
import { totalOf } from '../state/table-groups.ts';
import { databasesOf, historyGap, replicatedTables } from './tables.ts';

function predictTables(inquiry: ZeroEtlRestoreContext, subject: Subject, replica: Dated<ReplicaFacts>): Result {
  const tables = replicatedTables(inquiry, subject, replica, inquiry.memory.replicaViews?.tables);
  if ('reason' in tables) return tables;
  if (tables.historic.length > 0) {
    const nextStep =
      'UNLOAD the versions since the snapshot first. A later snapshot shortens the gap, and none avoids it.';
    return historyGap(inquiry, subject, tables.historic, { verb: 'would be', nextStep });
  }
  if (!inquiry.restore.snapshot) return snapshotUnknown(inquiry, subject);
  return result('will-resume', subject, {
    summary: `${count(totalOf(tables.groups), 'table')} would be resynced in full.`,
    evidence: { tables: totalOf(tables.groups) },
    nextStep: 'Expect the tables to be unavailable while they resync.',
  });
}

export function predictReplicas(inquiry: ZeroEtlRestoreContext): Result[] {
  return databasesOf(inquiry).flatMap((database) => {
    const predicted =
      predictIntegration(inquiry, database) ?? predictTables(inquiry, database.subject, database.replica);
    return withIntegration([predicted], database);
  });
}

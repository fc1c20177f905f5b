// What `doctor` tries and counts for zero-ETL.

import type { Statement } from '../../../aws/statement.ts';
import type { Settings } from '../../../config/settings.ts';
import { known } from '../../../core/reading.ts';
import { count } from '../../../core/text.ts';
import { DAY_MS } from '../../../core/time.ts';
import { present } from '../../../core/versions.ts';
import type { DoctorRules } from '../../interface/feed-kind.ts';
import { hasNoZeroEtl, isZeroEtl, type ZeroEtlState } from '../state/state.ts';
import { replicaStates, resyncStarts, tableGroups, tableOutages, tableState } from './statements.ts';

function lossWithout({ views }: Statement<unknown>, state: ZeroEtlState, settings: Settings): string | undefined {
  if (/^S.._INTEGRATION/.test(views) && hasNoZeroEtl(state, settings)) return 'It matters only once there is zero-ETL.';
  return views === resyncStarts.views
    ? 'Without it, a resync and its end are dated from the looks that see them.'
    : undefined;
}

export const postgresDatabases: Statement<number> = {
  name: 'postgres-databases',
  views: 'SVV_INTEGRATION',
  sql: `SELECT COUNT(*) AS total FROM svv_integration WHERE LOWER(source) LIKE '%postgres%'`,
  read: (row) => row.number('total') ?? 0,
};

const countIntegrations = (state: ZeroEtlState) => present(state.integrations).filter(isZeroEtl).length;

export const zeroEtlDoctor: DoctorRules<ZeroEtlState> = {
  statements(settings, now) {
    const ignoring = { example: { thresholds: {}, ignoreTables: ['example.*'] }, ...settings.replicas };
    const afterRestore = { ...tableGroups(ignoring, now - DAY_MS), name: 'tables-after-a-restore' };
    return [
      replicaStates,
      tableGroups(ignoring),
      afterRestore,
      resyncStarts,
      tableOutages(ignoring, now - DAY_MS),
      tableState('example', 'public.example'),
    ];
  },
  lossWithout,
  describe: (state) =>
    `${count(countIntegrations(state), 'integration')}, ${count(present(state.replicas).length, 'database')}`,
  quotas: async (session, state) => [
    [countIntegrations(state), 50, 'zero-ETL integrations'],
    [known(await session.run(postgresDatabases))?.[0] ?? 0, 100, 'PostgreSQL databases'],
  ],
};

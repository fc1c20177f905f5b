// Zero-ETL: a destination database that an integration replicates into, and its tables.

import { isWhole, known } from '../../core/reading.ts';
import { present } from '../../core/versions.ts';
import type { FeedKind } from '../interface/feed-kind.ts';
import { landingsOfReplicas } from './read/await-tables.ts';
import { zeroEtlDoctor } from './read/doctor.ts';
import { readDestinations, readReplicas, readTablesAfterRestore } from './read/replicas.ts';
import { predictReplicas } from './restore/predict.ts';
import { verifyReplicas } from './restore/verify.ts';
import { severityOfTables, stuckInWarehouse } from './rules/integration.ts';
import { assessReplicas } from './rules/replicas.ts';
import { disagreementsIn, lastingDisagreements, suspectReplicas } from './rules/suspicions.ts';
import { tallyReplicas } from './rules/tally.ts';
import { rememberGauges } from './state/metrics.ts';
import { isZeroEtl, watchedReplicas, type ZeroEtlState } from './state/state.ts';

export const zeroEtl: FeedKind<ZeroEtlState> = {
  title: 'zero-ETL',
  empty: { replicas: { versions: [] } },

  takeMetrics: (context) => ({
    ...rememberGauges(context.state, known(context.metrics)),
    disagreements: lastingDisagreements(context),
  }),
  suspect: suspectReplicas,

  readOnlyDatabases: readDestinations,
  readSql: readReplicas,
  noteAnswer: (context) => ({ disagreements: disagreementsIn(context) }),

  tally: tallyReplicas,
  watched: watchedReplicas,
  assess: assessReplicas,
  listRead: ({ replicas }) => replicas.lastRead,
  withListUnread: ({ replicas }, lastRead) => ({ replicas: { ...replicas, lastRead } }),
  viewsRead: ({ replicas, replicaViews }) =>
    present(replicas).length > 0 || !isWhole(replicas.lastRead) ? [replicaViews?.tables] : [],
  evidenceFor: ({ replicas, replicaViews }) => ({
    'table-failed': [replicas.lastRead, replicaViews?.tables],
    'replication-error': [replicas.lastRead],
  }),

  integration: {
    carries: isZeroEtl,
    afterRecreating: 'What was replicated stays readable meanwhile.',
    severityOfErrors: severityOfTables,
    stuckInWarehouse,
  },
  landings: landingsOfReplicas,
  restore: {
    predict: predictReplicas,
    verify: verifyReplicas,
    inventory: ({ replicas }) => ({ replicas }),
    read: readTablesAfterRestore,
  },
  doctor: zeroEtlDoctor,
};

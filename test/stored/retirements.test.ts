import { expect, test } from 'vitest';
import { parseConfig } from '../../shared/config/parse.ts';
import { settingsFor } from '../../shared/config/settings.ts';
import { watchedJobs } from '../../shared/feeds/auto-copy/state/state.ts';
import { emptyState } from '../../shared/feeds/kinds.ts';
import { migrateState } from '../../shared/store/migrations/state-1.ts';
import { HOME, WAREHOUSE } from '../support/timeline.ts';

test('of the retired jobs in format 1, one that was turned off stays retired and one that came back is watched', () => {
  const version = (name: string, firstSeenAt: number, goneAt?: number) => {
    return { name, database: 'dev', id: name, firstSeenAt, lastSeenAt: firstSeenAt, goneAt };
  };
  const versions = [version('dev/off', 1, 5), version('dev/back', 1, 4), version('dev/off', 5), version('dev/back', 5)];
  const state = migrateState({ ...emptyState(), jobs: { versions } });
  const retirements = ['dev/off', 'dev/back'].map((name) => {
    return { subject: { kind: 'copy-job', name } as const, who: 'someone', why: 'replaced', at: 2 };
  });
  const settings = settingsFor(parseConfig(''), HOME, WAREHOUSE);
  const { feeds: jobs } = watchedJobs(state, { settings, operatorActions: { acknowledgements: [], retirements } });
  expect(jobs.map(({ name }) => name)).toEqual(['dev/back']);
});

import { expect, test } from 'vitest';
import { seen } from '../../shared/core/reading.ts';
import { emptyState } from '../../shared/feeds/kinds.ts';
import { migrateState } from '../../shared/store/migrations/state-1.ts';
import { withAllowedEvidence } from '../../shared/store/migrations/texts-1.ts';

const LEAK = 'Could not apply row email=hush@example.com';
const OPTIONS = "MASTER_SYMMETRIC_KEY 'hush' ENCRYPTED";

test('a memory of format 1 loses the values and secrets in its texts, and keeps the causes', () => {
  const examples = [LEAK, 'It has no primary key: hush'].map((reason) => ({ schema: 's', table: 't', reason }));
  const tables = seen([{ examples }], 1);
  const state = migrateState({
    ...emptyState(),
    integrations: { versions: [{ errors: [{ code: 'X', message: LEAK }] }] },
    jobs: { versions: [{ name: 'dev/a', id: '1', firstSeenAt: 1, target: 't', options: OPTIONS }] },
    sql: { tables, activity: seen([{ lastMessage: { at: 1, text: LEAK } }], 1) },
    restores: [{ look: { tables }, results: [{ summary: '', evidence: { before: { options: OPTIONS } } }] }],
  });
  expect(JSON.stringify(state)).not.toContain('hush');
  expect(state.replicaViews.tables.value[0].examples.map(({ reason }) => reason)).toEqual([
    undefined,
    'has no primary key',
  ]);
  expect(state.jobs.versions[0].options).toBe("MASTER_SYMMETRIC_KEY '' ENCRYPTED");
});

test.each([
  ['table-failed', { tables: 1, causes: [{ reason: LEAK }] }, { tables: 1, causes: [{}] }],
  ['integration-failed', { errors: [{ code: 'X', message: LEAK }] }, { errors: [{ code: 'X' }] }],
])('so does a stored %s, in its summary too', (code, evidence, kept) => {
  expect(withAllowedEvidence({ code, summary: `s.t (${LEAK}).`, evidence })).toEqual({
    code,
    summary: 's.t (not passed on).',
    evidence: kept,
  });
});

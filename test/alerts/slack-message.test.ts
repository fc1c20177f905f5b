import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CODES } from '../../shared/core/catalogue.ts';
import { fire, ORDERS, textsOf, timeline, WHOLE } from '../support/timeline.ts';

const job = (name: string) => ({ kind: 'copy-job', name }) as const;

describe('a Slack message', () => {
  it('says where, what, since when and what to do, with links', () => {
    const t = timeline('{ slack: { webhookParameter: /main }, runbookUrl: "https://wiki.example.com/r?a=1&b=2" }');
    t.check([fire('load-failed', ORDERS, { commands: ['ingest-watch recover dev/orders_in'] })]);
    expect(t.sent[0]?.text).toBe(
      '🔴 Load failed: dev/orders_in in workgroup analytics (123456789012, us-east-1). It stopped.',
    );
    expect(textsOf(t.sent[0] ?? {})).toEqual([
      'workgroup analytics (123456789012, us-east-1)',
      '🔴 *Load failed*\n`dev/orders_in`',
      'It stopped.',
      'Next: Mend it.',
      '```ingest-watch recover dev/orders_in```',
      'Since 2026-12-15 09:00 UTC · <https://wiki.example.com/r?a=1&amp;b=2#load-failed|Runbook: load-failed>',
      expect.stringMatching(
        /^<https:\/\/console\.aws\.amazon\.com\/redshiftv2\/.*\|Redshift console> · <.*\|Dashboard>/,
      ),
    ]);
  });

  it('links to the runbook on the dashboard when it has no other address', () => {
    const t = timeline();
    t.check([fire('load-failed', ORDERS)]);
    expect(t.lastText).toContain('#dashboards/dashboard/ingest-watch-prod-us-east-1|Runbook: load-failed>');
  });

  it('sums up a first check of 200 troubled jobs, the warehouse first', () => {
    const t = timeline();
    const stalls = Array.from({ length: 200 }, (_, index) => fire('job-stalled', job(`dev/job_${index}`)));
    expect(t.check([...stalls, fire('warehouse-unavailable', WHOLE), fire('cannot-see', WHOLE)])).toEqual([
      'Warehouse unavailable analytics + Job stalled dev/job_0 + Cannot see analytics + ' +
        'Job stalled dev/job_1, dev/job_2, dev/job_3, dev/job_4, dev/job_5 and 194 more',
    ]);
    expect(t.lastText).toContain('First check: 202 problems');
  });

  it('never shows part of a statement', () => {
    const t = timeline();
    t.check([fire('table-failed', ORDERS, { commands: ['SELECT 1;', `DELETE FROM t WHERE ${'x'.repeat(2000)};`] })]);
    expect(t.lastText).toContain('```SELECT 1;```\nMore to paste in `ingest-watch status --stage prod`');
    expect(t.lastText).not.toContain('DELETE');
  });

  it("stays within Slack's limits and mentions nobody, whatever the names are", () => {
    const pieces = fc.constantFrom(
      '<!channel>',
      '&',
      '```',
      '`',
      '*',
      '<https://a.example|b>',
      '\n',
      '😀',
      '\u202e',
      'x',
    );
    const text = fc
      .tuple(fc.array(pieces, { minLength: 1 }), fc.constantFrom(1, 400))
      .map(([a, n]) => a.join('').repeat(n));
    const finding = fc
      .tuple(fc.constantFrom(...CODES), text, text)
      .map(([code, name, words]) => fire(code, job(name), { summary: words, nextStep: words, commands: [words] }));
    const property = fc.property(fc.array(finding, { maxLength: 60, size: 'max' }), (findings) => {
      const t = timeline();
      t.check([fire('job-stalled', ORDERS), ...findings]);
      const [{ text, blocks = [] }] = t.sent;
      const texts = [text, ...textsOf({ blocks })];
      expect(blocks.length).toBeLessThanOrEqual(50);
      expect(texts.filter((each) => each.length === 0 || each.length > 3000 || !each.isWellFormed())).toEqual([]);
      expect(texts.join().replace(/<https:\/\/console\.aws[^>]*>/g, '')).not.toMatch(/[<>\u202e]|&(?!amp;|lt;|gt;)/);
    });
    fc.assert(property, { seed: 6, numRuns: 40 });
  });
});

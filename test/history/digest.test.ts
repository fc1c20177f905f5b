import { describe, expect, it } from 'vitest';
import { digestMessage } from '../../shared/alerts/slack/digest-message.ts';
import { mayBeInDigestOf } from '../../shared/alerts/slack/routes.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import { digestOf } from '../../shared/history/digest.ts';
import { recordsOf } from '../../shared/history/records.ts';
import { minutes } from '../support/check.ts';
import { absent, fire, HOME, ORDERS, START, textsOf, timeline, WAREHOUSE, WHOLE } from '../support/timeline.ts';

/** The digest of the time since `start`, in which every check ran. */
function digestText({ log, now }, start: number, { status = 'healthy', damagedIncidents = 0, gaps = [] } = {}) {
  const facts = {
    report: { warehouse: WAREHOUSE, status, feeds: [{ ...ORDERS, status: 'healthy' }] },
    history: {
      tallies: { 'warehouse:analytics': { seen: [{ start, end: now }], days: {} } },
      incidents: recordsOf(log.incidents),
      damagedIncidents,
    },
    ...{ live: log.incidents, silences: [], scheduleMs: minutes(5), isWanted: () => true },
  };
  const warehouses = [digestOf(facts, { start, end: now }, now)];
  return textsOf(digestMessage({ since: start, warehouses, unread: [], gaps }, { stage: 'prod', home: HOME })).join(
    '\n',
  );
}

describe('a digest', () => {
  it('tells the end of a flapping problem that was already clear, and still open, at the digest before', () => {
    const t = timeline();
    const [stalled, flowing] = [[fire('job-stalled', ORDERS)], [absent('job-stalled', ORDERS)]];
    for (const step of [stalled, flowing, stalled, flowing, stalled, flowing, flowing]) t.check(step);
    expect(digestText(t, START - 1)).toContain('1 open now');
    const lastDigestAt = t.now;
    while (t.check(flowing).length === 0);
    expect(digestText(t, lastDigestAt)).toContain('1 ended, 0 open now');
  });

  it('names a warehouse that has no result only to those who may hear of it', () => {
    const config = parseConfig(`slack:
  webhookParameter: /main
  routes: [{ webhookParameter: /feeds, feeds: [orders_*] }, { webhookParameter: /other, warehouses: [finance] }]`);
    const told = ['/main', '/feeds', '/other'].filter((each) => mayBeInDigestOf(each, WAREHOUSE, config));
    expect(told).toEqual(['/main', '/feeds']);
  });

  it('names a suspicion that SQL has not judged', () => {
    const t = timeline();
    t.check([fire('load-failed', WHOLE, { unconfirmed: true })]);
    expect(digestText(t, START - 1)).toMatch(/not all was seen.*Load failed \(unconfirmed\): `analytics`/s);
  });

  it.each([
    [{ status: 'unknown' }, '`analytics`: not known to be healthy'],
    [{ damagedIncidents: 2 }, '2 stored incidents cannot be read'],
    [{ gaps: ['Clusters cannot be listed.'] }, 'A warehouse may be missing. Clusters cannot be listed.'],
  ])('does not reassure with %o', (doubt, words) => {
    const t = timeline();
    t.check([]);
    expect(digestText(t, START - 1)).not.toContain('not all was seen');
    expect(digestText(t, START - 1, doubt)).toContain(words);
  });
});

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { clear, notApplicable, unknown } from '../../shared/core/finding.ts';
import { seenAt } from '../../shared/core/reading.ts';
import { DAY_MS, HOUR_MS } from '../../shared/core/time.ts';
import { absent, fire, muted, ORDERS, PRICES, SHOP, SHOP_LINK, START, timeline, WHOLE } from '../support/timeline.ts';

const stalled = fire('job-stalled', ORDERS);
const flowing = absent('job-stalled', ORDERS);
const rejected = (files: number, first = 'a.csv') => fire('load-failed', ORDERS, { evidence: { files, first } });
const ALARM = 'job/dev/orders_in';
const signed = (at: number) => ({ who: 'arn:aws:sts::1:assumed-role/Ops/dana', why: 'a test file', at });

describe('an incident', () => {
  it('is told once when it opens and once when it ends', () => {
    const t = timeline();
    expect(t.check([flowing])).toEqual([]);
    expect(t.repeat(12, [stalled])).toEqual(['Job stalled dev/orders_in']);
    expect(t.metrics[ALARM]).toBe(1);
    expect(t.repeat(40, [flowing])).toEqual(['Resolved: Job stalled dev/orders_in']);
    expect(t.metrics[ALARM]).toBe(0);
    expect(t.log.incidents).toEqual([]);
  });

  it.each([
    ['unknown', [unknown('job-stalled', ORDERS, 'no SQL')]],
    ['absent', []],
    ['muted', [muted(stalled)]],
  ])('neither opens nor ends while its finding is %s, and no zero is published', (_name, doubt) => {
    const t = timeline();
    expect(t.repeat(12, doubt)).toEqual([]);
    expect(t.metrics).toEqual({ Heartbeat: 1 });
    t.check([stalled]);
    expect(t.repeat(12, doubt)).toEqual([]);
    expect(t.metrics).toEqual({ Heartbeat: 1, [ALARM]: 1 });
    expect(t.check([stalled])).toEqual([]);
  });

  it('waits out a brief blindness, and dates a lasting one from its start', () => {
    const t = timeline();
    const blind = () => t.check([fire('cannot-see', WHOLE, { since: t.now + 300_000 })]);
    t.check([]);
    expect([...blind(), ...blind(), ...t.check([absent('cannot-see', WHOLE)]), ...blind(), ...blind()]).toEqual([]);
    expect(blind()).toEqual(['Cannot see analytics']);
    expect(t.lastText).toContain('Since 2026-12-15 09:20 UTC (10 min)');
  });

  it('tells an escalation, pages only while critical, and ends honestly as info', () => {
    const t = timeline();
    const as = (severity: 'critical' | 'warning' | 'info') => [fire('job-paused', ORDERS, { severity })];
    expect([t.check(as('info')), t.check(as('warning')), t.metrics[ALARM]]).toEqual([
      [],
      ['Job paused dev/orders_in'],
      0,
    ]);
    expect([t.check(as('critical')), t.metrics[ALARM]]).toEqual([['Now critical: Job paused dev/orders_in'], 1]);
    expect([t.check(as('warning')), t.metrics[ALARM]]).toEqual([[], 0]);
    expect(t.check(as('info'))).toEqual(['No longer urgent: Job paused dev/orders_in']);
  });

  it('resets its alarm when it ends, even if something else about the feed is unknown', () => {
    const t = timeline();
    const blind = fire('cannot-see', ORDERS);
    t.check([stalled, blind]);
    t.check([flowing, blind]);
    expect(t.metrics[ALARM]).toBe(0);
    expect(t.lastText).toContain('Still open here: Cannot see.');
    t.check([flowing, blind]);
    expect(t.metrics[ALARM]).toBe(0);
    t.check([flowing, blind]);
    expect(t.metrics[ALARM]).toBeUndefined();
  });

  it('stays open while it flaps, for Slack and the pager alike', () => {
    const t = timeline();
    const told = Array.from({ length: 50 }, () => [...t.check([stalled]), ...t.repeat(2, [flowing])]).flat();
    expect(told).toHaveLength(5);
    expect(t.lastText).toContain('It keeps coming back');
    expect(t.metrics[ALARM]).toBe(1);
    expect(t.repeat(24, [flowing])).toEqual(['Resolved: Job stalled dev/orders_in']);
  });

  it('reminds of all critical problems in one message a day, and of no warning', () => {
    const t = timeline();
    const lagging = fire('replication-lag', SHOP);
    t.repeat(24, [stalled, lagging]);
    const all = [stalled, lagging, fire('job-stalled', PRICES)];
    t.check(all);
    const reminder = 'Still open: Job stalled dev/orders_in + Still open: Job stalled dev/prices_in';
    expect(t.repeat(2 * 288, all)).toEqual([reminder, reminder]);
    expect(timeline('slack: { webhookParameter: /main, remindEvery: never }').repeat(600, [stalled])).toHaveLength(1);
  });

  it('tells of more rejected files only as they double, and at most hourly', () => {
    const t = timeline();
    const told = Array.from({ length: 60 }, (_, index) => t.check([rejected(index + 1)])).flat();
    expect(told).toEqual(['Load failed dev/orders_in', ...Array(3).fill('Worse: Load failed dev/orders_in')]);
  });

  it('is still told if it came and went while Slack was down', () => {
    const t = timeline();
    t.slackIsDown = true;
    t.check([stalled]);
    t.repeat(300, [flowing]);
    t.slackIsDown = false;
    expect(t.repeat(3, [flowing])).toEqual(['Came and went: Job stalled dev/orders_in']);
    expect(t.lastText).toContain('It stopped.');
  });

  it('tells failed tables and the integration that they hold up as one, through one alarm', () => {
    const t = timeline();
    const attention = fire('integration-needs-attention', SHOP_LINK);
    expect(t.repeat(3, [attention, fire('table-failed', SHOP)])).toEqual(['Tables failed shop']);
    expect(t.lastText).toContain('This is why integration shop-link needs attention.');
    expect(Object.keys(t.metrics).filter((key) => key.includes('shop'))).toEqual(['integration/shop-link']);
    expect(t.check([attention, absent('table-failed', SHOP)])).toEqual([
      'Integration needs attention shop-link + Resolved: Tables failed shop',
    ]);
  });

  it('tells a notice once, with no ending', () => {
    const t = timeline();
    const reloaded = (since: number) => [fire('file-reloaded', ORDERS, { since })];
    expect(t.repeat(5, reloaded(START - HOUR_MS))).toEqual(['File loaded twice dev/orders_in']);
    expect([...t.check([]), ...t.check(reloaded(START - 1)), ...t.check([absent('file-reloaded', ORDERS)])]).toEqual(
      [],
    );
    expect(t.check(reloaded(t.now))).toHaveLength(1);
  });

  it('never announces a recovery without a clear, nor misses a lasting fault', () => {
    const answers = [[stalled], [flowing], [muted(stalled)], [unknown('job-stalled', ORDERS, '')], []];
    const steps = fc.array(fc.tuple(fc.constantFrom(...answers), fc.boolean()), { maxLength: 40 });
    const property = fc.property(steps, (history) => {
      const t = timeline();
      let lastWord = 'clear';
      for (const [assessments, down] of history) {
        if (assessments[0] === stalled || assessments[0] === flowing) lastWord = assessments[0].state;
        t.slackIsDown = down;
        const [told] = t.check(assessments);
        if (lastWord === 'firing')
          expect([t.metrics[ALARM], told ?? 'Job']).toEqual([1, expect.stringMatching(/^Job/)]);
      }
      t.slackIsDown = false;
      t.check([stalled]);
      expect(t.sent.at(-1)?.text).toMatch(/^🔴 Job stalled/);
    });
    fc.assert(property, { seed: 6, numRuns: 150 });
  });
});

describe('a suspicion', () => {
  const suspected = fire('load-failed', WHOLE, { unconfirmed: true, severity: 'warning' });
  const lifted = absent('load-failed', WHOLE);

  it('says that it is one, and only the feed on which SQL pins it pages', () => {
    const t = timeline();
    expect(t.check([suspected])).toEqual(['Load failed (unconfirmed) analytics']);
    expect(t.metrics).toEqual({ Heartbeat: 1 });
    expect(t.check([lifted, rejected(1)])).toEqual(['Load failed dev/orders_in + Confirmed: Load failed analytics']);
    expect([t.metrics['warehouse/load-failed'], t.metrics[ALARM]]).toEqual([undefined, 1]);
  });

  it('is confirmed in place when it had the right subject', () => {
    const t = timeline();
    t.check([fire('job-stalled', ORDERS, { unconfirmed: true })]);
    expect(t.repeat(2, [stalled])).toEqual(['Confirmed: Job stalled dev/orders_in']);
  });

  it.each([
    [true, 'Not confirmed'],
    [false, 'Never confirmed'],
  ])('is not blamed on an old failure, nor called a recovery (SQL looked: %s)', (looked, label) => {
    const t = timeline();
    t.check([suspected, rejected(1)]);
    t.sqlLooked = looked;
    expect(t.check([lifted, rejected(1)])).toEqual([`${label}: Load failed analytics`]);
  });
});

describe("an operator's decision", () => {
  it('ends an incident as acknowledged, and a later one as resolved', () => {
    const t = timeline();
    const loaded = [absent('load-failed', ORDERS)];
    t.check([rejected(1)]);
    t.operatorActions.acknowledgements = [{ ...signed(t.now), subject: ORDERS, through: t.now }];
    expect(t.check(loaded)).toEqual(['Acknowledged: Load failed dev/orders_in']);
    expect(t.lastText).toContain('By dana: a test file');
    expect(t.check([rejected(1, 'b.csv')])).toEqual(['Load failed dev/orders_in']);
    expect(t.check(loaded)).toEqual(['Resolved: Load failed dev/orders_in']);
  });

  it('does not swallow a file that fails between the acknowledgement and the next check', () => {
    const t = timeline();
    t.check([rejected(1)]);
    t.operatorActions.acknowledgements = [{ ...signed(t.now), subject: ORDERS, through: t.now }];
    expect(t.repeat(3, [rejected(1, 'b.csv')])).toEqual(['New since the acknowledgement: Load failed dev/orders_in']);
  });

  it('closes a retired feed without a recovery', () => {
    const t = timeline();
    t.check([stalled]);
    expect(t.check([], [ORDERS])).toEqual(['Retired: Job stalled dev/orders_in']);
    expect(t.metrics[ALARM]).toBeUndefined();
  });

  it('silences Slack and the alarm until the silence expires', () => {
    const t = timeline();
    t.silences = [{ ...signed(START), subject: ORDERS, until: START + HOUR_MS }];
    expect([...t.check([stalled]), ...t.check([flowing]), ...t.repeat(10, [stalled])]).toEqual([]);
    expect(t.metrics[ALARM]).toBeUndefined();
    expect([t.check([stalled]), t.metrics[ALARM]]).toEqual([['Job stalled dev/orders_in'], 1]);

    t.silences = [{ ...signed(t.now), subject: WHOLE, until: t.now + 2 * DAY_MS }];
    expect(t.repeat(2 * 288, [stalled])).toEqual(['Still open after the silence: Job stalled dev/orders_in']);
  });

  it("covers an integration's alarm with a silence on its only database", () => {
    const t = timeline();
    t.silences = [{ ...signed(START), subject: SHOP, until: START + HOUR_MS }];
    expect(t.check([fire('integration-needs-attention', SHOP_LINK), stalled])).toEqual(['Job stalled dev/orders_in']);
    expect(t.metrics['integration/shop-link']).toBeUndefined();
  });
});

describe('routes', () => {
  const ROUTES = `
slack:
  webhookParameter: /main
  routes:
    - { webhookParameter: /orders, feeds: ['orders_*'] }
    - { webhookParameter: /shop, feeds: [shop], severity: critical }
    - { webhookParameter: /staging, warehouses: ['staging-*'] }`;
  const destinations = (...assessments: ReturnType<typeof fire>[]) => {
    const t = timeline(ROUTES);
    t.check(assessments);
    return t.sent.map((each) => each.destination);
  };

  it('go by feed, warehouse and severity, and leave the rest to the default', () => {
    expect(destinations(stalled)).toEqual(['/orders']);
    expect(destinations(fire('job-stalled', PRICES))).toEqual(['/main']);
    expect(destinations(fire('replication-lag', SHOP))).toEqual(['/main']);
    expect(destinations(fire('table-failed', SHOP))).toEqual(['/shop']);
  });

  it('take the causes that mute their feeds', () => {
    expect(destinations(fire('integration-failed', SHOP_LINK))).toEqual(['/shop']);
    expect(destinations(fire('warehouse-unavailable', WHOLE))).toEqual(['/main', '/orders', '/shop']);
  });

  it('give the ending to everyone who heard the opening', () => {
    const t = timeline(ROUTES);
    t.check([fire('replication-lag', SHOP)]);
    expect(t.check([fire('replication-lag', SHOP, { severity: 'critical' })])).toEqual([
      'Now critical: Replication lagging shop',
      '/shop Replication lagging shop',
    ]);
    expect(t.check([absent('replication-lag', SHOP)])).toHaveLength(2);
  });
});

describe('evidence', () => {
  it('ends an incident only if it is newer than the check that last found the problem, muted or not', () => {
    const t = timeline();
    t.check([stalled]);
    expect(t.check([absent('job-stalled', ORDERS, START)])).toEqual([]);
    t.check([muted(stalled)]);
    expect(t.check([absent('job-stalled', ORDERS, START + 1)])).toEqual([]);
    expect(t.check([absent('job-stalled', ORDERS, t.now + 1)])).toEqual(['Resolved: Job stalled dev/orders_in']);
  });

  it('is no proof with a gap in it, and is as old as its oldest reading', () => {
    const [old, fresh] = [seenAt(1), seenAt(2)];
    const gap = { cause: 'A view is refused.', cure: 'Grant it.' };
    expect(clear('job-stalled', ORDERS, fresh, old)).toMatchObject({ state: 'clear', asOf: 1 });
    expect(clear('job-stalled', ORDERS, fresh, { ...old, gap })).toMatchObject({ state: 'unknown', why: gap.cause });
    expect(clear('job-stalled', ORDERS, fresh, undefined).state).toBe('unknown');
  });

  it('is not needed when the question no longer arises, which is no recovery', () => {
    const t = timeline();
    t.check([fire('source-silent', ORDERS)]);
    expect(t.check([notApplicable('source-silent', ORDERS, 'It is run by hand.')])).toEqual([
      'No longer applies: Source silent dev/orders_in',
    ]);
  });

  it('of a new member is told at the same count, at most hourly, and that of a mended one is not', () => {
    const t = timeline();
    const failed = (...members: string[]) => [
      fire('table-failed', SHOP, { members, evidence: { tables: members.length } }),
    ];
    t.check(failed('a', 'b'));
    expect(t.repeat(11, failed('a', 'c'))).toEqual([]);
    expect(t.repeat(30, failed('a', 'c'))).toEqual(['Changed: Tables failed shop']);
    expect(t.repeat(30, failed('c'))).toEqual([]);
    expect(t.check(failed('a'))).toEqual(['Changed: Tables failed shop']);
  });
});

describe('jobs with one cause', () => {
  const deaf = (subject: typeof ORDERS) => fire('job-stalled', subject, { sharedCause: 'hear nothing' });

  it('tell of a further job within an hour, however often the others are reminded of', () => {
    const t = timeline('slack: { webhookParameter: /main, remindEvery: 30m }');
    t.check([deaf(ORDERS)]);
    expect(t.repeat(13, [deaf(ORDERS), deaf(PRICES)]).join()).toContain('dev/prices_in');
  });

  it('do not take in one that is no longer seen', () => {
    const t = timeline('slack: { webhookParameter: /main, remindEvery: 2h }');
    t.check([deaf(ORDERS), deaf(PRICES)]);
    expect(t.repeat(24, [deaf(ORDERS), unknown('job-stalled', PRICES, 'No listing.')])).toEqual([
      'Still open: Job stalled dev/orders_in + Still open: Job stalled dev/prices_in',
    ]);
    expect(t.lastText).toContain('is not known to have ended');
  });
});

import { healthOf } from '../../shared/alerts/cloudwatch/health.ts';
import { pointsOf } from '../../shared/alerts/cloudwatch/points.ts';
import type { SlackMessage } from '../../shared/alerts/slack/blocks.ts';
import { incidentMessage } from '../../shared/alerts/slack/incident-message.ts';
import { slackAudience } from '../../shared/alerts/slack/routes.ts';
import { reportOf } from '../../shared/check/status.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import { alertDestinations, settingsFor } from '../../shared/config/settings.ts';
import type { Code } from '../../shared/core/catalogue.ts';
import {
  type Assessment,
  clear,
  type FindingText,
  firing,
  type Subject,
  sameSubject,
} from '../../shared/core/finding.ts';
import type { OperatorActions } from '../../shared/core/operator-actions.ts';
import type { Judgement } from '../../shared/core/report.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import { EMPTY_LOG, type Receipts, type Silence } from '../../shared/incidents/incident.ts';
import { pageAfterMs } from '../../shared/incidents/page-after.ts';
import { destinationsOwed, updateIncidents } from '../../shared/incidents/update.ts';

export const START = Date.parse('2026-12-15T09:00:00Z');
export const HOME = { account: '123456789012', region: 'us-east-1', partition: 'aws' };
export const WAREHOUSE: Warehouse = {
  kind: 'workgroup',
  name: 'analytics',
  account: HOME.account,
  region: HOME.region,
};
export const WHOLE: Subject = { kind: 'warehouse', name: 'analytics' };
export const ORDERS: Subject = { kind: 'copy-job', name: 'dev/orders_in' };
export const PRICES: Subject = { kind: 'copy-job', name: 'dev/prices_in' };
export const SHOP: Subject = { kind: 'zero-etl', name: 'shop' };
export const SHOP_LINK: Subject = { kind: 'integration', name: 'shop-link' };

export function fire(code: Code, subject: Subject, text: Partial<FindingText> = {}): Assessment {
  return firing(code, subject, { since: START, summary: 'It stopped.', evidence: {}, nextStep: 'Mend it.', ...text });
}

/** Seen to be untrue, in a reading that is newer than any check unless its time is given. */
export function absent(code: Code, subject: Subject, asOf = Number.MAX_SAFE_INTEGER): Assessment {
  return clear(code, subject, { state: 'seen', asOf });
}

export function muted(assessment: Assessment): Assessment {
  return { ...assessment, mutedBy: 'maintenance' } as Assessment;
}

/** One warehouse's incidents through checks five minutes apart, with a notifier that is up unless told otherwise. */
export function timeline(yaml = 'slack: { webhookParameter: /main }') {
  const config = parseConfig(yaml);
  const settings = settingsFor(config, HOME, WAREHOUSE);
  const receipts: Receipts = {};
  const self = {
    now: START - 5 * MINUTE_MS,
    log: EMPTY_LOG,
    operatorActions: { acknowledgements: [], retirements: [] } as OperatorActions,
    silences: [] as Silence[],
    slackIsDown: false,
    sqlLooked: true,
    sent: [] as (SlackMessage & { destination: string })[],
    /** The latest check's metrics, as `name` or `subject`. */
    metrics: {} as Record<string, number>,

    /** Gives the title lines of the messages that this check caused, each led by its destination unless that is /main. */
    check(assessments: Assessment[], retired: Subject[] = []): string[] {
      self.now += 5 * MINUTE_MS;
      const feeds = [
        { ...ORDERS, integration: 'landing' },
        { ...PRICES, integration: 'landing' },
        { ...SHOP, integration: SHOP_LINK.name },
      ];
      const report = reportOf({
        warehouse: WAREHOUSE,
        checkedAt: self.now,
        sql: { looked: self.sqlLooked, reason: 'a test', paidLooks: 0, paidUsd: 0 },
        feeds: feeds.filter((feed) => !retired.some((each) => sameSubject(each, feed))),
        integrations: [{ name: SHOP_LINK.name, source: 'zero-etl' }],
        assessments,
        // A test leaves out what the check could not see.
        isHidden: (subject) => !assessments.some((each) => sameSubject(each.subject, subject)),
        afterRestore: () => 'healthy',
      });
      const judgement: Judgement = { report, assessments, retired };
      const log = updateIncidents(self.log, judgement, {
        ...self,
        ...slackAudience(config, report),
        pageAfterMs: (finding) => pageAfterMs(finding, report, config, settings),
        receipts,
      });
      self.log = JSON.parse(JSON.stringify(log));
      const points = pointsOf(judgement, healthOf(judgement, log.incidents, config.schedule), config);
      self.metrics = Object.fromEntries(points.map((each) => [each.dimensions?.[1]?.Value ?? each.name, each.value]));
      if (self.slackIsDown) return [];

      return destinationsOwed(log, alertDestinations(config), receipts).map((destination) => {
        const reader = { destination, receipt: receipts[destination] ?? 0 };
        const message = incidentMessage({ report, log }, reader, { home: HOME, config, stage: 'prod' });
        receipts[destination] = log.sequence;
        self.sent.push({ ...message, destination });
        return `${destination === '/main' ? '' : `${destination} `}${titlesOf(message).join(' + ')}`;
      });
    },

    repeat(times: number, assessments: Assessment[]): string[] {
      return Array.from({ length: times }, () => self.check(assessments)).flat();
    },

    get lastText(): string {
      return textsOf(self.sent.at(-1) ?? {}).join('\n');
    },
  };
  return self;
}

export function textsOf({ blocks = [] }: { blocks?: unknown[] }): string[] {
  return (blocks as { text?: { text: string }; elements?: { text: string }[] }[]).flatMap(
    (block) => block.text?.text ?? block.elements?.map(({ text }) => text) ?? [],
  );
}

/** Each heading with its subjects, without the markup: `Load failed dev/orders_in`. */
function titlesOf(message: { blocks?: unknown[] }): string[] {
  return textsOf(message)
    .filter((text) => /^\p{Emoji_Presentation} \*/u.test(text))
    .flatMap((text) => text.split(/\n(?!`)/))
    .map((title) =>
      title
        .replace(/^\S+ /, '')
        .replace(/\*(\n|: )/, ' ')
        .replace(/[*`]/g, ''),
    );
}

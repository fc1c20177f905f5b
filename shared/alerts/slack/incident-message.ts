// Words a warehouse's news as one Slack message. This folder also chooses the destinations, and posts.
import type { KnownBlock } from '@slack/types';
import { CATALOGUE, SEVERITY_RANK } from '../../core/catalogue.ts';
import { statusCommand } from '../../core/command-line.ts';
import { sameSubject } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Report } from '../../core/report.ts';
import { count, nameFirst } from '../../core/text.ts';
import { describeSpan, describeTime, MINUTE_MS } from '../../core/time.ts';
import { describeWarehouse } from '../../core/warehouse.ts';
import { hasHeardOf, type Incident, type IncidentLog, isOpen, isOwed, type News } from '../../incidents/incident.ts';
import { newsOfAccount } from '../../incidents/unreachable.ts';
import { caveatsOf, describeEnding, ENDING_LABELS } from '../../incidents/wording.ts';
import { dashboardUrl, runbookLink, warehouseUrl } from '../links.ts';
import {
  code,
  footnote,
  link,
  markup,
  pasteable,
  prose,
  runbookNote,
  type Sender,
  type SlackMessage,
  safe,
} from './blocks.ts';

/** More than this does not read on a phone. The rest are named in a list. */
const MAX_IN_FULL = 3;
const MAX_LIST_LINES = 8;

const WHOLE_ACCOUNT = 'That holds for every warehouse behind the role.';
const MARKS = { critical: '🔴', warning: '🟡', info: '🔵' };
const NEWS_LABELS: Partial<Record<News, string>> = {
  escalated: 'Now critical',
  confirmed: 'Confirmed',
  grown: 'Worse',
  changed: 'Changed',
  'new-cause': 'New failure',
  renewed: 'New since the acknowledgement',
  unsilenced: 'Still open after the silence',
  reminder: 'Still open',
};

interface Item {
  incident: Incident;
  /** Whether this destination has had an earlier message about it. */
  heard: boolean;
  /** Such as `🔴` and `Still open: Load failed`. */
  mark: string;
  heading: string;
}

interface MessageContext extends Sender {
  report: Report;
  log: IncidentLog;
}

const statusOf = ({ stage, home, report }: MessageContext) => statusCommand(stage, home, report.warehouse);

function toItem(incident: Incident, heard: boolean): Item {
  const { finding, ending, news, suspected } = incident;
  const { title } = CATALOGUE[finding.code];
  if (ending) {
    const label = !heard && ending.how === 'recovered' ? 'Came and went' : ENDING_LABELS[ending.how];
    return { incident, heard, mark: ending.how === 'recovered' ? '✅' : '⚪', heading: `${label}: ${title}` };
  }
  const label = heard && NEWS_LABELS[news.kind];
  const heading = `${label ? `${label}: ` : ''}${title}${suspected ? ' (unconfirmed)' : ''}`;
  return { incident, heard, mark: MARKS[finding.severity], heading };
}

/** Open before ended, the worst first, and news before reminders. */
function urgency({ incident, heard }: Item): number {
  if (incident.ending) return heard ? -2 : -1;
  const { severity, subject } = incident.finding;
  const isNews = !heard || incident.news.kind !== 'reminder';
  return 4 * SEVERITY_RANK[severity] + 2 * Number(isNews) + Number(subject.kind === 'warehouse');
}

function problemBlocks({ incident }: Item, context: MessageContext): KnownBlock[] {
  const { summary, nextStep, commands = [], since, code: section } = incident.finding;
  const ofAccount = newsOfAccount([incident]) !== undefined;
  const ageMs = context.report.checkedAt - since;
  const age = ageMs < MINUTE_MS ? '' : ` (${describeSpan(ageMs)})`;
  return [
    prose([summary, ...caveatsOf(incident), ...(ofAccount ? [WHOLE_ACCOUNT] : [])].join(' ')),
    ...(nextStep ? [prose(`Next: ${nextStep}`)] : []),
    ...pasteable(commands, statusOf(context)),
    footnote([
      isOpen(incident) ? `Since ${describeTime(since)}${age}` : describeTime(since),
      runbookNote(runbookLink(context, context.stage, section), section),
    ]),
  ];
}

function detailBlocks(item: Item, context: MessageContext): KnownBlock[] {
  const { incident, heard, mark, heading } = item;
  const { finding, ending } = incident;
  const title = markup(`${mark} *${heading}*\n${code(finding.subject.name)}`);
  if (!ending) return [title, ...problemBlocks(item, context)];

  const others = context.log.incidents.filter(
    (each) => isOpen(each) && sameSubject(each.finding.subject, finding.subject),
  );
  const sentences = [
    ...(heard ? [] : [`From ${describeTime(finding.since)}: ${finding.summary}`]),
    describeEnding(incident, ending),
    ...(others.length > 0
      ? [`Still open here: ${nameFirst(others.map((each) => CATALOGUE[each.finding.code].title))}.`]
      : []),
  ];
  return [title, prose(sentences, 1500)];
}

/** One line for each kind of problem, however many feeds have it. */
function listBlocks(items: Item[], context: MessageContext): KnownBlock[] {
  if (items.length === 0) return [];
  const groups = [...groupBy(items, ({ mark, heading }) => `${mark} *${heading}*`)];
  const lines = groups.slice(0, MAX_LIST_LINES).map(([heading, group]) => {
    const names = group.slice(0, 5).map(({ incident }) => code(incident.finding.subject.name));
    const shown = names.join(', ').length > 280 ? 1 : names.length;
    return `${heading}: ${nameFirst(names, group.length, shown)}`;
  });
  const unlisted = groups.slice(MAX_LIST_LINES).flatMap(([, group]) => group).length;
  const rest = footnote([unlisted > 0 && `And ${unlisted} more`, `All that is open: ${code(statusOf(context))}`]);
  return [{ type: 'divider' }, markup(lines.join('\n')), rest];
}

function tally(items: Item[]): string {
  const open = items.filter(({ incident }) => isOpen(incident)).length;
  const ended = items.filter(({ incident }) => incident.ending).length;
  const notices = items.length - open - ended;
  const parts = [open && count(open, 'problem'), ended && `${ended} ended`, notices && count(notices, 'notice')];
  return parts.filter(Boolean).join(', ');
}

/** One message with all that a destination is owed about a warehouse, which must be something. */
export function incidentMessage(
  { report, log }: { report: Report; log: IncidentLog },
  { destination, receipt }: { destination: string; receipt: number },
  sender: Sender,
): SlackMessage {
  const context = { ...sender, report, log };
  const items = log.incidents
    .filter((each) => isOwed(each, destination, receipt))
    .map((each) => toItem(each, hasHeardOf(each, destination, receipt)))
    .toSorted((a, b) => urgency(b) - urgency(a));
  const [first] = items;
  if (!first) throw new Error(`Nothing is owed to ${destination}.`);

  // When not all fit, one of each kind says more than three of one.
  const oneOfEach = [...groupBy(items, (item) => item.heading).values()].map(([item]) => item);
  const inFull = items.length > MAX_IN_FULL ? oneOfEach.slice(0, MAX_IN_FULL) : items;
  const listed = items.filter((item) => !inFull.includes(item));
  const where = describeWarehouse(report.warehouse);
  const overview = items.length > 1 ? `${log.sequence === 1 ? 'First check: ' : ''}${tally(items)}` : undefined;
  const consoleUrl = warehouseUrl(sender.home.partition, report.warehouse);
  const dashboard = dashboardUrl(sender.home, sender.stage);

  const { finding, ending } = first.incident;
  const feed = finding.subject.kind === 'warehouse' ? '' : `${finding.subject.name} in `;
  const headline = `${first.mark} ${first.heading}: ${feed}${where}${overview ? `. ${overview}` : ''}`;
  return {
    text: safe(`${headline}. ${ending ? describeEnding(first.incident, ending) : finding.summary}`, 1500),
    blocks: [
      footnote([overview && `*${overview}*`, safe(where, 200)]),
      ...inFull.flatMap((item, index): KnownBlock[] => [
        ...(index > 0 ? [{ type: 'divider' } as const] : []),
        ...detailBlocks(item, context),
      ]),
      ...listBlocks(listed, context),
      footnote([
        consoleUrl && link(consoleUrl, 'Redshift console'),
        dashboard && link(dashboard, 'Dashboard'),
        `stage ${sender.stage}`,
      ]),
    ],
  };
}

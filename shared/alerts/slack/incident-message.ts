// Words a warehouse's news as one Slack message. This folder also chooses the destinations, and posts.

import type { KnownBlock } from '@slack/types';
import { originOf } from '../../config/settings.ts';
import { CATALOGUE, SEVERITY_RANK } from '../../core/catalogue.ts';
import { commandFor, statusCommand } from '../../core/command-line.ts';
import { extentOf, type Finding, sameSubject } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Report } from '../../core/report.ts';
import { SUBJECT_KINDS } from '../../core/subject-kinds.ts';
import { count, nameFirst } from '../../core/text.ts';
import { describeSpan, describeTime, MINUTE_MS } from '../../core/time.ts';
import { describeWarehouse } from '../../core/warehouse.ts';
import { hasHeardOf, type Incident, type IncidentLog, isOpen, isOwed, type News } from '../../incidents/incident.ts';
import { haveOneCause, toldApartUpTo } from '../../incidents/shared-cause.ts';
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
/** A longer command would not fit in a message. */
const JOBS_PER_COMMAND = 20;

const WHOLE_ACCOUNT = 'That holds for every warehouse behind the role.';
const MARKS = { critical: '🔴', warning: '🟡', info: '🔵' };
const NEWS_LABELS: Partial<Record<News, string>> = {
  escalated: 'Now critical',
  confirmed: 'Confirmed',
  grown: 'Worse',
  changed: 'Changed',
  'new-cause': 'New failure',
  suspected: 'May be worse',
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
  /** Set where it stands for several with one cause, of which `incident` is the oldest. */
  group?: Incident[];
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

/** Makes one item of those with one cause. An open problem takes in the feeds that were told of earlier. */
function withCausesJoined(items: Item[], log: IncidentLog, hasHeard: (incident: Incident) => boolean): Item[] {
  // One that the latest check did not find is told by itself, with when it was last seen.
  const isSure = ({ incident }: Item) => incident.ending || incident.latest === 'firing';
  const goTogether = (a: Item, b: Item) =>
    isSure(b) &&
    haveOneCause(a.incident, b.incident) &&
    (a.incident.ending || b.incident.ending ? a.heading === b.heading : true);
  const joined = new Set<Item>();
  return items.flatMap((item) => {
    if (joined.has(item)) return [];
    if (!isSure(item)) return item;
    const together = items.filter((other) => goTogether(item, other));
    const isToldPeer = (each: Incident) =>
      !item.incident.ending &&
      isOpen(each) &&
      each.latest === 'firing' &&
      !each.silenced &&
      hasHeard(each) &&
      haveOneCause(item.incident, each);
    const group = [...new Set([...together.map(({ incident }) => incident), ...log.incidents.filter(isToldPeer)])];
    const [incident] = group.sort((a, b) => a.finding.since - b.finding.since);
    if (!incident || group.length <= toldApartUpTo(incident)) return item;
    for (const each of together) joined.add(each);
    const hasGrown = !incident.ending && group.some(hasHeard) && !group.every(hasHeard);
    const heading = hasGrown ? `${NEWS_LABELS.grown}: ${CATALOGUE[incident.finding.code].title}` : item.heading;
    return { ...item, incident, heading, heard: together.every(({ heard }) => heard), group };
  });
}

const namesOf = ({ incident, group = [incident] }: Item) => group.map(({ finding }) => finding.subject.name);

/** What is said of a problem, whether it is of one feed or of several. */
function findingOf(item: Item, context: MessageContext): Finding {
  const { incident, group } = item;
  if (!group) return incident.finding;
  const { sharedCause, subject, summary: first } = incident.finding;
  if (!SUBJECT_KINDS[subject.kind].hasFiles) {
    return {
      ...incident.finding,
      summary: `${count(group.length, 'table')} ${sharedCause}. The first was ${subject.name}: ${first}`,
    };
  }
  const { warehouse } = context.report;
  const target = { warehouse, stage: context.stage, origin: originOf(context, warehouse) };
  const extents = group.map(({ finding }) => `${finding.subject.name} (${count(extentOf(finding), 'file')})`);
  const commands: string[] = [];
  for (let at = 0; at < group.length; at += JOBS_PER_COMMAND)
    commands.push(commandFor(target, 'recover', namesOf(item).slice(at, at + JOBS_PER_COMMAND)));
  const summary = `${count(group.length, 'job')} ${sharedCause}: ${nameFirst(extents, extents.length, 8)}.`;
  return { ...incident.finding, summary, commands };
}

/** Open before ended, the worst first, and news before reminders. */
function urgency({ incident, heard }: Item): number {
  if (incident.ending) return heard ? -2 : -1;
  const { severity, subject } = incident.finding;
  const isNews = !heard || incident.news.kind !== 'reminder';
  return 4 * SEVERITY_RANK[severity] + 2 * Number(isNews) + Number(subject.kind === 'warehouse');
}

function problemBlocks(item: Item, context: MessageContext): KnownBlock[] {
  const { incident, group } = item;
  const { summary, nextStep, commands = [], since, code: section } = findingOf(item, context);
  const ofAccount = newsOfAccount([incident]) !== undefined;
  const ageMs = context.report.checkedAt - since;
  const age = ageMs < MINUTE_MS ? '' : ` (${describeSpan(ageMs)})`;
  return [
    prose([summary, ...(group ? [] : caveatsOf(incident)), ...(ofAccount ? [WHOLE_ACCOUNT] : [])].join(' ')),
    ...(nextStep ? [prose(`Next: ${nextStep}`)] : []),
    ...pasteable(commands, statusOf(context)),
    footnote([
      isOpen(incident) ? `Since ${describeTime(since)}${age}` : describeTime(since),
      runbookNote(runbookLink(context, context.stage, section), section),
    ]),
  ];
}

/** Each feed of a group has its own times. */
function endingsOf({ incident, group }: Item): string[] {
  return (group ?? [incident])
    .slice(0, 8)
    .flatMap((each) =>
      each.ending ? `${group ? `${each.finding.subject.name}: ` : ''}${describeEnding(each, each.ending)}` : [],
    );
}

function detailBlocks(item: Item, context: MessageContext): KnownBlock[] {
  const { incident, heard, mark, heading, group = [incident] } = item;
  const { finding, ending } = incident;
  const title = markup(`${mark} *${heading}*\n${nameFirst(namesOf(item).map(code), undefined, 8)}`);
  if (!ending) return [title, ...problemBlocks(item, context)];

  const others = context.log.incidents.filter(
    (each) => isOpen(each) && group.some((one) => sameSubject(each.finding.subject, one.finding.subject)),
  );
  const sentences = [
    ...(heard ? [] : [`From ${describeTime(finding.since)}: ${findingOf(item, context).summary}`]),
    ...endingsOf(item),
    ...(others.length > 0
      ? [`Still open here: ${nameFirst([...new Set(others.map((each) => CATALOGUE[each.finding.code].title))])}.`]
      : []),
  ];
  return [title, prose(sentences, 1500)];
}

/** One line for each kind of problem, however many feeds have it. */
function listBlocks(items: Item[], context: MessageContext): KnownBlock[] {
  if (items.length === 0) return [];
  const groups = [...groupBy(items, ({ mark, heading }) => `${mark} *${heading}*`)];
  const lines = groups.slice(0, MAX_LIST_LINES).map(([heading, group]) => {
    const all = group.flatMap(namesOf);
    const names = all.slice(0, 5).map(code);
    const shown = names.join(', ').length > 280 ? 1 : names.length;
    return `${heading}: ${nameFirst(names, all.length, shown)}`;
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
  const hasHeard = (incident: Incident) => hasHeardOf(incident, destination, receipt);
  const owed = log.incidents
    .filter((each) => isOwed(each, destination, receipt))
    .map((each) => toItem(each, hasHeard(each)));
  const items = withCausesJoined(
    owed.toSorted((a, b) => urgency(b) - urgency(a)),
    log,
    hasHeard,
  );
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

  const finding = findingOf(first, context);
  const feed = finding.subject.kind === 'warehouse' ? '' : `${nameFirst(namesOf(first))} in `;
  const headline = `${first.mark} ${first.heading}: ${feed}${where}${overview ? `. ${overview}` : ''}`;
  return {
    text: safe(`${headline}. ${endingsOf(first)[0] ?? finding.summary}`, 1500),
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

// Words the daily digest, for all the warehouses that one destination hears of.

import type { KnownBlock } from '@slack/types';
import { CATALOGUE, SEVERITY_RANK } from '../../core/catalogue.ts';
import { type Subject, subjectKey } from '../../core/finding.ts';
import { utcDate } from '../../core/spans.ts';
import { count } from '../../core/text.ts';
import { describeSpan, describeTime, type Instant } from '../../core/time.ts';
import { describeWarehouse, type Warehouse } from '../../core/warehouse.ts';
import type { WarehouseDigest } from '../../history/digest.ts';
import { describeEnd, isOpenNow, type PastIncident } from '../../history/incidents.ts';
import { dashboardUrl } from '../links.ts';
import { code, footnote, link, markup, type Sender, type SlackMessage, safe } from './blocks.ts';

const MAX_LINES = 10;
/** Slack takes 3,000 characters in a section. */
const MAX_SECTION_LENGTH = 2800;

export interface Digest {
  since: Instant;
  warehouses: WarehouseDigest[];
  /** Those of which no check has left a result. */
  unread: Warehouse[];
  /** Why discovery may be missing a warehouse. */
  gaps: string[];
}

function section(title: string, lines: string[]): KnownBlock[] {
  if (lines.length === 0) return [];
  const shown = lines.slice(0, MAX_LINES);
  while (shown.join('\n').length > MAX_SECTION_LENGTH) shown.pop();
  const rest = lines.length > shown.length ? [`And ${lines.length - shown.length} more`] : [];
  return [markup([`*${title}*`, ...shown, ...rest].join('\n'))];
}

function stateOf(incident: PastIncident): string {
  const { end, since, isEndUnknown } = incident;
  if (!end) return `${isEndUnknown ? 'end not known' : 'open'}, since ${describeTime(since)}`;
  return describeEnd(incident, end).toLowerCase();
}

export function digestMessage({ since, warehouses, unread, gaps }: Digest, { stage, home }: Sender): SlackMessage {
  const isOne = warehouses.length + unread.length === 1;
  const nameOf = (subject: Subject, { name }: Warehouse) =>
    `${code(subject.name)}${isOne || subject.kind === 'warehouse' ? '' : ` in ${code(name)}`}`;
  function incidentLines(list: 'opened' | 'ended' | 'stillOpen'): string[] {
    const all = warehouses.flatMap((each) => each[list].map((incident) => ({ incident, warehouse: each.warehouse })));
    return all
      .sort((a, b) => SEVERITY_RANK[b.incident.severity] - SEVERITY_RANK[a.incident.severity])
      .map(({ incident, warehouse }) => {
        const silenced = incident.isSilenced && !incident.end ? ', silenced' : '';
        return `${CATALOGUE[incident.code].title} (${incident.severity}): ${nameOf(incident.subject, warehouse)}, ${stateOf(incident)}${silenced}`;
      });
  }
  const [opened, ended, stillOpen] = [incidentLines('opened'), incidentLines('ended'), incidentLines('stillOpen')];
  const late = warehouses.flatMap(({ warehouse, late, overdue }) => [
    ...late.map(
      (each) =>
        `${nameOf(each.subject, warehouse)}: ${each.late} of ${count(each.due, 'delivery', 'deliveries')} due on ${each.date}`,
    ),
    ...overdue.map(
      (each) => `${nameOf(each.subject, warehouse)}: a delivery that was due by ${describeTime(each.since)}`,
    ),
  ]);
  const unknown = [
    ...(warehouses.length + unread.length === 0 ? ['No warehouse or feed that is known matches this route'] : []),
    ...gaps.map((gap) => `A warehouse may be missing. ${safe(gap, 300)}`),
    ...unread.map(({ name }) => `${code(name)}: no check has left a result`),
    ...warehouses.flatMap(({ warehouse, uncheckedMs }) =>
      uncheckedMs > 0 ? `${code(warehouse.name)}: no check is on record for ${describeSpan(uncheckedMs)}` : [],
    ),
    ...warehouses.flatMap(({ warehouse, damagedIncidents }) =>
      damagedIncidents > 0
        ? `${code(warehouse.name)}: ${count(damagedIncidents, 'stored incident')} cannot be read`
        : [],
    ),
    ...warehouses.flatMap(({ warehouse, suspected }) =>
      suspected.map((each) => `${CATALOGUE[each.code].title} (unconfirmed): ${nameOf(each.subject, warehouse)}`),
    ),
    ...warehouses.flatMap(({ warehouse, unknown }) =>
      unknown.map((each) => `${nameOf(each, warehouse)}: not known to be healthy`),
    ),
  ];
  const openNow = warehouses.flatMap((each) => [...each.opened, ...each.stillOpen]).filter(isOpenNow);
  const lateFeeds = warehouses.reduce(
    (total, each) => total + new Set([...each.late, ...each.overdue].map(({ subject }) => subjectKey(subject))).size,
    0,
  );
  const headline =
    `Daily digest: ${opened.length} opened, ${ended.length} ended, ${openNow.length} open now, ` +
    `${count(lateFeeds, 'feed')} late${unknown.length > 0 ? ', and not all was seen' : ''}`;
  const where =
    isOne && warehouses[0]
      ? safe(describeWarehouse(warehouses[0].warehouse), 200)
      : count(warehouses.length + unread.length, 'warehouse');
  const dashboard = dashboardUrl(home, stage);
  return {
    text: `${headline}.`,
    blocks: [
      markup(`📋 *${headline}*`),
      ...section('Opened', opened),
      ...section('Ended', ended),
      ...section('Still open from before', stillOpen),
      ...section('Late', late),
      ...section('Not seen', unknown),
      footnote([
        `Since ${describeTime(since)}`,
        where,
        code(`ingest-watch history --stage ${stage} --since ${utcDate(since)}`),
        dashboard && link(dashboard, 'Dashboard'),
      ]),
    ],
  };
}

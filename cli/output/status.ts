import { CATALOGUE } from '../../shared/core/catalogue.ts';
import { sameSubject } from '../../shared/core/finding.ts';
import { LONGEST_UNVERIFIED_MS } from '../../shared/core/limits.ts';
import type { Signed } from '../../shared/core/operator-actions.ts';
import type { FeedReport, Report, Status } from '../../shared/core/report.ts';
import { count, printable } from '../../shared/core/text.ts';
import { describeSpan, describeTime, type Instant, isoTime, SECOND_MS } from '../../shared/core/time.ts';
import { describeWarehouse } from '../../shared/core/warehouse.ts';
import type { Incident } from '../../shared/incidents/incident.ts';
import { caveatsOf } from '../../shared/incidents/wording.ts';
import type { StackStatus, WarehouseStatus } from '../common/stack-status.ts';
import type { Terminal } from '../common/terminal.ts';
import { decisionJson } from './decided.ts';
import { doubtLines } from './doubt-lines.ts';
import { doubtJson, feedJson, publicPart } from './report-json.ts';
import { STATUS_STYLES } from './report-text.ts';

function incidentJson({ finding, openedAt, latest, whyOpen, pageHold, silenced = false }: Incident): object {
  return {
    ...publicPart(finding),
    subject: finding.subject.name,
    since: isoTime(finding.since),
    openedAt: isoTime(openedAt),
    latest,
    whyOpen,
    pagesAt: pageHold && !pageHold.isUnproven ? isoTime(pageHold.until) : undefined,
    silenced,
  };
}

export function statusJson({ stage, now, status, troubles, warehouses }: StackStatus): object {
  const warehouseJson = ({
    warehouse,
    lastResult,
    status,
    stale,
    open,
    operatorActions,
    silences,
  }: WarehouseStatus) => ({
    ...warehouse,
    status,
    stale,
    checkedAt: lastResult ? isoTime(lastResult.report.checkedAt) : null,
    ageSeconds: lastResult ? Math.round((now - lastResult.report.checkedAt) / SECOND_MS) : null,
    sqlAsOf: lastResult?.report.sql.asOf ? isoTime(lastResult.report.sql.asOf) : null,
    budget: lastResult?.report.sql.budget,
    feeds: (lastResult?.report.feeds ?? []).map((feed) =>
      feedJson({ ...feed, status: stale && feed.status === 'healthy' ? 'unknown' : feed.status }),
    ),
    doubts: (lastResult?.report.doubts ?? []).map(doubtJson),
    incidents: open.map(incidentJson),
    silences: silences.map(decisionJson),
    acknowledgements: operatorActions.acknowledgements.map(decisionJson),
    retirements: operatorActions.retirements.map(decisionJson),
  });
  return { status, stage, troubles, warehouses: warehouses.map(warehouseJson) };
}

function describeBudget({ spent, limit, left }: NonNullable<Report['sql']['budget']>): string {
  const saved = left === undefined ? '' : `, with ${left} in hand`;
  return `${count(spent, 'paid look')} in 24 hours, of a budget of ${limit} a day${saved}.`;
}

function describeAge({ lastResult, stale }: WarehouseStatus, now: Instant): string {
  if (!lastResult) return 'No check has finished yet, or its result cannot be read.';
  const { checkedAt, sql } = lastResult.report;
  const ago = (time: Instant) => `${describeSpan(now - time)} ago`;
  return [
    `Checked ${ago(checkedAt)}${stale ? ', which is overdue: this may be out of date' : ''}.`,
    sql.asOf ? `SQL last answered ${ago(sql.asOf)}.` : 'SQL has not answered.',
    ...(sql.budget ? [describeBudget(sql.budget)] : []),
    ...(sql.budget?.loadsCounted === 'no'
      ? ["AWS's metrics do not count this workgroup's loads, so a failed load waits for the next routine look."]
      : []),
  ].join(' ');
}

/** What a status of `healthy` does not vouch for. */
function reservationLines(feed: FeedReport, { checkedAt, doubts }: Report, now: Instant): string[] {
  const { name, unverified, coverage, partlyCovered } = feed;
  const isADoubt =
    unverified &&
    checkedAt - unverified.since > LONGEST_UNVERIFIED_MS &&
    doubts.some(({ subject }) => sameSubject(subject, feed));
  const lines = [
    unverified &&
      !isADoubt &&
      `${count(unverified.files, 'file')} unverified, for up to ${describeSpan(now - unverified.since)}`,
    partlyCovered && coverage,
  ];
  return lines.flatMap((line) => (line ? printable(`  ${name}: ${line}.`) : []));
}

function incidentLines(incident: Incident, paint: (word: string) => string): string[] {
  const { severity, code, subject, since, summary, nextStep, commands = [] } = incident.finding;
  const title = `${CATALOGUE[code].title}${incident.suspected ? ' (unconfirmed)' : ''}: ${subject.name}, since ${describeTime(since)}`;
  const details = [summary, ...caveatsOf(incident), `Next: ${nextStep}`, ...commands.map((each) => `  ${each}`)];
  return [
    '',
    `  ${paint(severity)} ${printable(title)}${incident.silenced ? ' (silenced)' : ''}`,
    ...details.map((line) => `    ${printable(line)}`),
  ];
}

function decisionLines({ silences, operatorActions }: WarehouseStatus): string[] {
  const line = (what: string, { who, why, at }: Signed) =>
    printable(`  ${what}, by ${who} at ${describeTime(at)}: ${why}`);
  return [
    ...silences.map((each) => line(`Silenced ${each.subject.name} until ${describeTime(each.until)}`, each)),
    ...operatorActions.acknowledgements.map((each) => line(`Acknowledged ${each.subject.name}`, each)),
    ...operatorActions.retirements.map((each) => line(`Retired ${each.subject.name}`, each)),
  ];
}

function warehouseLines(each: WarehouseStatus, now: Instant, paint: (word: string) => string): string[] {
  const report = each.lastResult?.report;
  const feeds = report?.feeds ?? [];
  const feedLines = (['unhealthy', 'unknown', 'healthy'] as const).flatMap((status) => {
    const names = feeds.filter((feed) => feed.status === status).map(({ name }) => printable(name));
    const label = each.stale ? `was ${status}` : paint(status);
    return names.length > 0 ? [`  ${count(names.length, 'feed')} ${label}: ${names.join(', ')}`] : [];
  });
  const decisions = decisionLines(each);
  return [
    '',
    `${printable(describeWarehouse(each.warehouse))}: ${paint(each.status)}`,
    ...(each.status === 'retired' ? [] : [`  ${describeAge(each, now)}`]),
    ...feedLines,
    ...(report ? doubtLines(report) : []).map((line) => `  ${line}`),
    ...(report ? feeds.flatMap((feed) => reservationLines(feed, report, now)) : []),
    ...each.open.flatMap((incident) => incidentLines(incident, paint)),
    ...(decisions.length > 0 ? ['', ...decisions] : []),
  ];
}

export function printStatus(terminal: Terminal, { stage, now, status, troubles, warehouses }: StackStatus): void {
  const paint = (word: string) => terminal.paint(STATUS_STYLES[word as Status] ?? 'dim', word);
  const problemsFirst = warehouses.toSorted((a, b) => b.open.length - a.open.length);
  const lines = [
    `Stage ${stage}: ${paint(status)}`,
    ...troubles.map((trouble) => `  ${terminal.paint('yellow', trouble)}`),
    ...problemsFirst.flatMap((each) => warehouseLines(each, now, paint)),
  ];
  terminal.out(lines.join('\n'));
}

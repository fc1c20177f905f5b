// The words for the history's figures, which the text and the page share.

import { count, describeBytes, nameFirst } from '../../shared/core/text.ts';
import { describeSpan, describeTime, SECOND_MS } from '../../shared/core/time.ts';
import type { FeedHistory, Figures, Period } from '../../shared/history/days.ts';
import { describeEnd, firstToldAt, type PastIncident } from '../../shared/history/incidents.ts';
import { describeAge, signature } from '../../shared/incidents/wording.ts';
import { ascending } from '../../shared/patterns/sorted.ts';
import type { WarehousePast } from './gather.ts';

export const NO_FIGURE = '–';

export const grouped = (total: number): string => total.toLocaleString('en');

export function describeSeconds(seconds: number | null): string {
  return seconds === null ? NO_FIGURE : describeSpan(seconds * SECOND_MS);
}

/** Rounded down, so that one late delivery in a thousand is not 100%. */
export function describeOnTime({
  deliveriesDue,
  deliveriesOnTime,
}: Pick<Figures, 'deliveriesDue' | 'deliveriesOnTime'>): string {
  if (!deliveriesDue) return NO_FIGURE;
  const onTime = deliveriesOnTime ?? 0;
  return `${Math.floor((1000 * onTime) / deliveriesDue) / 10}% (${grouped(onTime)} of ${grouped(deliveriesDue)})`;
}

/** A count that may be short of the truth ends in a plus. */
export function describeCounts({
  seen,
  files,
  bytes,
  rows,
  loadedFiles,
  rejectedFiles,
}: Period): Record<'files' | 'bytes' | 'rows' | 'rejected', string> {
  const least = (text: string | false, isWhole = true) =>
    text === false ? NO_FIGURE : `${text}${seen === 'whole' && isWhole ? '' : '+'}`;
  return {
    files: least(files !== null && grouped(files)),
    bytes: least(bytes !== null && describeBytes(bytes)),
    rows: least(rows !== null && grouped(rows), loadedFiles === files),
    rejected: least(rejectedFiles !== null && grouped(rejectedFiles)),
  };
}

/** A job's delay from arrival to load, or a zero-ETL database's lag. */
export function delaysOf(period: Figures): [median: number | null, worst: number | null] {
  return [period.medianDelaySeconds ?? period.medianLagSeconds, period.worstDelaySeconds ?? period.worstLagSeconds];
}

/** Of those that were mended. An acknowledgement mends nothing. */
export function describeTimeToMend(incidents: PastIncident[]): string {
  const mended = incidents.flatMap(({ since, end }) =>
    end?.how === 'recovered' ? { spanMs: end.until - since, ...end } : [],
  );
  const spans = ascending(mended.map(({ spanMs }) => spanMs));
  if (spans.length === 0) return NO_FIGURE;
  const medianMs = ((spans[Math.floor((spans.length - 1) / 2)] ?? 0) + (spans[Math.floor(spans.length / 2)] ?? 0)) / 2;
  return `${mended.some(({ atLatest }) => atLatest) ? 'at most ' : ''}${describeSpan(medianMs)}`;
}

export function describeOutcome(incident: PastIncident): string {
  const { end, isEndUnknown, acknowledgements = [] } = incident;
  const signers = [...acknowledgements, ...(end?.how === 'retired' && end.by ? [end.by] : [])];
  const signed = signers.map(signature).join('');
  const partly = signed && end?.how !== 'acknowledged' && end?.how !== 'retired' ? ' Acknowledged in part.' : '';
  if (!end)
    return `${isEndUnknown ? 'Its end is not known, since stored state was lost.' : 'Still open.'}${partly}${signed}`;
  return `${describeEnd(incident, end)}.${partly}${signed}`;
}

export function describeTelling(incident: PastIncident): string {
  const at = firstToldAt(incident);
  return at === undefined ? '' : `Told after ${describeAge(incident, at)}.`;
}

export function describeUnseenDays({ days }: FeedHistory): string {
  // The last day is not over.
  const unseen = days.slice(0, -1).filter(({ seen }) => seen !== 'whole').length;
  return unseen > 0 ? count(unseen, 'day') : NO_FIGURE;
}

/** What keeps the list of a warehouse's incidents from being whole. */
export function gapsOf({ warehouse, unchecked, damagedIncidents }: WarehousePast): string[] {
  const spans = unchecked.map(({ start, end }) => `from ${describeTime(start)} to ${describeTime(end)}`);
  return [
    ...(spans.length > 0
      ? [
          `No check of ${warehouse.name} is on record ${nameFirst(spans)}. A problem that came and went then may not be listed.`,
        ]
      : []),
    ...(damagedIncidents > 0
      ? [`${count(damagedIncidents, 'stored incident')} of ${warehouse.name} cannot be read.`]
      : []),
  ];
}

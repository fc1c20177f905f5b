// A feed's strip of days, and the timeline of incidents. Each state has a sign of its own as well as a colour.

import { CATALOGUE } from '../../shared/core/catalogue.ts';
import { groupBy } from '../../shared/core/group-by.ts';
import { type Span, spansWithin, utcDay } from '../../shared/core/spans.ts';
import { describeTime, type Instant } from '../../shared/core/time.ts';
import type { Day } from '../../shared/history/days.ts';
import type { PastIncident } from '../../shared/history/incidents.ts';
import { type Html, html } from '../report/html.ts';
import type { FeedPast, WarehousePast } from './gather.ts';
import { describeOutcome, describeTelling } from './words.ts';

/** A longer span has a row for each month, since paper and a phone show no date under the pointer. */
export const DAYS_IN_ROW = 31;

const MARKS = {
  fine: { sign: '·', words: 'no incident' },
  late: { sign: 'L', words: 'a delivery was late, or a file rejected' },
  warning: { sign: '!', words: 'a warning' },
  critical: { sign: '×', words: 'a critical incident' },
  part: { sign: '?', words: 'partly unseen, or not over' },
  none: { sign: ' ', words: 'unseen' },
};
type Mark = keyof typeof MARKS;

const endOf = ({ end, isEndUnknown, foundAt }: PastIncident, now: Instant) =>
  end?.until ?? (isEndUnknown ? foundAt : now);

function markOf(day: Day, incidents: PastIncident[], { unchecked }: WarehousePast, now: Instant): Mark {
  const span = utcDay(day.date);
  const open = incidents.filter((each) => each.since < span.end && endOf(each, now) >= span.start);
  if (open.length > 0) return open.some(({ severity }) => severity === 'critical') ? 'critical' : 'warning';
  if ((day.deliveriesDue ?? 0) > (day.deliveriesOnTime ?? 0) || day.rejectedFiles) return 'late';
  if (day.seen !== 'whole') return day.seen;
  return spansWithin(span, unchecked).length > 0 ? 'part' : 'fine';
}

/** What befalls the whole warehouse befalls each of its feeds. */
export function strip(feed: FeedPast, past: WarehousePast, now: Instant): Html {
  const incidents = [...feed.incidents, ...past.incidents.filter(({ subject }) => subject.kind === 'warehouse')];
  function cell(day: Day): Html {
    const mark = markOf(day, incidents, past, now);
    return html`<i class="${mark}" title="${day.date}: ${MARKS[mark].words}">${MARKS[mark].sign}</i>`;
  }
  if (feed.days.length <= DAYS_IN_ROW) return html`<div class="strip">${feed.days.map(cell)}</div>`;
  const months = [...groupBy(feed.days, ({ date }) => date.slice(0, 7))].map(([month, days]) => {
    const skipped = Number(days[0]?.date.slice(8)) - 1;
    const blank = skipped > 0 && html`<span style="grid-column:span ${skipped}"></span>`;
    return html`<small>${month}</small>${blank}${days.map(cell)}`;
  });
  return html`<div class="strip months">${months}</div>`;
}

export function stripKey(): Html {
  return html`<p class="key">${Object.entries(MARKS).map(([mark, { sign, words }]) => html`<span><i class="${mark}">${sign}</i> ${words}</span>`)}</p>`;
}

export function timelineRow(incident: PastIncident, span: Span): Html {
  const { since, severity, code, subject, summary } = incident;
  const percent = (time: Instant) => (100 * (Math.max(time, span.start) - span.start)) / (span.end - span.start);
  const [left, right] = [percent(since), percent(endOf(incident, span.end))];
  const place = `left:min(${left.toFixed(2)}%,100% - 4px);width:${Math.max(0, right - left).toFixed(2)}%`;
  const words = severity === 'info' ? '' : `${describeTelling(incident)} ${describeOutcome(incident)}`;
  return html`<div class="row">
    <div><b>${CATALOGUE[code].title}</b>${severity !== 'info' && ` (${severity})`}: ${subject.name}<br>
      <span class="faint">${describeTime(since)}. ${words || summary}</span></div>
    <div class="track" title="${summary}"><span class="${severity}" style="${place}"></span></div>
  </div>`;
}

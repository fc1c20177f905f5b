import { shorten } from '../../shared/core/text.ts';
import { describeSpan, type Instant, isoTime, latest, MINUTE_MS } from '../../shared/core/time.ts';
import type { Restore } from '../../shared/restore/restore.ts';
import type { RestoreResult } from '../../shared/restore/result.ts';
import { type Html, html } from '../report/html.ts';

const WIDTH = 900;
const ROW_HEIGHT = 30;
const TOP = 46;
/** The snapshot may be days before a restore of minutes, so the span up to the start is not to scale. */
const [SNAPSHOT_X, START_X, LAST_X] = [200, 350, 700];

interface Bar {
  label: string;
  style: string;
  until: Instant;
  note: string;
}

function barsOf({ startedAt, endedAt }: Restore, results: RestoreResult[], checkedAt: Instant): Bar[] {
  const took = (time: Instant) => describeSpan(time - startedAt);
  const feeds = results.map(({ subject, verdict, reason, caughtUpAt }) => ({
    label: subject.name,
    style: verdict,
    until: caughtUpAt ?? checkedAt,
    note: caughtUpAt === undefined ? reason.replaceAll('-', ' ') : `caught up in ${took(caughtUpAt)}`,
  }));
  const note = endedAt === undefined ? 'its end was not recorded' : `ended after ${took(endedAt)}`;
  return [{ label: 'The restore', style: 'restore', until: endedAt ?? startedAt, note }, ...feeds];
}

/** A bar for the restore and for each result, from the start to its end or its catching up. */
export function drawTimeline(restore: Restore, results: RestoreResult[], checkedAt: Instant): Html {
  const { startedAt, snapshot } = restore;
  const bars = barsOf(restore, results, checkedAt);
  const lastAt = latest([startedAt + MINUTE_MS, ...bars.map((bar) => bar.until)]) ?? checkedAt;
  const xOf = (time: Instant) => Math.round(START_X + ((time - startedAt) / (lastAt - startedAt)) * (LAST_X - START_X));
  const bottom = TOP + bars.length * ROW_HEIGHT;

  const mark = (x: number, name: string, time: Instant) => html`
    <line x1="${x}" x2="${x}" y1="${TOP - 6}" y2="${bottom}"/>
    <text x="${x}" y="14" text-anchor="middle" font-weight="600">${name}</text>
    <text x="${x}" y="31" text-anchor="middle" class="faint">${isoTime(time).slice(5, 19).replace('T', ' ')}</text>`;
  const row = ({ label, style, until, note }: Bar, index: number) => {
    const [y, width] = [TOP + index * ROW_HEIGHT, Math.max(3, xOf(until) - START_X)];
    return html`
      <text x="0" y="${y + 18}">${shorten(label, 26)}</text>
      <rect x="${START_X}" y="${y + 5}" width="${width}" height="18" rx="3" class="${style}"/>
      <text x="${START_X + width + 8}" y="${y + 18}">${note}</text>`;
  };
  const undone =
    snapshot &&
    html`<rect x="${SNAPSHOT_X}" y="${TOP}" width="${START_X - SNAPSHOT_X}" height="${bottom - TOP}" class="undone"/>
      <text x="${(SNAPSHOT_X + START_X) / 2}" y="${TOP + 18}" text-anchor="middle" class="faint">
        ${describeSpan(startedAt - snapshot.at)} undone</text>
      ${mark(SNAPSHOT_X, 'Snapshot', snapshot.at)}`;
  return html`<svg viewBox="0 0 ${WIDTH} ${bottom + 4}" role="img" aria-label="Timeline of the restore">
    ${undone}${mark(START_X, 'Start', startedAt)}${mark(LAST_X, `+${describeSpan(lastAt - startedAt)}`, lastAt)}
    ${bars.map(row)}
  </svg>`;
}

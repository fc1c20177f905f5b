import { describe, expect, it } from 'vitest';
import { pastPage } from '../../cli/history/report.ts';
import { utcDatesOf } from '../../shared/core/spans.ts';
import { feedHistory } from '../../shared/history/days.ts';
import { days } from '../support/check.ts';
import { START, WAREHOUSE } from '../support/timeline.ts';

/** Feeds that were seen, and had a file each day, in the last five days alone. The last feed is unhealthy. */
function pageOf(feedCount: number, spanDays: number): string {
  const [span, seen] = [spanDays, 5].map((back) => ({ start: START - days(back), end: START }));
  const tally = {
    seen: [seen],
    days: Object.fromEntries(utcDatesOf(seen).map((date) => [date, { files: 1, bytes: 9 }])),
  };
  const feeds = Array.from({ length: feedCount }, (_, index) => ({
    ...feedHistory({ kind: 'copy-job', name: `dev/job_${index}` }, tally, span),
    ...{ status: index === feedCount - 1 ? 'unhealthy' : 'healthy', incidents: [], earlier: [] },
  }));
  const past = { warehouse: WAREHOUSE, feeds, incidents: [], notices: [], unchecked: [], damagedIncidents: 0 };
  return pastPage({ stage: 'prod', span, status: 'unhealthy', troubles: [], warehouses: [past] });
}

describe('the report', () => {
  it('marks each unseen day in the chart of volume, where it would pass for a day without files', () => {
    expect(pageOf(1, 12).match(/>\?<\/text>/g)).toHaveLength(7);
  });

  it('gives a long span a row for each month, with each day in its column', () => {
    expect(pageOf(1, 40).match(/<small>.*?<i /g)).toEqual([
      '<small>2026-11</small><span style="grid-column:span 4"></span><i ',
      '<small>2026-12</small><i ',
    ]);
  });

  it('draws a year only for the feeds that had the most trouble, and says so', () => {
    const page = pageOf(30, 396);
    expect([page.match(/<svg/g).length, page.match(/<section/g).length]).toEqual([25, 30]);
    expect(page).toContain('only 25 feeds have charts');
    expect(page.split('<section')[1]).toMatch(/dev\/job_29.*<svg/s);
  });
});

// A feed's charts. They hold numbers and dates alone, and so no name can reach the library.

import { BarChart, LineChart } from 'echarts/charts';
import { GridComponent } from 'echarts/components';
import { init, use } from 'echarts/core';
import { SVGRenderer } from 'echarts/renderers';
import { utcDay } from '../../shared/core/spans.ts';
import { describeBytes } from '../../shared/core/text.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import type { Day } from '../../shared/history/days.ts';
import type { SizedArrival } from '../../shared/patterns/sizes.ts';
import { usualRange } from '../../shared/patterns/volume.ts';
import { drawing, type Html } from '../report/html.ts';
import type { FeedPast } from './gather.ts';
import { delaysOf, describeSeconds } from './words.ts';

use([BarChart, LineChart, GridComponent, SVGRenderer]);

const [INK, FAINT, BAND, BAR, LOW] = ['#1c2430', '#59636e', '#dde3ea', '#6f9fd8', '#8b1a1a'];
const DAYS_WITHOUT_YEAR = 180;
/** No more question marks fit side by side. */
const MAX_MARKS = 40;
const PLAIN = { silent: true, emphasis: { disabled: true } };

function draw(days: Day[], formatter: (value: number) => string, series: object[], axis: object = {}): Html {
  const chart = init(null, null, { renderer: 'svg', ssr: true, width: 420, height: 150 });
  const axisLabel = { color: FAINT, fontSize: 12 };
  const dates = {
    type: 'category',
    data: days.map(({ date }) => (days.length > DAYS_WITHOUT_YEAR ? date : date.slice(5))),
    axisLabel: { ...axisLabel, interval: Math.ceil(days.length / (days.length > DAYS_WITHOUT_YEAR ? 4 : 5)) - 1 },
  };
  chart.setOption({
    animation: false,
    grid: { left: 62, right: 16, top: 10, bottom: 24, outerBoundsMode: 'none' },
    xAxis: [dates, { ...dates, show: false }],
    yAxis: { type: 'value', splitNumber: 3, axisLabel: { ...axisLabel, formatter }, ...axis },
    series: series.map((each) => ({ ...PLAIN, ...each })),
  });
  const svg = chart.renderToSVGString();
  chart.dispose();
  return drawing(svg);
}

/** For each day, from the whole days before it on which something came. */
function usualRanges({ earlier, days }: FeedPast): ReturnType<typeof usualRange>[] {
  const known: SizedArrival[] = [];
  const ranges = [...earlier, ...days].map(({ date, seen, bytes }, index) => {
    if (seen !== 'whole') return undefined;
    const day = { at: utcDay(date).start, bytes: bytes ?? 0 };
    if (!bytes) return undefined;
    known.push(day);
    // In the first week the range is so wide that it would flatten the chart.
    return index >= earlier.length && day.at - (known[0]?.at ?? day.at) >= 7 * DAY_MS ? usualRange(known) : undefined;
  });
  return ranges.slice(earlier.length);
}

/** A day below its range is dark and has a mark, one that was not wholly seen is hollow, and an unknown one is no zero. */
export function volumeChart(feed: FeedPast): Html {
  const ranges = usualRanges(feed);
  let markedAt = -Infinity;
  const bars = feed.days.map(({ bytes, seen }, index) => {
    if (bytes === null) {
      const show = index - markedAt >= feed.days.length / MAX_MARKS;
      if (show) markedAt = index;
      return { value: 0, label: { show, position: 'top', formatter: '?', color: FAINT } };
    }
    const isLow = bytes < (ranges[index]?.low ?? 0);
    const itemStyle =
      seen === 'whole' ? { color: isLow ? LOW : BAR } : { color: '#fff', borderColor: FAINT, borderWidth: 1 };
    return { value: bytes, itemStyle, label: { show: isLow, position: 'top', formatter: '▼', color: LOW } };
  });
  // On an axis of its own, or it would stand beside each bar and not behind it.
  const band = { type: 'bar', xAxisIndex: 1, stack: 'usual', barWidth: '100%', z: 1 };
  return draw(feed.days, describeBytes, [
    { ...band, data: ranges.map((range) => range?.low), itemStyle: { color: 'none' } },
    { ...band, data: ranges.map((range) => range && range.high - range.low), itemStyle: { color: BAND } },
    { type: 'bar', data: bars, barWidth: '55%', z: 2 },
  ]);
}

const DELAY_STEPS = [1, 10, 60, 600, 3600, 21_600, 86_400, 864_000, 8_640_000, 86_400_000];

/** One stall of hours would flatten every other day, so the scale is logarithmic. */
export function delayChart({ days }: FeedPast): Html {
  const all = days.flatMap(delaysOf).filter((each) => each !== null);
  const min = DELAY_STEPS.findLast((step) => step < Math.min(...all)) ?? 1;
  const max = DELAY_STEPS.find((step) => step > Math.max(min, ...all));
  const customValues = DELAY_STEPS.filter((step) => step >= min && step <= (max ?? 0));
  const data = (which: 0 | 1) =>
    days.map((day) => delaysOf(day)[which]).map((each) => (each === null ? null : Math.max(1, each)));
  const line = { type: 'line', showAllSymbol: true, symbolSize: 4, symbol: 'rect' };
  const axisLabel = { color: FAINT, fontSize: 12, formatter: describeSeconds, customValues };
  return draw(
    days,
    describeSeconds,
    [
      { ...line, data: data(1), color: '#b35900', lineStyle: { type: 'dashed', width: 1.5 } },
      { ...line, data: data(0), color: INK, lineStyle: { width: 2 } },
    ],
    { type: 'log', min, max, axisLabel, axisTick: { customValues }, splitLine: { show: false } },
  );
}

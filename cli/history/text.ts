import { CATALOGUE } from '../../shared/core/catalogue.ts';
import { count, printable } from '../../shared/core/text.ts';
import { describeTime } from '../../shared/core/time.ts';
import { describeWarehouse } from '../../shared/core/warehouse.ts';
import type { Day, Period } from '../../shared/history/days.ts';
import type { Terminal } from '../common/terminal.ts';
import { alignColumns, wrap } from '../output/table.ts';
import type { FeedPast, Past, WarehousePast } from './gather.ts';
import {
  delaysOf,
  describeCounts,
  describeOnTime,
  describeOutcome,
  describeSeconds,
  describeTelling,
  describeTimeToMend,
  describeUnseenDays,
  gapsOf,
} from './words.ts';

const MAX_LISTED = 50;

function figureCells(period: Period): string[] {
  const { files, bytes, rows, rejected } = describeCounts(period);
  return [describeOnTime(period), files, bytes, rows, rejected, ...delaysOf(period).map(describeSeconds)];
}

const FIGURES = ['On time', 'Files', 'Bytes', 'Rows', 'Rejected', 'Delay', 'Worst'];

function printTable(terminal: Terminal, heads: string[], rows: string[][]): void {
  terminal.out(
    `\n${alignColumns([heads.map((head) => terminal.paint('dim', head)), ...rows.map((row) => row.map(printable))])}`,
  );
}

function printDays(terminal: Terminal, { name, days }: FeedPast): void {
  const note = ({ seen }: Day, index: number) =>
    index === days.length - 1 ? 'so far' : { whole: '', part: 'partly unseen', none: 'unseen' }[seen];
  const rows = days.map((day, index) => [day.date, ...figureCells(day), note(day, index)]);
  printTable(terminal, [name, ...FIGURES, ''], rows);
}

function printEvents(terminal: Terminal, { incidents, notices }: WarehousePast): void {
  const all = [...incidents, ...notices].sort((a, b) => a.since - b.since);
  terminal.out(`\n  ${terminal.paint('bold', `${count(incidents.length, 'incident')} on record`)}`);
  if (all.length > MAX_LISTED)
    terminal.out(`  The latest ${MAX_LISTED} follow. A feed's name, a later --since or --json shows the others.`);
  for (const each of all.slice(-MAX_LISTED)) {
    const { since, severity, code, subject } = each;
    const label = terminal.paint(
      ({ critical: 'red', warning: 'yellow', info: 'dim' } as const)[severity],
      severity.padEnd(8),
    );
    terminal.out(`  ${describeTime(since)}  ${label}  ${CATALOGUE[code].title}: ${printable(subject.name)}`);
    if (severity !== 'info')
      terminal.out(wrap(`${describeTelling(each)} ${describeOutcome(each)}`, terminal.columns, '      '));
  }
}

export function printPast(terminal: Terminal, { span, warehouses }: Past, withDays: boolean): void {
  if (warehouses.length === 0) terminal.out('The stack has watched no warehouse yet.');
  for (const [index, past] of warehouses.entries()) {
    const title = terminal.paint('bold', describeWarehouse(past.warehouse));
    terminal.out(`${index > 0 ? '\n' : ''}${title}, from ${describeTime(span.start)} to ${describeTime(span.end)}`);
    const rows = past.feeds.map((feed) => [
      ...[feed.name, ...figureCells(feed.total), `${feed.incidents.length}`],
      ...[describeTimeToMend(feed.incidents), describeUnseenDays(feed)],
    ]);
    if (rows.length > 0) printTable(terminal, ['Feed', ...FIGURES, 'Incidents', 'To mend', 'Not all seen'], rows);
    if (withDays) for (const feed of past.feeds) printDays(terminal, feed);
    printEvents(terminal, past);
    for (const gap of gapsOf(past)) terminal.out(`\n${wrap(gap, terminal.columns, '  ')}`);
  }
  const key =
    'Figures are of whole UTC days, and one with a + is the least that there was. The delay, from arrival to load or as zero-ETL lag, and the time to mend are medians.';
  terminal.out(`\n${wrap(key, terminal.columns, '')}`);
}

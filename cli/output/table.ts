import Table from 'cli-table3';
import { printable } from '../../shared/core/text.ts';

const BORDERS = [
  ...['top', 'top-mid', 'top-left', 'top-right', 'bottom', 'bottom-mid', 'bottom-left', 'bottom-right'],
  ...['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle'],
];

/** Aligns cells in columns, with no rules, so that the lines suit grep. The cells must be printable already. */
export function alignColumns(rows: string[][]): string {
  const table = new Table({
    chars: Object.fromEntries(BORDERS.map((name) => [name, ''])),
    style: { 'padding-left': 2, 'padding-right': 0, head: [], border: [] },
  });
  table.push(...rows);
  return table.toString().replace(/ +$/gm, '');
}

/** Makes text printable, and breaks it at spaces. A command, or a long word such as a key, is left whole to be copied. */
export function wrap(text: string, columns: number, indent: string): string {
  const width = Math.max(40, Math.min(columns, 120) - indent.length);
  // Printable text has no tab, so one can stand for each space that must not end a line.
  const glued = printable(text).replace(/`ingest-watch [^`]*`/g, (command) => command.replaceAll(' ', '\t'));
  const lines = glued.match(new RegExp(`[^ ].{0,${width - 1}}(?= |$)|[^ ]+`, 'gs')) ?? [];
  return lines.map((line) => indent + line.replaceAll('\t', ' ')).join('\n');
}

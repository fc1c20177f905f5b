import type { Style, Terminal } from '../../cli/common/terminal.ts';
import { isoTime } from '../../shared/core/time.ts';
import type { AlarmChange } from '../services/cloudwatch-alarms.ts';
import type { Block, SlackMessage } from '../services/slack.ts';

const MAX_COLUMNS = 100;
const MIN_COLUMNS = 40;
const GUTTER = ' '.repeat('08:00  '.length);

function wrap(text: string, width: number): string[] {
  const upToWidth = new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, 'gu');
  return text.split('\n').flatMap((line) => line.match(upToWidth) ?? []);
}

/** As Slack shows it: a link by its label, and no escapes. */
function plain(text: string, isMarkup: boolean): string {
  const bare = isMarkup ? text.replace(/<[^|>]+\|([^>]+)>/g, '$1').replace(/`([^`]*)`|\*/g, '$1') : text;
  return bare.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}

function paragraphOf({ type, text, elements = [] }: Block): { text: string; style?: Style } {
  if (type === 'context') return { text: plain(elements.map((each) => each.text).join(' '), true), style: 'dim' };
  if (text?.type !== 'mrkdwn') return { text: plain(text?.text ?? '', false) };
  if (text.text.startsWith('```')) return { text: plain(text.text.slice(3, -3), false), style: 'cyan' };
  return { text: plain(text.text.replace('*\n', '*  '), true), style: 'bold' };
}

/** Draws the demo as a timeline. */
export class Screen {
  #terminal: Terminal;
  #width: number;

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
    this.#width = Math.max(MIN_COLUMNS, Math.min(terminal.columns, MAX_COLUMNS));
  }

  paragraph(text: string, style?: Style): void {
    for (const line of wrap(text, this.#width)) this.#terminal.out(this.#paint(style, line));
  }

  gap(): void {
    this.#terminal.out('');
  }

  narration(at: number, text: string): void {
    this.gap();
    const lines = wrap(text, this.#width - GUTTER.length);
    this.#timed(
      at,
      lines.map((line) => this.#paint('yellow', line)),
    );
  }

  slack({ at, text, blocks }: SlackMessage): void {
    const paragraphs = blocks.length > 0 ? blocks.map(paragraphOf) : [{ text: plain(text, false) }];
    const body = paragraphs.flatMap(({ text: words, style }) => {
      const lines = wrap(words, this.#width - GUTTER.length - 2).map((line) => ` ${this.#paint(style, line)}`);
      return lines.length > 0 ? lines : [''];
    });
    const frame = (part: string) => this.#paint('magenta', part);
    this.#timed(at, [frame('╭ Slack'), ...body.map((line) => frame('│') + line), frame('╰')]);
  }

  alarm({ at, from, to, notified }: AlarmChange, name: string): void {
    const change = this.#paint(
      to === 'ALARM' ? 'red' : 'green',
      `${from === 'INSUFFICIENT_DATA' ? 'new' : from} → ${to}`,
    );
    const sent = notified.length > 0 ? this.#paint('dim', '  sent to SNS') : '';
    this.#timed(at, [`CloudWatch  ${change}  ${this.#paint(undefined, name)}${sent}`]);
  }

  #timed(at: number, lines: string[]): void {
    const time = `${this.#paint('dim', isoTime(at).slice(11, 16))}  `;
    for (const [index, line] of lines.entries()) this.#terminal.out((index === 0 ? time : GUTTER) + line);
  }

  #paint(style: Style | undefined, text: string): string {
    return this.#terminal.paint(style ?? [], text);
  }
}

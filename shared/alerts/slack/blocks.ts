import type { KnownBlock } from '@slack/types';
import type { Runtime } from '../../aws/runtime.ts';
import { printable, shorten } from '../../core/text.ts';
import { describeRunbook } from '../links.ts';

export interface SlackMessage {
  /** What a notification shows, and all that is sent if Slack refuses the blocks. */
  text: string;
  blocks?: KnownBlock[];
}

/** The stack that speaks. */
export type Sender = Pick<Runtime, 'home' | 'config'> & { stage: string };

const MAX_COMMANDS_LENGTH = 1500;

function escapeText(text: string): string {
  return printable(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function cut(escaped: string, maxLength: number): string {
  return shorten(escaped, maxLength).replace(/&[a-z]*…$/, '…');
}

/** One line that can mention nobody and link nowhere, within a length. */
export function safe(text: string, maxLength: number): string {
  return cut(escapeText(text), maxLength);
}

/** A name inside `markup`. A code span is the one place where Slack leaves `*` and `_` alone. */
export function code(name: string): string {
  return `\`${safe(name.replaceAll('`', 'ˋ'), 160)}\``;
}

export function link(url: string, label: string): string {
  return `<${escapeText(url)}|${label}>`;
}

/** Names the section, since a link to the dashboard cannot jump to it. */
export function runbookNote(url: string | undefined, section: string): string {
  return url ? link(url, `Runbook: ${section}`) : describeRunbook(url, section);
}

/** Only for the monitor's own words, with `code` and `link`. */
export function markup(text: string): KnownBlock {
  return { type: 'section', text: { type: 'mrkdwn', text, verbatim: true } };
}

export function footnote(parts: (string | false | undefined)[]): KnownBlock {
  return { type: 'context', elements: [{ type: 'mrkdwn', text: parts.filter(Boolean).join(' · '), verbatim: true }] };
}

/** For prose that holds names from outside. */
export function prose(lines: string | string[], maxLength = 1000): KnownBlock {
  const text = cut([lines].flat().map(escapeText).join('\n'), maxLength);
  return { type: 'section', text: { type: 'plain_text', text, emoji: false } };
}

/** Whole commands only, since half a statement is not safe to paste. */
export function pasteable(commands: string[], whereElse: string): KnownBlock[] {
  const shown: string[] = [];
  for (const command of commands) {
    if (command.includes('```') || [...shown, command].map(escapeText).join('\n').length > MAX_COMMANDS_LENGTH) break;
    shown.push(command);
  }
  return [
    ...(shown.length > 0 ? [markup(`\`\`\`${shown.map(escapeText).join('\n')}\`\`\``)] : []),
    ...(shown.length < commands.length ? [footnote([`More to paste in ${code(whereElse)}`])] : []),
  ];
}

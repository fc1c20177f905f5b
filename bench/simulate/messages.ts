import type { SlackMessage } from '../../sandbox/services/slack.ts';
import { CATALOGUE, CODES } from '../../shared/core/catalogue.ts';
import type { Instant } from '../../shared/core/time.ts';
import type { Claim } from './truth.ts';

/** One thing that a message says of one problem, as its reader would take it. */
export interface Statement extends Claim {
  /** Such as `Resolved`. An opening has none. */
  label?: string;
  ends: boolean;
  unconfirmed: boolean;
  /** The text under its heading. One that is only listed has none. */
  details: string;
  /** When a recovery is said to have been seen. */
  recoveredAt?: Instant;
}

const HEADING = /^(\S+) \*(?:([^:*]+): )?([^*]+?)( \(unconfirmed\))?\*: (.+)$/;

function statementsIn(line: string, details: string): Statement[] {
  const [, mark = '', label, title, unconfirmed, names = ''] = HEADING.exec(line) ?? [];
  const code = CODES.find((each) => CATALOGUE[each].title === title);
  if (!code) throw new Error(`The simulation cannot read the heading ${line}`);
  const [, day, time] = /It lasted .*?, until (\S+) (\S+) UTC/.exec(details) ?? [];
  const recoveredAt = day ? Date.parse(`${day}T${time}Z`) : undefined;
  const told = { code, label, ends: '✅⚪'.includes(mark), unconfirmed: Boolean(unconfirmed), details, recoveredAt };
  return [...names.matchAll(/`([^`]+)`/g)].map(([, subject = '']) => ({ ...told, subject }));
}

export function isAboutMonitor({ text }: SlackMessage): boolean {
  return /^\S+ ingest-watch /.test(text);
}

/** Endings come first: where one message both ends and opens the same problem, it has come back. */
export function readMessage(message: SlackMessage): Statement[] {
  if (isAboutMonitor(message) || message.text.startsWith('Daily digest')) return [];
  const statements = message.blocks.flatMap(({ text }, index) => {
    if (text?.type !== 'mrkdwn' || !/^\S+ \*/.test(text.text)) return [];
    const details = message.blocks[index + 1]?.text?.text ?? '';
    const lines = text.text.replace('*\n`', '*: `').split('\n');
    return lines.flatMap((line) => statementsIn(line, details));
  });
  if (statements.length === 0) throw new Error(`The simulation cannot read the message ${message.text}`);
  return statements.toSorted((a, b) => Number(b.ends) - Number(a.ends));
}

/** The problems that a reader of these messages believes to be open. */
export function believedOpen(messages: SlackMessage[]): Statement[] {
  const latest = new Map(messages.flatMap(readMessage).map((each) => [`${each.code} ${each.subject}`, each]));
  return [...latest.values()].filter((each) => !each.ends && !CATALOGUE[each.code].notice);
}

// Holds what the monitor says of the tables against the COPYs that were run.

import type { Warehouse } from '../../../sandbox/model/warehouse.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { utcDate } from '../../../shared/core/spans.ts';
import {
  DAY_MS,
  HOUR_MS,
  type Instant,
  isoTime,
  MINUTE_MS,
  SECOND_MS,
  wholeSecond,
} from '../../../shared/core/time.ts';
import { sum } from '../../../shared/patterns/sorted.ts';
import type { Dice } from '../dice.ts';
import { runCommand } from '../files/commands.ts';
import type { Diary } from '../files/diary.ts';
import { readMessage } from '../messages.ts';
import type { Verdict } from '../verdict.ts';
import { DECLARED, failingSince, LONGEST_GAP_MS, type LoadedTable, quietFor } from './world.ts';

export const TABLE_GUARANTEES = {
  green: 'A healthy table was neither failing nor overdue at the last look',
  true: 'A finding about a table is true',
  pages: 'Only a declared table pages',
  resolved: 'A failed COPY ends only after a COPY has loaded rows',
  landed: '`landed` means that a COPY has loaded rows since',
  history: "A table's history has its very rows",
};
const RETRY_MS = 15 * MINUTE_MS;

export interface TableStory {
  sandbox: Sandbox;
  warehouse: Warehouse;
  config: string;
  dice: Dice;
  tables: LoadedTable[];
  diary: Diary;
  verdict: Verdict<keyof typeof TABLE_GUARANTEES>;
  /** When a restore last may have wiped Redshift's history. */
  wipedAt: Instant;
  messagesRead: number;
}

interface Status {
  feeds: { name: string; status: string; verifiedAt?: string }[];
  incidents: { code: string; subject: string; latest: string }[];
}

function judgeMessages(story: TableStory): void {
  const { sandbox, verdict, tables, diary } = story;
  const { messages } = sandbox.slack();
  for (const message of messages.slice(story.messagesRead)) {
    diary.note('slack', message.text, message.at);
    for (const { code, subject, label } of readMessage(message)) {
      const table = tables.find(({ loader }) => loader.name === subject);
      if (code !== 'copy-failed' || label !== 'Resolved' || !table) continue;
      const isMended = table.copies.some(
        ({ at, rows }) => rows > 0 && at > (table.toldFailingSince ?? 0) && at <= message.at,
      );
      verdict.require('resolved', '"Resolved"', isMended, message.at, subject);
    }
  }
  story.messagesRead = messages.length;
}

export async function judgeTables(story: TableStory): Promise<void> {
  const { sandbox, verdict, tables, diary, wipedAt } = story;
  judgeMessages(story);
  const { feeds = [], incidents = [] } =
    (await runCommand<{ warehouses: Status[] }>(story, ['status'])).json?.warehouses[0] ?? {};
  diary.note(
    'status',
    [
      ...feeds.map(({ name, status }) => `${name} ${status}`),
      ...incidents.map(({ code, subject }) => `${code} ${subject}`),
    ].join('; '),
  );
  for (const table of tables) {
    const { name } = table.loader;
    const feed = feeds.find((each) => each.name === name);
    if (!feed?.verifiedAt) continue;
    const [lookedAt, now] = [Date.parse(feed.verifiedAt), sandbox.now()];
    const [since = Infinity, quietMs] = [failingSince(table, lookedAt), quietFor(table, lookedAt)];
    // What was wiped, or has aged out unread, cannot be known.
    const isFailing = lookedAt - since > RETRY_MS && since > Math.max(wipedAt, lookedAt - 6 * DAY_MS);
    const isOverdue = name === DECLARED && quietMs > LONGEST_GAP_MS + SECOND_MS;
    if (feed.status === 'healthy') verdict.require('green', 'a healthy table', !isFailing && !isOverdue, now, name);
    for (const { code } of incidents.filter(({ subject, latest }) => subject === name && latest === 'firing')) {
      if (code === 'source-silent')
        verdict.require('true', code, quietMs > (name === DECLARED ? LONGEST_GAP_MS - SECOND_MS : HOUR_MS), now, name);
      if (code !== 'copy-failed') continue;
      verdict.require('true', code, lookedAt - since >= RETRY_MS - SECOND_MS, now, name);
      table.toldFailingSince = since;
    }
  }
}

export async function judgeTableWait(story: TableStory): Promise<void> {
  const { sandbox, warehouse, dice, tables, verdict } = story;
  const [table, since] = [dice.pick(tables), wholeSecond(sandbox.now() - dice.between(20, 200) * MINUTE_MS)];
  const args = [
    'wait',
    table.loader.name,
    `--${warehouse.kind}`,
    warehouse.name,
    '--since',
    isoTime(since),
    '--timeout',
    '0',
  ];
  if ((await runCommand<{ status: string }>(story, args)).json?.status !== 'landed') return;
  verdict.require(
    'landed',
    'a `landed`',
    table.copies.some(({ at, rows }) => at >= since && rows > 0),
    sandbox.now(),
    table.loader.name,
  );
}

export async function judgePagesAndHistory(story: TableStory): Promise<void> {
  const { sandbox, verdict, tables } = story;
  for (const { name, at, to } of sandbox.home.alarms.history) {
    if (to === 'ALARM' && name.includes('/table/'))
      verdict.require('pages', 'a page', name.includes(DECLARED), at, name);
  }
  type History = { feeds: { name: string; days: { date: string; seen: string; rows: number | null }[] }[] };
  for (const { name, days } of (await runCommand<History>(story, ['history'])).json?.feeds ?? []) {
    const copies = tables.find(({ loader }) => loader.name === name)?.copies ?? [];
    for (const { date, seen, rows } of days.filter((day) => day.seen !== 'none')) {
      const loaded = sum(copies.flatMap((copy) => (utcDate(copy.at) === date ? copy.rows : [])));
      const holds = seen === 'whole' ? rows === loaded : (rows ?? 0) <= loaded;
      verdict.require(
        'history',
        `a day seen in ${seen}`,
        holds,
        sandbox.now(),
        `${name} on ${date}: ${rows} of ${loaded}`,
      );
    }
  }
}

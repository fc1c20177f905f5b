// Holds what `history` says at the end of a story against all that was done to the world.

import { CATALOGUE } from '../../../shared/core/catalogue.ts';
import { groupBy } from '../../../shared/core/group-by.ts';
import { utcDate } from '../../../shared/core/spans.ts';
import { type Instant, MINUTE_MS, SECOND_MS } from '../../../shared/core/time.ts';
import { readMessage } from '../messages.ts';
import { runCommand } from './commands.ts';
import type { Story } from './story.ts';
import type { Truth } from './truth.ts';
import { type Feed, feedNamed } from './world.ts';

type Counts = Record<'files' | 'bytes' | 'rows' | 'rejectedFiles' | 'loadedFiles', number | null>;

interface History {
  incidents: {
    code: string;
    subject: string;
    since: string;
    toldAt: string | null;
    until: string | null;
    summary: string;
  }[];
  feeds: { name: string; days: (Counts & { date: string; seen: string })[] }[];
}

const total = (values: (number | null)[]) => values.reduce<number>((sum, each) => sum + (each ?? 0), 0);

function judgeDay(story: Story, feed: Feed, date: string, days: History['feeds'][number]['days']): void {
  const { truth, verdict, sandbox } = story;
  const writes = truth.writes.filter(({ file, object }) => file.feed === feed && utcDate(object.modifiedAt) === date);
  const said = (key: keyof Counts) => total(days.map((day) => day[key]));
  const require = (occasion: string, holds: boolean, written: string) =>
    verdict.require(
      'history',
      occasion,
      holds,
      sandbox.now(),
      `${feed.stem} on ${date}: ${JSON.stringify(days)}, where ${written}`,
    );
  const most = [...new Map(writes.map(({ object }) => [`${object.key} ${object.etag}`, object])).values()];
  const [bytes, rows, bad] = [
    total(most.map(({ size }) => size)),
    total(most.map((each) => each.rows)),
    // A file that leaves S3 while it is queued is rejected too.
    writes.filter(
      ({ file, object }) =>
        object.bad || truth.gaps.some((gap) => gap.file === file && (gap.until ?? Infinity) - gap.from > MINUTE_MS),
    ),
  ];
  const isWithin =
    said('files') <= most.length &&
    said('bytes') <= bytes &&
    said('rows') <= rows &&
    said('rejectedFiles') <= bad.length;
  require('a day has no more than was written', isWithin, `${most.length} files of ${bytes} bytes and ${rows} rows were written, ${bad.length} bad`);

  // With a second job, a day is shared between names and prefixes.
  if (feed.jobs.length > 1 || days[0]?.seen !== 'whole') return;
  const isFirst = (write: Truth['writes'][number]) => truth.writes.find(({ file }) => file === write.file) === write;
  const least = writes.filter(
    (write) =>
      isFirst(write) &&
      write.file.object === write.object &&
      (write.file.listed || (!write.file.gap && feed.job.knows(write.file.key))),
  );
  require('a day that is called whole lacks no file', said('files') >=
    least.length, `${least.length} new files were seen`);
  const isPlain = truth.stateLostAt === 0 && truth.restoredAt === 0 && least.length === most.length && bad.length === 0;
  if (isPlain && said('loadedFiles') === said('files')) {
    require('a plain day has the very bytes and rows', said('bytes') === bytes &&
      said('rows') === rows, `${bytes} bytes and ${rows} rows were written`);
  }
}

function judgeIncidents({ sandbox, truth, verdict }: Story, { incidents }: History): void {
  const told = sandbox
    .slack()
    .messages.flatMap((message) => readMessage(message).map((each) => ({ ...each, at: message.at })));
  const isAbout = (a: { code: string; subject: string }, b: typeof a) => a.code === b.code && a.subject === b.subject;
  const isNear = (time: string | null, at: Instant) => Math.abs(Date.parse(time ?? '') - at) < MINUTE_MS;
  const require = (occasion: string, holds: boolean, what: object) =>
    verdict.require('history', occasion, holds, sandbox.now(), JSON.stringify(what));
  for (const incident of incidents) {
    const { code, subject, since, toldAt, until, summary } = incident;
    if (toldAt)
      require('it was told when the history says', told.some(
        (each) => isAbout(each, incident) && isNear(toldAt, each.at),
      ), incident);
    require('it began before it ended', !until || Date.parse(since) <= Date.parse(until), incident);
    if (code !== 'load-failed' || !summary.includes('error 1207')) continue;
    const hasCause = truth.writes.some(
      ({ file, object }) =>
        object.bad && subject.includes(file.feed.stem) && object.modifiedAt <= Date.parse(since) + SECOND_MS,
    );
    require('a failed load began after a bad file came', hasCause, incident);
  }
  for (const each of told) {
    const isOpening = !each.label && !each.unconfirmed && !CATALOGUE[each.code].notice;
    // Only the state knows when Slack took the last message.
    if (!isOpening || truth.stateLostAt > 0) continue;
    require('what Slack was told is in the history', incidents.some(
      (one) => isAbout(one, each) && isNear(one.toldAt, each.at),
    ), each);
  }
}

export async function judgeHistory(story: Story): Promise<void> {
  const { json, error } = await runCommand<History>(story, ['history', '--since', '40d']);
  story.verdict.require('history', 'it answers', json !== undefined, story.sandbox.now(), error);
  if (!json) return;
  judgeIncidents(story, json);
  for (const feed of story.feeds) {
    const named = json.feeds.filter(({ name }) => feedNamed(story, name) === feed);
    // Jobs of two names and two tables each have the files of their prefix.
    const hasOneTable = new Set(feed.jobs.map(({ definition }) => definition.table)).size === 1;
    for (const days of hasOneTable ? [named.flatMap((each) => each.days)] : named.map((each) => each.days)) {
      for (const [date, same] of groupBy(days, (day) => day.date))
        if (same.some(({ seen }) => seen !== 'none')) judgeDay(story, feed, date, same);
    }
  }
}

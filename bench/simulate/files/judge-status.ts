import { readFiles, SETTLED, type Status } from './commands.ts';
import { overdueGaps } from './delay.ts';
import type { Story } from './story.ts';
import { describeGaps, isRetired } from './truth.ts';
import { type Feed, feedName, feedNamed, presentJobs } from './world.ts';

/** The findings about a job that never stand for a missing file. */
const NOT_ABOUT_FILES = ['source-silent', 'volume-drop'];

export function judgeHealth(story: Story, { status }: Status): void {
  if (status !== 'healthy') return;
  const overdue = overdueGaps(story);
  story.verdict.require(
    'green',
    'a healthy `status`',
    overdue.length === 0,
    story.sandbox.now(),
    describeGaps(overdue),
  );
}

/** The keys that `files` calls unsettled, for the feed's jobs. Gives nothing if it answers for none of them. */
async function namedKeys(story: Story, feed: Feed, { feeds }: Status): Promise<Set<string> | undefined> {
  const troubled = feeds.flatMap(({ name, status }) =>
    status !== 'healthy' && feedNamed(story, name) === feed ? name : [],
  );
  let named: Set<string> | undefined;
  for (const job of new Set([...presentJobs(feed).map(({ definition }) => feedName(definition)), ...troubled])) {
    const unsettled = (await readFiles(story, job))?.filter(({ state }) => !SETTLED.includes(state));
    if (unsettled) named = new Set([...(named ?? []), ...unsettled.map(({ key }) => key)]);
  }
  return named;
}

/** Each file that is long missing has an open finding about its job or the warehouse, and `files` names it. */
export async function judgeAccounts(story: Story, status: Status): Promise<void> {
  const { verdict, sandbox, warehouse } = story;
  for (const feed of story.feeds) {
    const overdue = overdueGaps(story, [feed]);
    const own = status.feeds.filter(({ name }) => feedNamed(story, name) === feed);
    // The monitor may still be at work, so long as it says so.
    if (overdue.length === 0 || status.status === 'unknown' || own.some((each) => each.status === 'unknown')) continue;
    const isOpen = status.incidents
      .filter(({ code }) => !NOT_ABOUT_FILES.includes(code))
      .some(({ subject }) => subject === warehouse.name || subject.includes(feed.stem));
    verdict.require('accounted', 'an open finding for missing files', isOpen, sandbox.now(), describeGaps(overdue));
    const named = isOpen && presentJobs(feed).length > 0 ? await namedKeys(story, feed, status) : undefined;
    if (!named) continue;
    const unnamed = overdue.filter(({ file, until }) => until === undefined && !named.has(file.key));
    verdict.require('accounted', '`files` names them', unnamed.length === 0, sandbox.now(), describeGaps(unnamed));
  }
}

/** Counts what became of every file, with each exemption. */
export function countFates({ truth, exemptions, verdict }: Story): void {
  for (const file of truth.files) {
    const { gap } = file;
    const reason = gap && exemptions.reasonFor(gap);
    if (!gap) verdict.count('Files at the end', 'in their table');
    else if (gap.acceptedAt) verdict.count('Files at the end', 'acknowledged');
    else if (isRetired(file)) verdict.count('Files at the end', 'retired');
    else if (reason) verdict.count('Exempt files', reason);
    else verdict.count('Files at the end', 'still missing');
  }
}

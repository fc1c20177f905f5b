import { groupBy } from '../../../shared/core/group-by.ts';
import { commandAbout, type Incident, readFiles, runCommand, SETTLED, type Status } from './commands.ts';
import { nameKeys } from './diary.ts';
import { judgeBlindCopy } from './judge-twice.ts';
import type { Advice } from './recovery.ts';
import type { Story } from './story.ts';
import { type DataFile, type Gap, isInS3 } from './truth.ts';
import { type Feed, feedName, feedNamed, presentJobs } from './world.ts';

export function filesNamed({ truth }: Story, feed: Feed, keys: string[]): DataFile[] {
  return keys.flatMap((key) => truth.find(feed.job.bucket.name, key) ?? []);
}

/** Puts files under their keys again, and mends those that are bad. */
export function putBack(story: Story, files: DataFile[]): void {
  if (files.length === 0) return;
  story.diary.note('person', `mends or puts back ${nameKeys(files.map(({ key }) => key))}`);
  for (const file of files) {
    const { feed, key, object } = file;
    file.advisedAt = story.sandbox.now();
    // Whichever job now has the prefix may take it.
    for (const job of presentJobs(feed))
      if (key.startsWith(job.prefix)) story.truth.allowTable(file, job.definition.table);
    story.truth.write(feed, key, object.bad ? {} : { etag: object.etag });
  }
}

/** One COPY. It fails as a whole if a file has left S3 or is bad, and the person then mends what its error names. */
function copy(story: Story, files: DataFile[], table: string, why: string): void {
  const [first] = files;
  if (!first) return;
  const keys = files.map(({ key }) => key);
  story.diary.note('person', `loads into ${table}, ${why}: ${nameKeys(keys)}`);
  const [gone, bad] = [files.filter((file) => !isInS3(file)), files.filter(({ object }) => object.bad)];
  if (gone.length + bad.length > 0)
    story.diary.note('person', `the COPY fails: ${gone.length} gone, ${bad.length} bad`);
  if (gone.length > 0) return;
  for (const file of files) file.advisedAt = story.sandbox.now();
  if (first.feed.job.copyByHand(keys, { manifest: true, table })) story.verdict.count('The person', `loads ${why}`);
  putBack(story, bad);
}

function replaceRows(story: Story, files: DataFile[], table: string, why: string): void {
  for (const { feed, key } of files) if (feed.job.copiesOf(key, table).size > 0) feed.job.deleteRows(key, table);
  copy(story, files, table, why);
}

/** Does what `recover` said, and says whether files are left that only `ack` can end. */
export function follow(story: Story, feed: Feed, advice: Advice): boolean {
  const byTable = (keys: string[]) =>
    groupBy(filesNamed(story, feed, keys), ({ tables }) => advice.table ?? tables[0] ?? '');
  for (const [table, files] of byTable(advice.missed)) {
    judgeBlindCopy(story, files, table);
    copy(story, files, table, 'as missed');
  }
  for (const [table, files] of byTable(advice.overwritten)) {
    replaceRows(story, files.filter(isInS3), table, 'in place of older rows');
  }
  let present = 0;
  for (const [table, files] of byTable(advice.unverified)) {
    const absent = files.filter((file) => isInS3(file) && !feed.job.copiesOf(file.key, table).has(file.object.etag));
    replaceRows(story, absent, table, 'having looked for the rows');
    present += files.length - absent.length;
  }
  return present > 0;
}

/** A person accepts only the files that they were shown. Where `files` has no answer, they take the alert's word. */
async function shownAmong(story: Story, job: string, gaps: Gap[]): Promise<Gap[]> {
  const listed = gaps.length > 0 ? await readFiles(story, job) : [];
  const shown = new Set(listed?.filter(({ state }) => !SETTLED.includes(state)).map(({ key }) => key));
  return gaps.filter(({ file }) => !listed || shown.has(file.key));
}

/** The recovery point expired before any check ran, so nothing tells the loads that it undid from those that it kept. */
function isUndated({ witness }: Story, { from, datedUntil }: Gap): boolean {
  return datedUntil !== undefined && !witness.checks.some((check) => from <= check.from && check.from < datedUntil);
}

async function offeredBy(story: Story, subject: string, { incidents }: Status): Promise<Gap[]> {
  const unaccepted = (feed: Feed) => story.truth.missing(feed).filter(({ acceptedAt }) => acceptedAt === undefined);
  const own = feedNamed(story, subject);
  if (own) {
    // This finding says that nothing shows which files a restore undid.
    const isBlanket = incidents.some((each) => each.subject === subject && each.evidence.restores);
    const traceless = unaccepted(own).filter(
      (gap) => isBlanket && gap.undone && (story.exemptions.reasonFor(gap) || isUndated(story, gap)),
    );
    return [...new Set([...traceless, ...(await shownAmong(story, subject, unaccepted(own)))])];
  }
  const failures = incidents.find(({ code }) => code === 'restore-incomplete')?.evidence.failures;
  if (!failures) return [];
  const offered: Gap[] = [];
  for (const feed of story.feeds) {
    // A verdict that a job has not caught up also counts the deliveries since the restore.
    const isBehind = failures.some(({ subject, reason }) => reason === 'not-caught-up' && subject.includes(feed.stem));
    const before = unaccepted(feed).filter(({ undone, from }) => undone || isBehind || from <= story.truth.restoredAt);
    offered.push(...(await shownAmong(story, feedName(presentJobs(feed)[0]?.definition ?? feed.plan), before)));
  }
  return offered;
}

/** `ack` looks first, and prints what it accepts. That may be a job's backlog of which the last `status` knew nothing. */
async function foundByAck(story: Story, accepted: Pick<Incident, 'evidence'>[], { incidents }: Status): Promise<Gap[]> {
  const behindIn = (findings: typeof accepted) =>
    findings.flatMap(({ evidence }) => evidence.failures ?? []).filter(({ reason }) => reason === 'not-caught-up');
  const found: Gap[] = [];
  for (const { subject } of behindIn(accepted)) {
    const feed = feedNamed(story, subject);
    if (!feed || behindIn(incidents).some((each) => each.subject === subject)) continue;
    const unaccepted = story.truth.missing(feed).filter(({ acceptedAt }) => acceptedAt === undefined);
    found.push(...(await shownAmong(story, subject, unaccepted)));
  }
  return found;
}

export async function acknowledge(story: Story, subject: string, status: Status): Promise<void> {
  const { sandbox, truth, diary, verdict, warehouse } = story;
  const offered = await offeredBy(story, subject, status);
  const feed = feedNamed(story, subject);
  const isAsked = status.incidents.some((each) => each.code === 'files-unverified' && each.subject === subject);
  if (feed && isAsked) {
    // The monitor has yet to see those that were loaded a moment ago.
    const lookedAt = story.witness.lastLook()?.from ?? 0;
    for (const file of truth.filesOf(feed))
      if ((file.advisedAt ?? 0) > lookedAt) file.acceptedUnverifiedAt = sandbox.now();
  }
  const args = [...commandAbout(story, 'ack', subject), '--why', 'seen to'];
  const { exitCode, error, json } = await runCommand<{ accepted?: Pick<Incident, 'evidence'>[] }>(story, args);
  offered.push(...(await foundByAck(story, json?.accepted ?? [], status)).filter((gap) => !offered.includes(gap)));
  const accepted = exitCode === 0 ? `accepts as missing ${nameKeys(offered.map(({ file }) => file.key))}` : error;
  diary.note('runs', `ack ${subject}: exit ${exitCode}, ${accepted}`);
  if (exitCode !== 0) return;
  verdict.count('The person', 'runs ack');
  for (const gap of offered) gap.acceptedAt = sandbox.now();
  const isLoss =
    subject === warehouse.name ||
    status.incidents.some(
      (each) =>
        each.subject === subject && (each.code === 'state-lost' || Date.parse(each.openedAt) < truth.stateLostAt),
    );
  if (isLoss && truth.stateLostAt > truth.lossAcceptedAt) truth.lossAcceptedAt = sandbox.now();
}

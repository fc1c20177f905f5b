import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import { commandAbout, runCommand } from './commands.ts';
import { nameKeys } from './diary.ts';
import { deliver } from './producer.ts';
import { later, type Story } from './story.ts';
import { type DataFile, isInS3 } from './truth.ts';
import { type Feed, feedName, presentJobs } from './world.ts';

const keysOf = (files: DataFile[]) => nameKeys(files.map(({ key }) => key));

function deliverMany(story: Story, feed: Feed, count: number): DataFile[] {
  return Array.from({ length: count }, () => deliver(story, feed));
}

function loseNotifications(story: Story, feed: Feed): string {
  const { dice } = story;
  const { bucket } = feed.job;
  bucket.notifies = false;
  later(story, dice.between(MINUTE_MS, 5 * HOUR_MS), () => {
    if (!bucket.notifies) story.diary.note('s3', `${feed.stem} notifies again`);
    bucket.notifies = true;
  });
  return `Redshift hears of nothing from ${keysOf(deliverMany(story, feed, dice.between(1, 4)))} on`;
}

function stall(story: Story, feed: Feed): string {
  const { job } = feed;
  job.stall();
  later(story, story.dice.between(HOUR_MS, 6 * HOUR_MS), () => job.unstall());
  return `the queue stops at ${keysOf(deliverMany(story, feed, story.dice.between(1, 4)))}`;
}

function switchOff(story: Story, feed: Feed): string {
  const { job } = feed;
  job.setAuto(false);
  feed.wasOff = true;
  later(story, story.dice.between(HOUR_MS, 6 * HOUR_MS), () => job.setAuto(true));
  return `AUTO OFF, and then ${deliver(story, feed).key}`;
}

/** More files than any of the small limits, of which Redshift hears of all, most or none. */
function burst(story: Story, feed: Feed): string {
  const { dice } = story;
  const { bucket } = feed.job;
  const [count, lostShare, notifies] = [dice.between(80, 130), dice.pick([0, 0.05, 0.05, 0.7]), bucket.notifies];
  const lost = Array.from({ length: count }).flatMap(() => {
    bucket.notifies = notifies && !dice.chance(lostShare);
    const file = deliver(story, feed);
    return bucket.notifies ? [] : file;
  });
  bucket.notifies = notifies;
  return `${count} files, of which Redshift misses ${keysOf(lost)}`;
}

/** Only keys that the job has loaded and remembers, since it would load any other again of its own accord. */
function rewrite(story: Story, feed: Feed, bytes: 'same' | 'other'): string | undefined {
  const { dice, truth, sandbox } = story;
  const [job] = presentJobs(feed);
  const loaded = truth.filesOf(feed).filter((file) => !file.gap && job?.knows(file.key) && isInS3(file));
  const own = loaded.filter(({ tables }) => tables[0] === job?.definition.table);
  const isOld = ({ object }: DataFile) => sandbox.now() - object.modifiedAt > 25 * DAY_MS;
  const recent = own.filter(({ object }) => sandbox.now() - object.modifiedAt < 2 * DAY_MS);
  const files = (dice.chance(0.5) ? own.filter(isOld) : recent).slice(0, dice.between(1, 6));
  for (const { key, object } of files) truth.write(feed, key, bytes === 'same' ? { etag: object.etag } : {});
  return files.length > 0 ? keysOf(files) : undefined;
}

/** A rule takes the oldest objects, or a clean-up takes the newest, loaded or not. */
function expire({ dice, truth, sandbox }: Story, feed: Feed): string | undefined {
  const ageOf = ({ object }: DataFile) => sandbox.now() - object.modifiedAt;
  const isTaken = dice.pick([
    (file: DataFile) => ageOf(file) > 3 * DAY_MS,
    (file: DataFile) => ageOf(file) > HOUR_MS,
    (file: DataFile) => ageOf(file) < 6 * HOUR_MS,
  ]);
  const files = truth.filesOf(feed).filter((file) => isInS3(file) && isTaken(file));
  for (const { key } of files) feed.job.bucket.delete(key);
  return files.length > 0 ? keysOf(files) : undefined;
}

function copyToScratch({ truth }: Story, feed: Feed): string | undefined {
  const files = truth.missing(feed).flatMap(({ file }) => (isInS3(file) && !file.object.bad ? file : []));
  if (files.length === 0) return undefined;
  const keys = files.map(({ key }) => key);
  feed.job.copyByHand(keys, { table: feed.plan.table.replace('public.', 'scratch.') });
  return nameKeys(keys);
}

async function silence(story: Story, feed: Feed): Promise<string> {
  const hours = story.dice.between(2, 6);
  const subject = story.dice.pick([feedName(feed.plan), story.warehouse.name]);
  const args = [...commandAbout(story, 'silence', subject), '--for', `${hours}h`, '--why', 'a migration'];
  return `${subject} for ${hours} h: exit ${(await runCommand(story, args)).exitCode}`;
}

/** Each does its harm to a feed and describes it, or gives nothing where the world offers no occasion. */
export type Mishap = (story: Story, feed: Feed) => string | undefined | Promise<string | undefined>;

export const FILE_MISHAPS = {
  'lost-notifications': loseNotifications,
  stall,
  'auto-off': switchOff,
  rejection: (story, feed) => deliver(story, feed, { bad: story.dice.pick([true, true, { logged: false }]) }).key,
  burst,
  'same-bytes': (story, feed) => rewrite(story, feed, 'same'),
  'other-bytes': (story, feed) => rewrite(story, feed, 'other'),
  deletion: expire,
  'scratch-copy': copyToScratch,
  silence,
} satisfies Record<string, Mishap>;

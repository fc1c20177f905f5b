import type { Content } from '../../../sandbox/model/bucket.ts';
import { DAY_MS, HOUR_MS, type Instant, isoTime, MINUTE_MS } from '../../../shared/core/time.ts';
import type { DataFile, Truth } from './truth.ts';
import { type Feed, presentJobs, type World } from './world.ts';

const MONTH_OLD_FILES = 8;

type Producing = World & { truth: Truth };

function newName({ dice, truth }: Producing, feed: Feed, at: Instant, index = truth.files.length): string {
  const stem = feed.keys === 'dated' ? isoTime(at).slice(0, 13) : dice.uuid().slice(0, 6);
  return `${stem}-${String(index).padStart(4, '0')}.csv`;
}

export function deliver(world: Producing, feed: Feed, content?: Content, prefix = feed.plan.prefix): DataFile {
  const file = world.truth.write(feed, prefix + newName(world, feed, world.sandbox.now()), content);
  // A restore may have put back a job that fills another table, which is a finding of its own.
  for (const job of presentJobs(feed)) if (job.prefix === prefix) world.truth.allowTable(file, job.definition.table);
  if (
    !presentJobs(feed).some((job) => job.prefix === prefix) &&
    presentJobs(feed).length > 0 &&
    prefix === feed.plan.prefix
  )
    file.strayed = true;
  return file;
}

/** Gives the feed files that were loaded a month ago, and then one every few hours, whatever becomes of its job. */
export function startProducer(world: Producing, feed: Feed): void {
  const { sandbox, dice, truth, diary } = world;
  const { job } = feed;
  const times = Array.from({ length: MONTH_OLD_FILES }, (_, index) => sandbox.now() - 30 * DAY_MS + index * HOUR_MS);
  job.seedHistory(times, (index) => newName(world, feed, times[index] ?? 0, index));
  for (const object of job.bucket.list(job.prefix)) truth.add(feed, object);
  const first = sandbox.now() + dice.between(0, 60) * MINUTE_MS;
  sandbox.clock.every(feed.everyMs, () => diary.note('s3', `${feed.stem} gets ${deliver(world, feed).key}`), first);
}

import { commandAbout, runCommand } from './commands.ts';
import type { Story } from './story.ts';
import { addJob, type Feed, feedName, presentJobs } from './world.ts';

export function dropJobs({ truth, diary }: Story, feed: Feed): void {
  for (const job of presentJobs(feed)) {
    job.drop();
    truth.beginTrouble(feedName(job.definition));
    diary.note('job', `${job.definition.name} (id ${job.id}) is dropped`);
  }
}

/** Creates the job that the feed's owners want, and its integration if that is gone. */
export function createJob({ warehouse, sandbox, truth, diary }: Story, feed: Feed): void {
  const { name, prefix, table } = feed.plan;
  feed.job = addJob(warehouse, feed.stem, feed.plan);
  feed.jobs.push(feed.job);
  truth.endTrouble(feedName(feed.plan));
  diary.note('job', `${name} (id ${feed.job.id}) is created, from ${prefix} into ${table}`);
  if (feed.givenUp.delete(table)) feed.inheritedAt = sandbox.now();
}

/** Makes the job again unless it is there as its owners want it, and says whether it did. */
export function putJobRight(story: Story, feed: Feed): boolean {
  const { name, prefix, table } = feed.plan;
  const isRight = presentJobs(feed).some(
    ({ definition, integration, ...job }) =>
      definition.name === name && definition.table === table && job.prefix === prefix && integration?.exists,
  );
  if (isRight || feed.remaking) return false;
  dropJobs(story, feed);
  createJob(story, feed);
  return true;
}

/** Retiring a job gives up the files of its table, unless another job fills that table. */
export async function retire(story: Story, feed: Feed, name: string): Promise<void> {
  const args = [...commandAbout(story, 'retire', name), '--why', 'replaced'];
  const { exitCode, error } = await runCommand(story, args);
  story.diary.note('runs', `retire ${name}: exit ${exitCode} ${error}`);
  if (exitCode !== 0) return;
  feed.hasRetired = true;
  const others = presentJobs(feed).filter(({ definition }) => feedName(definition) !== name);
  const table = feed.jobs.findLast(({ definition }) => feedName(definition) === name)?.definition.table;
  if (table && !others.some(({ definition }) => definition.table === table)) feed.givenUp.add(table);
}

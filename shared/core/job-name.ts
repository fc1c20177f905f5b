// A job's feed is named `database/job`. The job's own name may hold more slashes.

export function bareJobName(feed: string): string {
  return feed.slice(feed.indexOf('/') + 1);
}

export function databaseOf(feed: string): string {
  return feed.slice(0, Math.max(0, feed.indexOf('/')));
}

/** A job may be named with or without its database. */
export function isJobNamed(feed: string, wanted: string): boolean {
  return feed === wanted || bareJobName(feed) === wanted;
}

/** `a/b` is the job `b` in the database `a` before it is a job `a/b`, which can still be given with its database. */
export function preferFullName<Job>(jobs: Job[], nameOf: (job: Job) => string, wanted: string): Job[] {
  const exact = jobs.filter((job) => nameOf(job) === wanted);
  return wanted.includes('/') && exact.length > 0 ? exact : jobs;
}

import type { CopyJob } from '../../../sandbox/model/copy-job.ts';
import { RETENTION_MS } from '../../../sandbox/sql/engine.ts';
import type { Row } from '../../../sandbox/sql/views.ts';
import { HOUR_MS, type Instant } from '../../../shared/core/time.ts';
import { type Gap, isInS3, type Truth } from './truth.ts';
import type { Check } from './witness.ts';
import { type Feed, presentJobs, type World } from './world.ts';

export const EXEMPTIONS = {
  traceless: 'it came and went unlisted, or before state was lost, and Redshift has no record of it',
  beforeRecord: "it is from before its job's earliest record",
  forgotten: 'state was lost while no job had its prefix',
  neverMet: 'its job came and went between two looks',
  movedAway: 'it is on a prefix that its job was seen to have left',
};

/** Works out which missing files no monitor could know of, or the contract leaves out. */
export class Exemptions {
  /** For each feed that the monitor has yet to meet as it now is, the time from which its files are strange to it. */
  #unmet = new Map<Feed, Instant>();
  #jobsMet = new Set<string>();
  #record = new Set<Row>();
  #world: World;
  #truth: Truth;

  /** Make it before any file arrives. */
  constructor(world: World, truth: Truth) {
    this.#world = world;
    this.#truth = truth;
    world.warehouse.journals.sys_copy_job_detail.mirror = this.#record;
    for (const feed of world.feeds) this.meetAnew(feed, 0);
  }

  reasonFor({ file, leftOut }: Gap): string | undefined {
    const { feed, key } = file;
    const hasNoJob = !presentJobs(feed).some(({ prefix }) => key.startsWith(prefix));
    if (hasNoJob && this.#unmet.get(feed) === 0) return leftOut ?? EXEMPTIONS.forgotten;
    if (file.strayed && (hasNoJob || !isInS3(file))) return leftOut ?? EXEMPTIONS.movedAway;
    const isOnNewPrefix = this.#unmet.has(feed) && !key.startsWith(feed.jobs[0]?.prefix ?? '');
    const isOnRecord = () => this.#surviving().some((row) => row.job_name === feed.plan.name);
    const isUnwatched = isOnNewPrefix || (feed.hasRetired && !this.#jobsMet.has(feed.plan.name));
    if (hasNoJob && isUnwatched && !isOnRecord()) return leftOut ?? EXEMPTIONS.neverMet;
    if (leftOut || file.listed || isInS3(file)) return leftOut;
    const recorded = this.#surviving().some((row) => row.file_name === file.key && row.file_etag === file.object.etag);
    return recorded ? undefined : EXEMPTIONS.traceless;
  }

  meetAnew(feed: Feed, from: Instant): void {
    this.#unmet.set(feed, Math.min(from, this.#unmet.get(feed) ?? from));
  }

  noteStateLost(): void {
    for (const file of this.#truth.files) file.listed = false;
    for (const feed of this.#world.feeds) this.meetAnew(feed, 0);
  }

  noteCheck(check: Check): void {
    for (const { bucket, object } of check.listed) {
      const file = this.#truth.find(bucket, object.key);
      if (file?.object.etag === object.etag) file.listed = true;
    }
    if (!check.looked) return;
    for (const job of this.#world.feeds.flatMap(presentJobs)) this.#jobsMet.add(job.definition.name);
    for (const [feed, from] of this.#unmet) {
      const job = presentJobs(feed).find(({ prefix }) => prefix === feed.plan.prefix);
      if (!job || feed.remaking) continue;
      if (job.integration?.exists) this.#unmet.delete(feed);
      const strange = this.#truth.missing(feed).filter(({ file }) => file.object.modifiedAt >= from);
      const scopeFrom = Math.min(check.from, ...this.#recordOf(job).map((row) => Number(row.modification_time)));
      for (const gap of strange) {
        const isOnPrefix = gap.file.key.startsWith(job.prefix);
        if (isOnPrefix && gap.file.object.modifiedAt < scopeFrom) gap.leftOut ??= EXEMPTIONS.beforeRecord;
        if (!isOnPrefix && from === 0) gap.leftOut ??= EXEMPTIONS.forgotten;
      }
    }
  }

  #recordOf({ id }: CopyJob): Row[] {
    return this.#surviving().filter((row) => row.job_id === id);
  }

  /** A row in its last hour may be gone before the next check. */
  #surviving(): Row[] {
    const cutoff = this.#world.sandbox.now() - RETENTION_MS + HOUR_MS;
    return [...this.#record].filter((row) => Number(row.enqueue_time) >= cutoff);
  }
}

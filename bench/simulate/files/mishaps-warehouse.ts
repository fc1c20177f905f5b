import type { RestoreOptions } from '../../../sandbox/model/restore.ts';
import type { Snapshot } from '../../../sandbox/model/snapshot.ts';
import { DAY_MS, HOUR_MS, type Instant, isoTime, MINUTE_MS } from '../../../shared/core/time.ts';
import { nameKeys } from './diary.ts';
import { EXEMPTIONS } from './exemptions.ts';
import { createJob, dropJobs, retire } from './jobs.ts';
import type { Mishap } from './mishaps-files.ts';
import { deliver } from './producer.ts';
import { later, type Story } from './story.ts';
import { type Feed, feedName, type JobPlan, presentJobs } from './world.ts';

export const RESTORE_MS = 5.5 * MINUTE_MS;

function chooseSnapshot({ warehouse, dice }: Story): Snapshot {
  const { snapshots, recoveryPoints } = warehouse;
  return dice.pick(recoveryPoints.length > 0 && dice.chance(0.4) ? recoveryPoints : snapshots);
}

/** A restore can take a job away, bring an old one back, or leave it without its integration. */
function noteJobsAfterRestore({ feeds, truth }: Story, snapshot: Snapshot): void {
  for (const feed of feeds) {
    const working = presentJobs(feed).filter(({ integration }) => integration?.exists);
    for (const job of feed.jobs.filter((each) => !working.includes(each))) {
      const name = feedName(job.definition);
      if (!working.some(({ definition }) => feedName(definition) === name)) truth.beginTrouble(name);
    }
    for (const { prefix, definition } of presentJobs(feed)) {
      const since = truth.filesOf(feed).filter(({ object }) => object.modifiedAt >= snapshot.at);
      for (const file of since) if (file.key.startsWith(prefix)) truth.allowTable(file, definition.table);
    }
  }
}

function restore(story: Story): string | undefined {
  const { warehouse, dice, truth, feeds, sandbox } = story;
  if (warehouse.restoring || feeds.some(({ remaking }) => remaking)) return undefined;
  const snapshot = chooseSnapshot(story);
  const [history, catchesUp] = [dice.pick(['kept', 'wiped'] as const), dice.chance(0.6)];
  const options: RestoreOptions = { history, durationMs: RESTORE_MS, catchUpMs: catchesUp ? undefined : Infinity };
  warehouse.restore(snapshot, options);
  truth.restoredAt = sandbox.now();
  noteJobsAfterRestore(story, snapshot);
  const before = new Set(truth.missing());
  for (const file of truth.files) truth.recount(file, { undone: true });
  // The monitor knows these only as accepted, since the load by hand is wiped before it could look.
  const lookedAt = story.witness.lastLook()?.from ?? 0;
  for (const gap of history === 'wiped' || warehouse.kind === 'cluster' ? truth.missing() : []) {
    if ((gap.file.acceptedUnverifiedAt ?? 0) > lookedAt) gap.acceptedAt ??= sandbox.now();
  }
  const opened = truth.missing().filter((gap) => !before.has(gap));
  if (snapshot.name === undefined) for (const gap of opened) gap.datedUntil = snapshot.at + DAY_MS;
  const undone = opened.map(({ file }) => file.key);
  // A restore that can revert no job is a trouble only through the files that it undoes.
  const mayRevert = warehouse.kind === 'cluster' || feeds.some(({ jobs, wasOff }) => jobs.length > 1 || wasOff);
  if (mayRevert) truth.beginTrouble();
  const source = `${snapshot.name ?? 'a recovery point'} of ${isoTime(snapshot.at)}`;
  return `to ${source}, history ${history}, catch-up ${catchesUp ? 'prompt' : 'never'}; undoes ${nameKeys(undone)}`;
}

/** Only a workgroup is as it was after one. */
function failRestore(story: Story): string | undefined {
  const { warehouse, truth } = story;
  if (warehouse.kind === 'cluster' || warehouse.restoring || truth.restoredAt > story.sandbox.now() - RESTORE_MS)
    return;
  const snapshot = chooseSnapshot(story);
  warehouse.restore(snapshot, { outcome: 'failed', durationMs: RESTORE_MS });
  truth.beginTrouble();
  return `to ${isoTime(snapshot.at)}`;
}

/** The monitor learns of a change only when it next looks, so it cannot say on which side of it these files fell. */
function allowBothTables(story: Story, feed: Feed, tables: string[], lastLook: Instant): void {
  const { truth, witness, sandbox } = story;
  const changedAt = sandbox.now();
  const allow = () => {
    const files = truth.filesOf(feed).filter(({ object }) => object.modifiedAt >= lastLook);
    for (const file of files) for (const table of tables) truth.allowTable(file, table);
    if ((witness.lastLook()?.from ?? 0) < changedAt) sandbox.clock.after(HOUR_MS / 2, allow);
  };
  allow();
}

/** A slow writer still uses the old prefix once. */
function straggle(story: Story, feed: Feed, old: JobPlan): void {
  const movedAt = story.sandbox.now();
  later(story, story.dice.between(MINUTE_MS, 3 * HOUR_MS), () => {
    const file = deliver(story, feed, {}, old.prefix);
    file.tables = [old.table];
    const seen = story.witness.checks.some(({ looked, from }) => looked && from >= movedAt);
    if (seen && file.gap) file.gap.leftOut = EXEMPTIONS.movedAway;
    story.diary.note('s3', `${feed.stem} gets ${file.key}, on the old prefix`);
  });
}

/** Once for a feed: a job that came and went between two looks could not be known. */
async function remake(story: Story, feed: Feed): Promise<string | undefined> {
  const { dice, warehouse, exemptions, sandbox, witness } = story;
  if (feed.jobs.length > 1 || feed.remaking || warehouse.restoring) return undefined;
  const [old, lastLook] = [feed.plan, witness.lastLook()?.from ?? 0];
  const plan = {
    name: dice.chance(0.5) ? `${feed.stem}_v2` : old.name,
    prefix: dice.chance(0.4) ? 'v2/' : old.prefix,
    table: dice.chance(0.25) ? `${old.table}_v2` : old.table,
  };
  feed.remaking = true;
  const retires = plan.name !== old.name && dice.chance(0.5);
  if (retires) await retire(story, feed, feedName(old));
  dropJobs(story, feed);
  const gapMinutes = dice.pick([0, 10, 100, 200]);
  const between = gapMinutes > 0 ? [deliver(story, feed).key] : [];
  later(story, gapMinutes * MINUTE_MS, () => {
    Object.assign(feed, { plan, remaking: false });
    createJob(story, feed);
    if (plan.table !== old.table) allowBothTables(story, feed, [old.table, plan.table], lastLook);
    if (plan.table !== old.table || plan.prefix !== old.prefix) exemptions.meetAnew(feed, sandbox.now());
    if (plan.prefix !== old.prefix && dice.chance(0.4)) straggle(story, feed, old);
  });
  return `as ${JSON.stringify(plan)} in ${gapMinutes} min, with ${nameKeys(between)} between`;
}

export const WAREHOUSE_MISHAPS = {
  restore,
  'failed-restore': failRestore,
  'new-job': remake,
} satisfies Record<string, Mishap>;

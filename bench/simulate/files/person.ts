import { CATALOGUE, type Code } from '../../../shared/core/catalogue.ts';
import { HOUR_MS, type Instant, MINUTE_MS } from '../../../shared/core/time.ts';
import { acknowledge, filesNamed, follow, putBack } from './chores.ts';
import { commandAbout, type Incident, readFiles, type Status } from './commands.ts';
import { owedGaps } from './delay.ts';
import { putJobRight, retire } from './jobs.ts';
import { runRecover } from './recovery.ts';
import type { Story } from './story.ts';
import { isInS3 } from './truth.ts';
import { type Feed, feedName, feedNamed, presentJobs, STALL_MS } from './world.ts';

/** How long they give the monitor to notice what they did, before they go through an unchanged alert again. */
const PATIENCE_MS = 3.5 * HOUR_MS;
const MENDED_BY_RECOVER = ['load-failed', 'file-lost', 'file-overwritten', 'files-unverified'];
const JOB_REASONS = ['job-reverted', 'integrations-not-kept', 'integration-deleted', 'integration-newer-than-snapshot'];

export interface Habits {
  /** The chance that they acknowledge a problem instead of mending it. */
  hasty: number;
  /** The chance that hours pass between `recover` and its COPY. */
  late: number;
}

interface Postponed {
  since: Instant;
  dueAt: Instant;
  run(status: Status): Promise<void>;
}

/** The engineer on call. They know what the alerts say and what their jobs should be, and do one thing at a time. */
export class Person {
  habits: Habits;
  #story: Story;
  #handled = new Map<string, Instant>();
  #postponed?: Postponed;

  constructor(story: Story, habits: Habits) {
    this.#story = story;
    this.habits = habits;
  }

  get busy(): boolean {
    return this.#postponed !== undefined;
  }

  async respond(status: Status): Promise<void> {
    const { sandbox, warehouse } = this.#story;
    if (this.#postponed) return this.#resume(this.#postponed, status);
    // The monitor's own alarm says that it finds no warehouse, as when its state and the integrations are both gone.
    if (status.feeds.length + status.incidents.length === 0 && !warehouse.restoring) {
      await this.#remakeJobs(this.#story.feeds, status);
    }
    for (const incident of status.incidents) {
      if (this.busy || warehouse.restoring) return;
      const { code, subject, severity, silenced, evidence } = incident;
      const alert = JSON.stringify([code, subject, evidence.files, evidence.firstFiles, evidence.failures]);
      if (silenced || severity === 'info' || sandbox.now() - (this.#handled.get(alert) ?? 0) < PATIENCE_MS) continue;
      this.#handled.set(alert, sandbox.now());
      this.#story.verdict.count('The person', `sees to ${code}`);
      await this.#handle(incident, status);
    }
  }

  async #handle(incident: Incident, status: Status): Promise<void> {
    const story = this.#story;
    const { code, subject } = incident;
    const feed = feedNamed(story, subject);
    const acknowledgeable = CATALOGUE[code as Code].acknowledgeable === true;
    if (acknowledgeable && story.dice.chance(this.habits.hasty)) return acknowledge(story, subject, status);
    if (code === 'state-lost' || this.#isMendedButForgotten(incident)) return acknowledge(story, subject, status);
    if (code === 'restore-incomplete') return this.#afterRestore(incident, status);
    if (feed) return this.#aboutJob(feed, incident, status);
    if (code === 'integration-missing') return this.#remakeJobs(story.feeds, status);
    // What is left about the warehouse, such as a failed restore, asks only to be accepted.
    if (acknowledgeable && subject === story.warehouse.name && !code.match(/^(job|load|file)-/)) {
      await acknowledge(story, subject, status);
    }
  }

  /** After lost state, the runbook says to make sure that such a problem is mended, and then to `ack` it. */
  #isMendedButForgotten({ latest, openedAt, subject }: Incident): boolean {
    const story = this.#story;
    const { stateLostAt } = story.truth;
    // An incident that was rebuilt is dated from the first check after the loss.
    const rebuiltAt = story.witness.checks.find(({ from }) => from > stateLostAt)?.finishedAt ?? stateLostAt;
    const isForgotten = stateLostAt > 0 && latest === 'unknown' && Date.parse(openedAt) <= rebuiltAt;
    const feed = feedNamed(story, subject);
    const hasJob = !feed || presentJobs(feed).some(({ definition }) => feedName(definition) === subject);
    return isForgotten && hasJob && owedGaps(story, feed).length === 0;
  }

  async #aboutJob(feed: Feed, { code, subject, commands = [], evidence }: Incident, status: Status): Promise<void> {
    const story = this.#story;
    if (code === 'job-missing' && subject !== feedName(feed.plan)) return retire(story, feed, subject);
    if (['job-missing', 'job-orphaned', 'source-silent'].includes(code)) return this.#remakeJobs([feed], status);
    for (const command of commands.filter((each) => each.startsWith('COPY JOB'))) this.#runSql(feed, command);
    if (evidence.unseen && !feed.job.bucket.notifies) {
      feed.job.bucket.notifies = true;
      story.diary.note('person', `mends the notifications of ${feed.stem}`);
    }
    if (code === 'load-failed' || code === 'file-lost') await this.#mendFiles(feed, subject);
    const printed = commands.find((each) => each.startsWith('ingest-watch recover '))?.split(' ');
    const usual = MENDED_BY_RECOVER.includes(code) ? commandAbout(story, 'recover', subject) : undefined;
    const args = printed?.slice(1) ?? usual;
    if (args) await this.#recover(feed, args, status, code === 'files-unverified' || code === 'file-overwritten');
  }

  async #afterRestore({ evidence: { failures = [] }, subject: warehouse }: Incident, status: Status): Promise<void> {
    const story = this.#story;
    let changed = false;
    for (const feed of story.feeds) {
      const own = failures.filter(({ subject }) => subject.includes(feed.stem));
      if (own.length === 0 || this.busy) continue;
      if (own.some(({ reason }) => JOB_REASONS.includes(reason))) changed = putJobRight(story, feed) || changed;
      const job = feedName(presentJobs(feed)[0]?.definition ?? feed.plan);
      if (own.some(({ reason }) => reason === 'files-lost')) await this.#mendFiles(feed, job);
      await this.#recover(feed, commandAbout(story, 'recover', job), status);
    }
    // The jobs are as their owners want them, so what is left of the verdict is accepted.
    const onlyJobs = failures.every(({ reason }) => JOB_REASONS.includes(reason));
    if (onlyJobs && !changed && !this.busy) await acknowledge(story, warehouse, status);
  }

  async #remakeJobs(feeds: Feed[], status: Status): Promise<void> {
    const story = this.#story;
    for (const feed of feeds.filter((each) => putJobRight(story, each))) {
      if (!this.busy) await this.#recover(feed, commandAbout(story, 'recover', feedName(feed.plan)), status);
    }
  }

  #runSql(feed: Feed, statement: string): void {
    this.#story.diary.note('runs', statement);
    for (const job of presentJobs(feed).filter(({ definition }) => statement.includes(definition.name))) {
      if (statement.startsWith('COPY JOB RUN')) job.unstall();
      if (statement.includes('AUTO ON')) job.setAuto(true);
    }
  }

  /** Mends what `files` calls rejected and puts back what it calls lost, which the job may then load by itself. */
  async #mendFiles(feed: Feed, job: string): Promise<void> {
    const story = this.#story;
    const listed = (await readFiles(story, job)) ?? [];
    const named = listed.filter(({ state, acknowledged }) => ['rejected', 'lost'].includes(state) && !acknowledged);
    const keys = named.map(({ key }) => key);
    const files = filesNamed(story, feed, keys).filter((file) => file.object.bad || !isInS3(file));
    const wereGone = !files.every(isInS3);
    putBack(story, files);
    if (wereGone) await story.sandbox.advance(STALL_MS + MINUTE_MS);
  }

  async #recover(feed: Feed, args: string[], status: Status, endsByAck = false): Promise<void> {
    const story = this.#story;
    const { sandbox, dice, reserved } = story;
    const advice = await runRecover(story, feed, args);
    if (!advice) return;
    const keys = advice.flatMap(({ missed, overwritten, unverified }) => [...missed, ...overwritten, ...unverified]);
    const run = async (latest: Status) => {
      const leftOver = advice.map((each) => follow(story, feed, each)).includes(true);
      const isUnverified = ({ code, subject }: Incident) => code === 'files-unverified' && subject === args[1];
      const asked = latest.incidents.some(isUnverified);
      // What a verdict still names is in the table, as they have just seen.
      const isVerdict = !asked && latest.incidents.some(({ code }) => code === 'restore-incomplete');
      if (isVerdict && leftOver && owedGaps(story).length === 0) await acknowledge(story, story.warehouse.name, latest);
      // The files of the alert have left S3 if there is nothing to load. Others may be listed, whose rows they found.
      const isBeyondCopy =
        keys.length === 0 ||
        (leftOver && advice.every(({ missed, overwritten }) => missed.length + overwritten.length === 0));
      if ((asked && leftOver) || (endsByAck && isBeyondCopy)) await acknowledge(story, args[1] ?? '', latest);
    };
    if (keys.length === 0 || !dice.chance(this.habits.late)) return run(status);
    for (const key of keys) reserved.add(key);
    this.#postponed = { since: sandbox.now(), dueAt: sandbox.now() + dice.between(HOUR_MS / 2, 3 * HOUR_MS), run };
    story.diary.note('person', 'leaves that for later');
  }

  async #resume(postponed: Postponed, status: Status): Promise<void> {
    const { sandbox, truth, reserved, diary } = this.#story;
    // The start of a restore is announced with "load nothing by hand".
    const outdated = truth.restoredAt >= postponed.since;
    if (!outdated && sandbox.now() < postponed.dueAt) return;
    this.#postponed = undefined;
    reserved.clear();
    if (outdated) diary.note('person', 'throws the manifest away, as a restore has begun since');
    else await postponed.run(status);
  }
}

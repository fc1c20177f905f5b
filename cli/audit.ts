import type { Command } from 'commander';
import { jobSettings } from '../shared/config/settings.ts';
import { moment } from '../shared/config/values.ts';
import { UsageError } from '../shared/errors.ts';
import type { Ledger } from '../shared/files/ledger.ts';
import type { FeedReport, Report } from '../shared/findings/report.ts';
import { newestVersions } from '../shared/memory/dated.ts';
import type { JobFacts } from '../shared/memory/facts.ts';
import type { Memory } from '../shared/memory/memory.ts';
import { printable } from '../shared/text.ts';
import type { Context } from './context.ts';
import { lookNow, settingsFrom } from './look.ts';
import { findRestores } from './restore/find.ts';
import { onlyWarehouse, resolveTarget, type TargetOptions, withTargetOptions } from './target.ts';

export type AuditOptions = TargetOptions & { since?: string };

export interface Audit {
  job: JobFacts;
  ledger: Ledger;
  feed: FeedReport;
  report: Report;
  memory: Memory;
  /** What could not be read, each with its cure. */
  gaps: string[];
}

export function withAuditOptions(command: Command): Command {
  return withTargetOptions(command)
    .argument('<job>', 'a COPY JOB, as job or database/job')
    .option('--since <time>', 'take in objects from this time on, even from before the job, to audit a backfill');
}

/** Compares all of one job's prefix with all that Redshift has on record. */
export async function auditJob(context: Context, name: string, options: AuditOptions): Promise<Audit> {
  const since = moment.optional().safeParse(options.since);
  if (since.error) throw new UsageError(`--since: ${since.error.issues[0]?.message}`);
  const target = await resolveTarget(context, options);
  const warehouse = onlyWarehouse(target);

  const settings = settingsFrom(target.runtime, warehouse, options);
  const keys = [name, ...Object.keys(settings.jobs).filter((key) => key.endsWith(`/${name}`))];
  const backdated = since.data ? keys.map((key) => [key, { ...jobSettings(settings, key), since: since.data }]) : [];
  context.terminal.progress(`Comparing the files of ${name} with Redshift's record…`);
  // Redshift's record goes on showing a load that a restore has undone.
  const { signals, gap } = await findRestores(target.runtime, warehouse);
  if (gap) context.terminal.err(printable(`A load that a restore undid may read as loaded. ${gap.cause}`));
  const { report, memory } = await lookNow(target.runtime, warehouse, options, {
    mode: 'audit',
    onlyFeed: name,
    restoreNews: { signals },
    settings: { ...settings, jobs: { ...settings.jobs, ...Object.fromEntries(backdated) } },
  });

  // Doubt about single files leaves the others as sure as they were.
  const unlisted = memory.listings.filter((each) => each.sight.state === 'blind').map((each) => each.job);
  const obstacles = report.findings
    .filter(({ code }) => code === 'cannot-see' || code === 'warehouse-unavailable')
    .filter(({ subject }) => subject.kind === 'warehouse' || unlisted.includes(subject.name));
  const gaps = obstacles.map(({ summary, nextStep, commands = [] }) => [summary, nextStep, ...commands].join(' '));
  const [feed, other] = report.feeds.filter((each) => each.kind === 'copy-job');
  if (feed && other)
    throw new UsageError(`There is a job of that name in several databases: ${feed.name}, ${other.name}.`);
  const job = newestVersions(memory.jobs).find((each) => each.name === feed?.name);
  const ledger = memory.ledgers.find((each) => each.job === feed?.name);
  if (feed && job && ledger) return { job, ledger, feed, report, memory, gaps };
  if (gaps.length > 0) throw new Error(gaps.join('\n'));
  throw new UsageError(`${warehouse.name} has no job named ${name}. \`ingest-watch check\` lists the jobs.`);
}

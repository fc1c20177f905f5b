import type { Command } from 'commander';
import { errorOfLines, UsageError } from '../../shared/core/errors.ts';
import { printable } from '../../shared/core/text.ts';
import type { TrackedFile } from '../../shared/feeds/auto-copy/files/file.ts';
import { type Audit, type AuditOptions, auditJobs, isFileUri, withAuditOptions } from '../common/audit.ts';
import { type Context, EXIT } from '../common/context.ts';
import { type Recovery, recoveriesOf } from '../common/recoveries.ts';
import { type WrittenRecovery, writeRecovery } from '../common/recovery-files.ts';
import { printJson, type Terminal } from '../common/terminal.ts';
import { printRecovery } from '../output/recovery.ts';

type RecoverOptions = AuditOptions & { out?: string; manifestUri?: string; uniqueKeys?: boolean };

const EXAMPLES = `
Examples:
  ingest-watch recover orders_in
  ingest-watch recover orders_in --since 2026-12-01 --out backfill
  ingest-watch recover orders_in clicks_in`;

function recoveryJson({ copy, plan }: Recovery, written: WrittenRecovery): object {
  const keys = Object.entries(plan).map(([list, files]) => [list, files.map(({ key }: TrackedFile) => key)]);
  return { target: copy.target, ...written, ...Object.fromEntries(keys) };
}

interface JobRecovery {
  audit: Audit;
  all: [Recovery, WrittenRecovery][];
}

function plan({ job, state, settings, report, gaps }: Audit, { uniqueKeys }: RecoverOptions): Recovery[] {
  if (gaps.length > 0) throw errorOfLines(['No file can be called missed while something cannot be seen.', ...gaps]);
  const recoveries = recoveriesOf(state, job, { settings, now: report.checkedAt, uniqueKeys });
  if (recoveries.length > 0) return recoveries;
  throw new UsageError(`Redshift does not show the prefix of ${job.name}. Set \`source:\` for it.`);
}

/** Two jobs with one table may both lack a file, and their two COPYs would load it twice. */
function refuseOverlap(plans: Recovery[][]): void {
  const owners = new Map<string, string>();
  for (const { job, bucket, table, plan } of plans.flat()) {
    for (const { key } of plan.missed) {
      const file = `${table} s3://${bucket}/${key}`;
      const other = owners.get(file) ?? job.name;
      if (other !== job.name)
        throw new UsageError(
          `${other} and ${job.name} both lack s3://${bucket}/${key}, for tables of one name. Recover one, load its files, and then recover the other.`,
        );
      owners.set(file, job.name);
    }
  }
}

function jobJson({ audit: { job, feed, shortfalls }, all }: JobRecovery): object {
  const [current, ...earlier] = all.map((each) => recoveryJson(...each));
  return { job: job.name, coverage: feed.coverage, gaps: shortfalls, ...current, earlier };
}

function printJob(terminal: Terminal, { audit: { report, feed, shortfalls }, all }: JobRecovery): void {
  for (const [index, [recovery, written]] of all.entries()) {
    if (index > 0)
      terminal.out(`\n${printable(`From an earlier definition, into ${recovery.copy.target ?? recovery.table}:`)}`);
    printRecovery(terminal, recovery, written, report.warehouse.region);
  }
  terminal.out(terminal.paint('dim', `Coverage: ${feed.coverage}.`));
  for (const shortfall of shortfalls) terminal.out(terminal.paint('yellow', shortfall));
}

async function recover(context: Context, names: string[], options: RecoverOptions): Promise<void> {
  // An upload to a folder would get a name that the COPY does not have.
  if (options.manifestUri && !/^s3:\/\/[^/]+\/.*[^/]$/.test(options.manifestUri)) {
    throw new UsageError('--manifest-uri: expected a location such as s3://bucket/manifests/orders.manifest');
  }
  const { terminal } = context;
  if (names.some(isFileUri)) throw new UsageError('Name a job or its table. `files` says what became of one file.');
  const audits = await auditJobs(context, names, options);
  const plans = audits.map((audit) => plan(audit, options));
  refuseOverlap(plans);
  const jobs: JobRecovery[] = [];
  for (const [index, audit] of audits.entries()) {
    const all: JobRecovery['all'] = [];
    const place = { ...options, part: names.length > 1 ? index + 1 : undefined };
    for (const recovery of plans[index] ?? []) all.push([recovery, await writeRecovery(recovery, place, all.length)]);
    jobs.push({ audit, all });
  }

  context.exitCode = audits.some(({ shortfalls }) => shortfalls.length > 0) ? EXIT.unknown : EXIT.healthy;
  if (options.json) return printJson(terminal, names.length > 1 ? { jobs: jobs.map(jobJson) } : jobs.map(jobJson)[0]);
  for (const [index, job] of jobs.entries()) {
    if (index > 0) terminal.out('');
    printJob(terminal, job);
  }
}

export function addRecoverCommand(program: Command, context: Context): void {
  withAuditOptions(program.command('recover'))
    .description("write the manifest and the COPY that load a job's missed files; runs nothing")
    .argument('<jobs...>', 'COPY JOBs, each as job or database/job, or by its table')
    .option('--out <folder>', 'where to write (default: a new folder named after the job and the time)')
    .option(
      '--manifest-uri <s3-uri>',
      "where you will upload the manifest (default: in the job's bucket, outside its prefix)",
    )
    .option('--unique-keys', 'vouch that the producer never writes a key twice, so an unseen key was never loaded')
    .addHelpText('after', EXAMPLES)
    .action((job, options) => recover(context, job, options));
}

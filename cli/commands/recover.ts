import type { Command } from 'commander';
import { errorOfLines, UsageError } from '../../shared/core/errors.ts';
import { printable } from '../../shared/core/text.ts';
import type { TrackedFile } from '../../shared/feeds/auto-copy/files/file.ts';
import { type AuditOptions, auditJob, withAuditOptions } from '../common/audit.ts';
import { type Context, EXIT } from '../common/context.ts';
import { type Recovery, recoveriesOf } from '../common/recoveries.ts';
import { type WrittenRecovery, writeRecovery } from '../common/recovery-files.ts';
import { printJson } from '../common/terminal.ts';
import { printRecovery } from '../output/recovery.ts';

type RecoverOptions = AuditOptions & { out?: string; manifestUri?: string; uniqueKeys?: boolean };

const EXAMPLES = `
Examples:
  ingest-watch recover orders_in
  ingest-watch recover orders_in --since 2026-12-01 --out backfill`;

function recoveryJson({ copy, plan }: Recovery, written: WrittenRecovery): object {
  const keys = Object.entries(plan).map(([list, files]) => [list, files.map(({ key }: TrackedFile) => key)]);
  return { target: copy.target, ...written, ...Object.fromEntries(keys) };
}

async function recover(context: Context, name: string, options: RecoverOptions): Promise<void> {
  // An upload to a folder would get a name that the COPY does not have.
  if (options.manifestUri && !/^s3:\/\/[^/]+\/.*[^/]$/.test(options.manifestUri)) {
    throw new UsageError('--manifest-uri: expected a location such as s3://bucket/manifests/orders.manifest');
  }
  const { terminal } = context;
  const { job, feed, report, state, settings, gaps, shortfalls } = await auditJob(context, name, options);
  if (gaps.length > 0) throw errorOfLines(['No file can be called missed while something cannot be seen.', ...gaps]);
  const recoveries = recoveriesOf(state, job, { settings, now: report.checkedAt, uniqueKeys: options.uniqueKeys });
  if (recoveries.length === 0)
    throw new UsageError(`Redshift does not show the prefix of ${job.name}. Set \`source:\` for it.`);

  const all: [Recovery, WrittenRecovery][] = [];
  for (const recovery of recoveries) all.push([recovery, await writeRecovery(recovery, options, all.length)]);
  context.exitCode = shortfalls.length > 0 ? EXIT.unknown : EXIT.healthy;
  if (options.json) {
    const [current, ...earlier] = all.map((each) => recoveryJson(...each));
    return printJson(terminal, { job: job.name, coverage: feed.coverage, gaps: shortfalls, ...current, earlier });
  }
  for (const [index, [recovery, written]] of all.entries()) {
    if (index > 0)
      terminal.out(`\n${printable(`From an earlier definition, into ${recovery.copy.target ?? recovery.table}:`)}`);
    printRecovery(terminal, recovery, written, report.warehouse.region);
  }
  terminal.out(terminal.paint('dim', `Coverage: ${feed.coverage}.`));
  for (const shortfall of shortfalls) terminal.out(terminal.paint('yellow', shortfall));
}

export function addRecoverCommand(program: Command, context: Context): void {
  withAuditOptions(program.command('recover'))
    .description("write the manifest and the COPY that load a job's missed files; runs nothing")
    .option('--out <folder>', 'where to write (default: a new folder named after the job and the time)')
    .option(
      '--manifest-uri <s3-uri>',
      "where you will upload the manifest (default: in the job's bucket, outside its prefix)",
    )
    .option('--unique-keys', 'vouch that the producer never writes a key twice, so an unseen key was never loaded')
    .addHelpText('after', EXAMPLES)
    .action((job, options) => recover(context, job, options));
}

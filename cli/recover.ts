import type { Command } from 'commander';
import { UsageError } from '../shared/errors.ts';
import { planRecovery, type RecoveryPlan } from '../shared/files/recovery.ts';
import { known } from '../shared/reading.ts';
import { count, printable, quoteForShell } from '../shared/text.ts';
import { type AuditOptions, auditJob, withAuditOptions } from './audit.ts';
import type { Context } from './context.ts';
import { type Recovery, type WrittenRecovery, writeRecovery } from './recovery-files.ts';
import { printJson, type Terminal } from './terminal.ts';

type RecoverOptions = AuditOptions & { out?: string; manifestUri?: string };

const KEPT_APART: Record<Exclude<keyof RecoveryPlan, 'missed'>, string> = {
  overwritten: "in overwritten.manifest. The key's earlier content was loaded: delete its rows first.",
  unverified: 'in unverified.manifest. Nothing proves them unloaded: look for their rows first.',
  acknowledged: 'in acknowledged.manifest. Never loaded, but accepted as such, perhaps because they came again.',
  queued: 'left out. The job will load them once it runs again.',
  gone: 'left out, as they are no longer in S3. `files` names them.',
};

const EXAMPLES = `
Examples:
  ingest-watch recover orders_in
  ingest-watch recover orders_in --since 2026-12-01 --out backfill`;

export function printRecovery(terminal: Terminal, { job, plan }: Recovery, { folder, load }: WrittenRecovery): void {
  const say = (line: string) => terminal.out(printable(line));
  say(`${job.name}: ${count(plan.missed.length, 'file')} proven missed. Nothing has been run.`);
  if (load) {
    const rejected = plan.missed.filter((file) => file.fate === 'rejected').length;
    const undone = plan.missed.filter((file) => file.rolledBack).length;
    const steps = [
      undone > 0 &&
        `A restore undid ${count(undone, 'file')}. Make sure that it did not fail, which would have left the rows in place.`,
      rejected > 0 &&
        `Mend the ${count(rejected, 'rejected file')} in S3 and run this again, or the COPY fails as a whole.`,
      `Put the manifest where the job's role can read it:\n     aws s3 cp ${quoteForShell(load.manifest)} ${quoteForShell(load.manifestUri)}`,
      !load.complete && `Fill in the gaps in ${load.copy}: Redshift does not show the job's COPY whole.`,
      `Run ${load.copy} once, in the database ${job.database}. A second run would duplicate the rows.`,
    ];
    for (const [index, step] of steps.filter(Boolean).entries()) say(`  ${index + 1}. ${step}`);
  }
  for (const [list, why] of Object.entries(KEPT_APART)) {
    const files = plan[list as keyof RecoveryPlan];
    if (files.length > 0) say(`${count(files.length, `${list} file`)}: ${why.replace('in ', `in ${folder}/`)}`);
  }
}

async function recover(context: Context, name: string, options: RecoverOptions): Promise<void> {
  if (options.manifestUri && !/^s3:\/\/[^/]+\/.+/.test(options.manifestUri)) {
    throw new UsageError('--manifest-uri: expected a location such as s3://bucket/manifests/orders.manifest');
  }
  const { job, ledger, feed, report, memory, gaps } = await auditJob(context, name, options);
  if (gaps.length > 0)
    throw new Error(['No file can be proven missed while something cannot be seen.', ...gaps].join('\n'));
  if (!ledger.location)
    throw new UsageError(`Redshift does not show the prefix of ${job.name}. Set \`source:\` for it.`);

  const table = known(memory.sql?.activity)?.find((each) => each.job === job.name)?.table;
  const recovery = { job, table, location: ledger.location, plan: planRecovery(ledger.files), now: report.checkedAt };
  const written = await writeRecovery(recovery, options);
  if (options.json) {
    const keys = Object.entries(recovery.plan).map(([list, files]) => [
      list,
      files.map(({ key }: { key: string }) => key),
    ]);
    return printJson(context.terminal, {
      job: job.name,
      coverage: feed.coverage,
      ...written,
      ...Object.fromEntries(keys),
    });
  }
  printRecovery(context.terminal, recovery, written);
  context.terminal.out(context.terminal.paint('dim', `Coverage: ${feed.coverage}.`));
}

export function addRecoverCommand(program: Command, context: Context): void {
  withAuditOptions(program.command('recover'))
    .description("write the manifest and the COPY that load a job's missed files; runs nothing")
    .option('--out <folder>', 'where to write (default: a new folder named after the job and the time)')
    .option(
      '--manifest-uri <s3-uri>',
      "where you will upload the manifest (default: in the job's bucket, outside its prefix)",
    )
    .addHelpText('after', EXAMPLES)
    .action((job, options) => recover(context, job, options));
}

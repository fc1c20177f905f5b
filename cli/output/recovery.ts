// The steps that load what `recover` has written, and the files that it has kept apart.
import { join } from 'node:path';
import { count, printable, quoteForShell } from '../../shared/core/text.ts';
import { describeTime } from '../../shared/core/time.ts';
import { isCompleteCopy } from '../../shared/feeds/auto-copy/jobs/copy-statement.ts';
import { nameFiles } from '../../shared/feeds/auto-copy/rules/files.ts';
import type { RecoveryPlan } from '../../shared/feeds/auto-copy/state/recovery.ts';
import type { Recovery } from '../common/recoveries.ts';
import type { WrittenRecovery } from '../common/recovery-files.ts';
import type { Terminal } from '../common/terminal.ts';

const IN_MANIFESTS = {
  overwritten: "The table may have the key's earlier content: delete its rows first.",
  unverified: 'Nothing shows that they were never loaded: look for their rows first.',
  acknowledged: 'Never loaded, but accepted as such, perhaps because they came again.',
};

const LEFT_OUT = {
  queued: 'The job may still load them, if it is on. Run this again later.',
  archived: 'COPY cannot read their storage class. Restore them in S3, wait until that has ended, and run this again.',
  gone: 'They are no longer in S3.',
};

const RESTORES_SHOWN = 3;

function restoreCommand(bucket: string, key: string, region: string): string {
  // The AWS CLI takes a value that begins like an address for the place to read the value from.
  const object = /^(?:fileb?|https?):\/\//.test(key)
    ? ['--cli-input-json', JSON.stringify({ Key: key })]
    : [`--key=${key}`];
  const options = ['--bucket', bucket, ...object, '--restore-request', 'Days=7', '--region', region];
  return `aws s3api restore-object ${options.map(quoteForShell).join(' ')}`;
}

function uploadStep({ manifest, manifestUri, copy }: NonNullable<WrittenRecovery['load']>, region: string): string[] {
  if (!manifestUri) {
    return [
      `A job would load the manifest as data in this bucket. Put ${manifest} in another that the job's role can read, ` +
        `and its address in ${copy}. Given that address as --manifest-uri, recover does the second and prints the upload.`,
    ];
  }
  const words = [manifest.replace(/^-/, './-'), manifestUri, '--region', region];
  return ["Put the manifest where the job's role can read it:", `aws s3 cp ${words.map(quoteForShell).join(' ')}`];
}

function printKeptApart(say: (line: string) => void, { bucket, plan }: Recovery, folder: string, region: string): void {
  const tally = (list: string) => count(plan[list as keyof RecoveryPlan].length, `${list} file`);
  const hasFiles = ([list]: [string, string]) => plan[list as keyof RecoveryPlan].length > 0;
  for (const [list, why] of Object.entries(IN_MANIFESTS).filter(hasFiles)) {
    say(`${tally(list)}: in ${join(folder, `${list}.manifest`)}. ${why}`);
  }
  // These would count as missed, if their keys were known to be new.
  if (plan.unverified.some(({ state, doubted }) => state === 'unseen' && !doubted)) {
    say('  Some may be old keys that were written again. If the producer never does that, add --unique-keys.');
  }
  for (const [list, why] of Object.entries(LEFT_OUT).filter(hasFiles)) {
    say(`${tally(list)}, left out: ${nameFiles(plan[list as keyof RecoveryPlan])}. ${why}`);
    for (const { key } of list === 'archived' ? plan.archived.slice(0, RESTORES_SHOWN) : []) {
      say(`     ${restoreCommand(bucket, key, region)}`);
    }
  }
}

/** `region` is the warehouse's, which a job's bucket must share. */
export function printRecovery(
  terminal: Terminal,
  recovery: Recovery,
  { folder, load }: WrittenRecovery,
  region: string,
): void {
  const { job, plan, keysKnownFrom } = recovery;
  const say = (line: string) => terminal.out(printable(line));
  say(`${job.name}: ${count(plan.missed.length, 'missed file')}. Nothing has been run.`);
  if (load) {
    const rejected = plan.missed.filter((file) => file.state === 'rejected').length;
    const undone = plan.missed.filter((file) => file.undoneAt).length;
    const steps = [
      keysKnownFrom !== undefined &&
        `No record reaches back before ${describeTime(keysKnownFrom)}. If the producer has sent files from before then again, take them out of ${load.manifest}.`,
      undone > 0 &&
        `A restore undid ${count(undone, 'file')}. Make sure that it did not fail, which would have left the rows in place.`,
      rejected > 0 &&
        `Mend the ${count(rejected, 'rejected file')} in S3 and run this again, or the COPY fails as a whole.`,
      uploadStep(load, region),
      !isCompleteCopy(recovery.copy) &&
        `Fill in the gaps in ${load.copy}: Redshift does not show the job's COPY whole.`,
      `Run ${load.copy} once, in the database ${job.database}. A second run would duplicate the rows.`,
    ];
    for (const [index, step] of steps.filter(Boolean).entries()) {
      const [words, command] = [step].flat();
      say(`  ${index + 1}. ${words}`);
      if (command) say(`     ${command}`);
    }
  }
  printKeptApart(say, recovery, folder, region);
}

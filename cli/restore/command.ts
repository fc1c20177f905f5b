// `ingest-watch restore plan` and `restore verify`. This folder also has their inventory file and their report.
import { type Command, Option } from 'commander';
import type { Context } from '../common/context.ts';
import { withLookOptions } from '../common/recall.ts';
import { planRestore } from './plan.ts';
import { verifyRestore } from './verify.ts';

const EXAMPLES = `
Examples:
  ingest-watch restore plan --workgroup analytics-wg --snapshot nightly --save before.json
  ingest-watch restore verify --workgroup analytics-wg --before before.json --wait --report drill.html

Neither restores anything. Each look runs SQL, which bills an idle Serverless workgroup for one minute.`;

export function addRestoreCommand(program: Command, context: Context): void {
  const restore = program
    .command('restore')
    .description('predict what a restore would break, or prove that ingestion recovered from one')
    .addHelpText('afterAll', EXAMPLES);

  withLookOptions(restore.command('plan'))
    .description('say what restoring a snapshot or recovery point would do to each feed')
    .addOption(new Option('--snapshot <name>', "a snapshot's name or ARN").conflicts('recoveryPoint'))
    .option('--recovery-point <id>', 'a Serverless recovery point')
    .option('--save <file>', 'record the inventory, for `restore verify --before`')
    .action((options) => planRestore(context, options));

  withLookOptions(restore.command('verify'))
    .description('find the latest restore, and say whether each feed has caught up')
    .option('--before <file>', 'the inventory that `restore plan --save` wrote')
    .option('--wait', 'follow the restore until nothing is catching up')
    .option('--report <file>', 'write one self-contained HTML page')
    .action((options) => verifyRestore(context, options));
}

import type { Command } from 'commander';
import { type Context, EXIT } from '../common/context.ts';
import { openDeployed, type StackOptions, withStackOptions } from '../common/deployed.ts';
import { stackStatus } from '../common/stack-status.ts';
import { printJson } from '../common/terminal.ts';
import { printStatus, statusJson } from '../output/status.ts';

const EXAMPLES = `
Examples:
  ingest-watch status
  ingest-watch status --stage staging --workgroup analytics-wg --json`;

export function addStatusCommand(program: Command, context: Context): void {
  withStackOptions(program.command('status'))
    .description("show the deployed stack's view and its age, without waking a warehouse")
    .addHelpText('after', EXAMPLES)
    .action(async (options: StackOptions) => {
      const status = await stackStatus(await openDeployed(context, options), options.stage);
      if (options.json) printJson(context.terminal, statusJson(status));
      else printStatus(context.terminal, status);
      context.exitCode = EXIT[status.status];
    });
}

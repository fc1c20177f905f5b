import type { Command } from 'commander';
import { UsageError } from '../../shared/core/errors.ts';
import type { Context } from '../common/context.ts';
import { openDeployed, type StackOptions, withStackOptions } from '../common/deployed.ts';
import { printJson } from '../common/terminal.ts';
import { gatherPast } from '../history/gather.ts';
import { pastJson } from '../history/json.ts';
import { printPast } from '../history/text.ts';
import { writeReport } from '../history/write-report.ts';
import { parseSince } from '../input/since.ts';

type HistoryOptions = StackOptions & { since: string; report?: string };

const EXAMPLES = `
Examples:
  ingest-watch history
  ingest-watch history vendor_prices --since 90d
  ingest-watch history --since 2026-12-01 --report december.html`;

async function history(context: Context, name: string | undefined, options: HistoryOptions): Promise<void> {
  const { terminal } = context;
  const { stage, report, json } = options;
  // A mistake in it is told before anything is asked of AWS.
  parseSince(options.since, 0);
  const deployed = await openDeployed(context, options, { withFormer: true });
  const now = deployed.runtime.now();
  const since = parseSince(options.since, now);
  if (since >= now) throw new UsageError('--since: expected a time in the past.');
  const past = await gatherPast(deployed, { stage, since, name, withEarlierDays: report !== undefined });
  if (report !== undefined) await writeReport(terminal, report, past);
  if (json) printJson(terminal, pastJson(past));
  else printPast(terminal, past, name !== undefined);
}

export function addHistoryCommand(program: Command, context: Context): void {
  withStackOptions(program.command('history'))
    .description("show past incidents and each feed's days, without waking a warehouse")
    .argument('[name]', 'one feed, or its table, to show day by day')
    .option('--since <when>', 'a time, or a span before now; 13 months are kept', '30d')
    .option('--report <file>', 'also write a self-contained HTML page')
    .addHelpText('after', EXAMPLES)
    .action((name, options) => history(context, name, options));
}

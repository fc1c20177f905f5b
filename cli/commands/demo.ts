import type { Command } from 'commander';
import { DEFAULT_STAGE } from '../../shared/core/names.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import type { Context } from '../common/context.ts';
import { readDeployed } from '../common/deployed.ts';
import { writeUserFile } from '../common/user-file.ts';
import { gatherPast } from '../history/gather.ts';
import { printPast } from '../history/text.ts';
import { writeReport } from '../history/write-report.ts';

const EXAMPLES = `
Examples:
  ingest-watch demo
  ingest-watch demo | less
  ingest-watch demo --report month.html`;

async function reportOnMonth(context: Context, path: string): Promise<void> {
  const { terminal } = context;
  // A path that cannot be written is told before the wait.
  await writeUserFile(path, '');
  const { playMonth } = await import('../../sandbox/demo/month.ts');
  const sandbox = await playMonth((day) => terminal.progress(`Simulating a month: day ${day} of 30…`));
  try {
    const runtime = sandbox.runtime();
    const deployed = await readDeployed(runtime, { stage: DEFAULT_STAGE });
    const since = runtime.now() - 30 * DAY_MS;
    const past = await gatherPast(deployed, { stage: DEFAULT_STAGE, since, withEarlierDays: true });
    printPast(terminal, past, false);
    await writeReport(terminal, path, past);
  } finally {
    await sandbox.close();
  }
}

export function addDemoCommand(program: Command, context: Context): void {
  const { terminal } = context;
  program
    .command('demo')
    .description('watch the monitor work in a simulated AWS, with no account')
    .option('--report <file>', 'simulate a month instead, and write its history as an HTML page')
    .addHelpText('after', EXAMPLES)
    .action(async ({ report }: { report?: string }) => {
      terminal.progress('Starting the sandbox…');
      if (report !== undefined) return reportOnMonth(context, report);
      // No other command needs the sandbox, which holds a whole PostgreSQL.
      const { playDemo } = await import('../../sandbox/demo/play.ts');
      await playDemo(terminal);
    });
}

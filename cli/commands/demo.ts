import type { Command } from 'commander';
import type { Context } from '../common/context.ts';

const EXAMPLES = `
Examples:
  ingest-watch demo
  ingest-watch demo | less`;

export function addDemoCommand(program: Command, { terminal }: Context): void {
  program
    .command('demo')
    .description('watch the monitor work in a simulated AWS, with no account')
    .addHelpText('after', EXAMPLES)
    .action(async () => {
      terminal.progress('Starting the sandbox…');
      // No other command needs the sandbox, which holds a whole PostgreSQL.
      const { playDemo } = await import('../../sandbox/demo/play.ts');
      await playDemo(terminal);
    });
}

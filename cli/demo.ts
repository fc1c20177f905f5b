import type { Command } from 'commander';
import type { Context } from './context.ts';

export function addDemoCommand(program: Command, { terminal }: Context): void {
  program
    .command('demo')
    .description('watch the monitor work in a simulated AWS, with no account')
    .action(async () => {
      terminal.progress('Starting the sandbox…');
      // No other command needs the sandbox, which holds a whole PostgreSQL.
      const { playDemo } = await import('../sandbox/demo/play.ts');
      await playDemo(terminal);
    });
}

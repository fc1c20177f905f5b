#!/usr/bin/env node
import { connectToAws } from './common/connect.ts';
import { processTerminal } from './common/terminal.ts';
import { RunningStatements } from './interruption.ts';
import { runCli } from './program.ts';

// The pinned SDK supports Node 20; its notice is about later releases.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // `ingest-watch files | head` closes the pipe early.
  if (error.code !== 'EPIPE') throw error;
});

const statements = new RunningStatements();

process.exitCode = await runCli(process.argv.slice(2), {
  terminal: processTerminal(),
  async connect(config, region) {
    const runtime = await connectToAws(config, region);
    return { ...runtime, client: statements.watch(runtime.client) };
  },
});

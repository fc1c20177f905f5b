import type { Command } from 'commander';
import { timezone as timezoneSchema } from '../shared/config/values.ts';
import { UsageError } from '../shared/errors.ts';
import { readText } from '../shared/read-text.ts';
import { type Replay, replay } from '../shared/rhythm/replay.ts';
import { count } from '../shared/text.ts';
import { describeSpan, describeTime, isoTime } from '../shared/time.ts';
import { parseArrivalTimes } from './arrival-times.ts';
import type { Context } from './context.ts';
import { printJson, type Terminal } from './terminal.ts';

const MAX_MEGABYTES = 20;
const MAX_ARRIVALS = 100_000;

const EXAMPLES = `
Examples:
  ingest-watch backtest arrivals.txt
  aws s3 ls --recursive s3://acme-drop/prices/ > listing.txt
  ingest-watch backtest listing.txt --timezone America/New_York`;

export function addBacktestCommand(program: Command, { terminal }: Context): void {
  program
    .command('backtest')
    .description('replay arrival times, and show when a silent feed would have alerted; needs no AWS')
    .argument('<file>', 'one time a line, or the output of aws s3 ls')
    .option('--timezone <zone>', 'the zone of times that name none (default: UTC)')
    .option('--json', 'print the deadline after every arrival, as JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (file: string, options: { timezone?: string; json?: boolean }) => {
      const timezone = timezoneSchema.safeParse(options.timezone);
      if (!timezone.success) throw new UsageError(`--timezone: ${timezone.error.issues[0]?.message}.`);
      const { times, anyZoneless } = parseArrivalTimes(await readText(file, MAX_MEGABYTES), file, timezone.data);
      if (times.length > MAX_ARRIVALS) {
        throw new UsageError(
          `${file} holds ${times.length} times, over the limit of ${MAX_ARRIVALS}. Keep the newest.`,
        );
      }
      if (anyZoneless && !options.timezone) {
        terminal.err('Times without a zone were read as UTC. If they are local, as from aws s3 ls, pass --timezone.');
      }
      const result = replay(times);
      if (options.json) printJson(terminal, toJson(result));
      else printReplay(terminal, result);
    });
}

function toJson({ deadlines, alerts, latest }: Replay): object {
  return {
    deadlines: deadlines.map(({ after, due }) => ({
      after: isoTime(after),
      due: due === undefined ? null : isoTime(due),
    })),
    alerts: alerts.map(({ after, due, endedAt }) => ({
      after: isoTime(after),
      due: isoTime(due),
      endedAt: isoTime(endedAt),
    })),
    rhythm: latest ? { words: latest.words, pin: latest.pin } : null,
  };
}

function printReplay(terminal: Terminal, { deadlines, alerts, latest }: Replay): void {
  const [first = 0, last = 0] = [deadlines[0]?.after, deadlines.at(-1)?.after];
  terminal.out(`${count(deadlines.length, 'arrival')} from ${describeTime(first)} to ${describeTime(last)}.`);

  const learnedAt = deadlines.find(({ due }) => due !== undefined)?.after;
  if (learnedAt !== undefined) {
    const total = alerts.length > 0 ? count(alerts.length, 'alert') : 'No alerts';
    terminal.out(`\n${terminal.paint('bold', total)} since the rhythm was learned, on ${describeTime(learnedAt)}.`);
  }
  for (const { after, due, endedAt } of alerts) {
    const quiet = `after ${describeSpan(due - after)} of quiet`.padEnd(28);
    terminal.out(
      `  ${terminal.paint('yellow', describeTime(due))}  ${quiet}  a file came ${describeSpan(endedAt - due)} later`,
    );
  }

  if (!latest) {
    terminal.out(
      '\nStill learning: these times are too few to show a rhythm. To be alerted now, declare one with expect:.',
    );
    return;
  }
  terminal.out(`\nRhythm: ${latest.words}.`);
  terminal.out(
    `Next deadline: ${describeTime(latest.dueAt)}, ${describeSpan(latest.dueAt - last)} after the last arrival.`,
  );
  terminal.out(
    `\nTo be paged rather than warned, put this under the job in ingest-watch.yml:\n  expect: ${latest.pin}`,
  );
}

// `ingest-watch wait`. This folder holds a pipeline until its data has landed, or cannot.

import type { Command } from 'commander';
import pMap from 'p-map';
import { durationOrZero } from '../../shared/config/values.ts';
import { UsageError } from '../../shared/core/errors.ts';
import { printable } from '../../shared/core/text.ts';
import { describeSpan, type Instant, SECOND_MS } from '../../shared/core/time.ts';
import type { Warehouse } from '../../shared/core/warehouse.ts';
import type { Landing, WaitRequest } from '../../shared/feeds/interface/landing.ts';
import { type Context, EXIT } from '../common/context.ts';
import { withLookOptions } from '../common/recall.ts';
import { resolveTarget, type TargetOptions } from '../common/target.ts';
import { LookSharer } from '../common/tell-stack.ts';
import { printJson } from '../common/terminal.ts';
import { parseSince } from '../input/since.ts';
import { optionalTime } from '../output/report-json.ts';
import { Follower } from './follow.ts';
import { type Looked, lookForLandings } from './look.ts';

const POLL_MS = 15 * SECOND_MS;
const WORST_FIRST: Landing['status'][] = ['failed', 'unknown', 'waiting', 'landed'];
const EXIT_OF = { landed: EXIT.pass, failed: EXIT.fail, waiting: EXIT.unknown, unknown: EXIT.unknown };
const COLOURS = { landed: 'green', failed: 'red', waiting: 'yellow', unknown: 'yellow' } as const;
const MAX_NAMES = 100;

const EXAMPLES = `
Examples:
  ingest-watch wait orders_in && dbt build
  ingest-watch wait dev.public.orders --since 6h --marker _SUCCESS
  ingest-watch wait shop.sales.orders --since 10m --timeout 30m

Exit status: 0 landed, 1 it cannot land without a person, 3 it had not landed at the timeout or could not be seen.`;

type WaitOptions = TargetOptions & { since?: string; files: string; marker?: string; timeout: string };

function parseOptions({ since, files, timeout, marker }: WaitOptions, now: Instant) {
  const timeoutMs = timeout === '0' ? 0 : durationOrZero.safeParse(timeout).data;
  if (timeoutMs === undefined) throw new UsageError('--timeout: expected 0, or a duration such as 30m or 2h.');
  if (!/^[1-9]\d{0,6}$/.test(files)) throw new UsageError('--files: expected a whole number from 1.');
  if (marker === '') throw new UsageError('--marker: expected the name of an object, such as _SUCCESS.');
  const from = since === undefined ? undefined : parseSince(since, now);
  return { timeoutMs, request: { since: from, files: Number(files), marker } };
}

type Answer = Pick<Landing, 'name' | 'status' | 'reason'> & { since?: Instant };

/** A name that no warehouse shows is a mistake, unless one of them could not be seen into. */
function answersTo(names: string[], followers: Follower[], gaps: string[]): Answer[] {
  const [whyBlind] = [...followers.flatMap(({ looked }) => looked?.whyBlind ?? []), ...gaps];
  return names.flatMap((name): Answer[] => {
    const having = followers.filter(({ landings }) => landings.has(name));
    if (having[1]) throw new UsageError(`Several warehouses have ${name}. Choose one with --workgroup or --cluster.`);
    if (!having[0] && !whyBlind)
      throw new UsageError(`No feed or table is named ${name}. \`ingest-watch check\` lists the feeds.`);
    return having[0]?.landings.get(name) ?? [{ name, status: 'unknown', reason: `It was not found. ${whyBlind}` }];
  });
}

const worstOf = (answers: Answer[]) =>
  WORST_FIRST.find((each) => answers.some(({ status }) => status === each)) ?? 'unknown';

async function wait(context: Context, given: string[], options: WaitOptions): Promise<void> {
  const [{ terminal }, names] = [context, [...new Set(given)]];
  if (names.length > MAX_NAMES) throw new UsageError(`That is over the limit of ${MAX_NAMES} names.`);
  parseOptions(options, 0);
  const { runtime, warehouses, gaps } = await resolveTarget(context, options);
  const startedAt = runtime.now();
  const { timeoutMs, request } = parseOptions(options, startedAt);
  const requests = names.map((name) => ({ ...request, name }));
  const sharers: LookSharer[] = [];
  function follow(warehouse: Warehouse): Follower {
    const sharer = new LookSharer(terminal, runtime);
    sharers.push(sharer);
    async function look(asked: WaitRequest[]): Promise<Looked> {
      const looked = await lookForLandings(terminal, runtime, warehouse, options, asked);
      await sharer.note({ stage: looked.stage, onlyFeeds: names }, looked.result);
      return looked;
    }
    return new Follower(look, requests, warehouse, startedAt);
  }
  let followers = warehouses.map(follow);
  terminal.progress('Looking…');
  await pMap(followers, (each) => each.look(), { concurrency: 2 });
  const unfound = followers[0] ? gaps : [`No warehouse in ${runtime.home.region} has an integration.`, ...gaps];
  let answers = answersTo(names, followers, unfound);
  // The other warehouses are left asleep, once every name has been found.
  if (answers.every(({ since }) => since !== undefined)) followers = followers.filter(({ all }) => all.length > 0);

  const endsAt = startedAt + timeoutMs;
  while (followers[0] && ['waiting', 'unknown'].includes(worstOf(answers)) && runtime.now() < endsAt) {
    const awaited = answers.find(({ status }) => status !== 'landed');
    terminal.progress(`${describeSpan(endsAt - runtime.now())} left. ${awaited?.name}: ${awaited?.reason}`);
    await runtime.sleep(Math.min(POLL_MS, endsAt - runtime.now()));
    const now = runtime.now();
    for (const each of followers) await each.step(now, now >= endsAt);
    answers = answersTo(names, followers, unfound);
  }

  for (const sharer of sharers) await sharer.flush();
  const status = worstOf(answers);
  context.exitCode = EXIT_OF[status];
  const feeds = answers.map(({ name, status, reason, since }) => ({
    name,
    status,
    reason,
    since: optionalTime(since),
  }));
  if (options.json) return printJson(terminal, { status, feeds });
  for (const { name, status, reason } of feeds) {
    terminal.out(
      `${terminal.paint(COLOURS[status], status.padEnd(7))}  ${terminal.paint('bold', name)}  ${printable(reason)}`,
    );
  }
}

export function addWaitCommand(program: Command, context: Context): void {
  withLookOptions(program.command('wait'))
    .description('hold a pipeline until the data that is due has landed; needs no deployed stack')
    .argument('<name...>', 'a feed, or a table as database.schema.table')
    .option('--since <when>', 'a time, or a span before now such as 6h (default: the delivery that was last due)')
    .option('--files <n>', 'how many data files a job must have been sent', '1')
    .option('--marker <name>', 'an object, such as _SUCCESS, that must be no older than the newest file')
    .option('--timeout <span>', 'how long to wait; 0 looks once', '1h')
    .addHelpText('after', EXAMPLES)
    .action((names, options) => wait(context, names, options));
}

import { type Command, InvalidArgumentError, Option } from 'commander';
import pMap from 'p-map';
import { parseConfig } from '../../shared/config/parse.ts';
import { UsageError } from '../../shared/core/errors.ts';
import { feedsNamed, type Subject, sameSubject, subjectKey } from '../../shared/core/finding.ts';
import { preferFullName } from '../../shared/core/job-name.ts';
import { DEFAULT_STAGE } from '../../shared/core/names.ts';
import type { Signed } from '../../shared/core/operator-actions.ts';
import { SUBJECT_KINDS } from '../../shared/core/subject-kinds.ts';
import { nameFirst } from '../../shared/core/text.ts';
import { describeWarehouse, type Warehouse } from '../../shared/core/warehouse.ts';
import { isOpen } from '../../shared/incidents/incident.ts';
import { type Member, readFleet, type Tick } from '../../shared/store/fleet.ts';
import { readLastResult } from '../../shared/store/last-result.ts';
import type { LastResult } from '../../shared/store/stored-state.ts';
import { openTable, type Table } from '../../shared/store/table.ts';
import type { CallerRuntime, Context } from './context.ts';
import { connectAtStack, describeStackElsewhere, isInPlace, type PlaceOptions, withPlaceOptions } from './places.ts';

const MAX_WHY_LENGTH = 500;

export interface StackOptions extends PlaceOptions {
  stage: string;
  workgroup?: string;
  cluster?: string;
  json?: boolean;
}

export interface DecisionOptions extends StackOptions {
  kind?: Subject['kind'];
  why?: string;
}

export type WatchedWarehouse = Member & { lastResult?: LastResult };

export interface Deployed {
  runtime: CallerRuntime;
  table: Table;
  tick?: Tick;
  /** Those that the options select. */
  watched: WatchedWarehouse[];
}

export interface Chosen {
  warehouse: Warehouse;
  subject: Subject;
  lastResult?: LastResult;
}

/** The options of the commands that talk to a deployed stack and to no warehouse. */
export function withStackOptions(command: Command): Command {
  command
    .option('--stage <name>', 'the deployed stack', DEFAULT_STAGE)
    .addOption(new Option('--workgroup <name>', 'only this Serverless workgroup').conflicts('cluster'))
    .option('--cluster <name>', 'only this provisioned cluster')
    .option('--json', 'print one JSON document');
  return withPlaceOptions(command);
}

function parseWhy(text: string): string {
  const why = text.trim();
  if (why.length > 0 && why.length <= MAX_WHY_LENGTH) return why;
  throw new InvalidArgumentError(`Give a reason of 1 to ${MAX_WHY_LENGTH} characters.`);
}

export function withDecisionOptions(command: Command): Command {
  const kinds = Object.keys(SUBJECT_KINDS);
  return withStackOptions(
    command
      .argument('<name>', "a feed, an integration or a warehouse, as `status` names it, or a job's table")
      .option('--why <text>', 'the reason, which is kept with who you are', parseWhy)
      .addOption(new Option('--kind <kind>', 'which, if several things have that name').choices(kinds)),
  );
}

function isSelected(warehouse: Warehouse, options: StackOptions): boolean {
  const named = options.workgroup ?? options.cluster;
  return (named === undefined || options[warehouse.kind] === warehouse.name) && isInPlace(warehouse, options);
}

/** Reads no configuration file: the stack has its own, and a broken one must not stop whoever is on call. */
export async function openDeployed(
  context: Context,
  options: StackOptions,
  { withFormer = false } = {},
): Promise<Deployed> {
  const runtime = await connectAtStack(context, parseConfig(''), options);
  if (runtime.visitingFrom)
    throw new UsageError(`${describeStackElsewhere(runtime)}. Run this with credentials of the stack's account.`);
  return readDeployed(runtime, options, withFormer);
}

export async function readDeployed(
  runtime: CallerRuntime,
  options: StackOptions,
  withFormer = false,
): Promise<Deployed> {
  const table = openTable(runtime, options.stage);
  const { tick, ...fleet } = await readFleet(table);
  const members = [...fleet.members, ...(withFormer ? fleet.former : [])];
  const selected = members.filter(({ warehouse }) => isSelected(warehouse, options));
  if (selected.length === 0 && members.length > 0) {
    const all = members.map(({ warehouse }) => describeWarehouse(warehouse));
    throw new UsageError(`Stage ${options.stage} watches no such warehouse. It watches ${nameFirst(all)}.`);
  }
  const withView = async (member: Member) => ({ ...member, lastResult: await readLastResult(table, member.warehouse) });
  return { runtime, table, tick, watched: await pMap(selected, withView, { concurrency: 8 }) };
}

/** All that a decision can be about in a warehouse. */
export function subjectsOf({ warehouse, lastResult }: WatchedWarehouse, more: Subject[] = []): Chosen[] {
  const { feeds = [], integrations = [] } = lastResult?.report ?? {};
  const subjects: Subject[] = [
    { kind: 'warehouse', name: warehouse.name },
    ...feeds.map(({ kind, name }) => ({ kind, name })),
    ...integrations.map(({ name }): Subject => ({ kind: 'integration', name })),
    ...(lastResult?.log.incidents.filter(isOpen).map(({ finding }) => finding.subject) ?? []),
    ...more,
  ];
  const distinct = new Map(subjects.map((subject) => [subjectKey(subject), subject]));
  return [...distinct.values()].map((subject) => ({ warehouse, subject, lastResult }));
}

export function describeChosen({ warehouse, subject }: Chosen): string {
  const where = describeWarehouse(warehouse);
  return subject.kind === 'warehouse' ? where : `${subject.kind} ${subject.name} in ${where}`;
}

export function tableOf(subject: Subject, lastResult: LastResult | undefined): string | undefined {
  return lastResult?.report.feeds.find((feed) => sameSubject(feed, subject))?.table;
}

/** The one candidate of that name. A job may be named without its database, or by its table. */
export function choose(candidates: Chosen[], name: string, { kind, stage }: DecisionOptions): Chosen {
  const ofKind = candidates.filter(({ subject }) => (kind ?? subject.kind) === subject.kind);
  const named = feedsNamed(
    ofKind,
    ({ subject, lastResult }) => ({ ...subject, table: tableOf(subject, lastResult) }),
    name,
  );
  const fitting = preferFullName(named, ({ subject }) => subject.name, name);
  const [first, second] = fitting;
  if (!first)
    throw new UsageError(`Stage ${stage} knows nothing named ${name}. \`status\`, with the same stage, lists names.`);
  if (!second) return first;
  throw new UsageError(
    `${name} fits ${nameFirst(fitting.map(describeChosen))}. ` +
      'Give the full name, or choose with --kind, --workgroup, --cluster, --account or --warehouse-region.',
  );
}

export function sign(runtime: CallerRuntime, { why }: DecisionOptions): Signed {
  if (why === undefined) throw new UsageError('Say why, for whoever is on call next: --why "the reason".');
  return { who: runtime.caller, why, at: runtime.now() };
}

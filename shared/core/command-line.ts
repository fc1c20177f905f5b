// The commands that findings and alerts offer. Each must run as pasted.
import { quoteForShell } from './text.ts';
import type { Home, Warehouse } from './warehouse.ts';

/** What was typed for the command that is running. One that it offers needs the same, to see the same. */
export interface TypedOptions {
  config?: string;
  database?: string;
  stage?: string | false;
  stackAccount?: string;
  stackRegion?: string;
}

/** Who offers a command. */
export interface Origin {
  /** The account and Region of the stack, or of the caller. */
  home: Home;
  /** Another configured warehouse has the same name. */
  hasNamesake: boolean;
  typed?: TypedOptions;
}

export interface CommandTarget {
  warehouse: Warehouse;
  /** The deployed stage whose state this is. A command needs it to see the same files. */
  stage?: string;
  origin: Origin;
}

type Verb = 'check' | 'files' | 'recover' | 'restore verify' | 'doctor' | 'doctor --report' | 'ack';
type Options = Record<string, string | boolean | undefined>;

function commandLine(verb: string, options: Options, subject: string | string[] = []): string {
  const flags = Object.entries(options).flatMap(([name, value]) =>
    value ? `--${name}${value === true ? '' : ` ${quoteForShell(value)}`}` : [],
  );
  const names = [subject].flat();
  const quoted = names.map(quoteForShell);
  const words = names.some((name) => name.startsWith('-')) ? [...flags, '--', ...quoted] : [...quoted, ...flags];
  return ['ingest-watch', verb, ...words].join(' ');
}

const isAway = ({ account, region }: Warehouse, home: Home) => account !== home.account || region !== home.region;
const stackAt = ({ account, region }: Home): Options => ({ 'stack-account': account, 'stack-region': region });

/** A command line about this warehouse, or about some of its feeds. */
export function commandFor(target: CommandTarget, verb: Verb, subject?: string | string[], more: Options = {}): string {
  const { warehouse, origin } = target;
  const { home, hasNamesake, typed = {} } = origin;
  const stage = target.stage ?? typed.stage;
  // Its reader may be signed in where the warehouse is, or where the stack is.
  const away = isAway(warehouse, home);
  const options: Options = {
    [warehouse.kind]: warehouse.name,
    ...((away || hasNamesake) && { account: warehouse.account, 'warehouse-region': warehouse.region }),
    stage,
    'no-stage': stage === false && !verb.startsWith('doctor'),
    ...(((away && stage) || typed.stackAccount || typed.stackRegion) && stackAt(home)),
    ...(verb !== 'ack' && { database: typed.database, config: typed.config }),
  };
  return commandLine(verb, { ...options, ...more }, subject);
}

/** Shows all that a stage knows, for an alert about this warehouse. */
export function statusCommand(stage: string, home: Home, warehouse: Warehouse): string {
  return commandLine('status', { stage, ...(isAway(warehouse, home) && stackAt(home)) });
}

/** Cures are written where the warehouse is not known, and so name `doctor` without its options. */
export function withDoctorFor(target: CommandTarget, cure: string): string {
  return cure.replace(
    /`ingest-watch (doctor(?: --report)?)`/g,
    (_all, verb: Verb) => `\`${commandFor(target, verb)}\``,
  );
}

/** Makes out for a stage each command, in fixed text or Markdown, that names none. */
export function withStage(text: string, stage: string): string {
  const command =
    /(?<=`ingest-watch (?:status|ack|silence|retire|check|files|recover|doctor|restore \w+))(?![^`]*-stage\b)([^`]*)`/g;
  return text.replace(command, `$1 --stage ${stage}\``);
}

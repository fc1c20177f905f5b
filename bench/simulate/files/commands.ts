import type { Surroundings } from '../../../cli/common/context.ts';
import { runCli } from '../../../cli/program.ts';
import { Actor } from '../../../sandbox/actor.ts';
import { CONFIG, type World } from './world.ts';

/** The parts of the commands' documented output that the story reads. */
export interface Incident {
  code: string;
  severity: string;
  subject: string;
  silenced: boolean;
  /** What the last check made of it, such as `unknown`. */
  latest?: string;
  openedAt: string;
  commands?: string[];
  evidence: {
    files?: number;
    firstFiles?: string[];
    unseen?: number;
    restores?: string[];
    failures?: { subject: string; reason: string }[];
  };
}

export interface Status {
  status: string;
  feeds: { name: string; status: string }[];
  incidents: Incident[];
}

export interface ListedFile {
  key: string;
  state: string;
  acknowledged?: boolean;
  inS3?: boolean;
}

export interface Outcome<Document> {
  exitCode: number;
  json?: Document;
  error: string;
}

/** The states in which `files` says that all is well with a file. */
export const SETTLED = ['loaded', 'out-of-scope'];

/** Runs a command line with `--json`, as an engineer at a terminal would. */
export async function runCommand<Document>(
  world: Pick<World, 'sandbox' | 'limits'> & { config?: string },
  args: string[],
): Promise<Outcome<Document>> {
  const { sandbox, limits, config = CONFIG } = world;
  const actor = new Actor(sandbox.clock, { drivesClock: true });
  let [output, error] = ['', ''];
  const surroundings: Surroundings = {
    terminal: {
      out: (text) => (output += text),
      err: (text) => (error += text),
      progress() {},
      paint: (_style, text) => text,
      columns: 120,
    },
    connect: async () => ({ ...sandbox.runtime({ config, caller: 'cli', actor }), limits }),
  };
  const exitCode = await actor.run(() => runCli([...args, '--json'], surroundings));
  sandbox.clock.throwDefect();
  return { exitCode, json: output ? JSON.parse(output) : undefined, error: error.replaceAll('\n', ' ').slice(0, 300) };
}

/** The words of a command about one subject, in the form that findings print. */
export function commandAbout({ warehouse }: World, verb: string, subject: string): string[] {
  return [verb, subject, `--${warehouse.kind}`, warehouse.name, '--stage', 'prod'];
}

/** A `status` that fails vouches for nothing. */
export async function readStatus(world: World): Promise<Status> {
  type Document = { status?: string; warehouses?: Omit<Status, 'status'>[] };
  const { json, error } = await runCommand<Document>(world, ['status']);
  const { feeds = [], incidents = [] } = json?.warehouses?.[0] ?? {};
  const status = json?.status ?? 'unknown';
  const open = incidents.map(({ code, subject, evidence: { files, failures } }) =>
    [code, subject, files, failures?.map(({ reason }) => reason)].filter(Boolean).join(' '),
  );
  world.diary.note('status', [status, ...open, error].filter(Boolean).join('; '));
  return { status, feeds, incidents };
}

/** Gives nothing where the command has no answer. */
export async function readFiles(world: World, job: string): Promise<ListedFile[] | undefined> {
  const args = commandAbout(world, 'files', job);
  const { exitCode, json, error } = await runCommand<{ files?: ListedFile[]; counts?: object }>(world, args);
  const counts = Object.entries(json?.counts ?? {}).flatMap(([state, files]) => (files ? `${files} ${state}` : []));
  world.diary.note('runs', `files ${job}: exit ${exitCode}, ${counts.join(', ')} ${error}`);
  return json?.files;
}

import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runCommand } from './commands.ts';
import { nameKeys } from './diary.ts';
import type { Story } from './story.ts';
import { type Feed, presentJobs } from './world.ts';

const LISTS = ['missed', 'overwritten', 'unverified', 'acknowledged', 'queued', 'gone'] as const;

type Part = Partial<Record<(typeof LISTS)[number], string[]>> & {
  load?: { manifest: string; copy: string; complete: boolean };
};

/** What `recover` says to do about one table. */
export interface Advice {
  /** The target of the SQL that it wrote, or else the job's table. Absent where only each file's owner knows. */
  table?: string;
  /** The keys in the manifest of that SQL. */
  missed: string[];
  overwritten: string[];
  unverified: string[];
}

async function readAdvice(part: Part, usualTable: string | undefined): Promise<Advice> {
  const { load, overwritten = [], unverified = [] } = part;
  if (!load) return { table: usualTable, missed: [], overwritten, unverified };
  const { entries }: { entries: { url: string }[] } = JSON.parse(await readFile(load.manifest, 'utf8'));
  const missed = entries.map(({ url }) => url.replace(/^s3:\/\/[^/]+\//, ''));
  const target = /^COPY\s+([^\s(]+)/m.exec(await readFile(load.copy, 'utf8'))?.[1]?.replaceAll('"', '');
  // A gap in the statement is filled in from the job's definition.
  const table = target?.includes('<') ? usualTable : target;
  return { table, missed, overwritten, unverified };
}

function describe(part: Part): string {
  return LISTS.flatMap((list) => (part[list]?.length ? `${list} ${nameKeys(part[list])}` : [])).join('; ') || 'nothing';
}

/** Runs `recover` and reads the files that it writes. Gives nothing where it refuses. */
export async function runRecover(story: Story, feed: Feed, args: string[]): Promise<Advice[] | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'ingest-watch-simulation-'));
  try {
    const { exitCode, json, error } = await runCommand<Part & { earlier?: Part[] }>(story, [...args, '--out', folder]);
    const parts = json ? [json, ...(json.earlier ?? [])] : undefined;
    const said = parts?.map(describe).join(' | earlier: ') ?? error.replaceAll(folder, 'OUT');
    story.diary.note('runs', `recover ${args[1]}: exit ${exitCode}, ${said}`);
    const table = presentJobs(feed).find(({ definition }) => args[1]?.endsWith(definition.name))?.definition.table;
    return parts && (await Promise.all(parts.map((part, index) => readAdvice(part, index === 0 ? table : undefined))));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

import { type Command, Option } from 'commander';
import { explainLoadError } from '../../shared/aws-text/load-errors.ts';
import { groupBy } from '../../shared/core/group-by.ts';
import { count, describeBytes, printable } from '../../shared/core/text.ts';
import { describeTime, isoTime } from '../../shared/core/time.ts';
import type { FileState, TrackedFile } from '../../shared/feeds/auto-copy/files/file.ts';
import { presentLoad } from '../../shared/feeds/auto-copy/files/loads.ts';
import { type Audit, type AuditOptions, auditJobs, isFileUri, withAuditOptions } from '../common/audit.ts';
import { type Context, EXIT } from '../common/context.ts';
import { findFile } from '../common/find-file.ts';
import { printJson, type Terminal } from '../common/terminal.ts';
import { optionalTime } from '../output/report-json.ts';
import { wrap } from '../output/table.ts';

type State = Exclude<FileState, 'pending'>;

/** In the order shown. */
const MEANINGS: Record<State, string> = {
  rejected: 'its load failed',
  lost: 'left S3 without being loaded',
  unseen: 'in S3, and Redshift has no record of it',
  queued: "in Redshift's queue",
  overwritten: 'loaded once, and the key now holds other content',
  unverified: 'too new to tell, or beyond what Redshift still has on record',
  loaded: "in the job's table",
  'out-of-scope': 'older than the job, empty, a marker or ignored',
};
const STATES = Object.keys(MEANINGS) as State[];
const SHOWN_PER_STATE = 10;

const EXAMPLES = `
Examples:
  ingest-watch files orders_in
  ingest-watch files dev/orders_in --state unseen --json
  ingest-watch files s3://acme-drop/orders/2026-12-15.csv`;

function stateOf({ state }: TrackedFile): State {
  return state === 'pending' ? 'unverified' : state;
}

/** Redshift gives them only for a COPY of one file. */
function rowsOf({ state, stateAt, loads }: TrackedFile): number | undefined {
  return state === 'loaded' ? loads?.find(({ at }) => at === stateAt)?.rows : undefined;
}

function fileJson(file: TrackedFile): object {
  const { key, size, arrivedAt, state, goneAt, acknowledged, failure, coldClass, skipped } = file;
  const error = failure && { ...failure, message: explainLoadError(failure).message, at: isoTime(failure.at) };
  const loadedAt = state === 'loaded' ? file.stateAt : state === 'overwritten' ? file.loads?.at(-1)?.at : undefined;
  return {
    ...{ key, state: stateOf(file), size, modifiedAt: isoTime(arrivedAt), loadedAt: optionalTime(loadedAt) },
    ...{ rows: rowsOf(file), skippedRows: skipped?.inBatch ? undefined : skipped?.rows },
    ...{ inS3: file.listed ? !goneAt : undefined, archivedIn: coldClass, acknowledged, error },
  };
}

function notesOn(file: TrackedFile): string[] {
  const [rows, { skipped }] = [rowsOf(file), file];
  return [
    rows !== undefined && count(rows, 'row'),
    skipped && `${count(skipped.rows, 'row')} skipped${skipped.inBatch ? ' in its COPY' : ''}`,
    file.coldClass && `archived in ${file.coldClass}`,
    file.failure?.code && `error ${file.failure.code}`,
    file.goneAt && 'not in S3',
    file.acknowledged && 'acknowledged',
  ].flatMap((note) => note || []);
}

function printState(terminal: Terminal, state: State, files: TrackedFile[], limit: number): void {
  terminal.out(`\n${terminal.paint('bold', `${files.length} ${state}`)}  ${terminal.paint('dim', MEANINGS[state])}`);
  for (const file of files.slice(0, limit)) {
    const line = [describeTime(file.arrivedAt), file.key, ...notesOn(file)];
    terminal.out(printable(`  ${line.join('  ')}`));
  }
  if (files.length > limit) terminal.out(`  and ${files.length - limit} older: --state ${state} shows all`);
}

type FilesOptions = AuditOptions & { state?: State };

function describeFile(file: TrackedFile): string[] {
  const { arrivedAt, size, state, stateAt, failure, listed, goneAt } = file;
  const explained = failure && explainLoadError(failure).message;
  const notes = notesOn(file).join(', ');
  const where = [failure?.line && `line ${failure.line}`, failure?.column && `column ${failure.column}`].filter(
    Boolean,
  );
  return [
    `Arrived ${describeTime(arrivedAt)}${size === undefined ? '' : `, with ${describeBytes(size)}`}.`,
    state === 'loaded' && `Loaded ${presentLoad(file, [])?.exact ? '' : 'no sooner than '}${describeTime(stateAt)}.`,
    failure && `Its load failed at ${[describeTime(failure.at), ...where].join(', ')}. ${explained ?? ''}`.trim(),
    file.undoneAt !== undefined &&
      state !== 'loaded' &&
      `The restore of ${describeTime(file.undoneAt)} left the table without it.`,
    listed && goneAt === undefined && size !== undefined && 'It is in S3.',
    notes && `${notes.charAt(0).toUpperCase()}${notes.slice(1)}.`,
  ].flatMap((line) => line || []);
}

async function showFile(context: Context, uri: string, options: FilesOptions): Promise<void> {
  const { terminal } = context;
  const audits = await auditJobs(context, [uri], options);
  const found = await Promise.all(audits.map(async (audit) => ({ audit, ...(await findFile(audit, uri)) })));
  context.exitCode = found.every(({ file, gaps }) => file && gaps.length === 0) ? EXIT.healthy : EXIT.unknown;
  if (options.json) {
    const files = found.map(({ audit: { feed }, file, gaps }) => ({
      job: feed.name,
      table: feed.table,
      ...(file ? fileJson(file) : { state: 'not-found' }),
      gaps,
    }));
    return printJson(terminal, { uri, files });
  }
  terminal.out(terminal.paint('bold', uri));
  for (const {
    audit: { feed },
    file,
    gaps,
  } of found) {
    const state = file
      ? `${stateOf(file)}: ${MEANINGS[stateOf(file)]}`
      : 'not found: no listing or record that was read has this key';
    terminal.out(printable(`  ${feed.name}${feed.table ? `, into ${feed.table}` : ''}`));
    terminal.out(`    ${terminal.paint('bold', state)}`);
    for (const line of [...(file ? describeFile(file) : []), ...gaps])
      terminal.out(wrap(line, terminal.columns, '    '));
  }
}

async function listFiles(context: Context, name: string, options: FilesOptions): Promise<void> {
  const { terminal } = context;
  const [{ jobFiles, feed, ...audit }] = (await auditJobs(context, [name], options)) as [Audit];
  const [gaps, { location } = {}] = [[...audit.gaps, ...audit.shortfalls], jobFiles.jobLedgers[0]?.ledger];
  const byState = groupBy(
    jobFiles.files.toSorted((a, b) => b.arrivedAt - a.arrivedAt),
    stateOf,
  );
  const states = options.state ? [options.state] : STATES;
  const source = location && `s3://${location.bucket}/${location.prefix}`;
  context.exitCode = gaps.length > 0 ? EXIT.unknown : EXIT.healthy;

  if (options.json) {
    const counts = Object.fromEntries(STATES.map((state) => [state, byState.get(state)?.length ?? 0]));
    const files = states.flatMap((state) => byState.get(state) ?? []).map(fileJson);
    return printJson(terminal, { job: feed.name, source, coverage: feed.coverage, gaps, counts, files });
  }
  terminal.out(`${terminal.paint('bold', feed.name)}  ${printable(source ?? 'prefix not known: set `source:`')}`);
  terminal.out(terminal.paint('dim', `Coverage: ${feed.coverage}.`));
  for (const state of states) {
    const files = byState.get(state) ?? [];
    if (files.length > 0 || options.state)
      printState(terminal, state, files, options.state ? Infinity : SHOWN_PER_STATE);
  }
  for (const gap of gaps) terminal.out(`\n${terminal.paint('yellow', gap)}`);
}

export function addFilesCommand(program: Command, context: Context): void {
  withAuditOptions(program.command('files'))
    .description("list a job's files by what became of them, or say what became of one")
    .argument('<job-or-file>', 'a COPY JOB, as job or database/job, its table, or one file as s3://bucket/key')
    .addOption(new Option('--state <state>', 'list all the files in one state').choices(STATES))
    .addHelpText('after', EXAMPLES)
    .action((name, options) => (isFileUri(name) ? showFile : listFiles)(context, name, options));
}

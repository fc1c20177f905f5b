import type * as z from 'zod';
import { errorOfLines, UsageError } from '../core/errors.ts';
import { printable, shorten } from '../core/text.ts';
import { impossibleCrons } from './impossible-crons.ts';
import { type Config, configSchema } from './schema.ts';
import { CRON_FORMS } from './values.ts';
import { type Path, readYaml, withoutAddresses } from './yaml.ts';

type Problem = { path: Path; message: string };

const MAX_PROBLEMS_SHOWN = 20;
const KIND_WORDS: Record<string, string> = {
  object: 'keys and values',
  record: 'names, each with its settings',
  array: 'a list, such as [a, b]',
  string: 'text (put a number in quotes)',
  number: 'a number, without quotes or a unit',
  int: 'a whole number',
  boolean: 'true or false',
};

function unknownKey(schema: unknown): string {
  const { shape, keyType } = schema as { shape?: object; keyType?: { options: string[] } };
  return `unknown key; the keys here are ${(keyType?.options ?? Object.keys(shape ?? {})).join(', ')}`;
}

function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return `expected ${KIND_WORDS[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `expected ${issue.values.join(' or ')}`;
    case 'too_small':
      if (issue.origin === 'string') return 'expected some text';
      return `expected ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return `expected at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`;
    case 'unrecognized_keys':
    case 'invalid_key':
      return unknownKey(issue.inst);
    default:
      return undefined;
  }
}

function problemsOf(issues: z.core.$ZodIssue[], parent: Path = []): Problem[] {
  // A misspelt key also leaves the right one missing, which is not worth saying.
  const misspelt = new Set(issues.flatMap((each) => (each.code === 'unrecognized_keys' ? each.path.join() : [])));
  return issues.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    if (issue.code === 'custom' && misspelt.has(issue.path.join())) return [];
    if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => ({ ...issue, path: [...path, key] }));
    // The alternative that got inside the value is the one the user meant.
    const gotInside = (each: z.core.$ZodIssue) => each.path.length > 0 || each.code === 'unrecognized_keys';
    const meant = issue.code === 'invalid_union' && issue.errors.find((branch) => branch.some(gotInside));
    if (meant) return problemsOf(meant, path);
    return [{ path, message: issue.input === null ? `has no value; ${issue.message}` : issue.message }];
  });
}

function repeatedWarehouses({ warehouses }: Config): Problem[] {
  const places = warehouses.map((each) => [each.workgroup, each.cluster, each.region, each.roleArn].join());
  const firstAt = new Map(places.map((place, index) => [place, index] as const).reverse());
  return places.flatMap((place, index) =>
    firstAt.get(place) !== index ? [{ path: ['warehouses', index], message: 'this warehouse is listed twice' }] : [],
  );
}

function unknownCalendars(config: Config): Problem[] {
  const places: [Path, string[] | undefined][] = [
    [[], config.holidays],
    ...config.warehouses.flatMap(({ holidays, jobs, tables }, index): typeof places => [
      [['warehouses', index], holidays],
      ...Object.entries(tables).map(([name, table]): (typeof places)[number] => [
        ['warehouses', index, 'tables', name],
        table.holidays,
      ]),
      ...Object.entries(jobs).map(([name, job]): (typeof places)[number] => [
        ['warehouses', index, 'jobs', name],
        job.holidays,
      ]),
    ]),
  ];
  return places.flatMap(([path, names = []]) =>
    names.flatMap((name, index) =>
      Object.hasOwn(config.calendars, name)
        ? []
        : { path: [...path, 'holidays', index], message: 'expected a name under calendars' },
    ),
  );
}

function describePath(path: Path): string {
  const describeKey = (key: PropertyKey) => `.${shorten(printable(withoutAddresses(String(key))), 140)}`;
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : describeKey(step)));
  return steps.join('').slice(1) || 'the file';
}

/** Throws a `UsageError` that gives the file, the line, the key and the accepted forms of each problem, but no value. */
export function parseConfig(text: string, fileName = 'ingest-watch.yml'): Config {
  const { values, placeOf } = readYaml(text, fileName);
  const { data, error } = configSchema.safeParse(values, { error: wordIssue, reportInput: true });
  const crons = impossibleCrons(values, MAX_PROBLEMS_SHOWN + 1).map((path) => ({ path, message: CRON_FORMS }));
  const problems = [
    ...(data ? [...repeatedWarehouses(data), ...unknownCalendars(data)] : problemsOf(error.issues)),
    ...crons,
  ];
  if (data && problems.length === 0) return data;
  const lines = problems
    .slice(0, MAX_PROBLEMS_SHOWN)
    .map(({ path, message }) => `${placeOf(path)}: ${describePath(path)}: ${message}`);
  const atLeast = crons.length > MAX_PROBLEMS_SHOWN ? 'at least ' : '';
  if (problems.length > lines.length) lines.push(`${fileName}: and ${atLeast}${problems.length - lines.length} more`);
  throw errorOfLines(lines, UsageError);
}

import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type * as z from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { type Config, configSchema } from './schema.ts';

type Path = PropertyKey[];
type Problem = { path: Path; message: string };

const MAX_PROBLEMS_SHOWN = 20;
const KIND_WORDS: Record<string, string> = {
  object: 'keys and values',
  record: 'names, each with its settings',
  array: 'a list, such as [a, b]',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return `expected ${KIND_WORDS[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value') return `expected ${issue.values.join(' or ')}`;
  if (issue.code !== 'unrecognized_keys') return undefined;
  const { shape = {} } = issue.inst as { shape?: object };
  return `unknown key; the keys here are ${Object.keys(shape).join(', ')}`;
}

function problemsOf(issue: z.core.$ZodIssue, parent: Path = []): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => ({ ...issue, path: [...path, key] }));
  // The alternative that got inside the value is the one the user meant.
  const gotInside = (each: z.core.$ZodIssue) => each.path.length > 0 || each.code === 'unrecognized_keys';
  const meant = issue.code === 'invalid_union' && issue.errors.find((branch) => branch.some(gotInside));
  return meant ? meant.flatMap((inner) => problemsOf(inner, path)) : [{ path, message: issue.message }];
}

function repeatedWarehouses({ warehouses }: Config): Problem[] {
  const places = warehouses.map((each) => [each.workgroup, each.cluster, each.region, each.roleArn].join());
  return places.flatMap((place, index) =>
    places.indexOf(place) < index ? [{ path: ['warehouses', index], message: 'this warehouse is listed twice' }] : [],
  );
}

/** Where a key is written or, if it is missing, where its parent is. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}

function describePath(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').slice(1) || 'the file';
}

/** Throws a `UsageError` that gives the file, the line, the key and the accepted forms of each problem. */
export function parseConfig(text: string, fileName = 'ingest-watch.yml'): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const at = (offset: number) => `${fileName}:${lineCounter.linePos(offset).line}`;

  const [syntax] = document.errors;
  if (syntax) throw new UsageError(`${at(syntax.pos[0])}: not valid YAML: ${syntax.message}`);
  let values: unknown;
  try {
    values = document.toJS();
  } catch (error) {
    throw new UsageError(
      `${fileName}: not valid YAML: ${messageOf(error)}. Put a pattern that starts with * in quotes.`,
    );
  }

  const { data, error } = configSchema.safeParse(values, { error: wordIssue });
  const problems = data ? repeatedWarehouses(data) : error.issues.flatMap((issue) => problemsOf(issue));
  if (data && problems.length === 0) return data;
  const lines = problems
    .slice(0, MAX_PROBLEMS_SHOWN)
    .map(({ path, message }) => `${at(offsetOf(document, path))}: ${describePath(path)}: ${message}`);
  throw new UsageError(lines.join('\n'));
}

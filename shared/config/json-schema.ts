import * as z from 'zod';
import { configSchema } from './schema.ts';

type Node = z.core.JSONSchema.BaseSchema;

/** Refinements do not carry over, so the pairs of which exactly one is needed are said again. */
const EITHER_OR = [
  ['workgroup', 'cluster'],
  ['every', 'cron'],
];

function finish(node: Node): Node {
  const { mayBeEmpty, ...finished } = node;
  const properties = node.properties ?? {};
  if (mayBeEmpty) Object.assign(finished, { type: [node.type, 'null'] });
  if (node.required) finished.required = node.required.filter((key) => !(properties[key] as Node).mayBeEmpty);
  const pair = EITHER_OR.find((keys) => keys.every((key) => key in properties));
  if (pair) finished.oneOf = pair.map((key) => ({ required: [key] }));
  if ('dbUser' in properties) {
    finished.dependencies = { dbUser: { required: ['cluster'], not: { required: ['secretArn'] } } };
  }
  return finished;
}

/** The JSON Schema of the file as it is written, for editors. Only loading checks ranges of durations, zones and dates. */
export function configJsonSchema(): string {
  const schema = { title: 'ingest-watch.yml', ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }) };
  return JSON.stringify(schema, (_key, node) => (typeof node?.type === 'string' ? finish(node) : node), 2);
}

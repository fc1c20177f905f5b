import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { messageOf, UsageError } from '../core/errors.ts';
import { excessOfAliases, excessOfText, type Slip } from './size.ts';

export type Path = PropertyKey[];

export interface YamlFile {
  values: unknown;
  /** `file:line` of a key or, if it is missing, of its parent. */
  placeOf(path: Path): string;
}

/** Enough for every job of a large fleet to share settings through one. */
const MAX_ALIASES = 5000;
const PARSING = { prettyErrors: false, merge: true, stringKeys: true, uniqueKeys: false, logLevel: 'error' } as const;
const WEBHOOK = /hooks\.slack(-gov)?\.com|\/services\/T\w+\/B\w+/i;
const PASTED_WEBHOOK =
  'this is a Slack webhook, which is a secret. Put it in an SSM parameter, and give the name of that, ' +
  'such as /ingest-watch/slack, as slack.webhookParameter';

/** An address may hold a key, and errors end up in build logs. */
export function withoutAddresses(text: string): string {
  return text.replace(/\S+/g, (word) => (/https?:\/\/|hooks\.slack|\/services\//i.test(word) ? '(an address)' : word));
}

/** Undoes what old editors and copying from a web page do. Every line stays where it was. */
function tidy(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/[\u00a0\u202f]/g, ' ')
    .replace(/^```\w* *$/gm, '');
}

/** What is valid YAML but cannot be what was meant. */
function slipsIn(document: Document): Slip[] {
  const slips: Slip[] = [];
  visit(document, {
    Scalar(_key, { value, type, range }) {
      const [text, offset] = [String(value), range?.[0] ?? 0];
      if (WEBHOOK.test(text)) slips.push([offset, PASTED_WEBHOOK]);
      else if (type === 'PLAIN' && /^[“”‘’„]/.test(text)) slips.push([offset, 'curly quotes; use " instead']);
    },
    // The library's own search for repeated keys takes quadratic time.
    Map(_key, { items }) {
      const names = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        const name = String(key.source);
        if (names.has(name)) slips.push([key.range?.[0] ?? 0, `${withoutAddresses(name)}: this key is repeated`]);
        names.add(name);
      }
    },
  });
  return slips;
}

function aliasSlips(document: Document): Slip[] {
  const slips: Slip[] = [];
  const anchors = new Set<string | undefined>();
  let aliases = 0;
  visit(document, {
    Value: (_key, { anchor }) => void anchors.add(anchor),
    Alias(_key, { source, range }) {
      const offset = range?.[0] ?? 0;
      if (++aliases > MAX_ALIASES) slips.push([offset, `over the limit of ${MAX_ALIASES} aliases`]);
      else if (!anchors.has(source)) slips.push([offset, 'no such anchor; put a pattern that starts with * in quotes']);
    },
  });
  return slips;
}

function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}

/** Throws a `UsageError` with the file and the line of the first thing that is wrong. */
export function readYaml(text: string, fileName: string): YamlFile {
  const tidied = tidy(text);
  const excess = excessOfText(tidied);
  if (excess) throw new UsageError(`${fileName}:${tidied.slice(0, excess[0]).split('\n').length}: ${excess[1]}`);
  const lineCounter = new LineCounter();
  const document = parseDocument(tidied, { ...PARSING, lineCounter });
  const at = (offset: number) => `${fileName}:${lineCounter.linePos(offset).line}`;

  const [syntax] = document.errors;
  if (syntax) {
    const cause = syntax.code === 'MULTIPLE_DOCS' ? 'a second document starts here' : syntax.message;
    throw new UsageError(`${at(syntax.pos[0])}: not valid YAML: ${withoutAddresses(cause)}`);
  }
  const slip = slipsIn(document)[0] ?? aliasSlips(document)[0] ?? excessOfAliases(document);
  if (slip) throw new UsageError(`${at(slip[0])}: ${slip[1]}`);
  try {
    const values = document.toJS({ maxAliasCount: 2 * MAX_ALIASES });
    return { values, placeOf: (path) => at(offsetOf(document, path)) };
  } catch (error) {
    throw new UsageError(`${fileName}: not valid YAML: ${withoutAddresses(messageOf(error))}`);
  }
}

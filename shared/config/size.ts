import { CST, type Document, isAlias, isCollection, isNode, isPair, Lexer, type Node } from 'yaml';

/** Where in the text, and what is wrong there. */
export type Slip = [offset: number, message: string];

/** The parser takes up to a kilobyte for each, so a file within the limit on bytes could still exhaust memory. */
const MAX_TOKENS = 150_000;
const MAX_TEXT_LENGTH = 4096;
const MAX_DEPTH = 32;
const MAX_INDENT = 256;
/** With every alias written out. */
const MAX_VALUES = 200_000;

const MARKS = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

/** The first limit that the text passes. It is found without building anything. */
export function excessOfText(text: string): Slip | undefined {
  let [offset, tokens, depth, onLine] = [0, 0, 0, 0];
  for (const token of new Lexer().lex(text)) {
    if (MARKS.includes(token)) continue;
    const type = CST.tokenType(token) ?? '';
    if (type.startsWith('flow-')) depth = Math.max(0, depth + (type.endsWith('-start') ? 1 : -1));
    onLine = type === 'newline' ? 0 : onLine + Number(type === 'seq-item-ind' || type === 'explicit-key-ind');
    if (type !== 'space' && ++tokens > MAX_TOKENS) {
      return [offset, `over the limit of ${MAX_TOKENS} keys, values, punctuation marks and line ends`];
    }
    if (depth + onLine > MAX_DEPTH) return [offset, `nested over the limit of ${MAX_DEPTH} levels`];
    if (type === 'space' && text[offset - 1] === '\n' && token.length > MAX_INDENT) {
      return [offset, `indented over the limit of ${MAX_INDENT} spaces`];
    }
    if (token.length > MAX_TEXT_LENGTH && type !== 'comment') {
      return [offset, `a key or value is over the limit of ${MAX_TEXT_LENGTH} characters`];
    }
    offset += token.length;
  }
  return undefined;
}

/** A few aliases of a large value stand for a huge one. */
export function excessOfAliases({ contents }: Document): Slip | undefined {
  const anchored = new Map<string, number>();
  let total = 0;
  let excess: Slip | undefined;
  function add(node: Node, size: number): void {
    total += size;
    if (total <= MAX_VALUES) return;
    excess ??= [node.range?.[0] ?? 0, `over the limit of ${MAX_VALUES} keys and values, with each alias written out`];
  }
  function walk(node: unknown): void {
    if (isPair(node)) for (const part of [node.key, node.value]) walk(part);
    if (!isNode(node) || excess) return;
    const before = total;
    // An alias inside its own anchor has no end.
    if (node.anchor) anchored.set(node.anchor, Infinity);
    add(node, isAlias(node) ? (anchored.get(node.source) ?? 1) : 1);
    if (isCollection(node)) for (const item of node.items) walk(item);
    if (node.anchor) anchored.set(node.anchor, total - before);
  }
  walk(contents);
  return excess;
}

import { unescape as percentDecode } from 'node:querystring';
import { groupBy } from '../group-by.ts';

const COLUMN_WIDTH = 256;

/** Whether a value fills Redshift's 256-byte column. The cut may have fallen inside a character or after a space. */
export function mayBeCut(text: string): boolean {
  const bytes = Buffer.byteLength(text);
  return bytes > COLUMN_WIDTH - 4 && (bytes <= COLUMN_WIDTH || text.length === COLUMN_WIDTH);
}

/** The keys that a name in Redshift's views may stand for. Whether they are URL-encoded there is not documented. */
export function spellings(name: string): string[] {
  return /[%+]/.test(name) ? [name, percentDecode(name.replaceAll('+', ' ')), percentDecode(name)] : [name];
}

export function isCutFrom(name: string, key: string): boolean {
  // An escape that the cut went through cannot be decoded, and spoils the character it belongs to.
  const stems = [name, name.replace(/(%[c-f][\da-f](%[89ab][\da-f]){0,2})?(%[\da-f]?)?$/i, '')];
  return mayBeCut(name) && stems.flatMap(spellings).some((stem) => key.startsWith(stem));
}

type Keyed = { key: string; etag?: string };

/** Makes a look-up of the file that a name in Redshift's record stands for, be it encoded, cut or trimmed. */
export function fileFinder<File extends Keyed>(files: Map<string, File>): (named: Keyed) => File | undefined {
  let byEtag: Map<string | undefined, File[]> | undefined;
  return ({ key: name, etag }) => {
    const spelled = spellings(name).flatMap((key) => files.get(key) ?? []);
    const exact = spelled.find((file) => file.etag === etag) ?? spelled[0];
    if (exact) return exact;
    byEtag ??= groupBy(files.values(), (file) => file.etag);
    const candidates = etag === undefined && mayBeCut(name) ? [...files.values()] : (byEtag.get(etag) ?? []);
    const found = candidates.find((file) => file.key.trimEnd() === name || isCutFrom(name, file.key));
    return found && files.get(found.key);
  };
}

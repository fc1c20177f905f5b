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

type Keyed = { key: string; etag?: string; listed?: true };

/** A file's key or, while only a cut name is known of it, that and its content, since several files may share one. */
export function identityOf({ key, etag, listed }: Keyed): string {
  return listed || !mayBeCut(key) ? key : `${key} ${etag}`;
}

/**
 * Makes a look-up of the file that a name in Redshift's record stands for, be it encoded, cut or trimmed.
 * It follows later changes to the entries of `files`, whose keys are keys of S3 or identities.
 */
export function fileFinder<File extends Keyed>(files: Map<string, File>): (named: Keyed) => File | undefined {
  let byEtag: Map<string | undefined, [string, File][]> | undefined;
  return (named) => {
    const { key: name, etag } = named;
    const spelled = [identityOf(named), ...spellings(name)].flatMap((key) => files.get(key) ?? []);
    const exact = spelled.find((file) => file.etag === etag) ?? spelled[0];
    if (exact) return exact;
    byEtag ??= groupBy(files, ([, file]) => file.etag);
    const candidates = etag === undefined && mayBeCut(name) ? [...files] : (byEtag.get(etag) ?? []);
    const fitting = candidates.filter(([, { key }]) => key.trimEnd() === name || isCutFrom(name, key));
    return fitting.flatMap(([identity]) => files.get(identity) ?? [])[0];
  };
}

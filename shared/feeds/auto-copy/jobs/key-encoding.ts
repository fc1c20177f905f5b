import { unescape as percentDecode } from 'node:querystring';
import { crc32 } from 'node:zlib';
import { groupBy } from '../../../core/group-by.ts';

export const COLUMN_BYTES = 256;
/** What is left of a cut name that was all escapes, without the last character, once it is decoded. */
const SHORTEST_STEM_BYTES = 78;

/** Whether a value fills Redshift's 256-byte column. The cut may have fallen inside a character or after a space. */
export function mayBeCut(text: string): boolean {
  const bytes = Buffer.byteLength(text);
  return bytes > COLUMN_BYTES - 4 && (bytes <= COLUMN_BYTES || text.length === COLUMN_BYTES);
}

/** The keys that a name in Redshift's views may stand for. Whether they are URL-encoded there is not documented. */
export function possibleKeys(name: string): string[] {
  return /[%+]/.test(name) ? [name, percentDecode(name.replaceAll('+', ' ')), percentDecode(name)] : [name];
}

/** The other names that Redshift's views may give a key: encoded, or without the spaces at its end. */
export function otherNames(key: string): string[] {
  if (!/[^\w./-]/.test(key)) return [];
  const encoded = encodeURIComponent(key).replaceAll('%2F', '/');
  const asInEvents = new URLSearchParams({ key }).toString().slice('key='.length).replaceAll('%2F', '/');
  return [...new Set([key.trimEnd(), encoded, encoded.replaceAll('%20', '+'), asInEvents])].filter(
    (name) => name !== key,
  );
}

/** What the keys begin with that a name which was cut short may stand for. */
export function cutStems(name: string): string[] {
  // An escape that the cut went through cannot be decoded, and spoils the character it belongs to.
  return [name, name.replace(/(%[c-f][\da-f](%[89ab][\da-f]){0,2})?(%[\da-f]?)?$/i, '')].flatMap(possibleKeys);
}

export function isCutFrom(name: string, key: string): boolean {
  return mayBeCut(name) && cutStems(name).some((stem) => key.startsWith(stem));
}

/** Enough of an ETag to tell other content from the same. */
export function crcOfEtag(etag: string): number {
  return crc32(etag.replaceAll('"', ''));
}

export type Keyed = { key: string; etagCrc?: number; listed?: true };

/** A file's key or, while only a cut name is known of it, that and its content, since several files may share one. */
export function identityOf({ key, etagCrc, listed }: Keyed): string {
  return listed || !mayBeCut(key) ? key : `${key} ${etagCrc}`;
}

/** Those whose keys the record may show trimmed or cut. Encoding makes a key up to three times as long. */
function* inexactlyNamed<File extends Keyed>(files: Map<string, File>): Generator<[string, File]> {
  for (const entry of files) {
    const { key } = entry[1];
    if (key !== key.trimEnd() || Buffer.byteLength(key) >= SHORTEST_STEM_BYTES) yield entry;
  }
}

/**
 * Makes a look-up of the file that a name in Redshift's record stands for, be it encoded, cut or trimmed.
 * It follows later changes to the entries of `files`, whose keys are keys of S3 or identities.
 */
export function fileFinder<File extends Keyed>(files: Map<string, File>): (named: Keyed) => File | undefined {
  let byEtag: Map<number | undefined, [string, File][]> | undefined;
  return (named) => {
    const { key: name, etagCrc } = named;
    const matching = [identityOf(named), ...possibleKeys(name)].flatMap((key) => files.get(key) ?? []);
    const exact = matching.find((file) => file.etagCrc === etagCrc) ?? matching[0];
    if (exact) return exact;
    byEtag ??= groupBy(inexactlyNamed(files), ([, file]) => file.etagCrc);
    const candidates = etagCrc === undefined && mayBeCut(name) ? [...files] : (byEtag.get(etagCrc) ?? []);
    const fitting = candidates.filter(([, { key }]) => key.trimEnd() === name || isCutFrom(name, key));
    return fitting.flatMap(([identity]) => files.get(identity) ?? [])[0];
  };
}

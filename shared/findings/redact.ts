import { shorten } from '../text.ts';

const REMOVED = '[removed]';

/** The words of Redshift's load errors. Any other word may have come from a row. */
const VOCABULARY = new Set(
  `a access an and are array at bad be between bigint blank boolean bucket but by byte bytes can cannot char character
  characters code codepoints column columns contains converting csv data date ddl decimal delimiter denied digit does
  double empty encoding end error escape exceed exceeded exceeds expected extra failed field file float for format
  formatted formatting found from has hex in incompatible input integer invalid is json jsonpath key large length line
  location long malformed max maximum member mismatch missing more multibyte must newline no not null number numeric
  object of only or orc out overflow parquet parse parsing pos precision quote range record row s3 scan schema sequence
  size smallint specified spectrum string super supported table terminator the time timestamp to too try type unexpected
  unknown unmatched unsupported using utf-8 utf8 valid value values varchar with`.split(/\s+/),
);

/** From the first quote to the last, since a value may hold quotes of its own; to the end if the message was cut. */
const QUOTED = /['"`](?:.*['"`](?=[,.;:)\]\s]|$)|.*)/s;

/** Keeps only words known to be Redshift's own, so that no form of message can carry a row's value out. */
export function withoutRowValues(message: string): string {
  const words = message
    .replace(/, Pos \d+/, '')
    .replace(QUOTED, ' ? ')
    .split(/\s+/)
    .filter((word) => !/^[,.;:-]*$/.test(word))
    .map((word) => (VOCABULARY.has(word.toLowerCase().replace(/^\(|(\(s\))?[,.:)]*$/g, '')) ? word : REMOVED));
  return words.filter((word, index) => word !== REMOVED || words[index - 1] !== REMOVED).join(' ');
}

const QUOTED_NAME =
  /\b(?:attribute|bucket|column|database|integration|relation|role|schema|table|type)s?:? ?(?:(['"`])[^'"`]*\1\.?)+/gi;
const BRACKETED_VALUE = /(\b(?:values?|rows?|keys?)\b[:=]?\s*(?=[([{][^s])|\)=)[([{].*[)\]}]/gis;

/**
 * For messages whose words are not known beforehand. From the first quotation that is not introduced as a name, all
 * goes, since a value may hold quotes of its own.
 */
export function withoutQuotedValues(message: string): string {
  const names = message.replace(QUOTED_NAME, (name) => '_'.repeat(name.length));
  const start = names.search(/(?<![\p{L}\p{N}])['"`]/u);
  const cleaned = start < 0 ? message : message.slice(0, start) + message.slice(start).replace(QUOTED, REMOVED);
  return shorten(cleaned.replace(BRACKETED_VALUE, `$1${REMOVED}`), 512);
}

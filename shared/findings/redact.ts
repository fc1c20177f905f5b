import { shorten } from '../text.ts';

const REMOVED = '[removed]';

/** From the first quote to the last, since a value may hold quotes of its own; to the end if the message was cut. */
const QUOTED = /['"`](?:.*['"`](?=[,.;:)\]\s]|$)|.*)/s;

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

import { allowedText, type Shape, shapeOf } from './allow-list.ts';

/** Why a table or an integration does not replicate. AWS publishes few wordings. The first that fits wins. */
const CAUSES = {
  duplicates: { phrases: [/duplicated? (?:rows?|records?|(?:primary )?keys?|values?|entry|entries)/, /duplicates/] },
  'no-primary-key': {
    phrases: [
      /(?:has no|no|missing|without|lacks?|(?:does not|doesn't|do not|don't) have|requires?)(?: a| the)? primary keys?/,
      /primary keys? (?:is |are )?(?:missing|required|not found|not defined)/,
    ],
  },
  'attribute-name': {
    phrases: [
      /(?:attribute|column|table|key) names?(?: length)? (?:is |are )?(?:too long|longer than|exceed(?:s|ed)?)/,
      /127 characters?/,
    ],
  },
  'attribute-size': {
    phrases: [/attribute(?: value| size)? (?:is )?(?:too large|larger than|exceed(?:s|ed)?)(?: 64 ?KB)?/],
  },
  'value-too-long': {
    phrases: [
      /(?:length|size) (?:limit )?(?:is |was )?exceed(?:s|ed)(?: DDL length)?/,
      /exceed(?:s|ed)(?: the)?(?: max(?:imum)?| allowed| supported| column)* (?:length|size)/,
      /(?:value|data|string) (?:is )?too (?:long|large)/,
      /65,?535 bytes/,
      /64 ?KB/,
    ],
  },
  'invalid-characters': {
    phrases: [/(?:invalid|bad)(?: or unsupported)? (?:UTF-?8(?: codepoints?| characters?)?|characters?)/],
  },
  'unsupported-type': {
    phrases: [/unsupported (?:data |column )?types?/, /(?:data |column )?types? (?:is |are )?(?:not |un)supported/],
  },
  memory: { phrases: [/alloc\(\d{1,12},Mt[a-z]{1,30}\)/, /out of memory/, /insufficient memory/] },
  'source-deleted': {
    phrases: [/source(?: table| database| cluster)? (?:was deleted|has been deleted|does not exist|was not found)/],
  },
  'point-in-time-recovery': { phrases: [/point.in.time recovery/, /PITR/] },
  authorization: {
    phrases: [/authorization failed/, /not authorized/, /access (?:was |is )?denied/, /permissions have been revoked/],
  },
  'too-many-tables': { phrases: [/number of tables and schemas exceeds?/] },
  restored: { phrases: [/restore (?:from recovery point )?was invoked/, /not available in the restored snapshot/] },
  parameter: {
    phrases: [
      /enable_case_sensitive_identifier|cdc_insert_enabled|binlog_(?:format|transaction_compression|row_value_options)/,
      /parameters on the source(?: Aurora)? DB cluster are misconfigured/,
    ],
  },
  filter: { phrases: [/unable to parse integration filter/] },
  internal: { phrases: [/internal error/] },
} satisfies Record<string, Shape>;

export type Cause = keyof typeof CAUSES;

/** These name no cause. The first shows that the names beside it are names, and a restore's verdict reads the second. */
const SHAPES = {
  ...CAUSES,
  frame: { phrases: [/cannot replicate/, /replication failed/] },
  snapshot: { phrases: [/snapshot/, /recovery point/] },
};

/** An error's code is words too, such as MISSING_PRIMARY_KEY. */
export function causeOf(message: string | undefined, code = ''): Cause | undefined {
  return shapeOf(message ?? '', CAUSES) ?? shapeOf(code.replaceAll('_', ' '), CAUSES);
}

/** What may be stored and shown of a table's reason, or of an integration's error. */
export function allowedReason(message: string | undefined): string | undefined {
  return allowedText(message, SHAPES);
}

export function allowedErrorCode(code = ''): string {
  return /^[A-Za-z][\w.-]{0,79}$|^\d{1,5}$/.test(code) ? code : 'UNKNOWN';
}

/** A table may be called anything, "no primary key" included, and Redshift need not put its name in quotes. */
export function withoutOwnName(reason: string, schema: string, table: string): string {
  const name = `${schema}.${table}`;
  const spellings = [`'${name}'`, `"${name}"`, `'${schema}'.'${table}'`, `"${schema}"."${table}"`, name];
  const withoutName = spellings.reduce(
    (text, spelling) => text.replaceAll(spelling, '*'.repeat(spelling.length)),
    reason,
  );
  return ['Table', 'table'].reduce((text, word) => text.replaceAll(`${word} ${table} `, `${word} * `), withoutName);
}

const NO_DUPLICATES =
  /\b(?:no duplicates?|duplicate[sd]?(?: rows?| records?| keys?)? (?:(?:was|were|has been|have been) (?:\w+ly )?)?(?:resolved|remediated|removed))\b/gi;

/**
 * A `Synced` table shows duplicates only in its reason, whose wording is not published. So any mention counts, but
 * for one that plainly says that they are gone.
 */
export function tellsOfDuplicates(reason: string): boolean {
  const isMended = /\b(?:and|was|were|has been|have been) (?:\w+ly )?(?:resolved|remediated|removed)\W*$/i.test(reason);
  return !isMended && /(?<![\w'"`.])duplicate[sd]?\b/i.test(reason.replace(NO_DUPLICATES, ''));
}

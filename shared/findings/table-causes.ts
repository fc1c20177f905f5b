interface TableCause {
  /** Words in order, in lower case. AWS publishes no reasons and rewords them, so the match is loose. */
  patterns: string[][];
  label: string;
  fix: string;
  /** What to run in Redshift after the fix, following `ALTER DATABASE … INTEGRATION`. `TABLES` stands for the names. */
  statements: string[];
}

const REFRESH = 'REFRESH TABLES';

/** The first that matches wins. */
export const TABLE_CAUSES: Record<string, TableCause> = {
  duplicates: {
    patterns: [['duplicate']],
    label: 'duplicate rows',
    fix: 'Refresh the tables, or set AUTO_REMEDIATION to have Redshift do so.',
    statements: ['REFRESH REMEDIABLE TABLES'],
  },
  'no-primary-key': {
    patterns: [['primary', 'key']],
    label: 'no primary key',
    fix: 'Add a primary key at the source, and the table resyncs by itself. The refresh is for when it does not.',
    statements: [REFRESH],
  },
  'attribute-name': {
    patterns: [['attribute name'], ['name', '127']],
    label: 'a DynamoDB attribute name over 127 characters',
    fix: 'Shorten the name in the source items, then refresh.',
    statements: [REFRESH],
  },
  'attribute-size': {
    patterns: [
      ['attribute', '64'],
      ['attribute', 'size'],
      ['attribute', 'large'],
      ['64', 'kb'],
    ],
    label: 'a DynamoDB attribute over 64 KB',
    fix: 'Shrink the attribute in the source items, or accept that long values are cut, then refresh.',
    statements: ['SET TRUNCATECOLUMNS = TRUE', REFRESH],
  },
  'value-too-long': {
    patterns: [['65535'], ['65,535'], ['too long'], ['length', 'exceed'], ['exceed', 'length'], ['exceed', 'size']],
    label: 'a value over 65,535 bytes',
    fix: 'Shorten the value at the source, or accept that long values are cut, then refresh.',
    statements: ['SET TRUNCATECOLUMNS = TRUE', REFRESH],
  },
  'invalid-characters': {
    patterns: [['invalid', 'char'], ['utf']],
    label: 'invalid characters',
    fix: 'Mend the text at the source, or accept that bad characters become "?", then refresh.',
    statements: ['SET ACCEPTINVCHARS = TRUE', REFRESH],
  },
  'unsupported-type': {
    patterns: [
      ['data', 'type'],
      ['unsupported', 'type'],
      ['type', 'not supported'],
    ],
    label: 'an unsupported column type',
    fix: "Leave the table out in the integration's filter, or drop the column at the source and refresh.",
    statements: [REFRESH],
  },
  'source-deleted': {
    patterns: [
      ['source', 'deleted'],
      ['deleted', 'source'],
      ['source', 'not exist'],
      ['source', 'not found'],
    ],
    label: 'its source was deleted',
    fix: 'What was replicated stays readable. Restore the source and refresh; if the integration failed, recreate it.',
    statements: [REFRESH],
  },
};

const OTHER: TableCause = {
  patterns: [],
  label: 'another cause',
  fix: "Mend what Redshift's reason describes, then refresh.",
  statements: [REFRESH],
};

export function tableCause(key: string): TableCause {
  return TABLE_CAUSES[key] ?? OTHER;
}

/** The same match that SQL makes on a table's reason, for an integration's errors. */
export function causeOfText(text: string): string | undefined {
  const plain = text.toLowerCase().replaceAll('_', ' ');
  const matches = (words: string[]) => new RegExp(words.join('.*'), 's').test(plain);
  return Object.entries(TABLE_CAUSES).find(([, cause]) => cause.patterns.some(matches))?.[0];
}

import type { Cause } from '../../aws-text/table-reasons.ts';

interface Advice {
  label: string;
  fix: string;
  /** What follows `ALTER DATABASE … INTEGRATION SET`, if the fix has a setting. */
  setting?: string;
  /** A refresh does not help. */
  needsNewIntegration?: true;
  /** It stops single tables, and leaves the rest of the integration alone. */
  ofTables?: true;
}

const ANEW = 'then delete the integration and create it again.';

/** The fixes are those of AWS's troubleshooting pages and event messages. */
const ADVICE: Record<Cause, Advice> = {
  duplicates: {
    label: 'duplicate rows',
    fix: 'Refresh the tables, or set AUTO_REMEDIATION to have Redshift do so.',
    ofTables: true,
  },
  'no-primary-key': {
    label: 'no primary key',
    fix: 'Add a primary key at the source, and the table resyncs by itself. The refresh is for when it does not.',
    ofTables: true,
  },
  'attribute-name': {
    label: 'a name that is too long',
    fix: `Redshift takes table and attribute names of up to 127 characters. Shorten the name at the source, ${ANEW}`,
    needsNewIntegration: true,
  },
  'attribute-size': {
    label: 'an attribute that is too large',
    fix: 'Shrink the attribute in the source items, or accept that long values are cut, then refresh.',
    setting: 'TRUNCATECOLUMNS = TRUE',
    ofTables: true,
  },
  'value-too-long': {
    label: 'a value that is too long',
    fix: 'Shorten the value at the source, or accept that long values are cut, then refresh.',
    setting: 'TRUNCATECOLUMNS = TRUE',
    ofTables: true,
  },
  'invalid-characters': {
    label: 'invalid characters',
    fix: 'Mend the text at the source, or accept that bad characters become "?", then refresh.',
    setting: 'ACCEPTINVCHARS = TRUE',
    ofTables: true,
  },
  'unsupported-type': {
    label: 'an unsupported column type',
    fix: "Leave the table out in the integration's filter, or drop the column at the source and refresh.",
    ofTables: true,
  },
  memory: {
    label: 'Redshift could not allocate memory',
    fix: 'Give the warehouse more capacity (on Serverless, more base RPUs), then refresh.',
    ofTables: true,
  },
  'source-deleted': {
    label: 'its source was deleted',
    fix: 'What was replicated stays readable. Restore the source and refresh; if the integration failed, recreate it.',
  },
  'point-in-time-recovery': {
    label: 'point-in-time recovery at the source',
    fix: 'Turn on point-in-time recovery for the DynamoDB table, then refresh all tables.',
  },
  authorization: {
    label: 'access was refused',
    fix: `Check the warehouse's authorized sources and the policy of any KMS key. If it stays down, ${ANEW}`,
  },
  'too-many-tables': {
    label: 'too many tables or schemas',
    fix: `Narrow the filter or the source, ${ANEW}`,
    needsNewIntegration: true,
  },
  restored: {
    label: 'the warehouse was restored',
    fix: 'Restore a snapshot that has the integration, or delete the integration and create it again.',
    needsNewIntegration: true,
  },
  parameter: {
    label: 'a parameter is wrong',
    fix: `Mend the parameter, reboot if it is the source's, ${ANEW}`,
    needsNewIntegration: true,
  },
  filter: { label: 'the filter does not parse', fix: "Mend the syntax of the integration's filter." },
  internal: { label: 'an internal error of AWS', fix: 'If it lasts, ask AWS Support.' },
};

const OTHER: Advice = {
  label: 'no known cause',
  fix: "The SELECT shows Redshift's reason, which may hold a row's values and so is not passed on. Mend that, then refresh.",
};

export function tableCause(cause: string): Advice {
  return Object.hasOwn(ADVICE, cause) ? ADVICE[cause as Cause] : OTHER;
}

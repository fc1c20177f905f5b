import {
  type Assessment,
  clear,
  firing,
  inconclusive,
  notApplicable,
  unknown,
  withMending,
} from '../../../core/finding.ts';
import { LONGEST_UNVERIFIED_MS } from '../../../core/limits.ts';
import { DAY_MS, describeSpan, describeTime, isoTime } from '../../../core/time.ts';
import { type Asked, orAccept } from './asked.ts';

/** An idle workgroup gets a look a day, and none for a table that nobody declared. */
const LONGEST_UNSEEN_MS = { declared: LONGEST_UNVERIFIED_MS, undeclared: 2 * DAY_MS };

export function sourceSilent(asked: Asked): Assessment {
  const { context, table, subject, settings, readAt, read, acceptedThrough } = asked;
  const { expected, mayBeSilent } = table.patterns ?? {};
  if (settings.expect === 'none')
    return notApplicable('source-silent', subject, 'The configuration expects no loads at any particular time.');
  const staged =
    table.stagedIn &&
    `COPYs fill ${table.stagedIn}, and a merge from there cannot be seen. If that is how it is loaded, declare "${table.stagedIn}" in its place.`;
  if (!expected && table.lastLoadAt === undefined)
    return unknown(
      'source-silent',
      subject,
      `No COPY into it is on record. ${staged ?? 'Its name is database.schema.table.'}`,
    );
  if (!expected) return inconclusive('source-silent', subject, 'Its rhythm is not known yet.', read);
  if (mayBeSilent)
    return unknown(
      'source-silent',
      subject,
      `No COPY into it is on record since ${describeTime(table.recordFrom ?? readAt)}. Redshift keeps seven days, so whether the last one that was due came before that is not known.`,
    );
  const { source, words, dueAt, pin, silent } = expected;
  if (!silent || acceptedThrough >= readAt) {
    const isUnseen =
      !silent && context.now - dueAt > LONGEST_UNSEEN_MS[settings.isDeclared ? 'declared' : 'undeclared'];
    if (isUnseen)
      return unknown(
        'source-silent',
        subject,
        `A load was due by ${describeTime(dueAt)}, and SQL has not looked since. \`check\` looks now.`,
      );
    return withMending(clear('source-silent', subject, read), { cures: [table.lastLoadAt] });
  }
  if (table.runningSince) return inconclusive('source-silent', subject, 'A COPY is running.', read);
  const { lastLoadAt } = table;
  const quiet =
    lastLoadAt === undefined
      ? 'No COPY into it is on record'
      : `No completed COPY is on record for ${describeSpan(readAt - lastLoadAt)}`;
  return firing('source-silent', subject, {
    severity: source === 'declared' ? 'critical' : 'warning',
    since: Math.min(dueAt, readAt),
    summary: `${quiet}. One was due by ${describeTime(dueAt)} (${source} rhythm: ${words}).`,
    evidence: { rhythm: words, source, dueAt: isoTime(dueAt), lastLoadAt: lastLoadAt && isoTime(lastLoadAt), pin },
    sharedCause: 'have stopped being loaded',
    nextStep:
      (lastLoadAt === undefined
        ? (staged ??
          'Check that it is named as database.schema.table, and look at its loader. Redshift keeps only seven days of loads.')
        : `Look at the loader that fills it${table.source ? ` from ${table.source}` : ''}.`) +
      orAccept(asked, 'If this load will not come') +
      (source === 'learned' && pin ? ` To make this page, set \`expect: ${pin}\` for it under \`tables:\`.` : ''),
  });
}

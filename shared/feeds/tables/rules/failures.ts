// COPYs that were aborted, or that left rows out.

import { explainLoadError } from '../../../aws-text/load-errors.ts';
import { type Assessment, clear, firing, inconclusive, unknown, withMending } from '../../../core/finding.ts';
import { LONGEST_UNVERIFIED_MS } from '../../../core/limits.ts';
import { nameFirst } from '../../../core/text.ts';
import { describeTime, type Instant, isoTime } from '../../../core/time.ts';
import type { KnownTable } from '../state/state.ts';
import { type Asked, inRows, orAccept } from './asked.ts';
export function describeFailure({ failure }: NonNullable<KnownTable['failing']>): string {
  if (!failure) return '';
  const { file, line, column, code } = failure;
  const where = [line && `line ${line}`, column && `column ${column}`, code && `error ${code}`]
    .filter(Boolean)
    .join(', ');
  const { meaning } = explainLoadError(failure);
  return ` The last was of ${file || 'an unknown source'}${where ? `, at ${where}` : ''}${meaning ? `: ${meaning}` : ''}.`;
}

export const describeAmbiguousAbort = (at: Instant): string =>
  `A COPY into a table of this name was aborted at ${describeTime(at)}, and Redshift does not say in which schema.`;

export function copyFailed(asked: Asked): Assessment {
  const { context, table, subject, settings, readAt, read, acceptedThrough } = asked;
  const { failing, loadedAt, ambiguous: { abortedAt = 0 } = {} } = table;
  if (!failing || failing.lastAt <= acceptedThrough) {
    if (abortedAt > acceptedThrough) return unknown('copy-failed', subject, describeAmbiguousAbort(abortedAt));
    const { untracedFailureAt = context.now } = context.state.copyTables;
    if (settings.isDeclared && context.now - untracedFailureAt > LONGEST_UNVERIFIED_MS) {
      const why = `AWS counted a failed load at ${describeTime(untracedFailureAt)}, and SQL has not looked since.`;
      return unknown('copy-failed', subject, `${why} \`check\` looks now.`);
    }
    return withMending(clear('copy-failed', subject, read), { cures: [loadedAt] });
  }
  if (failing.mayBeMended)
    return unknown(
      'copy-failed',
      subject,
      'A restore has wiped the history that would show whether a failed COPY was mended.',
    );
  if (readAt - failing.since <= settings.thresholds.stall)
    return inconclusive('copy-failed', subject, 'Its loader may yet try again.', read);
  const { file, line, column, code, queryId, message } = failing.failure ?? {};
  const { fix, commands, meaning } = explainLoadError(failing.failure);
  return firing('copy-failed', subject, {
    severity: settings.isDeclared ? 'critical' : 'warning',
    since: failing.since,
    summary: `A COPY was aborted at ${describeTime(failing.since)}, and none has loaded rows since.${describeFailure(failing)}`,
    evidence: { file, line, column, errorCode: code, queryId, message, lastFailedAt: isoTime(failing.lastAt) },
    failures: {
      causes: failing.failure ? [`${code} ${meaning}`] : [],
      // Only the last failure's cause is known, and no load has mended the others.
      mayHaveMore: true,
      // A scratch table may fail all day, and nobody asked to hear of it again.
      newestAt: settings.isDeclared ? failing.lastAt : undefined,
    },
    sharedCause: 'have had COPYs aborted, and none that loaded since',
    nextStep: `${code === undefined ? "Look for the cause in the load's row of SYS_QUERY_HISTORY." : fix} Then have its loader run again: Redshift does not retry a COPY.${orAccept(asked, 'If that data is not needed')}`,
    commands,
  });
}

export function rowsSkipped(asked: Asked): Assessment {
  const { table, subject, read, readAt, acceptedThrough } = asked;
  if (!table.skipped || acceptedThrough >= readAt) return clear('rows-skipped', subject, read);
  const { rows, since } = table.skipped;
  return firing('rows-skipped', subject, {
    since,
    summary: `In the last day, its COPYs completed without ${inRows(rows)} that could not be loaded.`,
    evidence: { rows },
    sharedCause: 'have had rows left out of their COPYs',
    nextStep: `MAXERROR or IGNOREALLERRORS lets a COPY do that. SYS_LOAD_ERROR_DETAIL has each row's file, line and cause. This ends a day after the last such COPY.`,
  });
}

export function notRetried({ table: { unretried }, subject }: Asked): Assessment[] {
  if (!unretried) return [];
  const { total, first, since } = unretried;
  return [
    firing('copy-not-retried', subject, {
      since,
      summary: `Later COPYs have loaded, but none has named ${total === 1 ? 'this source that' : 'these sources that'} failed: ${nameFirst(first, total)}.`,
      evidence: { sources: total, firstSources: first },
      nextStep:
        'A loader may retry under a new name. Look for their rows in the table, and load them if they are missing.',
    }),
  ];
}

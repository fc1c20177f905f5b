import { withDoctorFor } from '../../core/command-line.ts';
import { type Assessment, clear, firing, type Subject } from '../../core/finding.ts';
import { GRANT_CURE, grantStatements } from '../../core/grant.ts';
import { type ReadFailure, seenAt } from '../../core/reading.ts';
import { count, shorten } from '../../core/text.ts';
import type { RuleContext } from './context.ts';

export function cannotSee(context: RuleContext, subject: Subject, failures: ReadFailure[]): Assessment {
  // Each source keeps its failure until it is read again, so having none is a fact of this check.
  if (failures.length === 0) return clear('cannot-see', subject, seenAt(context.now));
  const causes = [...new Set(failures.map((each) => shorten(each.cause.replace(/([^.])$/, '$1.'), 400)))];
  const cures = [...new Set(failures.map((each) => each.cure))];
  const more = causes.length > 2 ? ` ${count(causes.length - 2, 'more source')} could not be read.` : '';
  return firing('cannot-see', subject, {
    since: context.now,
    summary: causes.slice(0, 2).join(' ') + more,
    evidence: { causes },
    nextStep: withDoctorFor(context, cures.slice(0, 3).join(' ')),
    ...(failures.some((each) => each.unreachable) && { unreachable: true }),
    ...(cures.includes(GRANT_CURE) && { commands: grantStatements(context.databaseUser, failures) }),
  });
}

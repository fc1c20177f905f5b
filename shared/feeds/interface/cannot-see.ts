import { withDoctorFor } from '../../core/command-line.ts';
import { type Assessment, clear, firing, type Subject } from '../../core/finding.ts';
import { GRANT_CURE, grantStatements } from '../../core/grant.ts';
import { type Blindness, seenAt } from '../../core/reading.ts';
import { count, shorten } from '../../core/text.ts';
import type { RuleContext } from './context.ts';

export function cannotSee(scene: RuleContext, subject: Subject, blindness: Blindness[]): Assessment {
  // Each source keeps its failure until it is read again, so having none is a fact of this check.
  if (blindness.length === 0) return clear('cannot-see', subject, seenAt(scene.now));
  const causes = [...new Set(blindness.map((each) => shorten(each.cause.replace(/([^.])$/, '$1.'), 400)))];
  const cures = [...new Set(blindness.map((each) => each.cure))];
  const more = causes.length > 2 ? ` ${count(causes.length - 2, 'more source')} could not be read.` : '';
  return firing('cannot-see', subject, {
    since: scene.now,
    summary: causes.slice(0, 2).join(' ') + more,
    evidence: { causes },
    nextStep: withDoctorFor(scene, cures.slice(0, 3).join(' ')),
    ...(blindness.some((each) => each.unreachable) && { unreachable: true }),
    ...(cures.includes(GRANT_CURE) && { commands: grantStatements(scene.databaseUser, blindness) }),
  });
}

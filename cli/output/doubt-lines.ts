import { groupBy } from '../../shared/core/group-by.ts';
import type { Report } from '../../shared/core/report.ts';
import { nameFirst, printable } from '../../shared/core/text.ts';

/** One line for each reason, however many feeds share it. A cause that `cannot-see` gives is not said again. */
export function doubtLines({ doubts, findings }: Report): string[] {
  const told = findings.flatMap(({ code, evidence }) => (code === 'cannot-see' ? evidence.causes : []));
  const untold = doubts.filter(({ why }) => !told.includes(why) && !told.includes(`${why}.`));
  return [...groupBy(untold, ({ why }) => why)].map(([why, sharing]) =>
    printable(`${nameFirst(sharing.map(({ subject }) => subject.name))}: ${why}`),
  );
}

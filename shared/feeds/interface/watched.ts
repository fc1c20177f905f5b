import type { Settings } from '../../config/settings.ts';
import type { KnownIntegration } from '../../core/facts.ts';
import { type Subject, sameSubject } from '../../core/finding.ts';
import type { OperatorActions } from '../../core/operator-actions.ts';
import type { SubjectKind } from '../../core/subject-kinds.ts';
import type { Instant } from '../../core/time.ts';
import { type Dated, newestVersions } from '../../core/versions.ts';
import type { CommonState } from './state.ts';

/** What people have said of the feeds. */
export interface WatchRules {
  settings: Settings;
  operatorActions: OperatorActions;
}

export interface Watched<Feed> {
  /** The newest version of each that was ever seen, whether present or gone. */
  feeds: Feed[];
  /** Named in the configuration and never found. */
  expected: Subject[];
  retired: Subject[];
}

/** A retirement does not cover a namesake that was made after it. */
export function isRetired({ retirements }: OperatorActions, subject: Subject, bornAt: Instant = 0): boolean {
  return retirements.some((each) => sameSubject(each.subject, subject) && each.at >= bornAt);
}

/** Sorts what has been seen, and the names that only the configuration gives, by whether they are retired. */
export function sortWatched<Feed extends { name: string }>(
  kind: SubjectKind,
  operatorActions: OperatorActions,
  { seen, unseen = [], bornAt }: { seen: Feed[]; unseen?: string[]; bornAt(feed: Feed): Instant },
): Watched<Feed> {
  const feeds = seen.filter((feed) => !isRetired(operatorActions, { kind, name: feed.name }, bornAt(feed)));
  const named = unseen.map((name): Subject => ({ kind, name }));
  const [kept, expected] = [new Set(feeds), named.filter((subject) => !isRetired(operatorActions, subject))];
  const retired = seen.flatMap((feed) => (kept.has(feed) ? [] : { kind, name: feed.name }));
  return { feeds, expected, retired: [...retired, ...named.filter((subject) => !expected.includes(subject))] };
}

export function watchedIntegrations(
  { integrations }: CommonState,
  operatorActions: OperatorActions,
): Watched<Dated<KnownIntegration>> {
  return sortWatched('integration', operatorActions, {
    seen: newestVersions(integrations),
    bornAt: (each) => each.firstSeenAt,
  });
}

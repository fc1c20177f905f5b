// What a finding can be about: each kind of feed, an integration, or the warehouse itself.

interface SubjectTraits {
  /** What its alarms are named under. */
  alarmFolder: string;
  /** It is named `database/name`, and answers to the name alone too. */
  isInDatabase?: true;
  /** Its data comes as files, which wait to be verified and which a restore may undo unseen. */
  hasFiles?: true;
  /** Its data comes as COPYs, of which only the totals are known. */
  hasLoads?: true;
  /** Its feeds' problems may be alike by chance, so up to this many are told each by itself. Default: 1. */
  toldApartUpTo?: number;
  /** To whoever is on call it is one thing with its integration, whose alarm, page delay and silence it shares. */
  isOneWithIntegration?: true;
}

const feedKinds = {
  'copy-job': { alarmFolder: 'job', isInDatabase: true, hasFiles: true },
  'zero-etl': { alarmFolder: 'database', isOneWithIntegration: true },
  table: { alarmFolder: 'table', hasLoads: true, toldApartUpTo: 3 },
} satisfies Record<string, SubjectTraits>;

export type FeedKindName = keyof typeof feedKinds;
export type SubjectKind = FeedKindName | 'integration' | 'warehouse';

export const SUBJECT_KINDS: Record<SubjectKind, SubjectTraits> = {
  ...feedKinds,
  integration: { alarmFolder: 'integration' },
  warehouse: { alarmFolder: 'warehouse' },
};

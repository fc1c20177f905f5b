// What a finding can be about: each kind of feed, an integration, or the warehouse itself.

interface SubjectTraits {
  /** What its alarms are named under. */
  alarmFolder: string;
  /** It is named `database/name`, and answers to the name alone too. */
  isInDatabase?: true;
  /** Its data comes as files, which wait to be verified and which a restore may undo unseen. */
  hasFiles?: true;
  /** To whoever is on call it is one thing with its integration, whose alarm, page delay and silence it shares. */
  isOneWithIntegration?: true;
}

const feedKinds = {
  'copy-job': { alarmFolder: 'job', isInDatabase: true, hasFiles: true },
  'zero-etl': { alarmFolder: 'database', isOneWithIntegration: true },
} satisfies Record<string, SubjectTraits>;

export type FeedKindName = keyof typeof feedKinds;
export type SubjectKind = FeedKindName | 'integration' | 'warehouse';

export const SUBJECT_KINDS: Record<SubjectKind, SubjectTraits> = {
  ...feedKinds,
  integration: { alarmFolder: 'integration' },
  warehouse: { alarmFolder: 'warehouse' },
};

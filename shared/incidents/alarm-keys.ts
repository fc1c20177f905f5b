import { digest } from '../core/digest.ts';
import type { Finding, Subject } from '../core/finding.ts';
import { SUBJECT_KINDS } from '../core/subject-kinds.ts';
import type { Warehouse } from '../core/warehouse.ts';
import type { Incident } from './incident.ts';

/** Names an alarm within its warehouse, and is the `Subject` dimension of its metric. */
export type AlarmKey = string;

type Paging = Pick<Incident, 'integration' | 'alarm'> & {
  finding: Pick<Finding, 'code' | 'subject'>;
};

const MAX_NAME_LENGTH = 88;

/** The one alarm of the warehouse's own that exists before it is needed. */
export const UNAVAILABLE_KEY = 'warehouse/warehouse-unavailable';
export const BLIND_KEY = 'blind';

/** CloudWatch takes only short ASCII. A name that has to be changed gets a suffix that keeps it distinct. */
function asciiName(name: string): string {
  const safe = name.replace(/[^\w./-]/g, '_');
  return safe === name && name.length <= MAX_NAME_LENGTH ? name : `${safe.slice(0, 70)}~${digest(name)}`;
}

export function keyOfSubject({ kind, name }: Subject): AlarmKey {
  return `${SUBJECT_KINDS[kind].alarmFolder}/${asciiName(name)}`;
}

/** A zero-ETL database pages through its integration's alarm. */
export function keyOfFeed(feed: Subject, integration: string | undefined): AlarmKey {
  return keyOfSubject(
    SUBJECT_KINDS[feed.kind].isOneWithIntegration && integration ? { kind: 'integration', name: integration } : feed,
  );
}

/** The alarm through which an incident pages. A warehouse has one for each code, so that none hides another. */
export function keyOfIncident({ finding: { code, subject }, integration, alarm }: Paging): AlarmKey {
  if (alarm) return alarm;
  return subject.kind === 'warehouse' ? `warehouse/${code}` : keyOfFeed(subject, integration);
}

/** No name holds a `#`. */
export function furtherKey(key: AlarmKey, number: number): AlarmKey {
  return `${key}#${number}`;
}

export function isFurtherKey(key: AlarmKey): boolean {
  return key.includes('#');
}

/** The alarm that a further one stands beside. */
export function ownKeyOf(key: AlarmKey): AlarmKey {
  return key.replace(/#.*/, '');
}

export function furtherKeysOf(incident: Incident): AlarmKey[] {
  return incident.furtherAlarms?.map((number) => furtherKey(keyOfIncident(incident), number)) ?? [];
}

/** What an alarm is about. A name that had to be changed is given as the alarm has it. */
export function subjectOfKey(key: AlarmKey, warehouse: Warehouse): Subject {
  const kinds = Object.keys(SUBJECT_KINDS) as Subject['kind'][];
  const kind = kinds.find((each) => key.startsWith(`${SUBJECT_KINDS[each].alarmFolder}/`)) ?? 'warehouse';
  return { kind, name: kind === 'warehouse' ? warehouse.name : key.slice(key.indexOf('/') + 1) };
}

/** The code that one of the warehouse's own alarms is for. */
export function codeOfKey(key: AlarmKey): string | undefined {
  return /^warehouse\/([^/#]+)/.exec(key)?.[1];
}

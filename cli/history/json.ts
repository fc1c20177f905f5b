import type { Signed } from '../../shared/core/operator-actions.ts';
import type { Span } from '../../shared/core/spans.ts';
import { type Instant, isoTime } from '../../shared/core/time.ts';
import type { Period } from '../../shared/history/days.ts';
import { firstToldAt, type PastIncident } from '../../shared/history/incidents.ts';
import { optionalTime } from '../output/report-json.ts';
import type { Past } from './gather.ts';

const spanJson = ({ start, end }: Span) => ({ from: isoTime(start), until: isoTime(end) });
const timeOrNull = (time: Instant | undefined) => optionalTime(time) ?? null;
const signedJson = ({ who, why, at }: Signed) => ({ who, why, at: isoTime(at) });

function periodJson({ unseen, ...period }: Period): object {
  return { ...period, unseen: unseen.map(spanJson) };
}

function incidentJson(incident: PastIncident, warehouse: string): object {
  const {
    code,
    subject,
    severity,
    since,
    foundAt,
    pagedAt,
    end,
    isEndUnknown,
    acknowledgements = [],
    summary,
  } = incident;
  return {
    ...{ code, subject: subject.name, severity, warehouse, since: isoTime(since), foundAt: isoTime(foundAt) },
    ...{ toldAt: timeOrNull(firstToldAt(incident)), pagedAt: timeOrNull(pagedAt), until: timeOrNull(end?.until) },
    ended: end?.how ?? (isEndUnknown ? 'unknown' : null),
    mayHaveEndedSooner: end?.atLatest,
    acknowledgements: acknowledgements.map(signedJson),
    retirement: end?.how === 'retired' && end.by ? signedJson(end.by) : undefined,
    summary,
  };
}

export function pastJson({ stage, span, warehouses }: Past): object {
  return {
    stage,
    since: isoTime(span.start),
    until: isoTime(span.end),
    warehouses: warehouses.map(({ warehouse: { name, kind, account, region }, unchecked, damagedIncidents }) => ({
      ...{ name, kind, account, region, unseen: unchecked.map(spanJson), damagedIncidents },
    })),
    incidents: warehouses.flatMap(({ warehouse, incidents }) =>
      incidents.map((each) => incidentJson(each, warehouse.name)),
    ),
    notices: warehouses.flatMap(({ warehouse, notices }) =>
      notices.map(({ code, subject, since, summary }) => ({
        code,
        subject: subject.name,
        warehouse: warehouse.name,
        at: isoTime(since),
        summary,
      })),
    ),
    feeds: warehouses.flatMap(({ warehouse, feeds }) =>
      feeds.map(({ name, kind, total, days }) => ({
        name,
        kind,
        warehouse: warehouse.name,
        total: periodJson(total),
        days: days.map(periodJson),
      })),
    ),
  };
}

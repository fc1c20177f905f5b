// Asks every question of each table. This folder has plain COPY's findings and suspicions.

import { tableSettings } from '../../../config/settings.ts';
import { type Assessment, firing, unknown } from '../../../core/finding.ts';
import { acknowledgedThrough } from '../../../core/operator-actions.ts';
import { count } from '../../../core/text.ts';
import type { AssessedFeed } from '../../interface/feed-kind.ts';
import {
  type KnownTable,
  MAX_TABLES,
  settingsDigest,
  subjectOf,
  type TablesContext,
  watchedTables,
} from '../state/state.ts';
import { copyFailed, notRetried, rowsSkipped } from './failures.ts';
import { sourceSilent } from './source-silent.ts';
import { volumeDrop } from './volume.ts';

const CODES_ASKED = ['copy-failed', 'rows-skipped', 'source-silent', 'volume-drop'] as const;

/** A warehouse may have a thousand tables that nobody declared. Of those, only a failed COPY is a message. */
function asUndeclared(each: Assessment): Assessment {
  if (each.state !== 'firing') return each;
  return {
    ...each,
    finding: { ...each.finding, isUndeclared: true, inDigest: each.code === 'copy-failed' ? undefined : true },
  };
}

function assessTable(context: TablesContext, table: KnownTable): AssessedFeed {
  const { readAt = 0, lastRead, judgedBy } = context.state.copyTables;
  const [subject, settings] = [subjectOf(table), tableSettings(context.settings, table.name)];
  const acceptedThrough = acknowledgedThrough(context.operatorActions, subject) ?? 0;
  const asked = { context, table, subject, settings, readAt, read: lastRead, acceptedThrough };
  const isUnjudged = !table.patterns || (settings.isDeclared && judgedBy !== settingsDigest(context.settings));
  const doubt = table.doubt ?? (isUnjudged ? 'SQL has not looked at it with these settings yet.' : undefined);
  const assessments = doubt
    ? CODES_ASKED.map((code) => unknown(code, subject, doubt))
    : [copyFailed(asked), rowsSkipped(asked), sourceSilent(asked), volumeDrop(asked), ...notRetried(asked)];
  const { source, words = '', dueAt = 0, pin } = table.patterns?.expected ?? {};
  return {
    kind: 'table',
    name: table.name,
    table: table.name,
    isUndeclared: !settings.isDeclared || undefined,
    verifiedAt: doubt ? undefined : readAt,
    lastLoadAt: table.lastLoadAt,
    rhythm: source && { source, words, dueAt, pin },
    assessments: settings.isDeclared ? assessments : assessments.map(asUndeclared),
  };
}

function overLimit({ state, warehouse, now }: TablesContext): Assessment[] {
  const { leftOut, readAt = now } = state.copyTables;
  if (!leftOut) return [];
  const summary = `${count(leftOut, 'more table is', 'more tables are')} loaded by plain COPY than the ${MAX_TABLES} that are watched.`;
  const nextStep = 'Declare those that matter under `tables:`. They are watched first.';
  return [
    firing(
      'partly-checked',
      { kind: 'warehouse', name: warehouse.name },
      { since: readAt, summary, evidence: { tables: leftOut }, nextStep },
    ),
  ];
}

export function assessTables(context: TablesContext): AssessedFeed[] {
  const { feeds, expected } = watchedTables(context.state, context);
  const [first, ...others] = [...feeds, ...expected].map((table) => assessTable(context, table));
  return first ? [{ ...first, assessments: [...first.assessments, ...overLimit(context)] }, ...others] : [];
}

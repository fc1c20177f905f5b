// Gathers one destination's daily digest from the history.

import pMap from 'p-map';
import type { SlackMessage } from '../alerts/slack/blocks.ts';
import { digestMessage } from '../alerts/slack/digest-message.ts';
import { isInDigestOf, mayBeInDigestOf, type Topic } from '../alerts/slack/routes.ts';
import { type Runtime, stageOf } from '../aws/runtime.ts';
import { DAY_MS, type Instant } from '../core/time.ts';
import { warehouseId } from '../core/warehouse.ts';
import { digestOf, LATE_FOUND_WITHIN_MS } from '../history/digest.ts';
import { type DigestReceipt, type Member, readFleet } from '../store/fleet.ts';
import { readHistory } from '../store/history.ts';
import { readLastResult } from '../store/last-result.ts';
import { readOperatorState } from '../store/operator-state.ts';
import type { Table } from '../store/table.ts';
import type { DigestMessage } from './queues.ts';

/** After a longer break, `history` has the rest. */
const LONGEST_SPAN_MS = 14 * DAY_MS;

async function readDigest(runtime: Runtime, table: Table, { warehouse }: Member, destination: string, start: Instant) {
  const lastResult = await readLastResult(table, warehouse);
  if (!lastResult) return undefined;
  const [{ report }, { config }] = [lastResult, runtime];
  const [history, { silences }] = await Promise.all([
    readHistory(table, warehouse, lastResult, start - LATE_FOUND_WITHIN_MS),
    readOperatorState(table, warehouse),
  ]);
  const isWanted = (topic: Topic) => isInDigestOf(destination, topic, report, config);
  const isCovered = [{ kind: 'warehouse' as const, name: warehouse.name }, ...report.feeds].some((subject) => {
    const integration = 'integration' in subject ? subject.integration : undefined;
    // A route for critical problems leaves the warnings to the default destination.
    return (['critical', 'warning'] as const).some((severity) => isWanted({ subject, severity, integration }));
  });
  const facts = { report, history, live: lastResult.log.incidents, silences, scheduleMs: config.schedule, isWanted };
  const end = Math.max(start, report.checkedAt);
  return { end, digest: isCovered ? digestOf(facts, { start, end }, runtime.now()) : undefined };
}

/** Nothing if it has been dealt with. With no `message` there is nothing to send, and only the receipt is to be saved. */
export async function prepareDigest(
  runtime: Runtime,
  table: Table,
  { destination, digestDueAt: dueAt }: DigestMessage,
): Promise<{ message?: SlackMessage; receipt: DigestReceipt } | undefined> {
  const { members, digests, tick } = await readFleet(table);
  const last = digests.get(destination);
  if (last && last.dueAt >= dueAt) return undefined;
  const watched = members.filter(({ head, since }) => !head?.woundDown && since < dueAt);
  const startOf = ({ warehouse, since }: Member) => {
    const start = last?.through[warehouseId(warehouse)] ?? Math.max(since, dueAt - DAY_MS) - 1;
    return Math.max(start, dueAt - LONGEST_SPAN_MS);
  };
  const read = await pMap(
    watched,
    async (member) => ({ member, found: await readDigest(runtime, table, member, destination, startOf(member)) }),
    { concurrency: 4 },
  );
  const warehouses = read.flatMap(({ found }) => found?.digest ?? []);
  const { config, home } = runtime;
  const unread = read.flatMap(({ member: { warehouse }, found }) =>
    !found && mayBeInDigestOf(destination, warehouse, config) ? warehouse : [],
  );
  const through = read.map(({ member, found }) => [warehouseId(member.warehouse), found?.end ?? startOf(member)]);
  const isDaily = config.slack.routes.some((route) => route.digest && route.webhookParameter === destination);
  const digest = { since: Math.min(dueAt, ...watched.map(startOf)) + 1, warehouses, unread, gaps: tick?.gaps ?? [] };
  const isSent = isDaily || warehouses.some(({ hasNews }) => hasNews);
  return {
    message: isSent ? digestMessage(digest, { home, config, stage: stageOf(runtime) }) : undefined,
    receipt: { dueAt, through: Object.fromEntries(through) },
  };
}

// The story about plain COPY: loaders fail and stop while the monitor is down, blinded, restored or robbed of its state.

import type { Template } from '../../../deploy/cloudformation.ts';
import { deploy } from '../../../sandbox/deploy.ts';
import { Sandbox } from '../../../sandbox/sandbox.ts';
import { DAY_MS, describeSpan, HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from '../../../shared/core/time.ts';
import { Dice } from '../dice.ts';
import { Diary } from '../files/diary.ts';
import { type Run, Verdict } from '../verdict.ts';
import { judgePagesAndHistory, judgeTables, judgeTableWait, TABLE_GUARANTEES, type TableStory } from './judge.ts';
import { addTables, DECLARED, runCopy } from './world.ts';

const TICKS = 14;

async function inflict(story: TableStory): Promise<void> {
  const { sandbox, warehouse, dice, tables } = story;
  const table = dice.pick(tables);
  const how = dice.pick([
    'fails',
    'fails',
    'stops',
    'loads-nothing',
    'retried',
    'outage',
    'blind',
    'restore',
    'emptied',
  ] as const);
  const spanMs = dice.between(1, 5) * HOUR_MS;
  story.verdict.count('Mishaps', how);
  story.diary.note('mishap', `${how}: ${table.loader.name}, ${describeSpan(spanMs)}`);
  if (how === 'retried' && !warehouse.restoring) {
    runCopy(table, sandbox.now(), { key: 'retried.csv', bad: true });
    sandbox.clock.after(5 * MINUTE_MS, () => runCopy(table, sandbox.now(), { key: 'retried.csv', rows: 100 }));
  } else if (how === 'outage') {
    sandbox.onEvent(() => []);
    await sandbox.advance(dice.pick([3 * HOUR_MS, 2 * DAY_MS, 8 * DAY_MS]));
    sandbox.onEvent();
  } else if (how === 'blind') {
    warehouse.grant('none');
    sandbox.clock.after(spanMs, () => warehouse.grant('monitor'));
  } else if (how === 'restore' && warehouse.kind === 'workgroup' && !warehouse.restoring) {
    warehouse.restore(dice.pick(warehouse.snapshots), { history: dice.pick(['kept', 'wiped']) });
    story.wipedAt = sandbox.now() + 10 * MINUTE_MS;
  } else if (how === 'emptied') {
    for (const { items } of sandbox.home.tables.values()) items.clear();
  } else if (how !== 'restore' && how !== 'retried') table.trouble = { how, until: sandbox.now() + spanMs };
}

export async function simulateTables(seed: number, packaged?: Template): Promise<Run> {
  const sandbox = await Sandbox.start({
    seed,
    transport: 'direct',
    start: '2026-12-15T16:00:00Z',
    latency: { callMs: 20, statementMs: 400 },
  });
  const dice = new Dice(Math.imul(seed, 0xc2b2ae35));
  const warehouse = dice.chance(0.5) ? sandbox.addCluster('analytics') : sandbox.addWorkgroup('analytics');
  const config = `schedule: 1h
slack: { webhookParameter: /ingest-watch/slack }
warehouses: [{ ${warehouse.kind}: analytics, tables: { ${DECLARED}: { expect: { every: 2h } } } }]`;
  const [verdict, diary] = [new Verdict(TABLE_GUARANTEES), new Diary(() => sandbox.now())];
  const story = {
    sandbox,
    warehouse,
    config,
    dice,
    tables: addTables(sandbox, warehouse, dice),
    diary,
    verdict,
    wipedAt: 0,
    messagesRead: 0,
  };
  try {
    warehouse.snapshot('first');
    await deploy(sandbox, { config, packaged });
    for (let tick = 0; tick < TICKS; tick++) {
      await sandbox.advanceTo((Math.floor(sandbox.now() / HOUR_MS) + 1) * HOUR_MS + 5 * MINUTE_MS);
      await judgeTables(story);
      await sandbox.advance(dice.between(1, 40) * MINUTE_MS + SECOND_MS);
      if (dice.chance(0.5)) await inflict(story);
      if (dice.chance(0.15)) await judgeTableWait(story);
    }
    await judgePagesAndHistory(story);
  } finally {
    await sandbox.close();
  }
  const violations = verdict.violations.map(({ invariant, at, what }) => `${isoTime(at)} [${invariant}] ${what}`);
  return {
    seed,
    summary: warehouse.kind,
    counts: verdict.counts,
    violations: violations.slice(0, 3),
    timeline: diary.lines(),
  };
}

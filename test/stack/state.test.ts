import { createHash } from 'node:crypto';
import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { emptyMemory, type Memory } from '../../shared/memory/memory.ts';
import { headKey } from '../../shared/state/fleet.ts';
import { openState, readState, type StateCache } from '../../shared/state/store.ts';
import { openTable } from '../../shared/state/table.ts';
import { startSandbox } from '../support/sandbox.ts';
import { deployStack } from '../support/scenario.ts';
import { WAREHOUSE } from './timeline.ts';

/** Text that does not compress. */
const noise = (seed: string, bytes: number) =>
  createHash('shake256', { outputLength: bytes }).update(seed).digest('base64');
const ledger = (job: string, version: string, bytes = 100) => ({ job, filler: noise(job + version, bytes) });
const memoryOf = (...ledgers: object[]) => ({ ...emptyMemory(), ledgers }) as Memory;

async function startTable() {
  const sandbox = await startSandbox({ transport: 'direct' });
  await deployStack(sandbox, { handlers: { schedule: () => async () => {} } });
  const runtime = sandbox.runtime();
  const table = openTable(runtime, 'prod');
  const open = (cache: StateCache = new Map()) => openState(table, WAREHOUSE, cache, runtime.log);
  return { sandbox, runtime, table, open };
}

it('is the old whole or the new whole, whichever write fails or goes unanswered', async () => {
  const { sandbox, table, open } = await startTable();
  const version = (name: string) => memoryOf(ledger('big', name, 300_000), ledger('small', name), ledger(name, name));
  const outcomes = new Set<string>();
  for (const fault of ['server-error', 'lost-reply'] as const) {
    for (let lastGood = 0; lastGood <= 7; lastGood++) {
      const [before, after] = [version(`old ${lastGood}`), version(`new ${lastGood}`)];
      await (await open()).save({ memory: before });
      const state = await open();
      let writes = 0;
      sandbox.onCall(({ action }) => (action === 'dynamodb:PutItem' && ++writes > lastGood ? fault : undefined));
      const saved = await state.save({ memory: after }).then(
        () => true,
        () => false,
      );
      sandbox.onCall();
      if (!saved) await expect(state.save({ memory: version('later') })).rejects.toThrow();

      const { memory } = await readState(table, WAREHOUSE);
      const isNew = memory.ledgers[2]?.job.startsWith('new');
      expect(memory).toEqual(isNew ? after : before);
      outcomes.add(`${saved ? 'saved' : 'failed'}, ${isNew ? 'new' : 'old'}`);
    }
  }
  expect([...outcomes].sort()).toEqual(['failed, new', 'failed, old', 'saved, new']);
});

it('keeps items small, and costs a warm check one read and two writes however many ledgers there are', async () => {
  const { sandbox, open } = await startTable();
  const cache: StateCache = new Map();
  const ledgers = [
    ledger('big', '', 1_000_000),
    ...Array.from({ length: 199 }, (_, index) => ledger(`job ${index}`, '')),
  ];
  const calls: { action: string; bytes: number }[] = [];
  sandbox.onCall(({ action, input }) => void calls.push({ action, bytes: input.Item?.body.B?.length ?? 0 }));
  await (await open(cache)).save({ memory: memoryOf(...ledgers) });
  expect(Math.max(...calls.splice(0).map(({ bytes }) => bytes))).toBe(128 * 1024);

  const warm = await open(cache);
  await warm.save({ memory: { ...warm.memory, answeredAt: 1 } });
  expect(calls.map(({ action }) => action)).toEqual(['dynamodb:GetItem', 'dynamodb:PutItem', 'dynamodb:PutItem']);
});

it('does not trust its cache once another instance has written', async () => {
  const { open } = await startTable();
  const cache: StateCache = new Map();
  await (await open(cache)).save({ memory: memoryOf(ledger('a', '1'), ledger('b', '1')) });
  const theirs = memoryOf(ledger('a', '2'), ledger('b', '1'));
  await (await open()).save({ memory: theirs });
  expect((await open(cache)).memory).toEqual(theirs);
});

it('neither reads nor overwrites what a newer version wrote', async () => {
  const { runtime, table, open } = await startTable();
  const state = await open();
  const [pk, sk] = headKey(WAREHOUSE);
  const Item = { pk: { S: pk }, sk: { S: sk }, formatVersion: { N: '2' }, body: { S: '{}' } };
  await runtime.client(DynamoDBClient).send(new PutItemCommand({ TableName: 'ingest-watch-prod', Item }));
  await expect(state.save({ memory: emptyMemory() })).rejects.toThrow('A newer ingest-watch');
  await expect(readState(table, WAREHOUSE)).rejects.toThrow('A newer ingest-watch');
});

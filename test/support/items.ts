import { DeleteItemCommand, DynamoDBClient, PutItemCommand, paginateScan } from '@aws-sdk/client-dynamodb';
import { expect } from 'vitest';
import type { Sandbox } from '../../sandbox/sandbox.ts';

const TableName = 'ingest-watch-prod';

/** Reaches into the state table as a person with the console could. Items are chosen by any part of their keys. */
export function itemsOf(sandbox: Sandbox) {
  const client = sandbox.runtime().client(DynamoDBClient);
  const put = (Item) => client.send(new PutItemCommand({ TableName, Item }));

  async function named(text: string) {
    const all = [];
    for await (const { Items = [] } of paginateScan({ client }, { TableName })) all.push(...Items);
    return all.filter(({ pk, sk }) => `${pk.S} ${sk.S}`.includes(text));
  }

  async function each(text: string, change: (item) => Promise<unknown>): Promise<void> {
    const items = await named(text);
    expect(items, `items named ${text}`).not.toEqual([]);
    for (const item of items) await change(item);
  }

  const halved = ({ B, S }) => (B ? { B: B.slice(0, B.length / 2) } : { S: S.slice(0, S.length / 2) });
  return {
    put,
    named,
    damage: (text: string) => each(text, (item) => put({ ...item, body: halved(item.body) })),
    remove: (text: string) =>
      each(text, ({ pk, sk }) => client.send(new DeleteItemCommand({ TableName, Key: { pk, sk } }))),
  };
}

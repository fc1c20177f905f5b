import {
  type AttributeValue,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
} from '@aws-sdk/client-dynamodb';
import { errorName, UsageError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { checkedStage, stackName } from '../stack/names.ts';
import type { Instant } from '../time.ts';

/** Raise it when older code would misread what is stored. */
const FORMAT = 1;

export type Key = [partition: string, name: string];
type Item = Record<string, AttributeValue>;

/** A stage's DynamoDB table. An item holds a small JSON document, or bytes. Every read is consistent. */
export interface Table {
  get<Value>(key: Key): Promise<Value | undefined>;
  getBytes(key: Key): Promise<Uint8Array | undefined>;
  /** The documents of a partition, by name. */
  list(partition: string): Promise<Map<string, unknown>>;
  put(key: Key, value: object): Promise<void>;
  remove(key: Key): Promise<void>;
  /** Takes a task until a time, and says whether it did: another owner may have the same task already. */
  claim(key: Key, claim: { task: string; owner: string; until: Instant }): Promise<boolean>;
}

const NOT_NEWER = {
  ConditionExpression: 'attribute_not_exists(formatVersion) OR formatVersion <= :known',
  ExpressionAttributeValues: { ':known': { N: String(FORMAT) } },
};

const keyItem = ([partition, name]: Key): Item => ({ pk: { S: partition }, sk: { S: name } });

export function openTable(runtime: Runtime, stage: string): Table {
  const TableName = stackName(checkedStage(stage));
  const client = runtime.client(DynamoDBClient);
  const newer = () => new Error(`A newer ingest-watch wrote the state in ${TableName}. Use that version.`);

  function explain(error: unknown): never {
    if (errorName(error) === 'ConditionalCheckFailedException') throw newer();
    if (errorName(error) !== 'ResourceNotFoundException') throw error;
    const { account, region } = runtime.home;
    throw new UsageError(
      `Stage ${stage} is not deployed in ${region} of account ${account}: there is no table ${TableName}. ` +
        'Check --stage and AWS_REGION, or run `npm run deploy`.',
    );
  }

  function bodyOf(item: Item | undefined): AttributeValue | undefined {
    if (Number(item?.formatVersion?.N) > FORMAT) throw newer();
    return item?.body;
  }

  async function read(key: Key): Promise<AttributeValue | undefined> {
    const command = new GetItemCommand({ TableName, Key: keyItem(key), ConsistentRead: true });
    return bodyOf((await client.send(command).catch(explain)).Item);
  }

  async function query(partition: string): Promise<Map<string, unknown>> {
    const documents = new Map<string, unknown>();
    const input = {
      TableName,
      ConsistentRead: true,
      KeyConditionExpression: 'pk = :partition',
      ExpressionAttributeValues: { ':partition': { S: partition } },
    };
    for await (const { Items = [] } of paginateQuery({ client }, input)) {
      for (const item of Items) documents.set(item.sk?.S ?? '', JSON.parse(bodyOf(item)?.S ?? 'null'));
    }
    return documents;
  }

  return {
    async get(key) {
      const json = (await read(key))?.S;
      return json === undefined ? undefined : JSON.parse(json);
    },
    getBytes: async (key) => (await read(key))?.B,
    list: (partition) => query(partition).catch(explain),
    async put(key, value) {
      const body = value instanceof Uint8Array ? { B: value } : { S: JSON.stringify(value) };
      const item = { ...keyItem(key), formatVersion: { N: String(FORMAT) }, body };
      await client.send(new PutItemCommand({ TableName, Item: item, ...NOT_NEWER })).catch(explain);
    },
    async remove(key) {
      await client.send(new DeleteItemCommand({ TableName, Key: keyItem(key), ...NOT_NEWER })).catch(explain);
    },
    claim(key, { task, owner, until }) {
      const command = new PutItemCommand({
        TableName,
        Item: { ...keyItem(key), task: { S: task }, claimedBy: { S: owner }, claimedUntil: { N: String(until) } },
        // The owner may meet its own claim, when the SDK tries again after a lost reply.
        ConditionExpression: 'attribute_not_exists(task) OR task <> :task OR claimedBy = :owner OR claimedUntil < :now',
        ExpressionAttributeValues: {
          ':task': { S: task },
          ':owner': { S: owner },
          ':now': { N: String(runtime.now()) },
        },
      });
      return client.send(command).then(
        () => true,
        (error: unknown) => (errorName(error) === 'ConditionalCheckFailedException' ? false : explain(error)),
      );
    },
  };
}

/** Those of a partition's documents that are named `<kind>/<rest>`, by the rest. */
export function ofKind<Value>(documents: Map<string, unknown>, kind: string): Map<string, Value> {
  const matching = [...documents].filter(([name]) => name.startsWith(`${kind}/`));
  return new Map(matching.map(([name, value]) => [name.slice(kind.length + 1), value as Value]));
}

// Fetches a page of a statement's result without the SDK's field-by-field copy of its rows. That copy makes many
// times the page's size in garbage, so the page outlives several collections and a long result swells the heap.
import { json } from 'node:stream/consumers';
import {
  type Field,
  GetStatementResultCommand,
  type GetStatementResultCommandInput,
} from '@aws-sdk/client-redshift-data';

type Reply = { statusCode: number; body: NodeJS.ReadableStream | Uint8Array };

const rowsOfReply = new WeakMap<object, Field[][] | undefined>();

/** Its `Records` are as AWS sent them. They differ from the SDK's only in a `blobValue`, which no statement selects. */
export function resultPageCommand(input: GetStatementResultCommandInput): GetStatementResultCommand {
  const command = new GetStatementResultCommand(input);
  command.middlewareStack.add(
    (next) => async (call) => {
      const result = await next(call);
      const reply = result.response as Reply;
      if (reply.statusCode !== 200 || reply.body instanceof Uint8Array) return result;
      const { Records, ...rest } = (await json(reply.body)) as { Records?: Field[][] };
      rowsOfReply.set(reply, Records);
      reply.body = Buffer.from(JSON.stringify(rest));
      return result;
    },
    { step: 'deserialize', priority: 'low', name: 'takeRowsOut' },
  );
  command.middlewareStack.add(
    (next) => async (call) => {
      const result = await next(call);
      result.output.Records ??= rowsOfReply.get(result.response as Reply);
      return result;
    },
    { step: 'build', name: 'putRowsBack' },
  );
  return command;
}

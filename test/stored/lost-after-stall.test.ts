import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { hours, untimed } from '../check/setup.ts';
import { itemsOf } from '../stack/items.ts';
import { cli, temporaryFile } from '../support/cli.ts';
import { deployStack, transcriptOf } from '../support/scenario.ts';
import { CONFIG, playOpenFilesStory } from './open-files-story.ts';

/** The stack of today, over the table that the first release left. */
async function update() {
  const story = await playOpenFilesStory();
  const { sandbox } = story;
  await deployStack(sandbox, { config: CONFIG });
  const items = itemsOf(sandbox);
  for (const item of JSON.parse(await readFile(new URL('./state-table-1-open-files.json', import.meta.url), 'utf8'))) {
    await items.put(item.body?.B ? { ...item, body: { B: Buffer.from(item.body.B, 'base64') } } : item);
  }
  const transcript = transcriptOf(sandbox);
  const json = async (...args: string[]) => (await cli(sandbox, [...args, '--json'], { config: CONFIG })).json;
  return {
    ...story,
    files: async (job: string) => (await json('files', job)).files,
    recover: async (job: string) => json('recover', job, '--out', await temporaryFile('out')),
    /** The alarms are new in this sandbox, so only Slack shows what is told twice. */
    async toldWithin(spanMs: number): Promise<string[]> {
      await sandbox.advance(spanMs);
      return untimed(transcript()).filter((line) => line.startsWith('slack'));
    },
  };
}

test('an update does not resolve the stall of a file that format 1 had found lost', async () => {
  const { toldWithin } = await update();
  expect(await toldWithin(hours(3))).toEqual([expect.not.stringContaining('Resolved')]);
});

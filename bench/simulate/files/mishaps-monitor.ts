import { HOUR_MS, SECOND_MS } from '../../../shared/core/time.ts';
import { nameKeys } from './diary.ts';
import type { Mishap } from './mishaps-files.ts';
import { later, type Story } from './story.ts';
import { isInS3 } from './truth.ts';
import type { Feed } from './world.ts';

type Item = Record<string, Record<string, unknown>>;

/** SQS gives each of the next messages to a second function while the first is at work. */
function overlap(story: Story): string {
  const { witness, sandbox, dice, stack } = story;
  const hours = dice.between(1, 4);
  witness.repeat = (event) => {
    const delayMs = dice.between(0, dice.pick([100, 100, SECOND_MS, 4 * SECOND_MS]));
    sandbox.clock.after(delayMs, () => void stack.function('check').invoke(event));
  };
  later(story, hours * HOUR_MS, () => (witness.repeat = undefined));
  return `for ${hours} h`;
}

/** Cuts every text and binary value but the key in half, without reading any. */
function garbled(item: Item): Item {
  const halve = (text: string) => text.slice(0, 4 * Math.ceil(text.length / 8));
  const attributes = Object.entries(item).map(([name, value]) => {
    const [type = '', content] = Object.entries(value)[0] ?? [];
    const spared = ['pk', 'sk'].includes(name) || !['S', 'B'].includes(type);
    return [name, spared ? value : { [type]: halve(String(content)) }];
  });
  return Object.fromEntries(attributes);
}

function harmState(
  story: Story,
  harm: (items: Map<string, Item>, key: string, item: Item) => void,
): string | undefined {
  const { sandbox, dice, truth, exemptions } = story;
  const [table] = sandbox.home.tables.values();
  if (!table?.items.size) return undefined;
  // No check goes by the history, so harm to it is no loss of state.
  const isHistory = ({ pk, sk }: Item) =>
    /^(days|incidents)\//.test(`${pk?.S}`) || /^(history$|digest\/)/.test(`${sk?.S}`);
  const [key, item] = dice.pick([...table.items].filter(([, each]) => !isHistory(each)));
  const count = table.items.size;
  harm(table.items, key, item);
  truth.stateLostAt = sandbox.now();
  truth.beginTrouble();
  exemptions.noteStateLost();
  return table.items.size === 0 ? `${count} items` : `${item.pk?.S} ${item.sk?.S}`;
}

/** With the monitor down, a colleague loads some of the files that no job will. */
export function loadByHand({ truth, dice, reserved, diary, warehouse }: Story, feed: Feed): void {
  if (warehouse.restoring) return;
  const stranded = truth
    .missing(feed)
    .map(({ file }) => file)
    .filter((file) => isInS3(file) && !file.object.bad && file.tables[0] === feed.job.definition.table)
    .filter(({ key }) => !reserved.has(key) && feed.job.copiesOf(key).size === 0)
    .filter(({ key }) => !feed.jobs.some((job) => job.knows(key)));
  const keys = stranded.filter(() => dice.chance(0.6)).map(({ key }) => key);
  if (keys.length === 0) return;
  diary.note('world', `a colleague loads ${nameKeys(keys)}`);
  feed.job.copyByHand(keys);
}

export const MONITOR_MISHAPS = {
  overlap,
  'damaged-item': (story) => harmState(story, (items, key, item) => items.set(key, garbled(item))),
  'deleted-item': (story) => harmState(story, (items, key) => items.delete(key)),
  'emptied-table': (story) => harmState(story, (items) => items.clear()),
} satisfies Record<string, Mishap>;

import type { Template } from '../../../deploy/cloudformation.ts';
import { deploy } from '../../../sandbox/deploy.ts';
import type { Change } from '../../../sandbox/model/contents.ts';
import { DAY_MS, HOUR_MS } from '../../../shared/core/time.ts';
import { nameKeys } from './diary.ts';
import { Exemptions } from './exemptions.ts';
import { judgeJobLoad } from './judge-twice.ts';
import { startProducer } from './producer.ts';
import type { Story } from './story.ts';
import { Truth } from './truth.ts';
import { Witness } from './witness.ts';
import { CONFIG, type World } from './world.ts';

function describeChange(change: Change): string {
  if ('deletedKey' in change) return `${change.table} loses the rows of ${change.deletedKey}`;
  const by = change.jobId === 0 ? 'by hand' : `by job ${change.jobId}`;
  return `${change.table} gets ${nameKeys(change.loaded.map(({ key }) => key))} ${by}`;
}

/** Lets the feeds run for hours or days with no monitor, which leaves snapshots older than it, and then deploys it. */
export async function setScene(world: World, packaged: Template | undefined): Promise<Story> {
  const { sandbox, warehouse, dice, diary } = world;
  const truth = new Truth(world);
  const exemptions = new Exemptions(world, truth);
  const judged = { ...world, truth };
  for (const feed of world.feeds) startProducer(judged, feed);
  warehouse.contents.onChange = (change) => {
    diary.note('table', describeChange(change));
    truth.noteChange(change);
    judgeJobLoad(judged, change);
  };
  warehouse.snapshot('first');
  await sandbox.advance(dice.pick([8 * HOUR_MS, 2 * DAY_MS, 8 * DAY_MS]));
  warehouse.snapshot('before-the-stack');
  await sandbox.advance(4.5 * HOUR_MS);

  const witness = new Witness(world);
  witness.onSoundCheck = (check) => exemptions.noteCheck(check);
  const stack = await deploy(sandbox, { config: CONFIG, packaged, handlers: { check: witness.checkHandler } });
  diary.note('world', 'the monitor is deployed');
  return { ...world, stack, truth, witness, exemptions, reserved: new Set(), quietFrom: 0 };
}

import { floorTo } from '../../../sandbox/clock.ts';
import { HOUR_MS, isoTime, SECOND_MS } from '../../../shared/core/time.ts';
import { runCommand } from './commands.ts';
import type { Story } from './story.ts';
import { type DataFile, describeGaps, type Gap, isInS3 } from './truth.ts';
import { feedName, presentJobs } from './world.ts';
/** Runs `wait` as a pipeline would, with the stack's memory or without, and holds `landed` against the table's rows. */
export async function judgeWait(story: Story): Promise<void> {
  const { sandbox, dice, truth, verdict, warehouse, diary, exemptions } = story;
  const feed = dice.pick(story.feeds);
  const [job] = presentJobs(feed);
  if (!job) return;
  const startedAt = sandbox.now();
  const since = floorTo(startedAt - dice.pick([2, 5, 12, 48]) * HOUR_MS, SECOND_MS);
  const hasStack = dice.chance(0.6);
  const where = [`--${warehouse.kind}`, warehouse.name, hasStack ? '--stage=prod' : '--no-stage'];
  const args = ['wait', feedName(job.definition), '--since', isoTime(since), '--timeout', '0', ...where];
  const { json } = await runCommand<{ status: string; feeds: { reason: string }[] }>(story, args);
  diary.note('runs', `${args.join(' ')}: ${json?.status}, ${json?.feeds[0]?.reason}`);
  verdict.count('The gate', `says ${json?.status ?? 'nothing'}`);
  if (json?.status !== 'landed') return;

  const isOfSpan = ({ key, object }: DataFile) => key.startsWith(job.prefix) && object.modifiedAt >= since;
  // Only a stack remembers a file that has left S3, and one that came while the command ran is the next run's.
  const isKnowable = (gap: Gap) => isInS3(gap.file) || (hasStack && !exemptions.reasonFor(gap));
  // A repair is part of the delivery that it mends, and older problems do not count.
  const isOlderRepair = ({ from }: Gap) => from < since;
  const missing = truth
    .missing(feed)
    .filter(
      (gap) =>
        isOfSpan(gap.file) &&
        !isOlderRepair(gap) &&
        gap.from < startedAt &&
        isKnowable(gap) &&
        !(hasStack && gap.acceptedAt),
    );
  const holds = missing.length === 0 && truth.filesOf(feed).some(isOfSpan);
  verdict.require('landed', 'a `landed`', holds, sandbox.now(), describeGaps(missing) || 'no file has come');
}

import { type Instant, MINUTE_MS } from '../../../shared/core/time.ts';
import type { Story } from './story.ts';
import type { Check } from './witness.ts';
import { feedNamed } from './world.ts';

/** Every file is missing for the half minute that its job takes to load it. */
const USUAL_WAIT_MS = MINUTE_MS;

/** CloudWatch judges an alarm once a minute, so a page may come from any look of the last minute. */
const isJustBefore = ({ looked, from }: Check, at: Instant) => looked && from <= at && at - from <= MINUTE_MS;

/** A page needs a missing file, a job that is gone, a failed restore or lost state, at some time since the last look. */
export function judgePage(story: Story, alarm: string, at: Instant): void {
  const { truth, witness, verdict } = story;
  const since = (witness.sound.find((check) => isJustBefore(check, at)) ?? witness.lastLook(at))?.from ?? 0;
  const touches = ({ from, until = at }: { from: Instant; until?: Instant }) => from <= at && until >= since;
  const job = /^job\/(.+)$/.exec(alarm)?.[1];
  const feed = job === undefined ? undefined : feedNamed(story, job);
  const isMissing = truth.gaps.some(
    (gap) => (!feed || gap.file.feed === feed) && touches(gap) && (gap.until ?? at) - gap.from > USUAL_WAIT_MS,
  );
  const isTroubled = truth.troubles.some((each) => each.job === job && touches(each));
  verdict.require('wolf', 'a page', isMissing || isTroubled, at, alarm);
}

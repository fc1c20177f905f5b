// Follows a job for `wait`. Between looks it lists S3 alone, which leaves a Serverless workgroup asleep.

import { feedsNamed, isFeedNamed } from '../../../core/finding.ts';
import { preferFullName } from '../../../core/job-name.ts';
import { isWhole } from '../../../core/reading.ts';
import { HOUR_MS, MINUTE_MS, wholeSecond } from '../../../core/time.ts';
import { type Followed, noRhythm, type Poll, unseenLanding, type WaitRequest } from '../../interface/landing.ts';
import { chooseAnchors } from '../files/anchors.ts';
import type { TrackedFile } from '../files/file.ts';
import type { Ledger } from '../files/ledger.ts';
import type { S3Object } from '../files/listing.ts';
import { fileRules } from '../files/rules.ts';
import type { S3Location } from '../jobs/job.ts';
import { pathOf } from '../jobs/target.ts';
import { type JobContext, jobContextOf } from '../rules/job-context.ts';
import { type AwaitedSpan, isEmptyData, isMarkerOf, landingOfJob } from '../rules/landing.ts';
import { lastDeliveryDueFrom } from '../rules/rhythm.ts';
import { type AutoCopyContext, watchedJobs } from '../state/state.ts';
import { listPrefix } from './s3.ts';

/** A prefix of up to 10,000 objects is listed whole each time. A larger one is listed where new files are likeliest. */
const POLL_CALLS = 10;

function pollerOf(
  context: AutoCopyContext,
  job: JobContext,
  span: AwaitedSpan,
  ledger: Ledger,
  location: S3Location,
): Poll {
  const { isData } = fileRules(job.settings, location.prefix);
  const looked = new Map(
    ledger.files.flatMap((file) =>
      (file.resentAt ?? file.arrivedAt) >= wholeSecond(span.since) ? [[file.key, file] as const] : [],
    ),
  );
  const arrived = new Map<string, TrackedFile>();
  let sweepAfter = '';

  function isNews(object: S3Object): boolean {
    const { key, modifiedAt, etagCrc } = object;
    if (modifiedAt < wholeSecond(span.since)) return false;
    const known = arrived.get(key) ?? looked.get(key);
    if (isMarkerOf(span, key)) return modifiedAt > (known?.resentAt ?? known?.arrivedAt ?? 0);
    if (isEmptyData(job, object))
      return modifiedAt > Math.max(ledger.lastEmpty?.at ?? 0, arrived.get(key)?.arrivedAt ?? 0);
    // One that the look has met, and has dated before the span, was only sent again.
    return (
      isData(object) &&
      (known ? known.etagCrc !== etagCrc : modifiedAt > job.readAt - MINUTE_MS || Boolean(object.multipart))
    );
  }

  return async ({ aws, limits }) => {
    const listing = await listPrefix(aws, {
      ...{ location, sweepAfter, maxCalls: POLL_CALLS, sweepCalls: 1, keysPerCall: limits.keysPerListCall },
      small: (job.jobFiles.current?.coverage.listing?.objects ?? 0) < (POLL_CALLS - 1) * limits.keysPerListCall,
      sift: async (page) => page.filter(isNews),
      anchors: () => chooseAnchors(ledger, POLL_CALLS / 2, false),
    });
    const now = aws.runtime.now();
    if (listing.state === 'blind')
      return unseenLanding(job.subject.name, span.since, `${listing.cause} ${listing.cure}`, now);
    sweepAfter = listing.value.sweepAfter ?? '';
    for (const { key, modifiedAt: arrivedAt, size, etagCrc } of listing.value.objects) {
      arrived.set(key, { key, arrivedAt, size, etagCrc, state: 'pending', stateAt: now });
    }
    const landing = landingOfJob({ ...context, now }, job, span, [...arrived.values()]);
    // Part of a prefix cannot show that nothing has come.
    return listing.value.whole ? landing : { ...landing, lookAgainAt: landing.lookAgainAt ?? job.readAt + HOUR_MS / 2 };
  };
}

/** A table stands for all the jobs that fill it. One that is dropped or run by hand counts only if there is no other. */
export function awaitedJobs(context: AutoCopyContext, request: WaitRequest): Followed[] {
  const all = watchedJobs(context.state, context).feeds.map((each) => jobContextOf(context, each));
  const named = feedsNamed(
    all,
    ({ subject, ledger }) => ({ ...subject, table: ledger?.table && pathOf(ledger.table) }),
    request.name,
  );
  const live = named.filter(({ job }) => job.goneAt === undefined);
  const automatic = live.filter(
    ({ subject, settings }) => settings.mode !== 'manual' || isFeedNamed(subject, request.name),
  );
  return preferFullName([automatic, live].find((some) => some[0]) ?? named, ({ job }) => job.name, request.name).map(
    (job) => {
      const since =
        request.since ??
        request.sinceOf?.get(job.subject.name) ??
        lastDeliveryDueFrom(job.rhythm, context.now, request.files);
      if (since === undefined && isWhole(job.allFiles)) throw noRhythm(job.subject.name);
      const [span, { ledger }] = [{ ...request, since: since ?? context.now }, job];
      const landing = landingOfJob(context, job, span);
      // Without a whole reading, the rhythm may be wrong too.
      if (landing.status === 'unknown' || !ledger?.location) return landing;
      return { ...landing, poll: pollerOf(context, job, span, ledger, ledger.location) };
    },
  );
}

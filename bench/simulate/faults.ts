import type { Flaw } from '../../sandbox/model/bucket.ts';
import type { Code } from '../../shared/core/catalogue.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import type { Claim, Harm, Target } from './truth.ts';
import { DECLARED_GAP_MS, type JobFeed, type ReplicaFeed } from './world.ts';

/** The default thresholds of a stall and of lag, and a minute over. */
const THRESHOLD_MS = 16 * MINUTE_MS;

const on = ({ name }: Target, code: Code): Claim => ({ code, subject: name });
const onIntegration = (feed: JobFeed | ReplicaFeed, code: Code): Claim => ({ code, subject: feed.integration });

function rejectFile(feed: JobFeed, bad: true | Flaw): Harm {
  const { job } = feed;
  const name = `bad-${job.warehouse.clock.now()}.csv`;
  // It has no rows, so that the table's count goes on showing whether the producer's files are all in.
  const key = job.deliver(name, { bad, rows: 1, size: 80 });
  return {
    claim: on(feed, 'load-failed'),
    ripensMs: MINUTE_MS,
    mend() {
      job.deliver(name, { rows: 1, size: 80 });
      job.copyByHand([key]);
    },
  };
}

/** Each begins a fault of a job, or gives nothing if the job cannot have it. */
export const JOB_FAULTS: Record<string, (feed: JobFeed) => Harm | undefined> = {
  'file rejected': (feed) => rejectFile(feed, true),
  'file rejected with no error logged': (feed) => rejectFile(feed, { logged: false }),
  'queue stalled'(feed) {
    feed.job.stall();
    return { claim: on(feed, 'job-stalled'), ripensMs: feed.everyMs + THRESHOLD_MS, mend: () => feed.job.unstall() };
  },
  'bucket notifications lost'(feed) {
    const { job, delivered } = feed;
    job.bucket.notifies = false;
    const before = delivered.length;
    return {
      claim: on(feed, 'job-stalled'),
      ripensMs: feed.everyMs + THRESHOLD_MS,
      mend() {
        job.bucket.notifies = true;
        for (const key of delivered.slice(before)) job.copyByHand([key]);
      },
    };
  },
  'job turned off'(feed) {
    feed.job.setAuto(false);
    const ripensMs = feed.everyMs + THRESHOLD_MS;
    return { claim: on(feed, 'job-paused'), critical: false, ripensMs, mend: () => feed.job.setAuto(true) };
  },
  'file overwritten'(feed) {
    const key = feed.job.deliver('old-1.csv', { rows: 1, size: 80 });
    const mend = () => feed.job.copyByHand([key]);
    const alsoTrue = [on(feed, 'file-reloaded')];
    return { claim: on(feed, 'file-overwritten'), alsoTrue, critical: false, ripensMs: THRESHOLD_MS, mend };
  },
  'producer silent'(feed) {
    if (!feed.declared) return undefined;
    feed.delivering = false;
    return {
      claim: on(feed, 'source-silent'),
      ripensMs: DECLARED_GAP_MS,
      needsSql: false,
      mend() {
        feed.delivering = true;
        feed.delivered.push(feed.job.deliver());
      },
    };
  },
  'job dropped'(feed) {
    feed.job.drop();
    return { claim: on(feed, 'job-missing'), alsoTrue: [on(feed, 'job-stalled')] };
  },
  'S3 integration deleted'(feed) {
    feed.job.integration?.delete();
    const alsoTrue = [on(feed, 'job-orphaned'), on(feed, 'job-stalled')];
    return { claim: onIntegration(feed, 'integration-missing'), alsoTrue, needsSql: false };
  },
};

export const REPLICA_FAULTS: Record<string, (feed: ReplicaFeed) => Harm> = {
  'table failed'(feed) {
    feed.replica.setTable('sales.orders', 'Failed', 'The table has no primary key.');
    return { claim: on(feed, 'table-failed'), mend: () => feed.replica.setTable('sales.orders', 'Synced') };
  },
  'database in error'(feed) {
    feed.replica.setState('ErrorState');
    return { claim: on(feed, 'replication-error'), mend: () => feed.replica.setState('CdcRefreshState') };
  },
  'replication stalled'(feed) {
    feed.replica.stall();
    const mend = () => feed.replica.setLag(8000);
    return { claim: on(feed, 'replication-lag'), critical: false, ripensMs: THRESHOLD_MS, mend };
  },
  'integration needs attention'(feed) {
    const { integration } = feed.replica;
    integration.setStatus('needs_attention', { code: 'AUTHORIZATION', message: 'The source is not authorized.' });
    const mend = () => integration.setStatus('active');
    return { claim: onIntegration(feed, 'integration-needs-attention'), needsSql: false, mend };
  },
  'integration failed'(feed) {
    feed.replica.integration.setStatus('failed', { code: 'SOURCE_GONE', message: 'The source was deleted.' });
    const alsoTrue = [on(feed, 'replication-error')];
    return { claim: onIntegration(feed, 'integration-failed'), alsoTrue, needsSql: false };
  },
  'zero-ETL integration deleted'(feed) {
    feed.replica.integration.delete();
    const alsoTrue = [on(feed, 'integration-missing')];
    return { claim: onIntegration(feed, 'integration-missing'), alsoTrue, needsSql: false };
  },
};

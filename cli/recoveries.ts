import { jobSettings, type Settings } from '../shared/config/settings.ts';
import { accountOf, type Holding } from '../shared/files/account.ts';
import type { CopyDefinition } from '../shared/files/copy-statement.ts';
import { leftToJob } from '../shared/files/left-to-job.ts';
import { joinPlans, keysKnownFrom, planRecovery, type RecoveryPlan } from '../shared/files/recovery.ts';
import { fileRules } from '../shared/files/rules.ts';
import { groupBy } from '../shared/group-by.ts';
import type { Dated } from '../shared/memory/dated.ts';
import type { JobFacts, S3Location } from '../shared/memory/facts.ts';
import type { Memory } from '../shared/memory/memory.ts';
import { known } from '../shared/reading.ts';
import { rewindsOf } from '../shared/restore/restore.ts';
import { type Instant, latest } from '../shared/time.ts';

/** The files of one bucket that one COPY could load. */
export interface Recovery {
  job: JobFacts;
  copy: CopyDefinition;
  /** A bare name, for where the COPY's target is not known. */
  table?: string;
  bucket: string;
  /** Where a manifest would be loaded as data. */
  watched: S3Location[];
  plan: RecoveryPlan;
  /** Set where a missed key could be one that was loaded before this time. */
  keysKnownFrom?: Instant;
  now: Instant;
}

/** First that of the job as it is now, then those of what is owed from its earlier prefixes, to other tables. */
export function recoveriesOf(
  memory: Memory,
  job: Dated<JobFacts>,
  { settings, now, uniqueKeys }: { settings: Settings; now: Instant; uniqueKeys?: boolean },
): Recovery[] {
  const holdings = accountOf(memory, job.name).holdings.filter(({ ledger }) => ledger.location);
  const watched = [...memory.ledgers, ...memory.jobs.versions].flatMap(({ location }) => location ?? []);
  const table = known(memory.sql?.activity)?.find((each) => each.job === job.name)?.table;
  function planOf(holding: Holding): RecoveryPlan {
    const rules = fileRules(jobSettings(settings, job.name), holding.ledger.location?.prefix);
    const isLeftToJob = leftToJob(memory, job, holding.ledger, rules, now);
    return planRecovery(holding, { rules, rewinds: rewindsOf(memory.restores), now, isLeftToJob, uniqueKeys });
  }
  const copyOf = ({ ledger: { location, copy } }: Holding) =>
    JSON.stringify([location?.bucket, copy?.target, copy?.options]);
  const recoveries = [...groupBy(holdings, copyOf).values()].map((group) => {
    const { copy = {}, location, table: target } = group[0].ledger;
    const plan = joinPlans(group.map(planOf));
    const knownFrom = uniqueKeys ? undefined : latest(group.map((each) => keysKnownFrom(each, plan.missed)));
    return {
      job,
      copy,
      table: target?.name ?? table,
      bucket: location?.bucket ?? '',
      watched,
      plan,
      keysKnownFrom: knownFrom,
      now,
    };
  });
  return recoveries.filter(({ plan }, index) => index === 0 || Object.values(plan).some((files) => files.length > 0));
}

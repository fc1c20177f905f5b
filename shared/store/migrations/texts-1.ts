import { allowedJobMessage } from '../../aws-text/job-messages.ts';
import { allowedLoadError } from '../../aws-text/load-errors.ts';
import { allowedReason } from '../../aws-text/table-reasons.ts';
import type { Finding } from '../../core/finding.ts';
import type { Reading } from '../../core/reading.ts';
import { joinOptions, readOptions } from '../../feeds/auto-copy/jobs/copy-options.ts';
import { rereadJobs } from '../../feeds/auto-copy/jobs/job-versions.ts';
import { tokenize } from '../../feeds/auto-copy/jobs/sql-tokens.ts';
import type { WarehouseState } from '../../feeds/kinds.ts';
import type { TableGroup } from '../../feeds/zero-etl/state/replica.ts';

function allowedGroup(group: TableGroup): TableGroup {
  return { ...group, examples: group.examples.map((each) => ({ ...each, reason: allowedReason(each.reason) })) };
}

/** Version 0.1.0 stored more of AWS's texts than the allow-list lets through. This changes nothing stored since. */
export function withAllowedTexts(state: WarehouseState): WarehouseState {
  const { integrations, jobs, loadViews, replicaViews, tablesAfterRestore, restores } = state;
  const versions = integrations.versions.map((each) => ({
    ...each,
    errors: each.errors.map(({ code, message }) => ({ code, message: allowedReason(message) })),
  }));
  return {
    ...state,
    integrations: { ...integrations, versions },
    jobs: rereadJobs(jobs),
    replicaViews: replicaViews && { ...replicaViews, tables: mapEach(replicaViews.tables, allowedGroup) },
    tablesAfterRestore: tablesAfterRestore && mapEach(tablesAfterRestore, allowedGroup),
    loadViews: loadViews && {
      ...loadViews,
      activity: mapEach(loadViews.activity, ({ lastMessage, ...activity }) => ({
        ...activity,
        lastMessage: lastMessage && { ...lastMessage, text: allowedJobMessage(lastMessage.text) },
      })),
    },
    restores: restores?.map(({ results, ...restore }) => ({
      ...restore,
      results: results?.map((each) => withAllowed(each, { options: allowedOptions, message: allowedReason })),
    })),
  };
}

function allowedOptions(options: string): string {
  return joinOptions(readOptions(tokenize(options).tokens));
}

/** By the key of the evidence that holds such a text. */
type Filters = Record<string, (text: string) => string | undefined>;

const FILTERS: Partial<Record<Finding['code'], Filters>> = {
  'table-failed': { reason: allowedReason },
  'integration-needs-attention': { message: allowedReason },
  'integration-failed': { message: allowedReason },
  'job-stalled': { lastMessage: allowedJobMessage },
  'load-failed': { lastMessage: allowedJobMessage, message: (message) => allowedLoadError({ message }).message },
};

/** The summary may repeat a text of the evidence. */
function withAllowed<Told extends Pick<Finding, 'summary' | 'evidence'>>(told: Told, filters: Filters): Told {
  let { summary } = told;
  const evidence = JSON.parse(JSON.stringify(told.evidence), (key, text) => {
    if (typeof text !== 'string' || !Object.hasOwn(filters, key)) return text;
    const allowed = filters[key]?.(text);
    if (text) summary = summary.replaceAll(text, () => allowed ?? 'not passed on');
    return allowed;
  });
  return { ...told, summary, evidence };
}

/** The same for a finding that version 0.1.0 stored. */
export function withAllowedEvidence(finding: Finding): Finding {
  return withAllowed(finding, FILTERS[finding.code] ?? {});
}

function mapEach<Item>(reading: Reading<Item[]>, change: (item: Item) => Item): Reading<Item[]> {
  return reading.state === 'blind' ? reading : { ...reading, value: reading.value.map(change) };
}

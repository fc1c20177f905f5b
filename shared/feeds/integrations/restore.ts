import type { KnownIntegration } from '../../core/facts.ts';
import type { Subject } from '../../core/finding.ts';
import { describeTime, isoTime } from '../../core/time.ts';
import type { Dated } from '../../core/versions.ts';
import { noEvidence, type RestoreResult, result } from '../../restore/result.ts';
import type { RestoreContext } from '../interface/restore-context.ts';

const FIRST_PATCH_THAT_KEEPS_INTEGRATIONS = 202;

type Integration = Dated<KnownIntegration>;

/** A feed and the integration that it depends on, or an integration by itself. */
export interface Dependent {
  subject: Subject;
  integration?: Integration;
  /** Why it has none that works. */
  orphaned?: string;
  /** What follows the advice to create the integration again. */
  afterwards?: { advice: string; commands?: string[] };
}

const PLANNED = { wasNot: 'would not be', leaves: 'would leave', create: 'Afterwards, create' };
const PAST = { wasNot: 'was not', leaves: 'leaves', create: 'Create' };
type Tense = typeof PAST;

/** Why this restore keeps no integration at all, if so. */
function whyNotKept({ warehouse, state, restore }: RestoreContext): string | undefined {
  const { patch = '', namespaceArn } = state.warehouse ?? {};
  const from = restore.snapshot?.namespaceArn;
  if (warehouse.kind === 'cluster') return 'a restore of a provisioned cluster keeps no integration';
  if (restore.call?.optedOut) return 'the caller opted out, with maintainIntegration set to false';
  if (from && namespaceArn && from !== namespaceArn) return "the snapshot is another namespace's";
  const patchNumber = Number(/^\D*(\d+)$/.exec(patch)?.[1]);
  return patchNumber < FIRST_PATCH_THAT_KEEPS_INTEGRATIONS
    ? `the workgroup is on patch ${patch}, and integrations are kept from patch ${FIRST_PATCH_THAT_KEEPS_INTEGRATIONS}`
    : undefined;
}

function isNewerThanSnapshot({ restore }: RestoreContext, { createdAt, status, errors }: Integration): boolean {
  if (restore.snapshot && createdAt !== undefined) return createdAt > restore.snapshot.at;
  const blamesSnapshot = errors.some(({ code, message }) => /snapshot|recovery point/i.test(`${code} ${message}`));
  return status === 'needs_attention' && blamesSnapshot;
}

function newerThanSnapshot(subject: Subject, { name, createdAt, status }: Integration, tense: Tense): RestoreResult {
  const created = createdAt === undefined ? '' : ` on ${describeTime(createdAt)},`;
  return result('integration-newer-than-snapshot', subject, {
    summary:
      `The integration ${name} was created${created} after the snapshot, ` +
      `so the restore ${tense.leaves} it in NEEDS_ATTENTION.`,
    evidence: { integration: name, status, createdAt: createdAt && isoTime(createdAt) },
    nextStep: 'Restore a snapshot taken after the integration was created, or delete it and create it again.',
  });
}

function evidenceOf(integration: Integration | undefined): RestoreResult['evidence'] {
  return { integration: integration?.name, status: integration?.goneAt ? 'gone' : integration?.status };
}

function damageTo(
  context: RestoreContext,
  dependent: Dependent,
  tense: Tense,
  whyLost?: string,
): RestoreResult | undefined {
  const { subject, integration, orphaned, afterwards } = dependent;
  const replaced = integration?.goneAt === undefined && (integration?.createdAt ?? 0) > context.restore.startedAt;
  const recreate = {
    evidence: evidenceOf(integration),
    nextStep: `${tense.create} the integration again, ${afterwards?.advice ?? 'with its destination database or its jobs.'}`,
    commands: afterwards?.commands,
  };
  const why = whyNotKept(context) ?? whyLost;
  if (why && !replaced && (integration || orphaned)) {
    const which = integration ? `The integration ${integration.name}` : 'Its integration';
    return result('integrations-not-kept', subject, { summary: `${which} ${tense.wasNot} kept: ${why}.`, ...recreate });
  }
  if (integration && !replaced && integration.goneAt === undefined && isNewerThanSnapshot(context, integration)) {
    return newerThanSnapshot(subject, integration, tense);
  }
  const cause = integration?.goneAt === undefined ? orphaned : `The integration ${integration.name} was deleted`;
  if (!cause) return undefined;
  const summary = `${cause}, and a restore does not bring an integration back.`;
  return result('integration-deleted', subject, { summary, ...recreate });
}

/** What a restore would do to a feed by way of its integration, if anything. */
export function predictIntegration(context: RestoreContext, dependent: Dependent): RestoreResult | undefined {
  const { subject, integration } = dependent;
  const damage = damageTo(context, dependent, PLANNED);
  if (damage || integration?.status !== 'failed') return damage;
  const summary = `The integration ${integration.name} has failed already, so nothing shows that it would resume.`;
  return noEvidence(subject, summary, 'See what `check` says of it.', { evidence: evidenceOf(integration) });
}

/** What the restore has done to a feed by way of its integration, if anything. */
export function verifyIntegration(context: RestoreContext, dependent: Dependent): RestoreResult | undefined {
  const { integration } = dependent;
  const hasFailed = integration?.status === 'failed' && integration.statusSince >= context.restore.startedAt;
  return damageTo(context, dependent, PAST, hasFailed ? 'AWS reports it as failed since the restore' : undefined);
}

/** Names the integration in a feed's results, so that its own findings are muted with the feed's. */
export function withIntegration(results: RestoreResult[], { integration }: Dependent): RestoreResult[] {
  return results.map((each) => ({ ...each, integration: integration?.name }));
}

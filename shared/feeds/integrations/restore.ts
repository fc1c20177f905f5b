import type { KnownIntegration } from '../../check/state.ts';
import { commandFor } from '../../core/command-line.ts';
import type { Subject } from '../../core/finding.ts';
import { describeTime, isoTime } from '../../core/time.ts';
import type { Dated } from '../../core/versions.ts';
import { noEvidence, type Result, result } from '../../restore/result.ts';
import type { Inquiry } from '../interface/restore-context.ts';

const FIRST_PATCH_THAT_KEEPS_INTEGRATIONS = 202;

type Integration = Dated<KnownIntegration>;

/** Why this restore keeps no integration at all, if so. */
function whyNotKept({ warehouse, memory, restore }: Inquiry): string | undefined {
  const { patch = '', namespaceArn } = memory.warehouse ?? {};
  const from = restore.snapshot?.namespaceArn;
  if (warehouse.kind === 'cluster') return 'a restore of a provisioned cluster keeps no integration';
  if (restore.call?.optedOut) return 'the caller opted out, with maintainIntegration set to false';
  if (from && namespaceArn && from !== namespaceArn) return "the snapshot is another namespace's";
  const patchNumber = Number(/^\D*(\d+)$/.exec(patch)?.[1]);
  return patchNumber < FIRST_PATCH_THAT_KEEPS_INTEGRATIONS
    ? `the workgroup is on patch ${patch}, and integrations are kept from patch ${FIRST_PATCH_THAT_KEEPS_INTEGRATIONS}`
    : undefined;
}

function recreate(inquiry: Inquiry, subject: Subject): Pick<Result, 'nextStep' | 'commands'> {
  const when = inquiry.planned ? 'Afterwards, create' : 'Create';
  if (subject.kind !== 'copy-job') {
    return { nextStep: `${when} the integration again, with its destination database or its jobs.` };
  }
  return {
    nextStep:
      `${when} the integration again, then drop the job and create it again. ` +
      'Files since the snapshot are not picked up: load them with the COPY that `recover` writes.',
    commands: inquiry.planned ? undefined : [commandFor(inquiry, 'recover', subject.name)],
  };
}

function isNewerThanSnapshot({ restore }: Inquiry, { createdAt, status, errors }: Integration): boolean {
  if (restore.snapshot && createdAt !== undefined) return createdAt > restore.snapshot.at;
  const blamesSnapshot = errors.some(({ code, message }) => /snapshot|recovery point/i.test(`${code} ${message}`));
  return status === 'needs_attention' && blamesSnapshot;
}

function newerThanSnapshot(inquiry: Inquiry, subject: Subject, { name, createdAt, status }: Integration): Result {
  const created = createdAt === undefined ? '' : ` on ${describeTime(createdAt)},`;
  return result('integration-newer-than-snapshot', subject, {
    summary:
      `The integration ${name} was created${created} after the snapshot, ` +
      `so the restore ${inquiry.planned ? 'would leave' : 'leaves'} it in NEEDS_ATTENTION.`,
    evidence: { integration: name, status, createdAt: createdAt && isoTime(createdAt) },
    nextStep: 'Restore a snapshot taken after the integration was created, or delete it and create it again.',
  });
}

/** What the restore does to a feed by way of its integration. `orphaned` says why the feed has none that works. */
export function integrationResult(
  inquiry: Inquiry,
  subject: Subject,
  integration: Integration | undefined,
  orphaned?: string,
): Result | undefined {
  const { restore, planned } = inquiry;
  const replaced = integration?.goneAt === undefined && (integration?.createdAt ?? 0) > restore.startedAt;
  const evidence = { integration: integration?.name, status: integration?.goneAt ? 'gone' : integration?.status };
  const failedSince = !planned && integration?.status === 'failed' && integration.statusSince >= restore.startedAt;
  const why = whyNotKept(inquiry) ?? (failedSince ? 'AWS reports it as failed since the restore' : undefined);

  if (why && !replaced && (integration || orphaned)) {
    const which = integration ? `The integration ${integration.name}` : 'Its integration';
    const summary = `${which} ${planned ? 'would not be' : 'was not'} kept: ${why}.`;
    return result('integrations-not-kept', subject, { summary, evidence, ...recreate(inquiry, subject) });
  }
  if (integration && !replaced && integration.goneAt === undefined && isNewerThanSnapshot(inquiry, integration)) {
    return newerThanSnapshot(inquiry, subject, integration);
  }
  const cause = integration?.goneAt === undefined ? orphaned : `The integration ${integration.name} was deleted`;
  if (cause) {
    const summary = `${cause}, and a restore does not bring an integration back.`;
    return result('integration-deleted', subject, { summary, evidence, ...recreate(inquiry, subject) });
  }
  if (!planned || integration?.status !== 'failed') return undefined;
  const summary = `The integration ${integration.name} has failed already, so nothing shows that it would resume.`;
  return noEvidence(subject, summary, 'See what `check` says of it.', { evidence });
}

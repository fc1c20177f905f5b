// Turns a change in an integration's status or errors into a reason to run SQL.
import type { IntegrationFacts, KnownIntegration } from '../../core/facts.ts';
import type { SqlBudget, Suspicion } from '../../sql-budget/sql-budget.ts';
import type { RuleContext } from '../interface/context.ts';
import { watchedIntegrations } from '../interface/watched.ts';

function signatureOf({ status, errors }: IntegrationFacts): string {
  return [status, ...errors.map((error) => error.code).sort()].join();
}

export function presentIntegrations({ state, operatorActions }: RuleContext): KnownIntegration[] {
  return watchedIntegrations(state, operatorActions).feeds.filter((each) => each.goneAt === undefined);
}

export function integrationSignatures(context: RuleContext): SqlBudget['signatures'] {
  return presentIntegrations(context).map((each) => ({ id: each.id, listed: signatureOf(each) }));
}

/** Each integration whose status or errors have changed since SQL last answered, and any that has gone. */
export function suspectIntegrations(context: RuleContext): Suspicion[] {
  const [{ signatures, awaitingSql }, since] = [context.state.sqlBudget, context.now];
  const integrations = presentIntegrations(context);
  const changed = integrations.flatMap((integration) => {
    const { id, name, status } = integration;
    const [before, listed] = [signatures.find((each) => each.id === id), signatureOf(integration)];
    // A return to health is not urgent: the API's status ends its own findings, and only SQL's findings need a look.
    const minor = before !== undefined && /^(active|syncing)$/.test(listed) && awaitingSql.length === 0;
    return listed === before?.listed
      ? []
      : { topic: `status of ${name}`, since, why: `${name} is now ${status}`, minor };
  });
  const hasGone = signatures.some(({ id }) => !integrations.some((each) => each.id === id));
  return hasGone ? [...changed, { topic: 'integrations', since, why: 'an integration is gone' }] : changed;
}

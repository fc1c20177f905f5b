import type { IntegrationFacts, KnownIntegration } from '../../core/facts.ts';
import type { Reading } from '../../core/reading.ts';
import { present, track } from '../../core/versions.ts';
import type { CommonState } from '../interface/state.ts';

/** Two integrations from one source would share a name. The older keeps it, and each keeps its own for life. */
function nameApart(found: IntegrationFacts[], known: KnownIntegration[], whole: boolean): IntegrationFacts[] {
  const arns = new Set(found.map((each) => each.arn));
  const taken = new Set(known.filter((each) => !whole || arns.has(each.arn)).map((each) => each.name));
  return found
    .toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0))
    .map((each) => {
      const fresh = taken.has(each.name) ? `${each.name}-${each.id.slice(0, 8)}` : each.name;
      const name = known.find(({ arn }) => arn === each.arn)?.name ?? fresh;
      taken.add(name);
      return { ...each, name };
    });
}

export function rememberIntegrations<State extends CommonState>(
  state: State,
  reading: Reading<IntegrationFacts[]>,
): State {
  const byArn = (each: KnownIntegration) => each.arn;
  if (reading.state === 'blind') return { ...state, integrations: track(state.integrations, reading, byArn) };

  const known = present(state.integrations);
  const value = nameApart(reading.value, known, !reading.gap).map((each) => {
    const before = known.find(({ arn, status }) => arn === each.arn && status === each.status);
    return { ...each, statusSince: before?.statusSince ?? reading.asOf };
  });
  return { ...state, integrations: track(state.integrations, { ...reading, value }, byArn) };
}

import picomatch from 'picomatch';
import type { Config } from '../../config/schema.ts';
import { alertDestinations } from '../../config/settings.ts';
import { SEVERITY_RANK } from '../../core/catalogue.ts';
import type { Finding } from '../../core/finding.ts';
import { bareJobName, databaseOf } from '../../core/job-name.ts';
import type { Report } from '../../core/report.ts';
import type { Warehouse } from '../../core/warehouse.ts';
import type { IncidentRules } from '../../incidents/update.ts';

/** What a route is chosen by. */
export type Topic = Pick<Finding, 'subject' | 'severity'> & { integration?: string };

/** The feeds and integrations that an incident is about, or whose own findings it may be muting. */
function namesAffected({ subject, integration }: Topic, report: Report): string[] {
  const feeds = report.feeds.filter(
    (feed) => subject.kind === 'warehouse' || (subject.kind === 'integration' && feed.integration === subject.name),
  );
  const named = subject.kind === 'warehouse' ? [...feeds, ...report.integrations] : [subject, ...feeds];
  const names = [...named.map(({ name }) => name), ...(integration ? [integration] : [])];
  // To a glob a slash parts folders, and `*` would stop at one in a job's own name.
  const flat = (name: string) => bareJobName(name).replaceAll('/', '∕');
  return names.flatMap((name) => [name, bareJobName(name), flat(name), `${databaseOf(name)}/${flat(name)}`]);
}

function fits(globs: string[], names: string[]): boolean {
  if (globs.length === 0) return true;
  const matches = picomatch(globs, { dot: true });
  return names.some((name) => matches(name));
}

function routesFor(topic: Topic, report: Report, { slack }: Config): Config['slack']['routes'] {
  // A notice is `info`, and goes wherever a warning would.
  const rank = Math.max(SEVERITY_RANK[topic.severity], SEVERITY_RANK.warning);
  return slack.routes.filter(
    (route) =>
      rank >= SEVERITY_RANK[route.severity] &&
      fits(route.warehouses, [report.warehouse.name]) &&
      fits(route.feeds, namesAffected(topic, report)),
  );
}

/** Every route that matches, and the default destination unless one of them takes the whole incident. */
function destinationsOf(topic: Topic, report: Report, config: Config): string[] {
  const [{ subject }, { slack }] = [topic, config];
  const routes = routesFor(topic, report, config).filter(({ digest }) => !digest);
  const taken = routes.some((route) => subject.kind !== 'warehouse' || route.feeds.length === 0);
  const fallback = taken || !slack.webhookParameter ? [] : [slack.webhookParameter];
  return [...new Set([...routes.map((route) => route.webhookParameter), ...fallback])];
}

/** A destination's digest covers what it would be alerted to, and what its digest routes match. */
export function isInDigestOf(destination: string, topic: Topic, report: Report, config: Config): boolean {
  const routes = routesFor(topic, report, config);
  return [...routes.map((route) => route.webhookParameter), ...destinationsOf(topic, report, config)].includes(
    destination,
  );
}

/** For a warehouse whose feeds are not known. */
export function mayBeInDigestOf(destination: string, { name }: Warehouse, { slack }: Config): boolean {
  const routes = slack.routes.filter((route) => route.webhookParameter === destination);
  return destination === slack.webhookParameter || routes.some((route) => fits(route.warehouses, [name]));
}

/** Who hears of a warehouse's incidents, and how often. */
export function slackAudience(
  config: Config,
  report: Report,
): Pick<IncidentRules, 'destinations' | 'destinationsOf' | 'remindEveryMs'> {
  const { remindEvery } = config.slack;
  return {
    destinations: alertDestinations(config),
    destinationsOf: ({ finding, integration }) => destinationsOf({ ...finding, integration }, report, config),
    remindEveryMs: remindEvery === 'never' ? Infinity : remindEvery,
  };
}

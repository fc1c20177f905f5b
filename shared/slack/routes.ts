import type { Config } from '../config/schema.ts';

/** A destination is the name of the SSM parameter that holds its webhook. */
export function allDestinations({ slack }: Config): string[] {
  const named = [slack.webhookParameter, ...slack.routes.map((route) => route.webhookParameter)];
  return [...new Set(named.filter((name) => name !== undefined))];
}

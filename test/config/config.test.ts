import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema } from '../../shared/config/json-schema.ts';
import { loadConfig } from '../../shared/config/load.ts';
import { parseConfig } from '../../shared/config/parse.ts';
import { UsageError } from '../../shared/core/errors.ts';
import { HOUR_MS } from '../../shared/core/time.ts';
import { temporaryFile } from '../support/cli.ts';

const CLEAN = `# Our monitor
schedule: 10m
warehouses:
  - workgroup: analytics-wg
    jobs:
      orders_in:
        expect: { every: 4h }
        ignore: ["**/*.tmp"]
`;

const job = (settings: string) =>
  `warehouses:\n  - workgroup: main\n    jobs:\n      orders_in:\n        ${settings}\n`;

function errorOf(text: string): string {
  try {
    parseConfig(text, 'my.yml');
  } catch (error) {
    expect(error).toBeInstanceOf(UsageError);
    return (error as Error).message;
  }
  throw new Error('It was accepted.');
}

describe('a file as people save it', () => {
  const forms = {
    'with a byte order mark': `\ufeff${CLEAN}`,
    'with CRLF': CLEAN.replaceAll('\n', '\r\n'),
    'with CR': CLEAN.replaceAll('\n', '\r'),
    'with non-breaking spaces': CLEAN.replaceAll(' ', '\u00a0'),
    'in a Markdown fence': `\`\`\`yaml\n${CLEAN}\`\`\`\n`,
    'with emptied sections': `${CLEAN}    replicas:\nslack:\nalarms:\n  subscribe:\n`,
  };

  test.each(Object.entries(forms))('%s gives the same', async (_form, text) => {
    const config = await loadConfig(await temporaryFile('a.yml', text));
    expect(config).toEqual(parseConfig(CLEAN));
    expect(config.warehouses[0].jobs.orders_in.expect.every).toBe(4 * HOUR_MS);
  });

  test('may share settings through an anchor, in as many jobs as a warehouse can have', () => {
    const sharing = Array.from({ length: 199 }, (_, n) => `      ${String(n).padStart(3, '0')}: { <<: *daily }\n`);
    const text = job('expect: { every: 24h }').replace('orders_in:', 'orders_in: &daily') + sharing.join('');
    expect(parseConfig(text).warehouses[0].jobs['007'].expect.every).toBe(24 * HOUR_MS);
    expect(errorOf(`a: &a 1\nb: [${'*a,'.repeat(5001)}]`)).toBe('my.yml:2: over the limit of 5000 aliases');
  });

  test('is refused if it is over the limit, not UTF-8 or not there', async () => {
    await expect(loadConfig(await temporaryFile('a.yml', '#'.repeat(2 ** 20 + 1)))).rejects.toThrow('limit of 1 MB');
    await expect(loadConfig(await temporaryFile('a.yml', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')))).rejects.toThrow(
      'Save it as UTF-8',
    );
    await expect(loadConfig(await temporaryFile('a.yml'))).rejects.toThrow('Cannot read');
  });
});

describe('an error is one line, with the place and the accepted forms', () => {
  test.each([
    ['schedul: 5m', /^my.yml:1: schedul: unknown key; the keys here are schedule, /],
    ['\nschedule: 15', /^my.yml:2: schedule: expected a duration such as 15m/],
    ['listCalls: 99', /^my.yml:1: listCalls: expected at most 50$/],
    ['budget: { usdPerDay: "2" }', /expected a number, without quotes/],
    ['warehouses:\n  - workgroop: wg', /^my.yml:2: warehouses\[0\].workgroop: unknown key; .* workgroup, cluster/],
    ['warehouses:\n  - database: dev', /^my.yml:2: warehouses\[0\]: expected either workgroup or cluster$/],
    ['warehouses:\n  - cluster: a\n    database:', /^my.yml:3: .*database: has no value; expected text/],
    ['warehouses:\n  - cluster: a\n  - cluster: a', /^my.yml:3: .*listed twice$/],
    ['schedule: 5m\nschedule: 10m', /^my.yml:2: schedule: this key is repeated$/],
    ['slack:\n\troutes: []', /^my.yml:2: not valid YAML: Tabs/],
    ['schedule: 5m\n---\nschedule: 5m', /^my.yml:2: .*second document/],
    [job('expect: { evry: 4h }'), /^my.yml:5: .*expect.evry: unknown key; the keys here are every, cron, /],
    [job('expect: { cron: "0 8 ? * 2 *" }'), /^my.yml:5: .*expect.cron: expected five cron fields/],
    [job('expect: { cron: "0 8 30 2 *" }'), /expected five cron fields .* that can occur/],
    [job('expect: { every: 1h, timezone: Mars/Base }'), /expected a time zone such as/],
    [job('severity: { load-faild: info }'), /^my.yml:5: .*load-faild: unknown key; the keys here are load-failed, /],
    [job('severity: { load-failed: high }'), /load-failed: expected critical or warning or info$/],
    [job('ignore: [*.tmp]'), /^my.yml:5: .*starts with \* in quotes$/],
    [job('ignore: [“**/*.tmp”]'), /^my.yml:5: curly quotes/],
    [job('since: 01/02/2026'), /^my.yml:5: .*expected a date such as 2026-12-15/],
  ])('%j', (text, expected) => {
    expect(errorOf(text)).toMatch(expected);
    expect(errorOf(text)).not.toContain('\n');
  });
});

test.each([
  'slack: { webhookParameter: URL }',
  'slack: { webhook: URL }',
  'slack: URL',
  'slack: { URL }',
  'URL',
  'URL: 1\nURL: 2',
  'slack: *URL',
  'slack: !URL!x a',
  'slack: |URL',
  'slack: "a" URL',
  'slack: { webhookParameter: /services/T0AAA/B0BBB/s3cret }',
  'alarms: { subscribe: [URL] }',
  'runbookUrl: URL',
])('a webhook pasted as %j is refused and not repeated', (form) => {
  const message = errorOf(form.replaceAll('URL', 'https://hooks.slack.com/services/T0AAA/B0BBB/s3cret'));
  expect(message).toMatch(/^my.yml:\d+: /);
  expect(message).not.toMatch(/s3cret|B0BBB/);
});

describe('the JSON Schema agrees with the loader', () => {
  const validate = new Ajv({ strictTypes: false, validateFormats: false }).compile(JSON.parse(configJsonSchema()));

  test.each([
    '',
    CLEAN,
    'slack:\nalarms:\n  subscribe:\nwarehouses:',
    'slack: { remindEvery: never, routes: [{ webhookParameter: /a }] }',
    'warehouses:\n  - cluster: a\n    dbUser: me\n    jobs:\n      orders_in:\n    maintenance: [{ cron: 0 1 * * *, for: 1h }]',
    job('expect: none'),
    job('expect: { cron: "0 6 * * 1-5", except: [2026-12-25] }'),
    job('severity: { load-failed: warning }'),
    job('since: 2026-12-01'),
  ])('and accepts %j', (text) => {
    expect(parseConfig(text)).toBeDefined();
    expect(validate(parse(text)) || validate.errors).toBe(true);
  });

  test.each([
    'schedul: 5m',
    'schedule: 300000',
    'warehouses: [{ database: dev }]',
    'warehouses: [{ cluster: a, workgroup: main }]',
    'warehouses: [{ workgroup: wg }]',
    'warehouses: [{ workgroup: main, dbUser: me }]',
    'warehouses: [null]',
    'slack: { routes: [{ feeds: [a] }] }',
    job('expect: { grace: 1h }'),
    job('expect: { every: 1h, cron: "0 6 * * *" }'),
    job('expect: { cron: "0 8 ? * 2 *" }'),
    job('severity: { load-faild: warning }'),
    job('mode:'),
  ])('and refuses %j', (text) => {
    expect(errorOf(text)).toContain('my.yml');
    expect(validate(parse(text))).toBe(false);
  });
});

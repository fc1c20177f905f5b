import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyStatement, isCompleteCopy } from '../../../shared/feeds/auto-copy/jobs/copy-statement.ts';
import { parseCopy, tableOf } from '../../../shared/feeds/auto-copy/jobs/copy-text.ts';

const ROLE = 'arn:aws:iam::123456789012:role/loader';
const FROM = "FROM 's3://drop/in/'";
const LOCATION = { bucket: 'drop', prefix: 'in/' };

test.each([
  [`copy "My Schema"."a ""b""" (x, y) ${FROM} CSV JOB CREATE a AUTO ON;`, `"My Schema"."a ""b""" (x, y)`, 'CSV'],
  [`/* RQEV2-a1 */\nCOPY s.t(a,"from") ${FROM} CSV\nJOB CREATE a AUTO ON -- it's for finance`, 's.t(a,"from")', 'CSV'],
  [`COPY t\n-- FROM 's3://drop/old/'\n${FROM} GZIP`, 't', 'GZIP'],
  [`COPY t /* FROM 's3://drop/old/' /* twice */ FROM 's3://x/' */ ${FROM}/**/GZIP/**/CSV`, 't', 'GZIP CSV'],
  [`COPY job ${FROM} job create "a b" auto off json 'auto' gzip`, 'job', "json 'auto' gzip"],
  [`COPY t ${FROM} NULL AS '-- /* JOB CREATE x;' QUOTE '\\''`, 't', "NULL AS '-- /* JOB CREATE x;' QUOTE '\\''"],
  [`COPY größe FROM $$s3://drop/in/$$ DELIMITER E'\\t'; -- done`, 'größe', "DELIMITER E'\\t'"],
  [`COPY t FROM 's3://drop/'\n  'in/' CSV`, 't', 'CSV'],
  [`COPY t CSV ${FROM} GZIP`, 't', 'CSV GZIP'],
])('%j is read by its tokens', (text, target, options) => {
  expect(parseCopy(text)).toEqual({ location: LOCATION, target, options });
});

test.each([
  ['Orders (id)', { name: 'orders' }],
  ['"My Schema" . "a.""B""" (x)', { schema: 'My Schema', name: 'a."B"' }],
  ['DEV.public.#tmp', { database: 'dev', schema: 'public', name: '#tmp' }],
  ['public.', undefined],
  ['', undefined],
])('the table of %j', (target, table) => {
  expect(tableOf(target)).toStrictEqual(table);
});

test.each([
  ["IAM_ROLE '' CSV", ROLE, `IAM_ROLE '${ROLE}' CSV`, true],
  ["CSV iam_role '***'", ROLE, `IAM_ROLE '${ROLE}' CSV`, true],
  ['CSV', ROLE, `IAM_ROLE '${ROLE}' CSV`, true],
  ["WITH CREDENTIALS AS '' CSV", ROLE, `IAM_ROLE '${ROLE}' CSV`, true],
  [`CREDENTIALS 'aws_iam_role=${ROLE}'`, undefined, `CREDENTIALS 'aws_iam_role=${ROLE}'`, true],
  [`IAM_ROLE '${ROLE},${ROLE}2'`, undefined, `IAM_ROLE '${ROLE},${ROLE}2'`, true],
  ['IAM_ROLE default CSV', undefined, 'IAM_ROLE default CSV', true],
  ["IAM_ROLE '' CSV", undefined, 'IAM_ROLE <', false],
  ["IAM_ROLE '' KMS_KEY_ID '' ENCRYPTED", ROLE, 'KMS_KEY_ID <', false],
  ["IAM_ROLE '' MASTER_SYMMETRIC_KEY 'hush' ENCRYPTED", ROLE, 'MASTER_SYMMETRIC_KEY <', false],
  [`CREDENTIALS 'aws_iam_role=${ROLE};master_symmetric_key=hush' ENCRYPTED`, ROLE, 'MASTER_SYMMETRIC_KEY <', false],
  ["ACCESS_KEY_ID 'hush' SECRET_ACCESS_KEY $$hush$$ SESSION_TOKEN 'a'\n'hush'", ROLE, 'SESSION_TOKEN <', false],
  ["IAM_ROLE '' CSV /* cut short", ROLE, `IAM_ROLE '${ROLE}' <the other options`, false],
])('the options %j with the role %s give %j', (options, role, expected, complete) => {
  const job = { ...parseCopy(`COPY t ${FROM} ${options}`), role };
  const statement = copyStatement(job, undefined, 's3://m/m');
  expect(statement).toContain(expected);
  expect([isCompleteCopy(job), !statement.includes('<')]).toEqual([complete, complete]);
  expect(JSON.stringify([job, statement])).not.toContain('hush');
});

const blank = fc.constantFrom(
  ...[' ', '\n        ', '\r\n\t', "/* it's FROM 's3://wrong/' */", '/* /* " */ hush */'],
  ...[" -- FROM 's3://wrong/' hush\n", '--\n'],
);
const awkward = fc.string({ unit: fc.constantFrom('a', ' ', "'", '"', '\\', '--', '/*', ';', 'é', 'FROM', '$$') });
const literal = (text) => `'${text.replaceAll('\\', '\\\\').replaceAll("'", "''")}'`;

/** A job's COPY with comments between its tokens, and what it says. */
const copies = fc
  .record({
    name: awkward.map((text) => `t${text}`),
    prefix: awkward,
    nullAs: awkward,
    order: fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }),
    blanks: fc.array(blank, { minLength: 20, maxLength: 20 }),
    lower: fc.boolean(),
  })
  .map(({ name, prefix, nullAs, order, blanks, lower }) => {
    const words = (text) => (lower ? text.toLowerCase() : text).split(' ');
    const target = `"${name.replaceAll('"', '""')}"`;
    const clauses = [
      [...words('IAM_ROLE'), "''"],
      [...words('NULL AS'), literal(nullAs)],
      [...words('MASTER_SYMMETRIC_KEY'), "'hush'"],
      words('FORMAT AS CSV'),
    ];
    const options = order.flatMap((index) => clauses[index]);
    const source = literal(`s3://drop/${prefix}`);
    const all = [...words('COPY'), target, ...words('FROM'), source, ...options, ...words('JOB CREATE J AUTO ON')];
    const text = all.map((token, index) => blanks[index] + token).join('');
    const facts = { location: { bucket: 'drop', prefix }, target, options: options.join(' ').replace('hush', '') };
    return { text, name, facts };
  });

test('comments, case and order change nothing of what is read', () => {
  const property = fc.property(copies, ({ text, name, facts }) => {
    const read = parseCopy(`${text};`);
    expect(read).toEqual(facts);
    expect(tableOf(read.target)).toEqual({ name });
  });
  fc.assert(property, { seed: 12, numRuns: 1000 });
});

test('wherever 256 bytes end, each part is right or missing', () => {
  const property = fc.property(copies, fc.nat(250), ({ text, facts }, shift) => {
    const bytes = Buffer.from(`/*${'.'.repeat(shift)}*/${text}`).subarray(0, 256);
    const read = parseCopy(
      bytes
        .toString()
        .replace(/\ufffd$/, '')
        .trimEnd(),
    );
    for (const part of ['location', 'target', 'options']) expect([facts[part], undefined]).toContainEqual(read[part]);
  });
  fc.assert(property, { seed: 12, numRuns: 3000 });
});

test('a cut COPY still gives a location that is whole', () => {
  for (let length = 180; length < 260; length++) {
    const prefix = `${'p'.repeat(length)}'s/`;
    const whole = `COPY t FROM 's3://drop/${prefix.replace("'", "''")}' IAM_ROLE '${'r'.repeat(60)}' CSV`;
    const location = length < 227 ? { bucket: 'drop', prefix } : undefined;
    expect(parseCopy(whole.slice(0, 256).trimEnd())).toEqual({ target: 't', location });
  }
});

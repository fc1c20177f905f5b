import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allowedJobMessage } from '../../shared/aws-text/job-messages.ts';
import { allowedLoadError, explainLoadError } from '../../shared/aws-text/load-errors.ts';
import { allowedReason } from '../../shared/aws-text/table-reasons.ts';
import { check, minutes, withOrders } from '../support/check.ts';

const FILE = 'https://s3.us-east-1.amazonaws.com/drop/day%3D1/a.parquet';
const SCAN = 'Spectrum Scan Error';

// As public bug reports show them, with other names and numbers.
test.each([
  [1214, 'Delimiter not found', /lacks the delimiter/, 'Delimiter not found'],
  [1214, 'Invalid quote formatting for CSV', /stray or unclosed quote/, 'Invalid quote formatting for CSV'],
  [
    1216,
    'Missing newline: Unexpected character 0x22 found at location 10',
    /a quote stands/,
    'Missing newline: Unexpected character 0x22 found at location 10',
  ],
  [1216, 'Missing newline: Unexpected character 0x4a found', /goes on/, 'Missing newline: Unexpected character'],
  [
    1224,
    'String value exceeds the max size of 65535 bytes',
    /string is longer/,
    'String value exceeds the max size of 65535 bytes',
  ],
  [
    15007,
    `${SCAN}. The length of the data column note is longer than the length defined in the table. Table: 200, Data: 300, File name: ${FILE}`,
    /too long for its column/,
    'column note is longer than the length defined in the table. Table: 200, Data: 300',
  ],
  [
    15007,
    `${SCAN}. Unmatched number of columns between table and file. Table columns: 20, Data columns: 16, File name: ${FILE}`,
    /different numbers of columns/,
    'Unmatched number of columns between table and file. Table columns: 20, Data columns: 16',
  ],
  [15007, `${SCAN}: File not found. Mandatory file not found: s3://drop/a`, /was not in S3/, 'File not found'],
  [
    15007,
    `${SCAN}: File not found. Mandatory file not found: s3://drop/an invalid date`,
    /was not in S3/,
    'File not found',
  ],
  [
    15007,
    `${SCAN}. File '${FILE} 2' has an incompatible Parquet schema`,
    /another type/,
    'incompatible Parquet schema',
  ],
  [1207, "Invalid digit, Value 'Delimiter not found', Pos 0, Type: Integer", /other than digits/, 'Invalid digit'],
  [1207, 'Overflow, 3000000000 (Integer valid range -2147483648 to 2147483647)', /too large/, 'Overflow'],
])('error %i, "%s", is explained by its message', (code, message, meaning, kept) => {
  const stored = allowedLoadError({ code, message });
  expect(stored.message).toBe(kept);
  expect(explainLoadError(stored)).toMatchObject({ meaning: expect.stringMatching(meaning), message: kept });
});

test.each([
  [`${SCAN}. The length of the data column Ship To is longer than the length defined in the table.`, 'Ship To'],
  [`${SCAN}. File '${FILE}' has an incompatible Parquet schema for column 's3://drop/a.parquet.price'. x`, 'price'],
])('"%s" gives its column', (message, column) => {
  expect(allowedLoadError({ code: 15007, message })).toMatchObject({ column, message: expect.any(String) });
});

test('an unknown message gives the code and a statement that shows it, and no guess', async () => {
  const { sandbox, orders } = await withOrders();
  orders.deliver('odd.csv', { bad: { code: 1214, message: 'Something new about pat@example.com' } });
  await sandbox.advance(minutes(2));
  const result = await check(sandbox);
  const { summary, commands, evidence } = result.finding('load-failed');
  expect(summary).toMatch(/error 1214\.$/);
  expect(commands[0]).toBe(
    `SELECT error_message FROM sys_load_error_detail WHERE query_id = ${evidence.errors[0].queryId};`,
  );
  expect(result.stdout).not.toContain('pat@');
});

test('no value gets out, whatever surrounds it, and what is let through stays as it is', () => {
  const noise = fc.string({
    unit: fc.constantFrom(...`'"\`={[(,:. `, 'Value ', 'Invalid digit', 'Access Denied', 'encountered ', 'row '),
  });
  const value = fc.constantFrom('4111111111111111', 'secret', 'email=secret@example.com', '{"ssn":"4111"}');
  const property = fc.property(noise, value, noise, (before, secret, after) => {
    const message = `Invalid digit ${before}${secret}${after}`;
    const [ofLoad, ofJob] = [allowedLoadError({ message }), allowedJobMessage(message)];
    expect(JSON.stringify([ofLoad, ofJob, explainLoadError({ message })])).not.toMatch(/4111|secret/);
    expect([allowedLoadError(ofLoad), allowedJobMessage(ofJob)]).toEqual([ofLoad, ofJob]);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  "Invalid digit, Value 'column secret', Pos 0",
  "Invalid digit, Value 'it's in column secret",
  'Invalid digit in row note=column secret',
  `Invalid digit, Value 'O' column secret ${'x'.repeat(250)}`,
])('a value that reads like a name is not one: %s', (message) => {
  expect(allowedLoadError({ message })).toEqual({ message: 'Invalid digit' });
});

test.each([
  'Invalid digit: column secret',
  'Invalid digit: for column secret',
  'Invalid digit column secret',
  'Invalid digit. Column secret',
  "Invalid digit, Value 'O' column secret",
  'Invalid digit near please move it to column secret',
  'Invalid digit, Value book a table secret.person for two',
  'Invalid digit, got ask for table "secret person"',
  "Invalid digit: in database 'secret'",
  'Invalid digit: arn:aws:iam::123456789012:role/secret',
  'Could not apply my column secret is late. Invalid digit',
  'Value column secret has Invalid digit',
])('free text without quotes gives no name: %s', (message) => {
  expect(allowedLoadError({ message })).toEqual({ message: 'Invalid digit' });
  expect([allowedJobMessage(message), allowedReason(`${message}. No primary key`)]).toEqual([
    'Invalid digit',
    'No primary key',
  ]);
});

test('free text gives no name wherever it stands, and what is let through stays as it is', () => {
  const unit = fc.constantFrom('column secret', 'table secret.x', 'table "secret"', 'for', 'in', 'the', 'is', ',', '.');
  const freeText = fc.array(unit).map((words) => words.join(' '));
  const frames = fc.constantFrom(
    'Value too long for column note: %',
    'Column note has a value too long, got %',
    "Cannot replicate table 'a.note' because of duplicate key: %",
    'Value too long for column note near % exceeds the maximum length',
  );
  const property = fc.property(frames, freeText, (frame, text) => {
    const kept = allowedReason(frame.replace('%', text));
    expect([/note/.test(kept), /secret/.test(kept), allowedReason(kept)]).toEqual([true, false, kept]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ["Replication failed: table 'a.b' has no primary key", "Replication failed: table 'a.b' has no primary key"],
  ['Column c in table a.b has an unsupported type', 'Column c … table a.b … unsupported type'],
  [
    `Cannot replicate table 'a.b': value too long for column "c"`,
    `Cannot replicate table 'a.b': value too long … column "c"`,
  ],
])('the names of "%s" are kept', (message, kept) => {
  expect([allowedReason(message), allowedReason(kept)]).toEqual([kept, kept]);
});

test('a role that cannot be assumed is named', () => {
  const refusal = 'not authorized to assume IAM Role arn:aws:iam::123456789012:role/loader';
  expect(allowedJobMessage(`User arn:aws:redshift:us-east-1:123456789012:dbuser:c/u is ${refusal}.`)).toBe(refusal);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutQuotedValues, withoutRowValues } from '../../shared/findings/redact.ts';

test.each([
  ["Invalid digit, Value 'O'Brien', Pos 0, Type: Integer", 'Invalid digit, Value [removed] Type: Integer'],
  ["Invalid digit, Value 'the end of", 'Invalid digit, Value [removed]'],
  [
    'Overflow, 3000000000 (Integer valid range 1 to 2)',
    'Overflow, [removed] (Integer valid range [removed] to [removed]',
  ],
  ['Invalid Date Format: 1984-13-01', 'Invalid Date Format: [removed]'],
  ['String length exceeds DDL length', 'String length exceeds DDL length'],
])('the load error "%s" keeps only the words of Redshift', (message, kept) => {
  expect(withoutRowValues(message)).toBe(kept);
});

test('no value gets out of a load error, whatever surrounds it', () => {
  const around = fc.string({ unit: fc.constantFrom("'", '"', ' ', ',', '(', ':', 'Value', 'Type') });
  const property = fc.property(around, around, (before, after) => {
    expect(withoutRowValues(`Invalid digit ${before}4111-secret${after}`)).not.toMatch(/4111|secret/);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [
    `Column "note" of table 'sales'.'orders' can't hold the value 'O'Brien'`,
    `Column "note" of table 'sales'.'orders' can't hold the value [removed]`,
  ],
  ["Cannot convert 'jo@example.com' in column id", 'Cannot convert [removed] in column id'],
  ['invalid input syntax for integer: "jo@example.com"', 'invalid input syntax for integer: [removed]'],
  ['Duplicates of (email)=(jo@example.com)', 'Duplicates of (email)=[removed]'],
  ['Duplicate rows: [7, 9]', 'Duplicate rows: [removed]'],
])('the reason "%s" keeps its names and loses its values', (reason, kept) => {
  expect(withoutQuotedValues(reason)).toBe(kept);
});

import type { Shape } from './allow-list.ts';

export interface LoadErrorShape extends Shape {
  meaning: string;
  fix: string;
}

const RECREATE = "A job's options cannot be altered: drop the job and create it again.";

function shape(phrases: RegExp[], meaning: string, fix: string): LoadErrorShape {
  return { phrases, meaning, fix };
}

/** One code has several causes, so the message alone decides. The first that fits wins. */
export const LOAD_ERROR_SHAPES: Record<string, LoadErrorShape> = {
  quote: shape(
    [/Invalid quote formatting(?: for CSV)?/, /Delimited value missing end quote/],
    'a field has a stray or unclosed quote',
    'Have the producer put such a field in quotes, and double each quote inside it.',
  ),
  quoteAfterField: shape(
    [/Missing newline: Unexpected character 0x22(?: found at location \d{1,7})?/],
    'a quote stands where the line should end',
    'Look for a stray quote, a field too many, or a line break inside a field.',
  ),
  lineEnd: shape(
    [/Missing newline(?:: Unexpected character)?/],
    'a line goes on where it should end',
    'Look for a stray quote, a field too many, or mixed line endings.',
  ),
  delimiter: shape(
    [/Delimiter not found/],
    'a line lacks the delimiter',
    "Look for a field too few, a line break inside a field, or compression that the job's options omit.",
  ),
  extraColumns: shape(
    [/Extra column(?:\(s\)|s)? found/],
    'a row has more columns than the table',
    'Add the new column to the table, or have the producer quote its fields.',
  ),
  columnCount: shape(
    [/Unmatched number of columns(?: between table and file)?(?:\. Table columns: \d{1,5}, Data columns: \d{1,5})?/],
    'the file and the table have different numbers of columns',
    'Parquet and ORC columns map by position: make their number and order agree.',
  ),
  columnType: shape(
    [/incompatible (?:Parquet|ORC) schema/, /declared column type/],
    'a column has another type in the file than in the table',
    'Parquet and ORC columns map by position: make their order and types agree.',
  ),
  recordSize: shape(
    [/total size of the JSON object exceeds the max limit(?: of \d{1,9} bytes)?/],
    'a JSON record is too large',
    'Split the record. Look for a file that is one array, or that lacks a closing brace.',
  ),
  stringSize: shape(
    [/String value exceeds the max size(?: of \d{1,9} bytes)?/],
    'a string is longer than Redshift can hold in one value',
    'Have the producer shorten or split the string.',
  ),
  tooLong: shape(
    [
      /(?:String|Char) length exceeds DDL length/,
      /is longer than the length defined in the table(?:\. Table: \d{1,9}, Data: \d{1,9})?/,
      /value too long for (?:character )?type/,
    ],
    'a value is too long for its column',
    'Widen the column, whose length counts bytes, or have the producer shorten the value.',
  ),
  notNull: shape(
    [/Missing data for not-null field/, /Cannot insert a NULL value/],
    'a NOT NULL column has no value',
    'Supply the value, or drop the constraint.',
  ),
  timestamp: shape(
    [/Invalid timestamp format(?: or value)?/],
    'a timestamp is not in the expected format',
    `Mend the timestamp, or set TIMEFORMAT. ${RECREATE}`,
  ),
  date: shape(
    [/Invalid Date Format/, /Invalid date/],
    'a date is not in the expected format',
    `Mend the date, or set DATEFORMAT. ${RECREATE}`,
  ),
  digit: shape(
    [/Invalid digit/],
    'a number holds something other than digits',
    'Look for a header line, or columns in another order.',
  ),
  overflow: shape(
    [/^Overflow/, /Numeric data overflow/, /exceeded the acceptable range/],
    'a number is too large for its column',
    'Give the column a wider type, or mend the value.',
  ),
  boolean: shape([/Unknown boolean format/], 'a value is not a boolean', 'Mend the value.'),
  multibyte: shape(
    [/Multibyte character not supported for CHAR/],
    'a CHAR column was given multibyte text',
    'Make the column VARCHAR.',
  ),
  encoding: shape(
    [/invalid or unsupported UTF-?8 codepoints?/, /(?:Invalid|Bad) UTF-?8/],
    'the text is not valid UTF-8',
    `Mend the encoding, or use ACCEPTINVCHARS. ${RECREATE}`,
  ),
  nullByte: shape([/Invalid null byte/], 'a field holds a NUL byte and more', 'Remove the NUL bytes.'),
  jsonPath: shape(
    [/Invalid JSONPath format(?:: Member is not an (?:object|array))?/],
    "a record does not have the structure that the job's JSON option expects",
    'Have the producer write one object after another, with no array around them, or mend the JSONPaths file.',
  ),
  json: shape(
    [/^Invalid value(?=\.?$)/, /(?:Invalid|malformed) JSON/, /JSON pars(?:e|ing) error/],
    'a record is not valid JSON',
    "Mend the JSON, or look for compression that the job's options omit.",
  ),
  compression: shape(
    [/Failed to inflate/, /Unexpected end of compressed file/],
    'the file could not be decompressed',
    'Have it delivered again, whole and compressed as the job declares.',
  ),
  notParquet: shape(
    [/invalid version number/],
    'the file is not valid Parquet',
    "Keep other files out of the job's prefix, or have this one delivered again.",
  ),
  notFound: shape(
    [/(?:Mandatory )?File not found/, /The specified key does not exist/],
    'the file was not in S3 when Redshift came to read it',
    'Have it delivered again, and leave files in place until they are loaded.',
  ),
  denied: shape(
    [/Access ?Denied/],
    'Redshift was refused access to the file',
    "Let the job's role read the object, and use its KMS key.",
  ),
};

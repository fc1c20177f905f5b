const RECREATE = "A job's options cannot be altered: drop the job and create it again.";

/** What each of Redshift's load error codes means, and the usual fix. */
const LOAD_ERRORS: Record<number, [meaning: string, fix: string]> = {
  1200: ['Redshift could not parse the file and does not say why', 'If the file looks right, ask AWS Support.'],
  1201: ['the file has no field delimiter', `Check the job's DELIMITER and format against the file. ${RECREATE}`],
  1202: [
    'a row has more columns than the table',
    'Add the new column to the table, or have the producer quote its fields.',
  ],
  1203: ['a row has fewer columns than the table', `Mend the producer, or use FILLRECORD. ${RECREATE}`],
  1204: ['a value is too long or too large for its column', 'Widen the column, or mend the value.'],
  1205: ['a date is not in the expected format', `Mend the date, or set DATEFORMAT. ${RECREATE}`],
  1206: ['a timestamp is not in the expected format', `Mend the timestamp, or set TIMEFORMAT. ${RECREATE}`],
  1207: ['a number holds something other than digits', 'Look for a header line, or columns in another order.'],
  1208: ['a value is not a floating-point number', 'Mend the value.'],
  1209: ['a value is not a decimal number that fits', "Mend the value, or raise the column's precision."],
  1210: ['a value is not a boolean', 'Mend the value.'],
  1211: ['the file has an empty line', `Remove it, or use IGNOREBLANKLINES. ${RECREATE}`],
  1212: [
    'the file was deleted before it could be loaded',
    'Have it delivered again, and leave files in place until loaded.',
  ],
  1213: ['a NOT NULL column has no value', 'Supply the value, or drop the constraint.'],
  1214: [
    'a line lacks the delimiter',
    "Look for a line break inside a field, or compression that the job's options omit.",
  ],
  1215: ['a CHAR column was given multibyte text', 'Make the column VARCHAR.'],
  1216: ['a line is invalid, often a JSON record over 4 MB', 'Mend or split the record.'],
  1217: ['an identity column was given a bad value', 'Leave the column out of the file, or use EXPLICIT_IDS.'],
  1218: ['a field holds a NUL byte and more', 'Remove the NUL bytes.'],
  1219: ['a UTF-8 sequence in hexadecimal has a bad digit', 'Mend the value.'],
  1220: ['the text is not valid UTF-8', `Mend the encoding, or use ACCEPTINVCHARS. ${RECREATE}`],
  1221: ['the file is not in the encoding that the job declares', 'Have the producer write the declared ENCODING.'],
  1222: ['an integer is too large for its column', 'Give the column a wider type.'],
  1223: ["a value does not suit the column's type", "Mend the value, or change the column's type."],
  1224: ['a SUPER column was given malformed JSON', 'Mend the JSON.'],
  8001: ['a manifest needs the full path of an object', 'Name each object in full.'],
  9005: ['an end key is invalid', 'Ask AWS Support.'],
  15007: [
    'a Parquet or ORC file does not match the table',
    'Columns map by position: make their number and types agree.',
  ],
};

export function explainLoadError(code: number | undefined): { meaning?: string; fix: string } {
  const [meaning, fix] = LOAD_ERRORS[code ?? 0] ?? [];
  return {
    meaning,
    fix: fix ?? "Look for the cause in the load's row of SYS_QUERY_HISTORY, and in SYS_COPY_JOB_INFO.",
  };
}

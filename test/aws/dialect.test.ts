import { describe, expect, test } from 'vitest';
import { RESERVED_WORDS } from '../../shared/core/reserved-words.ts';
import { REPORT_SQL } from '../../shared/doctor/report-statements.ts';
import { everyStatement } from '../../shared/doctor/statements.ts';
import * as completedLoadStatements from '../../shared/feeds/auto-copy/read/completed-load-statements.ts';
import * as jobDefinitions from '../../shared/feeds/auto-copy/read/job-definitions.ts';
import * as jobStatements from '../../shared/feeds/auto-copy/read/job-statements.ts';
import * as loadStatements from '../../shared/feeds/auto-copy/read/load-statements.ts';
import { postgresDatabases } from '../../shared/feeds/zero-etl/read/doctor.ts';
import * as replicaStatements from '../../shared/feeds/zero-etl/read/statements.ts';

/** The tests run on PostgreSQL, which accepts all of these. Redshift does not. */
const TRAPS = {
  'leader-node values': /\b(current_timestamp|current_time|current_schema|localtime|localtimestamp)\b/i,
  'IS DISTINCT FROM': /\bis\s+(not\s+)?distinct\s+from\b/i,
  'DISTINCT ON': /\bdistinct\s+on\b/i,
  LATERAL: /\blateral\b/i,
  'VALUES, arrays and rows': /\bvalues\b|\barray\b|\[|\(\s*\w+\s*,\s*\w+\s*\)\s*(=|in)\s*\(/i,
  'a cast to text': /::\s*text\b|\bas\s+text\b/i,
  'ESCAPE after a parameter': /:\w+\s*\)?\s+escape\b/i,
  'provisioned-only or catalog views': /\b(stl|stv|svl|svcs|pg)_\w+/i,
  'an ordered aggregate window without a frame':
    /\b(count|sum|min|max)\([^()]*\)\s+over\s+\((?![^)]*\brows\b)[^)]*\border\s+by/i,
  'LIKE on a padded column': /\b(file_name|table_name|schema_name|status|table_state)\s+like\b/i,
};

/** Anything else before a bracket, such as now, substr, string_agg, avg or FILTER, needs checking against Redshift. */
const ALLOWED_CALLS = new Set(
  'and cast coalesce count date_trunc dense_rank extract from greatest in join left length lower max min not or over replace row_number rtrim strpos sum to_char trim upper when where'.split(
    ' ',
  ),
);

/** The reserved words that the statements use as SQL. Any other would be a name, which Redshift refuses. */
const GRAMMAR = new Set(
  `all and as asc between case cast current_user desc distinct else end from group having in inner is join left like
  limit not null on or order outer partition select then union when where with`.split(/\s+/),
);

function reservedNames(code) {
  const words = code.toLowerCase().replace(/\bas timestamp\)|:\w+/g, '');
  const aliases = [...words.matchAll(/\bas\s+(\w+)/g)].map(([, alias]) => alias);
  const others = words.match(/\w+/g).filter((word) => !GRAMMAR.has(word));
  return [...aliases, ...others].filter((word) => RESERVED_WORDS.has(word));
}

function trapsIn(sql) {
  const code = sql.replace(/'(?:[^']|'')*'/g, "''");
  const calls = [...code.matchAll(/(\w+)\s*\(/g)].map(([, name]) => name.toLowerCase());
  const constructs = Object.keys(TRAPS).filter((name) => TRAPS[name].test(code));
  return [...constructs, ...reservedNames(code), ...calls.filter((name) => !ALLOWED_CALLS.has(name))];
}

const HOSTILE = "x'; DROP TABLE orders; --";
const SPANS = [{ from: 0, through: { at: 1, sortKey: HOSTILE } }];
const ARGUMENTS = {
  fileRecord: [{ spans: new Map([[HOSTILE, SPANS]]), others: { named: [HOSTILE] }, maxRows: 10 }],
  loadTotals: [0, 1],
  completedLoads: [[{ first: HOSTILE, last: HOSTILE, table: HOSTILE, spans: SPANS }], 10],
  tableState: [HOSTILE, HOSTILE],
  loadTargets: [['1', HOSTILE]],
  skippedRows: [['1', HOSTILE]],
  tableOutages: [{ [HOSTILE]: { ignoreTables: [`${HOSTILE}.*`] } }, 0],
  tableGroups: [{ [HOSTILE]: { ignoreTables: [`${HOSTILE}.*`] } }],
};

const OF_DOCTOR = Object.fromEntries([
  ...[...everyStatement({ replicas: {} }, 10 ** 12), postgresDatabases].map((each) => [`doctor: ${each.name}`, each]),
  ...Object.entries(REPORT_SQL).map(([name, sql]) => [`report: ${name}`, { sql }]),
]);
const STATEMENTS = {
  ...jobDefinitions,
  ...jobStatements,
  ...loadStatements,
  ...completedLoadStatements,
  ...replicaStatements,
  ...OF_DOCTOR,
};

describe.each(Object.entries(STATEMENTS))('%s', (name, exported) => {
  const { sql, parameters = {} } = typeof exported === 'function' ? exported(...ARGUMENTS[name]) : exported;

  test('is one SELECT that falls into no trap of the dialect', () => {
    expect(sql).toMatch(/^SELECT [^;]+$/);
    expect(trapsIn(sql)).toEqual([]);
  });

  test('takes names as parameters, and uses each', () => {
    expect(sql).not.toContain('DROP');
    const used = [...sql.replace(/'[^']*'/g, '').matchAll(/:(\w+)/g)].map(([, parameter]) => parameter);
    expect(new Set(used)).toEqual(new Set(Object.keys(parameters)));
  });
});

test.each([
  'SELECT now()',
  'SELECT COUNT(*) FILTER (WHERE a) FROM t',
  'SELECT DISTINCT ON (a) a FROM t',
  "SELECT string_agg(a, ',') FROM t",
  'SELECT a FROM t, LATERAL (SELECT 1) b',
  'SELECT a AS start FROM t',
  'SELECT a AS end FROM t',
  'SELECT COUNT(*) ignore FROM t',
  'SELECT language.a FROM t language',
  "SELECT a FROM t WHERE RTRIM(a) LIKE :pattern ESCAPE '!'",
  'SELECT a::text FROM t',
  'SELECT SUM(a) OVER (PARTITION BY b ORDER BY c) FROM t',
  'SELECT * FROM stl_load_errors',
  'SELECT a FROM t WHERE a IS DISTINCT FROM b',
])('the traps catch "%s"', (sql) => {
  expect(trapsIn(sql)).not.toEqual([]);
});

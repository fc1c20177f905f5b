import type { Instant } from '../core/time.ts';
import { allowedText, namesIn, shapeOf } from './allow-list.ts';
import { LOAD_ERROR_SHAPES } from './load-error-shapes.ts';

export type LoadError = Pick<LoadFailure, 'line' | 'column' | 'code' | 'message'>;

export interface LoadErrorExplanation {
  /** A clause in our words. Missing when the message is not a known one. */
  meaning?: string;
  fix: string;
  /** What may be shown of Redshift's own message. */
  message?: string;
  /** Where there is no meaning, the statement that shows the message in the warehouse. */
  commands: string[];
}

/** Parquet and ORC errors name their column in the message alone, at times after the file's address. */
const COLUMNAR_COLUMN =
  /^(?:Spectrum Scan Error[.:] )?(?:The length of the data column (.{1,127}?) is longer than|File '[^']*' has an incompatible \w+ schema for column '[^']*\.([^'.]{1,127})')/;

/** All that may be stored of a row of SYS_LOAD_ERROR_DETAIL. The line is -1 where Redshift does not know it. */
export function allowedLoadError({ line = -1, column, code, message = '' }: LoadError): LoadError {
  const allowed = allowedText(message, LOAD_ERROR_SHAPES);
  const [, tooLong, ofOtherType] = COLUMNAR_COLUMN.exec(message) ?? [];
  return {
    line: line > 0 ? line : undefined,
    column: column ?? tooLong ?? ofOtherType ?? namesIn(allowed ?? '', 'column')[0],
    code,
    message: allowed,
  };
}

function statementFor({ code, queryId = '' }: Partial<LoadFailure>): string[] {
  if (!/^\d+$/.test(queryId)) return [];
  const view = code === undefined ? 'sys_query_history' : 'sys_load_error_detail';
  return [`SELECT error_message FROM ${view} WHERE query_id = ${queryId};`];
}

/** Safe on whatever any version stored. */
export function explainLoadError(failure: Partial<LoadFailure> = {}): LoadErrorExplanation {
  const shape = LOAD_ERROR_SHAPES[shapeOf(failure.message ?? '', LOAD_ERROR_SHAPES) ?? ''];
  if (shape) {
    const message = allowedText(failure.message, LOAD_ERROR_SHAPES);
    return { meaning: shape.meaning, fix: shape.fix, message, commands: [] };
  }
  const fix =
    failure.code === undefined
      ? "Look for the cause in the load's row of SYS_QUERY_HISTORY, and in SYS_COPY_JOB_INFO."
      : "Read Redshift's message in SYS_LOAD_ERROR_DETAIL. It is not passed on, since it may hold a row's values.";
  return { fix, commands: statementFor(failure) };
}

export interface LoadFailure {
  at: Instant;
  queryId?: string;
  table?: string;
  line?: number;
  column?: string;
  code?: number;
  /** The known phrases of Redshift's message. Show it through `explainLoadError`. */
  message?: string;
}

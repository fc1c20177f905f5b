import type { Instant } from '../core/time.ts';
import type { Statement } from './statement.ts';

const secondsOf = (time: string) => `EXTRACT(EPOCH FROM ${time})`;

/**
 * For how long the load history's COPYs kept the warehouse billed: at least a minute each, and time that they share once.
 * They are gathered by minute first, so that no more than a week's minutes are sorted.
 */
export const loadTime: Statement<{ firstAt?: Instant; billedSeconds: number }> = {
  name: 'load-time',
  views: 'SYS_LOAD_HISTORY',
  sql: `SELECT MIN(first_start) AS first_start,
      SUM(GREATEST(0, ended - GREATEST(began, COALESCE(ended_before, began)))) AS billed_seconds
    FROM (
      SELECT first_start, began, ended,
        MAX(ended) OVER (ORDER BY began ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS ended_before
      FROM (
        SELECT MIN(start_time) AS first_start, ${secondsOf('MIN(start_time)')} AS began,
          GREATEST(${secondsOf('MIN(start_time)')} + 60, ${secondsOf('MAX(COALESCE(end_time, start_time))')}) AS ended
        FROM sys_load_history GROUP BY DATE_TRUNC('minute', start_time)
      ) by_minute
    ) in_order`,
  read: (row) => ({ firstAt: row.time('first_start'), billedSeconds: row.number('billed_seconds') ?? 0 }),
};

/** What `doctor --report` asks, beyond a check. */
export const REPORT_SQL = {
  fileStatuses: `SELECT TRIM(status) AS file_status, COUNT(*) AS total, MIN(enqueue_time) AS oldest,
      MAX(LENGTH(file_name)) AS longest_key,
      SUM(CASE WHEN STRPOS(RTRIM(file_name), '%') > 0 THEN 1 ELSE 0 END) AS with_percent,
      SUM(CASE WHEN STRPOS(RTRIM(file_name), ' ') > 0 THEN 1 ELSE 0 END) AS with_space
    FROM sys_copy_job_detail GROUP BY 1`,

  filesOfOthers: `SELECT COUNT(*) AS total FROM sys_copy_job_detail d
    JOIN svv_user_info u ON u.user_name = current_user AND u.user_id <> d.user_id`,

  loads: `SELECT TRIM(status) AS load_status, COUNT(*) AS total, SUM(source_file_count) AS files,
      MIN(start_time) AS oldest
    FROM sys_load_history WHERE copy_job_id > 0 GROUP BY 1`,

  filesWithErrors: `SELECT COUNT(DISTINCT e.file_name) AS total FROM sys_load_error_detail e
    JOIN sys_load_history h ON h.query_id = e.query_id WHERE h.copy_job_id > 0`,

  integrationStates: `SELECT TRIM(source) AS source_kind, TRIM(state) AS state_name, COUNT(*) AS total
    FROM svv_integration GROUP BY 1, 2`,

  tableReasons: `SELECT table_state, reason FROM svv_integration_table_state
    GROUP BY 1, 2 ORDER BY COUNT(*) DESC LIMIT 200`,

  jobMessages: 'SELECT message FROM sys_copy_job_info ORDER BY record_time DESC LIMIT 200',
};

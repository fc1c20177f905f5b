import type { DatabaseUser } from '../core/facts.ts';
import type { Statement } from './statement.ts';

export const whoAmI: Statement<DatabaseUser> = {
  name: 'who-am-i',
  views: 'SVV_USER_INFO',
  sql: `SELECT u.user_name, u.superuser, g.role_name
    FROM svv_user_info u
    LEFT JOIN svv_user_grants g ON g.user_id = u.user_id AND g.role_name = 'sys:monitor'
    WHERE u.user_name = current_user`,
  read: (row) => ({ name: row.text('user_name') ?? '', seesAll: row.flag('superuser') || !!row.text('role_name') }),
};

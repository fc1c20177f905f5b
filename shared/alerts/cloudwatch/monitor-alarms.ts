/** Metrics without dimensions, about the monitor itself. */
export type MonitorMetric = 'UncheckedWarehouses' | 'DiscoveryBlind' | 'SlackUndeliverable' | 'UnalarmedProblems';

/** The alarms that the template makes. `monitor-<name>` is the anchor of each in the docs. */
export const MONITOR_ALARMS = {
  heartbeat: {
    title: 'The schedule has stopped',
    advice: 'No warehouse is being checked. Read the log of the schedule function.',
  },
  unchecked: {
    title: 'A warehouse is no longer checked',
    advice: '`ingest-watch status` says which. Read the log of the check function.',
  },
  discovery: {
    title: 'Discovery is blind or finds no warehouse',
    advice: '`ingest-watch status` says why. Mend that, or list the warehouses in ingest-watch.yml.',
  },
  'dead-letters': {
    title: 'A check or a notification failed three times',
    advice: 'Read the logs of the check and notify functions, then purge the dead-letters queue.',
  },
  'dead-events': {
    title: 'An event could not be handled',
    advice: 'Each message in the dead-events queue holds its error. Mend that, then purge the queue.',
  },
  slack: {
    title: 'Slack messages cannot be delivered',
    advice: '`ingest-watch status` names the webhook parameter and the cause. What is owed is sent once it works.',
  },
  unalarmed: {
    title: 'A critical problem has no alarm of its own',
    advice: '`ingest-watch status` shows the problem. The log of the check function says why no alarm was created.',
  },
};

export type MonitorAlarm = keyof typeof MONITOR_ALARMS;

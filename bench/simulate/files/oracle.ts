import { alarmKey, unnumbered } from '../evidence.ts';
import { readMessage } from '../messages.ts';
import { readStatus, type Status } from './commands.ts';
import { EndingJudge } from './judge-endings.ts';
import { judgePage } from './judge-pages.ts';
import { judgeHealth } from './judge-status.ts';
import type { Story } from './story.ts';

const ABOUT_INGESTION = /^(job|integration|warehouse)\//;

/** Reads `status`, Slack and the alarms as the story goes on, and holds each against the tables' rows. */
export class Oracle {
  #story: Story;
  #endings: EndingJudge;
  #messagesRead = 0;
  #changesRead = 0;

  constructor(story: Story) {
    this.#story = story;
    this.#endings = new EndingJudge(story);
  }

  async observe(): Promise<Status> {
    const story = this.#story;
    const status = await readStatus(story);
    this.#readSlack(status);
    this.#readAlarms();
    this.#endings.noteOpen(status);
    judgeHealth(story, status);
    const lastLookAt = story.witness.lastLook()?.from ?? 0;
    const allSeen = story.truth.troubles.every(({ from }) => from < lastLookAt);
    if (status.status === 'healthy' && allSeen) story.truth.endTrouble();
    return status;
  }

  #readSlack(status: Status): void {
    const { sandbox, diary } = this.#story;
    const { messages } = sandbox.slack();
    for (const message of messages.slice(this.#messagesRead)) {
      const statements = readMessage(message);
      const headings = statements.map(({ label = 'Opened', code, subject }) => `${label} ${code} ${subject}`);
      diary.note('slack', [...headings, message.text.replaceAll('\n', ' ')].join('; '), message.at);
      for (const statement of statements) this.#endings.judgeStatement(statement, message.at, status);
    }
    this.#messagesRead = messages.length;
  }

  #readAlarms(): void {
    const { history } = this.#story.sandbox.home.alarms;
    for (const { name, at, from, to } of history.slice(this.#changesRead)) {
      if (from !== 'ALARM' && to !== 'ALARM') continue;
      const alarm = alarmKey(name);
      this.#story.diary.note('alarm', `${to} ${alarm}`, at);
      if (!ABOUT_INGESTION.test(alarm)) continue;
      if (to === 'ALARM') judgePage(this.#story, unnumbered(alarm), at);
      if (to === 'ALARM') this.#endings.notePage(alarm);
      if (to === 'OK') this.#endings.judgeAlarmOk(alarm, at);
    }
    this.#changesRead = history.length;
  }
}

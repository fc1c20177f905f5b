import { CancelStatementCommand, RedshiftDataClient } from '@aws-sdk/client-redshift-data';
import { ENDED_STATUSES } from '../shared/aws/data-api.ts';
import type { Runtime } from '../shared/aws/runtime.ts';

/** A statement has no id until its submission returns, so that must not be a long poll. */
const SUBMIT_WAIT_SECONDS = 1;
/** AWS takes three cancellations a second. This is within the ten seconds that a container gets to stop. */
const CANCEL_LIMIT_MS = 8000;

const never = new Promise<never>(() => {});

/** The statements that this process has running. One that outlived it would keep a workgroup billing. */
export class RunningStatements {
  readonly #watched = new WeakSet<RedshiftDataClient>();
  readonly #submissions = new Set<Promise<unknown>>();
  readonly #running = new Map<string, RedshiftDataClient>();
  #interrupted = false;
  #listening = false;

  /** Gives the same clients, and follows what those of the Data API send. */
  watch(client: Runtime['client']): Runtime['client'] {
    return (Class, place) => {
      const instance = client(Class, place);
      if (instance instanceof RedshiftDataClient && !this.#watched.has(instance)) this.#follow(instance);
      return instance;
    };
  }

  /** From here on no call of the command returns, so that it neither starts a statement nor reports on half a look. */
  async cancelAll(): Promise<void> {
    this.#interrupted = true;
    const ofSubmitted = [...this.#submissions].map((submission) => submission.then(() => this.#cancelRunning()));
    await Promise.allSettled([this.#cancelRunning(), ...ofSubmitted]);
  }

  #cancelRunning(): Promise<unknown> {
    const running = [...this.#running];
    this.#running.clear();
    return Promise.allSettled(running.map(([Id, client]) => client.send(new CancelStatementCommand({ Id }))));
  }

  #follow(client: RedshiftDataClient): void {
    this.#watched.add(client);
    // Not sooner, since a handler cannot run during a long computation, which a signal should simply end.
    if (!this.#listening) cancelOnSignals(this);
    this.#listening = true;
    client.middlewareStack.add(
      (next, { commandName }) =>
        async (call) => {
          if (commandName === 'CancelStatementCommand') return next(call);
          if (this.#interrupted) return never;
          const submits = commandName === 'ExecuteStatementCommand';
          const input = submits ? { ...call.input, WaitTimeSeconds: SUBMIT_WAIT_SECONDS } : call.input;
          const reply = next({ ...call, input }).then((result) => {
            const { Id, Status = '' } = result.output as { Id?: string; Status?: string };
            if (Id && ENDED_STATUSES.includes(Status)) this.#running.delete(Id);
            else if (Id && submits) this.#running.set(Id, client);
            return result;
          });
          if (submits) this.#submissions.add(reply);
          await Promise.allSettled([reply]);
          this.#submissions.delete(reply);
          return this.#interrupted ? never : reply;
        },
      { step: 'initialize' },
    );
  }
}

/** The process then ends by that signal, as it would have. A second signal ends it at once. */
function cancelOnSignals(statements: RunningStatements): void {
  const signals = ['SIGINT', 'SIGTERM'] as const;
  function onSignal(signal: NodeJS.Signals): void {
    for (const each of signals) process.off(each, onSignal);
    const end = () => process.kill(process.pid, signal);
    setTimeout(end, CANCEL_LIMIT_MS);
    void statements.cancelAll().then(end);
  }
  for (const signal of signals) process.on(signal, onSignal);
}

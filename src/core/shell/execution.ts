import type { CommandOutput } from './output';
import type { CommandEnd, CommandRequest, Confinement, RunningCommand } from './shell';

const SHOW_EVERY_MS = 100;

export type ExecutionResult = 'ended' | 'waiting' | 'quiet' | 'found' | 'timeout' | 'stopped';

interface Watch {
  ms: number;
  signal: AbortSignal;
  show(tail: string): void;
  /** Also return once there is output and no more has come for this long. */
  quietMs?: number;
  untilWaiting?: boolean;
  untilText?: string;
}

/** One command from its start to its end, in the foreground or as a job. */
export class Execution {
  readonly command: RunningCommand;
  readonly ended: Promise<CommandEnd>;
  end?: CommandEnd;
  stoppedBy?: 'reins' | 'user';
  private readonly watchers = new Set<(event: 'output' | 'ended') => void>();

  constructor(
    runner: Pick<Confinement, 'start'>,
    request: Omit<CommandRequest, 'onOutput'>,
    readonly output: CommandOutput,
  ) {
    output.onWrite = () => this.notify('output');
    this.command = runner.start({ ...request, onOutput: (chunk) => output.write(chunk) });
    this.ended = this.command.ended.then((end) => {
      output.end();
      this.end = end;
      this.notify('ended');
      return end;
    });
  }

  /** Shows the output as it grows, until there is a reason to go back to the model. */
  watch({ ms, signal, show, quietMs, untilWaiting, untilText }: Watch): Promise<ExecutionResult> {
    if (this.end) return Promise.resolve('ended');
    if (signal.aborted) return Promise.resolve('stopped');
    const isFound = untilText ? this.output.lookFor(untilText) : undefined;
    return new Promise((resolve) => {
      let showing: NodeJS.Timeout | undefined;
      let quiet: NodeJS.Timeout | undefined;
      const finish = (outcome: ExecutionResult) => {
        for (const timer of [deadline, showing, quiet]) clearTimeout(timer);
        signal.removeEventListener('abort', onAbort);
        this.watchers.delete(watcher);
        resolve(outcome);
      };
      const watcher = (event: 'output' | 'ended') => {
        if (event === 'ended') return finish('ended');
        if (isFound?.()) return finish('found');
        if (quietMs) quiet = quiet?.refresh() ?? setTimeout(finish, quietMs, 'quiet');
        showing ??= setTimeout(() => {
          showing = undefined;
          show(this.output.latest());
        }, SHOW_EVERY_MS);
      };
      const onAbort = () => finish('stopped');
      const deadline = setTimeout(finish, ms, 'timeout');
      signal.addEventListener('abort', onAbort);
      this.watchers.add(watcher);
      if (untilWaiting) void this.command.waitsForInput?.then(() => finish('waiting'));
      if (this.output.unread) watcher('output');
    });
  }

  async stop(by: 'reins' | 'user' = 'reins'): Promise<void> {
    if (!this.end) this.stoppedBy = by;
    await this.command.stop();
    // The rest of the output follows at once, unless a process cannot be ended; that must not hold the turn.
    await this.watch({ ms: 2000, signal: new AbortController().signal, show() {} });
  }

  private notify(event: 'output' | 'ended'): void {
    for (const watcher of this.watchers) watcher(event);
  }
}

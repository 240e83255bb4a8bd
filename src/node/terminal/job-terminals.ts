import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../../core/base/errors';
import type { CommandRequest, RunningCommand, Shell } from '../../core/shell/shell';
import type { LiveShell } from './live-shell';
import { TerminalCommand } from './terminal-command';

export const STARTS_WITHIN_MS = 20_000;

export interface ShellView {
  showCommand(line: string, workdir?: string): void;
  /** Brings the terminal into sight, without the focus. */
  reveal(): void;
}

export interface ShownShell {
  shell: LiveShell;
  view: ShellView;
}

export async function untilIdle(shell: LiveShell, ms: number, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + ms;
  while (shell.state === 'busy' && Date.now() < deadline) await sleep(5, undefined, { signal });
}

/** The terminals of a session's background jobs, one for each. */
export class JobTerminals {
  private readonly open = new Set<LiveShell>();

  async add({ shell, view }: ShownShell, signal: AbortSignal): Promise<Pick<Shell, 'start'>> {
    this.open.add(shell);
    shell.on('gone', () => void shell.close().then(() => this.open.delete(shell)));
    await untilIdle(shell, STARTS_WITHIN_MS, signal).catch(() => {});
    const { place } = shell;
    if (!place || shell.state !== 'idle' || signal.aborted) {
      await shell.close();
      signal.throwIfAborted();
      throw new ToolError("Not run: the job's terminal did not start. Check that the shell's folder still exists.");
    }
    return {
      start(request: CommandRequest): RunningCommand {
        view.showCommand(request.line, request.workdir);
        const command = new TerminalCommand(shell, place, request, () => view.reveal());
        // A failure stays on screen to be read, and closing would end whatever the job has left running.
        void command.ended.then(({ exitCode }) => (exitCode === 0 && !shell.hasProcesses ? shell.close() : undefined));
        return {
          ended: command.ended,
          send: (input) => command.send(input),
          stop: () => command.stop().then(() => shell.close()),
          reveal: command.reveal,
        };
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all([...this.open].map((shell) => shell.close()));
  }
}

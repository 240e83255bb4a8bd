import { randomUUID } from 'node:crypto';
import { messageOf } from '../../core/base/errors';
import type { RunningCommand } from '../../core/shell/shell';
import { Pipes } from './pipes';
import { endTree, signalProcess } from './process-tree';
import { type Subprocess, type SubprocessOptions, startSubprocess } from './subprocess';
import type { TempFolder } from './temp-folder';
import { startWatchdog, type Watchdog } from './watchdog';

const LEFTOVER_POLL_MS = 500;
const hasGroups = process.platform !== 'win32';

export class Processes {
  /** The name is unique to the session, so that the commands of a Reins inside Reins carry both tags. */
  private readonly tag = `REINS_COMMAND_${randomUUID().replaceAll('-', '').slice(-12)}`;
  private readonly running = new Set<RunningCommand>();
  private readonly groups = new Set<number>();
  /** For each ended command that left processes behind, what to call once they are gone. */
  private readonly lingering = new Map<number, () => void>();
  private readonly pipes?: Pipes;
  private watchdog?: Watchdog;
  private count = 0;

  constructor(
    private readonly temp: TempFolder,
    mkfifo: string | undefined,
  ) {
    this.pipes = mkfifo ? new Pipes(temp, mkfifo) : undefined;
  }

  /** A launch that rejects is reported as the command's end. */
  start(planned: SubprocessOptions | Promise<SubprocessOptions>): RunningCommand {
    const id = `${++this.count}.`;
    const starting = this.launch(planned, id);
    const child = starting.catch(() => undefined);
    let stopping: Promise<void> | undefined;
    const command: RunningCommand = {
      ended: starting
        .then(async (started) => {
          const end = await started.ended;
          // Wait for processes that are still being stopped.
          await stopping;
          return { ...end, leftovers: this.leftoversOf(started) };
        })
        .catch((error) => ({ neverStarted: true, notice: `The command could not start: ${messageOf(error)}` }))
        .finally(() => this.running.delete(command)),
      send: (input) => void child.then((started) => started?.send(input)),
      stop: () => {
        stopping ??= child.then((started) => started && this.endAllOf(started, id));
        return stopping;
      },
    };
    this.running.add(command);
    return command;
  }

  async close(): Promise<void> {
    await Promise.all([...this.running].map((command) => command.stop()));
    if (hasGroups && this.count > 0) await endTree({ groups: () => [...this.groups], tag: this.tag });
    for (const pid of this.lingering.keys()) this.forget(pid);
    this.watchdog?.dismiss();
    this.watchdog = undefined;
  }

  private async launch(planned: SubprocessOptions | Promise<SubprocessOptions>, id: string): Promise<Subprocess> {
    const launch = await planned;
    // Start the watchdog first, so that the command is never running without it.
    if (hasGroups) this.watchdog ??= startWatchdog(this.tag, this.temp.pathIfAny());
    const child = await startSubprocess({ ...launch, env: { ...launch.env, [this.tag]: id } }, this.pipes);
    if (!hasGroups) return child;
    this.groups.add(child.pid);
    this.watchdog?.watch([...this.groups]);
    return child;
  }

  private async endAllOf(child: Subprocess, id: string): Promise<void> {
    if (!hasGroups) return child.killTree();
    await endTree({ groups: () => (this.groups.has(child.pid) ? [child.pid] : []), tag: `${this.tag}=${id}` });
    this.forget(child.pid);
  }

  private leftoversOf({ pid, outputClosed }: Subprocess): Promise<void> | undefined {
    const lingers = () =>
      hasGroups ? this.groups.has(pid) && (!outputClosed() || signalProcess(-pid, 0)) : !outputClosed();
    if (!lingers()) return void this.forget(pid);
    return new Promise((resolve) => {
      const poll = setInterval(() => lingers() || this.forget(pid), LEFTOVER_POLL_MS).unref();
      this.lingering.set(pid, () => resolve(clearInterval(poll)));
    });
  }

  /** The system may now give the group's id to someone else. */
  private forget(pid: number): void {
    if (this.groups.delete(pid)) this.watchdog?.watch([...this.groups]);
    this.lingering.get(pid)?.();
    this.lingering.delete(pid);
  }
}

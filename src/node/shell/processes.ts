import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors';
import type { CommandEnd, RunningCommand } from '../../core/shell/shell';
import { Pipes } from './pipes';
import { endTree, signalProcess } from './process-tree';
import { type Launch, type Subprocess, startSubprocess } from './subprocess';
import type { TempFolder } from './temp-folder';
import { startWatchdog, type Watchdog } from './watchdog';

const LEFTOVER_POLL_MS = 500;
const hasGroups = process.platform !== 'win32';

/** Every process that one session has started. */
export class Processes {
  /** The name is the session's own, so that the commands of a Reins inside Reins carry both tags. */
  private readonly tag = `REINS_COMMAND_${randomUUID().replaceAll('-', '').slice(-12)}`;
  private readonly running = new Set<RunningCommand>();
  private readonly groups = new Set<number>();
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
  start(planned: Launch | Promise<Launch>): RunningCommand {
    const id = `${++this.count}.`;
    const starting = this.launch(planned, id);
    const child = starting.catch(() => undefined);
    const command: RunningCommand = {
      ended: starting
        .then((started) => this.finish(started))
        .catch((error) => ({ neverStarted: true, notice: `The command could not start: ${messageOf(error)}` }))
        .finally(() => this.running.delete(command)),
      send: (input) => void child.then((started) => started?.send(input)),
      stop: async () => {
        const started = await child;
        if (!hasGroups) return started?.killTree();
        const groups = () => [...this.groups].filter((group) => group === started?.pid);
        await endTree({ groups, tag: `${this.tag}=${id}` });
      },
    };
    this.running.add(command);
    return command;
  }

  async close(): Promise<void> {
    await Promise.all([...this.running].map((command) => command.stop()));
    if (hasGroups && this.count > 0) await endTree({ groups: () => [...this.groups], tag: this.tag });
    this.watchdog?.dismiss();
    this.watchdog = undefined;
  }

  private async launch(planned: Launch | Promise<Launch>, id: string): Promise<Subprocess> {
    const launch = await planned;
    const child = await startSubprocess({ ...launch, env: { ...launch.env, [this.tag]: id } }, this.pipes);
    if (!hasGroups) return child;
    this.groups.add(child.pid);
    this.watchdog ??= startWatchdog(this.tag, this.temp.pathIfAny());
    this.watchdog.watch([...this.groups]);
    return child;
  }

  private async finish(child: Subprocess): Promise<CommandEnd> {
    const end = await child.ended;
    const lingers = () => !child.outputClosed() || (hasGroups && signalProcess(-child.pid, 0));
    const forget = () => {
      this.groups.delete(child.pid);
      this.watchdog?.watch([...this.groups]);
    };
    if (lingers()) return { ...end, leftovers: until(() => !lingers()).then(forget) };
    forget();
    return end;
  }
}

async function until(condition: () => boolean): Promise<void> {
  while (!condition()) await sleep(LEFTOVER_POLL_MS, undefined, { ref: false });
}

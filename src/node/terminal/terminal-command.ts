import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandEnd, CommandRequest, RunningCommand } from '../../core/shell/shell';
import { signalProcess } from '../shell/process-tree';
import { commandText, fetchLine } from './driver';
import { awaitsTerminal, commandProcesses } from './foreground';
import { InputWatch } from './input-watch';
import type { LiveShell, Occupant, ShellLocation } from './live-shell';
import { isLogout, loginOf } from './ssh';

const ANSWER_WITHIN_MS = 20_000;
const STOP_STEP_MS = 1000;
const [INTERRUPT, QUIT] = ['\x03', '\x1c'];
const FRESH_START = 'The next command gets a new terminal on the local machine, in the workspace folder.';

/** One command of the agent's, from its fetch line to the next prompt. Its text is sent once at most. */
export class TerminalCommand implements RunningCommand, Occupant {
  readonly ticket: string;
  readonly ended: Promise<CommandEnd>;
  readonly waitsForInput: Promise<void>;
  begun = false;
  private sent = false;
  private stopping?: Promise<void>;
  private readonly watch: InputWatch;
  private readonly unanswered: NodeJS.Timeout;

  constructor(
    private readonly shell: LiveShell,
    private readonly place: ShellLocation,
    private readonly request: CommandRequest,
    readonly reveal: () => void,
  ) {
    this.ticket = shell.nextTicket();
    this.watch = new InputWatch(() => this.begun && (place.host ? undefined : awaitsTerminal(shell.pty.pid)));
    this.waitsForInput = this.watch.waiting;
    this.unanswered = setTimeout(() => void shell.close(), ANSWER_WITHIN_MS);
    this.ended = new Promise((resolve) => {
      const finish = (end: CommandEnd) => {
        shell.off('prompt', onPrompt).off('gone', onGone);
        shell.occupant = undefined;
        clearTimeout(this.unanswered);
        this.watch.end();
        resolve(end);
      };
      const onPrompt = ({ status, left }: { status: number; left?: ShellLocation }) =>
        finish(this.endAtPrompt(status, left));
      const onGone = ({ exitCode }: { exitCode?: number }) => finish(this.endWithShell(exitCode));
      shell.on('prompt', onPrompt).on('gone', onGone);
    });
    shell.occupant = this;
    shell.state = 'busy';
    shell.pty.write(fetchLine(this.ticket));
  }

  /** Whether the command itself asked the shell to exit, so that the model need not be told. */
  get logsOut(): boolean {
    return this.begun && isLogout(this.request.line);
  }

  get destination(): string | undefined {
    return this.login?.host;
  }

  asked(): void {
    if (this.sent) return;
    clearTimeout(this.unanswered);
    const { line, workdir } = this.request;
    const { login } = this;
    const text = login?.running(this.shell.expectLogin(login.host)) ?? line;
    this.sent = !this.stopping;
    this.shell.pty.write(commandText(this.ticket, this.sent ? text : '', workdir));
  }

  begins(): void {
    this.begun = true;
  }

  output(text: string): void {
    this.watch.saw(text);
    this.request.onOutput(text);
  }

  send(input: string): void {
    // A carriage return is what the Enter key sends, and all that a full-screen program accepts.
    if (this.isRunning) this.shell.type(input.replace(/\r?\n/g, '\r'));
  }

  stop(): Promise<void> {
    this.stopping ??= this.escalate();
    return this.stopping;
  }

  /** In a job, ssh is an ordinary program. */
  private get login() {
    return this.request.background ? undefined : loginOf(this.request.line);
  }

  private get isRunning(): boolean {
    return this.shell.occupant === this;
  }

  /** Ctrl+C, then signals, and at last the whole terminal. */
  private async escalate(): Promise<void> {
    const { shell, place } = this;
    const pause = () => Promise.race([this.ended, sleep(STOP_STEP_MS)]);
    for (let waited = 0; this.isRunning && !this.begun && waited < STOP_STEP_MS; waited += 10) await sleep(10);
    if (!this.isRunning) return;
    const processes = new Set<number>();
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGKILL'] as const) {
      if (this.isRunning && !place.host && process.platform !== 'win32') {
        for (const pid of commandProcesses(shell.pty.pid, place.jobs)) processes.add(pid);
        signalProcess(shell.pty.pid, 'SIGUSR1');
      }
      if (this.isRunning) shell.type(signal === 'SIGKILL' && place.host ? QUIT : INTERRUPT);
      if (signal !== 'SIGINT') for (const pid of processes) signalProcess(pid, signal);
      await pause();
    }
    if (this.isRunning) await shell.close();
  }

  private endAtPrompt(status: number, left?: ShellLocation): CommandEnd {
    const host = this.shell.place?.host;
    const here = host ?? 'the local machine';
    if (left && this.logsOut) return { exitCode: status, notice: `Left ${left.host}. Commands now run on ${here}.` };
    if (left) return { notice: `The connection to ${left.host} ended. ${this.fate()}` };
    if (!this.begun) return { notice: 'The terminal was in use, so the command was not run. Call it again.' };
    if (this.stopping) return {};
    if (!this.destination) return { exitCode: status };
    return this.shell.place?.shell === this.place.shell
      ? { exitCode: status, notice: `Not connected: commands still run on ${here}.` }
      : { exitCode: 0, notice: `Connected. Commands run on ${here} until you run \`exit\`.` };
  }

  private endWithShell(exitCode?: number): CommandEnd {
    if (this.request.background)
      return exitCode === undefined && !this.stopping ? { notice: 'Its terminal was closed.' } : { exitCode };
    if (exitCode !== undefined && this.begun) return { exitCode, notice: `The shell exited. ${FRESH_START}` };
    const cause = this.stopping
      ? 'The command would not stop, so the terminal was closed.'
      : 'The terminal was closed.';
    return { notice: `${cause} ${this.fate()} Its folder and variables are gone.` };
  }

  private fate(): string {
    return this.sent ? 'The command may not have finished, and was not run again.' : 'The command was not run.';
  }
}

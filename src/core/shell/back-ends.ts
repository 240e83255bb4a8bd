import type { Entry, ShellKind } from '../../protocol/entries';
import { ToolError } from '../base/errors';
import type { Shell } from './shell';
import type { Shells } from './shells';

/** Chooses between the stateless shell and the terminal, and never moves to another machine unannounced. */
export class BackEnds {
  private terminal?: Shell;
  private lastUsed?: Shell;
  /** Lasts until the user picks the terminal again, so that the model's shell does not flip back and forth. */
  private fellBack = false;
  private pendingNotice?: string;
  /** Refuses every call of one reply, since the model wrote them all before it knew that the host had changed. */
  private refusal?: { message: string; reply?: string };
  private isFirstUse = true;

  constructor(
    private readonly stateless: Shell,
    private readonly makeTerminal: (() => Shell) | undefined,
    private readonly changed: () => void,
    private readonly history: () => readonly Entry[] = () => [],
    private readonly isSandboxed: () => boolean = () => false,
  ) {}

  shellFor(wanted: ShellKind): Shell {
    if (wanted === 'stateless' || !this.makeTerminal || this.fellBack) return this.stateless;
    this.terminal ??= this.makeTerminal();
    return this.terminal;
  }

  open: Shells['open'] = async (wanted, { signal, reply, forJob, runsCheck }) => {
    if (runsCheck) return { shell: await this.openForCheck(wanted, signal) };
    if (reply === undefined || reply !== this.refusal?.reply) this.refusal = undefined;
    if (this.isFirstUse) this.noticeReopening(reply);
    if (this.refusal) throw new ToolError(this.refusal.message);
    const host = this.lastUsed?.info().host;
    const first = this.shellFor(wanted);
    await this.stateless.ready(signal);
    const trouble = await first.ready(signal, reply, forJob);
    signal.throwIfAborted();
    if (trouble) await this.fallBack(trouble.unusable);
    const shell = this.shellFor(wanted);
    this.lastUsed = shell;
    if (shell !== this.stateless) return { shell };
    if (host) {
      const message = `Not run: the shell is now stateless, so commands run on this machine and no longer on ${host}. Call again if that is meant, or use ssh ${host} "COMMAND".`;
      this.refusal = { message, reply };
      throw new ToolError(message);
    }
    const notice = this.pendingNotice;
    this.pendingNotice = undefined;
    return { shell, notice };
  };

  retryTerminal(): void {
    this.fellBack = false;
  }

  async close(): Promise<void> {
    await Promise.all([this.terminal?.close(), this.stateless.close()]);
  }

  /** The refusals of `open` are news for the model. They wait for its next command, and must not fail a check. */
  private async openForCheck(wanted: ShellKind, signal: AbortSignal): Promise<Shell> {
    await this.stateless.ready(signal);
    const shell = this.shellFor(wanted);
    return shell.isUnavailable || (await shell.ready(signal)) ? this.stateless : shell;
  }

  private async fallBack(cause: string): Promise<void> {
    const { terminal } = this;
    this.terminal = undefined;
    this.fellBack = true;
    this.pendingNotice = `The terminal cannot be used (${cause.replace(/\.$/, '')}), so commands now run in the stateless shell: each is a new process on this machine, and nothing carries over.`;
    await terminal?.close();
    this.changed();
  }

  /** The terminal, ssh, jobs and the sandbox's /tmp end with a reload, while the model's history still shows them. */
  private noticeReopening(reply: string | undefined): void {
    this.isFirstUse = false;
    const commands = this.history().flatMap((entry) =>
      entry.type === 'result' && entry.display?.kind === 'command' ? entry.display : [],
    );
    const { host, terminalFolder } = commands.at(-1) ?? {};
    const usedTmp = commands.some(({ command }) => /\/tmp\b|TMPDIR/.test(command)) && this.isSandboxed();
    const losses = [commands.some(({ job }) => job) && 'its earlier jobs have ended', usedTmp && '/tmp starts empty'];
    if (losses.some(Boolean) && !terminalFolder)
      this.pendingNotice = `This session was reopened, so ${losses.filter(Boolean).join(' and ')}.`;
    const loss = host
      ? `the connection to ${host} has ended. Connect again, or call again to run on this machine.`
      : `its terminal, which was in ${terminalFolder}, is gone with its variables, virtualenv and jobs. The next command starts in the workspace root. Set up again what you need.`;
    if (host || terminalFolder) this.refusal = { message: `Not run: this session was reopened, so ${loss}`, reply };
  }
}

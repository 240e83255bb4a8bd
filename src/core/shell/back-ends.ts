import type { ShellKind } from '../../protocol/entries';
import { ToolError } from '../errors';
import type { Shell } from './shell';
import type { Shells } from './shells';

/** Chooses between the stateless shell and the terminal, and never moves to another machine unannounced. */
export class BackEnds {
  private terminal?: Shell;
  private lastUsed?: Shell;
  /** Lasts until the user picks the terminal again, so that the model's shell does not flip back and forth. */
  private fellBack = false;
  private untold?: string;
  private leftHost?: { host: string; reply?: string };

  constructor(
    private readonly stateless: Shell,
    private readonly makeTerminal: (() => Shell) | undefined,
    private readonly changed: () => void,
  ) {}

  shellFor(wanted: ShellKind): Shell {
    if (wanted === 'stateless' || !this.makeTerminal || this.fellBack) return this.stateless;
    this.terminal ??= this.makeTerminal();
    return this.terminal;
  }

  open: Shells['open'] = async (wanted, { signal, reply }) => {
    const host = this.lastUsed?.facts().host;
    const first = this.shellFor(wanted);
    await this.stateless.ready(signal);
    const trouble = await first.ready(signal, reply);
    signal.throwIfAborted();
    if (trouble) await this.fallBack(trouble.unusable);
    const shell = this.shellFor(wanted);
    this.lastUsed = shell;
    if (shell !== this.stateless) return { shell };
    this.refuseAfterLeaving(host, reply);
    const notice = this.untold;
    this.untold = undefined;
    return { shell, notice };
  };

  retryTerminal(): void {
    this.fellBack = false;
  }

  async close(): Promise<void> {
    await Promise.all([this.terminal?.close(), this.stateless.close()]);
  }

  private async fallBack(cause: string): Promise<void> {
    const { terminal } = this;
    this.terminal = undefined;
    this.fellBack = true;
    this.untold = `The terminal cannot be used (${cause.replace(/\.$/, '')}), so commands now run in the stateless shell: each is a new process on this machine, and nothing carries over.`;
    await terminal?.close();
    this.changed();
  }

  private refuseAfterLeaving(host: string | undefined, reply: string | undefined): void {
    if (host) this.leftHost = { host, reply };
    else if (reply === undefined || reply !== this.leftHost?.reply) this.leftHost = undefined;
    if (!this.leftHost) return;
    const left = this.leftHost.host;
    throw new ToolError(
      `Not run: the shell is now stateless, so commands run on this machine and no longer on ${left}. Call again if that is meant, or use ssh ${left} "COMMAND".`,
    );
  }
}

import { realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ToolError } from '../../core/base/errors';
import type { Environment } from '../../core/base/workspace';
import type { CommandRequest, RunningCommand, Shell, ShellInfo } from '../../core/shell/shell';
import type { LiveShell, ShellLocation } from './live-shell';
import { TerminalCommand } from './terminal-command';

const STARTS_WITHIN_MS = 20_000;
const PATIENCE_WITH_PERSON_MS = 3000;

export interface ShellView {
  showCommand(line: string, workdir?: string): void;
  /** Brings the terminal into sight, without the focus. */
  reveal(): void;
}

interface Options {
  root: string;
  program: string;
  env: Environment;
  open(): { shell: LiveShell; view: ShellView };
  changed(): void;
}

function refused(notice: string): RunningCommand {
  return { ended: Promise.resolve({ notice }), send() {}, async stop() {} };
}

/**
 * The terminal back end. It replaces a shell that ends, and runs no command in a shell that the model does not expect.
 */
export class PersistentShell implements Shell {
  private current?: { shell: LiveShell; view: ShellView };
  private command?: TerminalCommand;
  private realRoot: string;
  private lastReply?: string;
  /** A change of host or shell that the model must be told before another command runs, and the reply that was told. */
  private news?: { text: string; toldIn?: string };

  constructor(private readonly options: Options) {
    this.realRoot = options.root;
  }

  info(): ShellInfo {
    const { root, program, env } = this.options;
    const place = this.current?.shell.place;
    const folder = place ? this.shownFolder(place) : root;
    return { kind: 'terminal', dialect: 'bash', program, folder, host: place?.host, env: place?.env ?? env };
  }

  async ready(signal: AbortSignal, reply?: string): Promise<{ unusable: string } | undefined> {
    this.lastReply = reply;
    this.tellNews(reply);
    let shell: LiveShell;
    try {
      shell = this.current?.shell ?? this.open();
    } catch (error) {
      return { unusable: messageOf(error) };
    }
    const deadline = Date.now() + (shell.place ? PATIENCE_WITH_PERSON_MS : STARTS_WITHIN_MS);
    while (shell.state === 'busy' && Date.now() < deadline) await sleep(5, undefined, { signal });
    if (!shell.place) {
      await shell.close();
      return { unusable: `${this.options.program} did not start in the terminal` };
    }
    this.tellNews(reply);
    if (shell.state === 'idle') return undefined;
    throw new ToolError('Not run: something else is running in the terminal. Ask the user to finish it, or try later.');
  }

  start(request: CommandRequest): RunningCommand {
    const { shell, view } = this.current ?? {};
    if (this.news || !shell?.place || shell.state !== 'idle')
      return refused('Not run: the terminal is not ready. Call it again.');
    view?.showCommand(request.line, request.workdir);
    this.command = new TerminalCommand(shell, shell.place, request);
    void this.command.waitsForInput.then(() => view?.reveal());
    return this.command;
  }

  async close(): Promise<void> {
    await this.current?.shell.close();
  }

  private open(): LiveShell {
    this.realRoot = realpathSync(this.options.root);
    this.current = this.options.open();
    const { shell } = this.current;
    shell.on('prompt', ({ left }) => {
      if (left && !this.command?.logsOut) this.lostHost(left);
      else this.checkLogin();
      this.command = undefined;
      this.options.changed();
    });
    shell.on('gone', ({ exitCode, left }) => {
      this.current = undefined;
      if (left) this.lostHost(left);
      else if (shell.place && !this.command?.logsOut) this.lostTerminal(this.command && exitCode !== undefined);
      this.command = undefined;
      this.options.changed();
    });
    return shell;
  }

  private lostHost({ host }: ShellLocation): void {
    const { host: now = 'the local machine', folder } = this.info();
    const advice = `To go on there, connect again. Otherwise your next command runs on ${now}, in ${folder}.`;
    this.news = { text: `the connection to ${host} has ended. ${advice}` };
  }

  /** The calls that follow a login in its reply are meant for the host. */
  private checkLogin(): void {
    const host = this.command?.destination;
    if (!host || host === this.info().host) return;
    this.news = {
      text: `the login to ${host} failed, and this call may have been meant for it.`,
      toldIn: this.lastReply,
    };
  }

  /** Where a command ended the shell, its own result has told the model. */
  private lostTerminal(byCommand = false): void {
    const advice = `Your next command gets a new one, in ${this.options.root}.`;
    this.news = {
      text: `the terminal has closed, and its folder and variables are gone. ${advice}`,
      toldIn: byCommand ? this.lastReply : undefined,
    };
  }

  /** Every call of the current reply was written before the model knew of the change, so all are refused. */
  private tellNews(reply: string | undefined): void {
    const { news } = this;
    if (!news) return;
    news.toldIn ??= reply;
    if (reply === undefined || news.toldIn !== reply) this.news = undefined;
    if (news.toldIn === reply) throw new ToolError(`Not run: ${news.text}`);
  }

  /** The shell resolves links, but the rules and the model know the root by the name that it was opened under. */
  private shownFolder({ host, folder }: ShellLocation): string {
    const isInRoot = !host && `${folder}/`.startsWith(`${this.realRoot}/`);
    return isInRoot ? this.options.root + folder.slice(this.realRoot.length) : folder;
  }
}

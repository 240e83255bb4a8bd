import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import { messageOf, ToolError } from '../../core/base/errors';
import { unattendedVariables } from '../../core/shell/environment';
import type { CommandRequest, RunningCommand, Shell, ShellInfo, UserShell } from '../../core/shell/shell';
import { exportsFor, startupScript } from './definitions';
import { JobTerminals, type ShownShell, STARTS_WITHIN_MS, untilIdle } from './job-terminals';
import type { LiveShell, ShellLaunch, ShellLocation } from './live-shell';
import { TerminalCommand } from './terminal-command';

const PATIENCE_WITH_PERSON_MS = 3000;

interface Options {
  root: string;
  program: string;
  userShell(): UserShell;
  /** `job` is the command of the job that the terminal is for. */
  open(launch: Omit<ShellLaunch, 'program'>, job?: string): ShownShell;
  changed(): void;
}

function refused(notice: string): RunningCommand {
  return { ended: Promise.resolve({ notice }), send() {}, async stop() {} };
}

/**
 * The terminal back end. It replaces a shell that ends, and runs no command in a shell that the model does not expect.
 */
export class PersistentShell implements Shell {
  private current?: ShownShell;
  private readonly jobs = new JobTerminals();
  private command?: TerminalCommand;
  private realRoot: string;
  private lastReply?: string;
  /** A change of host or shell that the model must be told before another command runs, and the reply that was told. */
  private news?: { text: string; toldIn?: string };

  constructor(private readonly options: Options) {
    this.realRoot = options.root;
  }

  info(): ShellInfo {
    const { root, program, userShell } = this.options;
    const place = this.current?.shell.place;
    const folder = place ? this.shownFolder(place) : root;
    const { env, definitions } = place ?? userShell();
    const state = { folder, host: place?.host, env: { ...env, ...unattendedVariables }, definitions };
    return { kind: 'terminal', dialect: 'bash', program, ...state };
  }

  get isUnavailable(): boolean {
    return this.news !== undefined || (this.current !== undefined && this.current.shell.state !== 'idle');
  }

  async ready(signal: AbortSignal, reply?: string, forJob = false): Promise<{ unusable: string } | undefined> {
    this.lastReply = reply;
    this.tellNews(reply);
    let shell: LiveShell;
    try {
      shell = this.current?.shell ?? this.open();
    } catch (error) {
      return { unusable: messageOf(error) };
    }
    if (!shell.place || !forJob)
      await untilIdle(shell, shell.place ? PATIENCE_WITH_PERSON_MS : STARTS_WITHIN_MS, signal);
    if (!shell.place) {
      await shell.close();
      return { unusable: `${this.options.program} did not start in the terminal` };
    }
    this.tellNews(reply);
    if (shell.state === 'idle' || forJob) return undefined;
    throw new ToolError('Not run: something else is running in the terminal. Ask the user to finish it, or try later.');
  }

  start(request: CommandRequest): RunningCommand {
    const { shell, view } = this.current ?? {};
    if (this.news || !shell?.place || shell.state !== 'idle')
      return refused('Not run: the terminal is not ready. Call it again.');
    view?.showCommand(request.line, request.workdir);
    this.command = new TerminalCommand(shell, shell.place, request, () => view?.reveal());
    void this.command.waitsForInput.then(this.command.reveal);
    return this.command;
  }

  openForJob(line: string, signal: AbortSignal): Promise<Pick<Shell, 'start'>> {
    const place = this.current?.shell.place;
    if (!place?.definitions || place.host) throw new ToolError('Not run: the terminal is not ready. Call it again.');
    const { env, declarations } = this.options.userShell();
    const startup = startupScript(place.definitions, declarations) + exportsFor(env, place.env);
    return this.jobs.add(this.options.open({ folder: place.folder, env, startup }, line), signal);
  }

  async close(): Promise<void> {
    await Promise.all([this.current?.shell.close(), this.jobs.close()]);
  }

  private open(): LiveShell {
    this.realRoot = realpathSync(this.options.root);
    const { env, definitions, declarations } = this.options.userShell();
    this.current = this.options.open({
      folder: this.options.root,
      env,
      startup: startupScript(definitions, declarations),
    });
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
    const isInRoot = !host && (folder + sep).startsWith(this.realRoot + sep);
    return isInRoot ? this.options.root + folder.slice(this.realRoot.length) : folder;
  }
}

import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, normalize } from 'node:path';
import type { Environment } from '../../core/base/workspace';
import type { Definitions } from '../../core/shell/shell';
import { listProcesses } from '../shell/process-table';
import { endTree, signalProcess } from '../shell/process-tree';
import { TempFolder } from '../shell/temp-folder';
import { startWatchdog, type Watchdog } from '../shell/watchdog';
import { definitionsIn } from './definitions';
import {
  ALIASES_ON,
  BASH_ARGUMENTS,
  CLEAR_LINE,
  driverVariables,
  NO_COMMAND,
  remoteDriverCommand,
  ticketFor,
} from './driver';
import { type Marker, MarkerParser } from './markers';
import type { Pty, SpawnPty } from './pty';

const LOCAL = 'local';

export interface ShellLocation {
  shell: string;
  host?: string;
  folder: string;
  env: Environment;
  /** The same object for as long as they do not change. */
  definitions?: Definitions;
  jobs: number[];
}

export interface Occupant {
  ticket: string;
  /** Until then, the terminal only echoes the fetch line. */
  begun: boolean;
  asked(): void;
  begins(): void;
  output(text: string): void;
}

export interface ShellLaunch {
  program: string;
  folder: string;
  env: Environment;
  /** A script that runs before the first prompt. */
  startup: string;
}

interface Events {
  text: [text: string];
  /** `left` is the place whose connection has just ended. */
  prompt: [{ status: number; left?: ShellLocation }];
  gone: [{ exitCode?: number; left?: ShellLocation }];
}

/** One interactive bash on a pseudo-terminal, and the shells that it reaches through ssh. */
export class LiveShell extends EventEmitter<Events> {
  /** `busy` before the first prompt too, and while a person's own command runs. */
  state: 'idle' | 'busy' | 'gone' = 'busy';
  occupant?: Occupant;
  readonly pty: Pty;
  private readonly nonce = randomBytes(8).toString('hex');
  /** A variable that marks whatever was started in this terminal. */
  private readonly tag = `REINS_TERMINAL_${randomBytes(6).toString('hex')}`;
  private readonly watchdog: Watchdog;
  /** The local shell, then one for each ssh hop. */
  private readonly places: ShellLocation[] = [];
  private readonly hosts = new Map<string, string>();
  private variables: Record<string, string> = {};
  private names?: { separator: string; text: string };
  private readonly temp = new TempFolder();
  private wasInterrupted = false;
  /** Reins has typed a line of its own, whose prompt and echo are not shown. */
  private restoresAliases = false;
  private serial = 0;
  private closing?: Promise<void>;

  constructor(spawn: SpawnPty, options: ShellLaunch) {
    super();
    const startup = join(this.temp.path, 'startup');
    writeFileSync(startup, options.startup);
    this.once('prompt', () => this.temp.remove());
    const driver = driverVariables({ nonce: this.nonce, shell: LOCAL, prompt: '\\W \\$ ' });
    this.pty = spawn(options.program, BASH_ARGUMENTS, {
      name: 'xterm-256color',
      cwd: options.folder,
      env: {
        ...options.env,
        ...driver,
        REINS_STARTUP: startup,
        [this.tag]: '1',
        BASH_SILENCE_DEPRECATION_WARNING: '1',
      },
      cols: 120,
      rows: 30,
    });
    this.watchdog = startWatchdog(this.tag, '');
    const parser = new MarkerParser(this.nonce);
    this.pty.onData((chunk) => {
      for (const piece of parser.push(chunk)) this.take(piece);
    });
    this.pty.onExit(({ exitCode, signal }) => {
      this.take(parser.rest());
      this.closing ??= this.end(signal ? undefined : exitCode);
    });
  }

  get place(): ShellLocation | undefined {
    return this.places.at(-1);
  }

  /** Whether anything that was started here is still running. Windows cannot tell. */
  get hasProcesses(): boolean {
    if (process.platform === 'win32') return true;
    return listProcesses().some(({ pid, environment }) => pid !== this.pty.pid && environment().includes(this.tag));
  }

  nextTicket(): string {
    return ticketFor(this.place?.shell ?? LOCAL, ++this.serial);
  }

  /** The command for ssh to run on `host`, which makes the shell there send markers too. */
  expectLogin(host: string): string {
    const shell = `remote${++this.serial}`;
    this.hosts.set(shell, host);
    return remoteDriverCommand({ nonce: this.nonce, shell, prompt: '\\u@\\h:\\w \\$ ' });
  }

  /** Input from a person, or for a running command. It is dropped where it would mix with a command's text. */
  type(input: string): void {
    if (this.state === 'gone' || this.occupant?.begun === false) return;
    if (/[\r\n]/.test(input)) this.state = 'busy';
    this.pty.write(input);
  }

  resize(columns: number, rows: number): void {
    if (this.state !== 'gone') this.pty.resize(columns, rows);
  }

  close(): Promise<void> {
    this.closing ??= this.end();
    return this.closing;
  }

  private async end(exitCode?: number): Promise<void> {
    this.state = 'gone';
    this.temp.remove();
    const ending = this.endProcesses(exitCode !== undefined);
    // A listener may call `close`, which must find `closing` set.
    await Promise.resolve();
    this.emit('gone', { exitCode, left: this.place?.host ? this.place : undefined });
    await ending;
    this.watchdog.dismiss();
  }

  private async endProcesses(hasExited: boolean): Promise<void> {
    // On Windows this ends every process that is attached to the console.
    if (process.platform === 'win32') return hasExited ? undefined : this.pty.kill();
    const ending = endTree({ groups: () => [this.pty.pid], tag: this.tag });
    // An interactive shell ignores a request to terminate.
    if (!hasExited) signalProcess(this.pty.pid, 'SIGHUP');
    await ending;
  }

  private take(piece: string | Marker): void {
    const { occupant } = this;
    if (this.state === 'gone') return;
    if (typeof piece === 'string') {
      if (occupant?.begun) occupant.output(piece);
      if (occupant?.begun !== false && !this.restoresAliases) this.emit('text', piece);
    } else if (piece.kind === 'variable') {
      this.variables[piece.name] = piece.value;
    } else if (piece.kind === 'names') {
      this.names = { separator: piece.name, text: piece.value };
    } else if (piece.kind === 'more') {
      if (piece.name === this.names?.separator) this.names.text += piece.value;
      else this.variables[piece.name] += piece.value;
    } else if (piece.kind === 'prompt') {
      this.arrive(piece);
    } else if (piece.kind === 'interrupted') {
      this.wasInterrupted = true;
    } else if (piece.kind === 'begins') {
      occupant?.begins();
    } else if (piece.ticket === occupant?.ticket) {
      occupant.asked();
    } else {
      this.pty.write(NO_COMMAND);
    }
  }

  private arrive({ shell, status, folder, jobs }: Extract<Marker, { kind: 'prompt' }>): void {
    const depth = this.places.findIndex((place) => place.shell === shell);
    const [before, ...deeper] = depth < 0 ? [] : this.places.splice(depth);
    const left = deeper.at(-1);
    const { names, variables: env } = this;
    const definitions = names ? definitionsIn(names.text.split(names.separator)).definitions : before?.definitions;
    const host = this.hosts.get(shell);
    this.places.push({ shell, host, folder: host ? folder : normalize(folder), env, definitions, jobs });
    this.variables = {};
    this.names = undefined;
    this.state = this.wasInterrupted ? 'busy' : 'idle';
    this.restoresAliases = this.wasInterrupted;
    if (this.wasInterrupted) this.pty.write(ALIASES_ON);
    this.wasInterrupted = false;
    // Input that was meant for the remote host has landed at this prompt, so it is cleared.
    if (left) this.pty.write(CLEAR_LINE);
    this.emit('prompt', { status, left });
  }
}

import type { ShellKind } from '../../protocol/entries';
import type { Environment } from '../base/workspace';
import type { Oversight } from '../tool-api/tool';

/** The names that a shell gives a meaning of its own. A function's text is as `declare -f` prints it. */
export interface Definitions {
  aliases: ReadonlyMap<string, string>;
  functions: ReadonlyMap<string, string>;
}

/** What a new terminal of the user's has once its start-up files have run. */
export interface UserShell {
  env: Environment;
  definitions: Definitions;
  /** Bash statements for what its functions may need: each variable that is not exported, and each completion. */
  declarations: Record<string, string>;
  /** Why this is only the editor's own environment. */
  notice?: string;
}

/** What is true of a shell now. The tool's description, the permission parser and the status bar all use this. */
export interface ShellInfo {
  kind: ShellKind;
  dialect: 'bash' | 'powershell';
  program: string;
  /** Where the next command starts; on `host` where that is set. */
  folder: string;
  host?: string;
  /** The variables known to reach the next command. */
  env: Environment;
  definitions?: Definitions;
}

export interface CommandRequest {
  line: string;
  /** Absolute, or as the model gave it while on another host. Applies to this command alone. */
  workdir?: string;
  /** Gives a subprocess a stdin, for `send`. */
  takesInput?: boolean;
  /** For the sandbox. Without it, a host that is not listed is refused. */
  oversight?: Oversight;
  /** It runs as a job, for as long as the session may last. */
  background?: boolean;
  /** Raw output, with escapes and redraws, as it arrives. The bytes are only valid during the call. */
  onOutput(chunk: Uint8Array | string): void;
}

export interface CommandEnd {
  /** Absent where the command was killed or its shell went away. */
  exitCode?: number;
  signal?: string;
  /** Nothing ran, and `notice` says why. */
  neverStarted?: boolean;
  /** What the model and the user must be told, such as a closed terminal or a dropped connection. */
  notice?: string;
  /** Where the command left processes behind: resolves once they have ended too. */
  leftovers?: Promise<void>;
}

export interface RunningCommand {
  /** Never rejects. Resolves once all output has been delivered. */
  ended: Promise<CommandEnd>;
  /** Resolves if the command stops to wait for input, which only happens in a terminal. */
  waitsForInput?: Promise<void>;
  /** Whole lines, or a lone Ctrl+C or Ctrl+D. */
  send(input: string): void;
  /** Ends the whole process tree, gently and then by force. */
  stop(): Promise<void>;
  /** Shows the terminal that it runs in, if it has one. */
  reveal?(): void;
}

export interface Shell {
  info(): ShellInfo;
  /**
   * Gets the shell ready, before a command is judged or sent. Resolves with the reason where it cannot be
   * used, and the caller then falls back. Throws a `ToolError` where the model must first hear of a change,
   * and does so for every call of that `reply`, since the model wrote them all before it could know.
   * A job does not need the shell to be idle.
   */
  ready(signal: AbortSignal, reply?: string, forJob?: boolean): Promise<{ unusable: string } | undefined>;
  /** `ready` would refuse a command now. */
  readonly isUnavailable?: boolean;
  start(request: CommandRequest): RunningCommand;
  /** Opens another terminal with this one's folder and variables, for one background command. */
  openForJob?(line: string, signal: AbortSignal): Promise<Pick<Shell, 'start'>>;
  close(): Promise<void>;
}

/** The editor makes one for each session. `changed` is called when its folder or host changes. */
export type TerminalShellFactory = (options: {
  root: string;
  /** Without provider keys. */
  userShell(): UserShell;
  changed(): void;
}) => Shell;

/** The sandbox, fitted to one agent's rules. */
export interface Confinement {
  readOnly: boolean;
  start(request: CommandRequest): RunningCommand;
  /** A note, where the output suggests that the sandbox stopped something. */
  explain(output: string, failed: boolean): string | undefined;
  /** The port at which the browser reaches a server that listens on this one inside. */
  portOutside(port: number): number | undefined;
  /** What there is to say about a job's servers since the last call. */
  takeNews(): string | undefined;
}

import type { ShellKind } from '../../protocol/entries';
import type { JobStatus, ShellStatus } from '../../protocol/events';
import type { Environment } from '../workspace';

/** What is true of a shell now. The tool's description, the permission parser and the status bar all use this. */
export interface ShellFacts {
  kind: ShellKind;
  dialect: 'bash' | 'powershell';
  /** The program that reads the line. */
  program: string;
  /** Where the next command starts; on `host` where that is set. */
  folder: string;
  host?: string;
  /** The variables known to reach the next command. */
  env: Environment;
}

export interface CommandRequest {
  line: string;
  /** Absolute, or as the model gave it while on another host. Applies to this command alone. */
  workdir?: string;
  /** Raw output, with escapes and redraws, as it arrives. */
  onOutput(chunk: Uint8Array | string): void;
}

export interface CommandEnd {
  /** Absent where the command was killed or its shell went away. */
  exitCode?: number;
  /** What the model and the user must be told, such as a closed terminal or a dropped connection. */
  notice?: string;
}

export interface RunningCommand {
  /** Never rejects. Resolves once all output has been delivered. */
  ended: Promise<CommandEnd>;
  /** Resolves if the command stops to wait for input, which only happens in a terminal. */
  waitsForInput?: Promise<void>;
  send(input: string): void;
  /** Ends the whole process tree, gently and then by force. */
  stop(): Promise<void>;
}

export interface Shell {
  facts(): ShellFacts;
  /**
   * Gets the shell ready, before a command is judged or sent. Resolves with the reason where it cannot be
   * used, and the caller then falls back. Throws a `ToolError` where the model must first hear of a change.
   */
  ready(signal: AbortSignal): Promise<{ unusable: string } | undefined>;
  start(request: CommandRequest): RunningCommand;
  close(): Promise<void>;
}

/** Made by the editor for each session that wants it. `changed` is called when the facts change. */
export type TerminalShellFactory = (options: { root: string; hiddenVariables: string[]; changed(): void }) => Shell;

/** One session's shells and jobs. */
export interface Shells {
  /** Cheap: starts nothing. Where there is no terminal back end, the kind is "stateless". */
  status(wanted: ShellKind): ShellStatus;
  facts(wanted: ShellKind): ShellFacts;
  runningJobs(): JobStatus[];
  stopJob(id: string): Promise<void>;
  /** Called when the status or the running jobs change. */
  onChange(listener: () => void): void;
  /** Ends every process that the session started. */
  close(): Promise<void>;
}

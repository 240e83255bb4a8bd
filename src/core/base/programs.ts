import type { Environment } from './workspace';

export interface ProgramRequest {
  /** A shell line, or a program and its arguments. */
  command: string | readonly string[];
  input?: string;
  env?: Environment;
  /** By default the session's root. */
  folder?: string;
  seconds: number;
  signal?: AbortSignal;
}

export interface ProgramEnd {
  /** Absent where the program did not end by itself. `failure` then says why. */
  exitCode?: number;
  failure?: string;
  timedOut?: boolean;
  stdout: string;
  stderr: string;
}

/** Runs the programs that config names, hooks and formatters, outside the sandbox. */
export interface Programs {
  /** Never rejects. At the time limit or the signal, it ends the program and all that it started. */
  run(request: ProgramRequest): Promise<ProgramEnd>;
  /** The path of a program on PATH, outside the workspace. */
  find(name: string): string | undefined;
  /** Ends what still runs. */
  close(): Promise<void>;
}

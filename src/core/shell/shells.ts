import type { ShellKind } from '../../protocol/entries';
import type { JobStatus, SandboxStatus, ShellStatus } from '../../protocol/events';
import type { Policy } from '../permissions/decision';
import type { Jobs } from './jobs';
import type { CommandOutput } from './output';
import type { Confinement, Shell, ShellInfo } from './shell';

export interface Shells {
  /** Cheap: starts nothing. Where there is no terminal back end, the kind is "stateless". */
  status(wanted: ShellKind): ShellStatus;
  info(wanted: ShellKind): ShellInfo;
  /** Tries the sandbox where it is enabled, which `status` does not. */
  checkSandbox(wanted: ShellKind): Promise<SandboxStatus>;
  /** Tries the sandbox even where it is off. Resolves with the cause where it cannot start. */
  trySandbox(): Promise<string | undefined>;
  /** The sandbox is off, and this machine has what it needs. */
  offersSandbox(): boolean;
  confine(policy: Policy): Promise<Confinement | { unavailable: string }>;
  readonly stateless: Shell;
  /** The shell for the next command, made ready. `notice` says why it is not the one wanted. Throws as `ready` does. */
  open(
    wanted: ShellKind,
    call: { signal: AbortSignal; reply?: string; forJob?: boolean; runsCheck?: boolean },
  ): Promise<{ shell: Shell; notice?: string }>;
  retryTerminal(): void;
  newOutput(): CommandOutput;
  readonly jobs: Jobs;
  runningJobs(): JobStatus[];
  stopJob(id: string): Promise<void>;
  showJob(id: string): void;
  onChange(listener: () => void): void;
  /** Ends every process that the session started. */
  close(): Promise<void>;
}

import type { Session } from '../core/session';
import type { SessionLog, SessionStore } from '../core/store';
import type { Workspace } from '../core/workspace';
import type { WorkspaceFlags } from './arguments';

export interface Host {
  workspace: Workspace;
  store: SessionStore;
  ripgrep(): string | undefined;
  /** A new session unless a log is given. */
  openSession(log?: SessionLog): Session;
}

/** Resolves with the exit code. */
export type Subcommand = (args: string[], openHost: (flags: WorkspaceFlags) => Host) => Promise<number>;

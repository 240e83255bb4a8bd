import type { Entry, LogHeader, SessionSummary } from '../../protocol/entries';

export interface SessionLog {
  readonly header: LogHeader;
  /** In a large log, their long texts are read from disk at each use, which throws if the log has been deleted. */
  readonly entries: readonly Entry[];
  /** Keeps these entries whole in memory from now on. */
  load(entries: readonly Entry[]): void;
  /**
   * Makes this the session's only writer, and returns what others appended meanwhile.
   * Throws a `ReinsError` while another process holds the session.
   */
  acquire(): Entry[];
  release(): void;
  append(entry: Entry): void;
}

export interface SessionStore {
  /** Nothing is written until the first entry. */
  create(root: string): SessionLog;
  /** Stored at once, since the user may work in the worktree before the first message. */
  createInWorktree(root: string, project: string): SessionLog;
  /** `fallbackRoot` stands in where a crash cut the log short inside its header. */
  open(id: string, fallbackRoot?: string): SessionLog;
  list(filter?: { roots?: readonly string[] }): SessionSummary[];
  search(ids: readonly string[], text: string): Promise<string[]>;
  /** Copies a session, up to just before the entry `before` where that is given, and returns the copy's id. */
  fork(id: string, before?: string): string;
  delete(id: string): void;
}

import type { Entry, LogHeader, SessionSummary } from '../protocol/entries';

/** One session's append-only log. */
export interface SessionLog {
  readonly header: LogHeader;
  /** What the log held when it was opened. */
  readonly entries: readonly Entry[];
  /**
   * Makes this the session's only writer, and returns what others appended meanwhile.
   * Throws a `ReinsError` while another process holds the session.
   */
  acquire(): Entry[];
  release(): void;
  /** Throws a `ReinsError` where the entry could not be written. */
  append(entry: Entry): void;
}

export interface SessionStore {
  /** Nothing is written until the first entry. */
  create(root: string): SessionLog;
  /** `fallbackRoot` stands in where a crash cut the log short inside its header. */
  open(id: string, fallbackRoot?: string): SessionLog;
  /** Newest first. */
  list(filter?: { roots?: readonly string[] }): SessionSummary[];
  /** The ids, among those given, of the sessions in whose messages the text occurs. */
  search(ids: readonly string[], text: string): Promise<string[]>;
  /** Copies a session, up to just before the entry `before` where that is given, and returns the copy's id. */
  fork(id: string, before?: string): string;
  delete(id: string): void;
}

import type { TurnChanges } from '../../protocol/entries';

export interface ToolWrite {
  /** Absolute, with links resolved. */
  path: string;
  /** Absent where the file did not exist. */
  before?: Uint8Array;
  /** Absent where the file was removed. */
  after?: Uint8Array;
  /** The change went into an unsaved buffer and not to the disk; both sides are its text in UTF-8. */
  unsaved?: boolean;
}

/** Records what one session's turns change, so that it can be reviewed and undone. */
export interface Journal {
  /** `turn` is the id of the user entry that began it; a retried turn starts again under the same id. Never blocks. */
  turnStarts(turn: string): void;
  /** Called just before a tool writes or removes a file on disk. `path` has its links resolved. */
  toolWillWrite(path: string): Promise<void>;
  /** Called just after a tool wrote. */
  toolWrote(write: ToolWrite): void;
  /** Called before a command that may change files. Call the result when the command has ended. */
  commandStarts(options: { background: boolean }): Promise<() => void>;
  /**
   * Called when a tool call has ended. Resolves once what it changed has been looked at, so that it cannot be
   * confused with what the user does next; or after a moment, where a command changed very much.
   */
  caughtUp(): Promise<void>;
  turnEnds(): Promise<TurnChanges>;
  close(): Promise<void>;
}

import type { TurnChanges } from '../../../protocol/entries';
import { ToolError } from '../../base/errors';
import type { UndoStore } from './store';

export interface ToolWrite {
  /** Absolute, with links resolved. */
  path: string;
  /** Absent where the file did not exist. */
  before?: Uint8Array;
  /** Absent where the file was removed. */
  after?: Uint8Array;
  /** The change went into an unsaved buffer and not to the disk; both sides are its text in UTF-8. */
  unsaved?: boolean;
  /** The file is moved here from that path, and then written. */
  movedFrom?: string;
}

/** A tool call failed, and could not take back all that it had written. */
export class PartlyApplied extends ToolError {}

export interface CommandStart {
  background: boolean;
  /** The line, and the paths that it is seen to change or remove. */
  command?: { line: string; paths: readonly string[] };
  /** Tells the user what undo will not cover, before the command runs. */
  warn?(text: string): void;
}

/** Records what one session's turns change, so that it can be reviewed and undone. */
export interface Journal {
  /** `turn` is the id of the user entry that began it; a retried turn starts again under the same id. Never blocks. */
  turnStarts(turn: string): void;
  /**
   * Stores the old contents and the intent, and then runs `write` while no other process of Reins writes.
   * Throws a `ToolError`, and does not run it, where they cannot be stored.
   */
  recordWrites(writes: readonly ToolWrite[], write: () => Promise<void>, signal?: AbortSignal): Promise<void>;
  /** Called before a command that may change files. Call the result when the command has ended. */
  commandStarts(start: CommandStart): Promise<() => void>;
  /**
   * Called when a tool call has ended. Resolves once what it changed has been looked at, so that it cannot be
   * confused with what the user does next; or after a moment, where a command changed very much.
   */
  caughtUp(): Promise<void>;
  turnEnds(): Promise<TurnChanges>;
  /** What undo works on. It is loaded on first use. */
  store(): Promise<UndoStore>;
  close(): Promise<void>;
}

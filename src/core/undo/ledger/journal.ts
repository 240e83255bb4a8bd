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

/** A tool call failed, and could not roll back all of its writes. */
export class PartlyApplied extends ToolError {}

export interface CommandStart {
  background: boolean;
  /** The command line, and the paths that the shell analyser expects it to change or remove. */
  command?: { line: string; paths: readonly string[] };
  /** Tells the user what undo will not cover, before the command runs. */
  warn?(text: string): void;
}

/** What the running turn has changed so far. */
export interface TurnProgress {
  /** The files that differ from how the turn found them. `text` is undefined for a side with no file. */
  files: { path: string; unsaved: boolean; text(side: 'before' | 'after'): string | undefined }[];
  /** A command may have changed files that are not listed. */
  isIncomplete: boolean;
  /** When the latest change was recorded, or 0. */
  changedAt: number;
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
   * Called after a tool call. Resolves once its changes have been scanned, so that they are not confused with the
   * user's next edit. If a command changed very much, it resolves after a short wait.
   */
  caughtUp(): Promise<void>;
  /** Waits until the changes of every command that has ended are recorded. */
  progress(): Promise<TurnProgress>;
  turnEnds(): Promise<TurnChanges>;
  /** Loaded on first use. */
  store(): Promise<UndoStore>;
  close(): Promise<void>;
}

/** The name of a file that is about to be moved into place, or to be deleted. A killed process leaves it behind. */
export const TEMPORARY_NAME = /^\.reins-(new|deleted)-[\da-f-]{36}$/;

/** The user's files as the tools see them: the disk, or in the editor its buffers where they differ. */
export interface Files {
  readBytes(path: string): Promise<Uint8Array | undefined>;
  /** Up to `length` bytes of what is on disk; fewer only at the end of the file. */
  readPart(path: string, start: number, length: number): Promise<Uint8Array>;
  /** Writes through links, keeps the inode and mode, makes folders, and leaves the old content if it fails. */
  writeBytes(path: string, bytes: Uint8Array, modeIfNew?: number): Promise<void>;
  /** Keeps the mode and makes folders. */
  move(from: string, to: string): Promise<void>;
  /** Removes a file, a link or an empty folder, and with a file its unsaved text. */
  remove(path: string): Promise<void>;
  /** For an editor in another process: asks it for the file, so that `unsavedText` is up to date. */
  refresh?(path: string): Promise<void>;
  /** The editor's text, where it has changes that are not saved. */
  unsavedText(path: string): string | undefined;
  unsavedPaths(): string[];
  /** Replaces the text of a buffer with unsaved changes as one step of its undo stack, and does not save it. */
  replaceUnsavedText(path: string, text: string): Promise<void>;
  /** The encoding that the user chose for the file in the editor, by its name in `files.encoding`. */
  encodingOf(path: string): string | undefined;
}

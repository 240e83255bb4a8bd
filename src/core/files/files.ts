/** The user's files as the tools see them: the disk, or in the editor its buffers where they differ. */
export interface Files {
  /** What is on disk. Undefined where nothing is there. */
  readBytes(path: string): Promise<Uint8Array | undefined>;
  /** Writes through links, keeps the inode and mode, makes folders, and leaves the old content if it fails. */
  writeBytes(path: string, bytes: Uint8Array): Promise<void>;
  remove(path: string): Promise<void>;
  /** The editor's text, where it has changes that are not saved. */
  unsavedText(path: string): string | undefined;
  /** Replaces the text of a buffer with unsaved changes as one step of its undo stack, and does not save it. */
  replaceUnsavedText(path: string, text: string): Promise<void>;
}

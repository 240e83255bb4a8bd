const MB = 1024 * 1024;

/** docs/undo.md lists these. Tests pass smaller ones. */
export const UNDO_LIMITS = {
  /** A larger file is not snapshotted for commands. */
  fileBytes: 10 * MB,
  /** Files, links and folders in the baseline of one workspace folder. */
  entries: 750_000,
  /** From this many entries on, git is asked which files have changed. */
  checkpointEntries: 5_000,
  /** The most that is copied into one baseline. Files that git already stores do not count. */
  baselineBytes: 256 * MB,
  /** What the changes of one turn's commands may add to the store. */
  turnBytes: 256 * MB,
  /** How long the first command waits for the baseline. */
  waitMs: 60_000,
  /** On Linux each folder takes one of the user's inotify watches, which the editor needs too. */
  watchedFolders: 8_000,
  quotaBytes: 2048 * MB,
  keepDays: 30,
};

export type UndoLimits = typeof UNDO_LIMITS;

export type FileKind = 'file' | 'folder' | 'link' | 'special';

export interface FileInfo {
  kind: FileKind;
  size: number;
  /** Differs whenever the file was written or replaced. */
  version: string;
}

/**
 * A read-only view of the disk for config, rules and instructions. It is synchronous because it
 * serves small look-ups on every call, where a trip to the thread pool costs more than the work.
 */
export interface Disk {
  /** Follows links. Undefined where nothing is there. */
  info(path: string): FileInfo | undefined;
  /** The target as written in the link. Undefined for anything but a link. */
  linkTarget(path: string): string | undefined;
  /** With links resolved and the case as stored. Undefined where nothing is there. */
  realPath(path: string): string | undefined;
  /** Empty for anything but a readable folder. Links are not followed. */
  list(folder: string): { name: string; kind: FileKind }[];
  read(path: string): Uint8Array;
}

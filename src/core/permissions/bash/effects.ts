import type { Disk } from '../../base/disk';
import type { Workspace } from '../../base/workspace';
import { type Arg, literal } from './options';

/**
 * `edit` is a redirect, for which all edit rules count; `change` is a path given to a known writer, for which only
 * a deny does. A `place` is listed or entered but not read. A `mention` is only printed, and matters where the same
 * line computes a path.
 */
export type PathAccess = 'read' | 'edit' | 'change' | 'place' | 'mention';

/** Which files a recursive program reaches below a folder. The filters are globs for one name. */
export interface Descent {
  skipsHidden?: boolean;
  followsLinks?: boolean;
  onlyTracked?: boolean;
  /** It prints only files that differ: between the index and the disk, or between revisions. */
  onlyChanged?: 'unstaged' | 'revisions';
  /** Absolute paths that are left out of the tracked files, with all below them. */
  excludePaths?: string[];
  /** Whether it reaches any file at all. Costly, so it is asked only once a file under a rule is found. */
  applies?(): boolean;
  skipsIgnored?: boolean;
  include?: string[];
  exclude?: string[];
  excludeFolders?: string[];
}

export interface PathArg {
  access: PathAccess;
  arg: Arg;
  below?: Descent;
}

/** Something that a program starts: a command, or a line for a shell. */
export type LaunchedCommand = (
  | { args: Arg[]; variables?: Arg[] }
  | { script: Arg; positional?: Arg[]; shell?: string }
) & {
  folder?: Arg;
  host?: string;
  /** The rule for the launcher covers it, unless a specific deny or ask matches it. */
  incidental?: boolean;
};

/** A plain `mkdir`, `touch`, `cp` or `mv`. For the last two, the last path is the target. */
export interface FileOperation {
  verb: 'mkdir' | 'touch' | 'cp' | 'mv';
  paths: string[];
}

/** What a program is known to do with its arguments. */
export interface Effects {
  onlyReads?: boolean;
  /** It never runs its arguments, other than as `launches` says. */
  takesData?: boolean;
  /** It only runs another command, as `timeout` does, so an allow rule for that command covers it. */
  harmless?: boolean;
  /** "Always" proposes the exact command, not a prefix. */
  onlyExact?: boolean;
  /** Why what it runs cannot be known. */
  unknown?: string;
  paths?: PathArg[];
  operation?: FileOperation;
  launches?: LaunchedCommand[];
  hosts?: string[];
  /** The arguments without the options that stand before a subcommand. */
  withoutGlobals?: Arg[];
}

/** Where a program runs. */
export interface Site {
  workspace: Workspace;
  disk: Disk;
  /** Absent where it is unknown or on another host. */
  folder: string | undefined;
  /** A heredoc or here-string as its text; a pipe or a file as an unknown value. */
  input: Arg | undefined;
  /** Whether an earlier command of the line writes to this path. */
  isMade(path: string): boolean;
  /** The line writes to some file before this command, so the disk may no longer be as it is now. */
  followsWrite: boolean;
}

export type Program = (args: Arg[], site: Site) => Effects;

export const pathsFor = (access: PathAccess, args: readonly Arg[], below?: Descent): PathArg[] =>
  args.map((arg) => ({ access, arg, below }));

export const scriptsOf = (args: readonly Arg[]): LaunchedCommand[] => args.map((script) => ({ script }));

export function inFolder(folder: Arg | undefined, path: Arg): Arg {
  if (!folder || path.value === undefined || path.value.startsWith('/')) return path;
  return folder.value === undefined ? { shown: path.shown } : literal(`${folder.value}/${path.value}`);
}

import { join } from 'node:path';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A git worktree that Reins made for a session. */
export interface WorktreePlace {
  /** The folder that the user opened. Config, grants and history are its. */
  project: string;
  /** The top of the project's repository, with links resolved. */
  top: string;
  /** The worktree's counterparts of `project` and `top`. */
  root: string;
  folder: string;
}

/** Where a session works. Every path is absolute. */
export interface Workspace {
  /** The folder that the user opened, against which relative paths resolve. */
  root: string;
  /** Every folder of the workspace, `root` included. */
  roots: readonly string[];
  /** Set where `root` lies in a worktree of the session's own. */
  worktree?: WorktreePlace;
  /** For a session in a worktree, the window's other folders. They are outside it, but their rules still restrict. */
  neighbours?: readonly string[];
  /** The enclosing git work tree, unless there is none or the look-up is off. */
  repository?: {
    top: string;
    branch(): string | undefined;
    /** What `git status` lists, with its two letters. Undefined where git cannot tell at once. */
    changes(): Promise<{ state: string; path: string }[] | undefined>;
  };
  /** Whether git takes one of these revisions for a file or a folder rather than a commit. True where it cannot tell. */
  namesBareObject(folder: string, revisions: string[]): boolean;
  home: string;
  /** `XDG_CONFIG_HOME`, else ~/.config. */
  configHome: string;
  /** Reins's own store: sessions, grants, snapshots and caches. */
  store: string;
  /** Where the model may keep logs and other throwaway files without asking. */
  scratch: string;
  platform: NodeJS.Platform;
  env: Environment;
}

/** The folders whose config has a say in a session. */
export const configuredFolders = ({ roots, neighbours }: Pick<Workspace, 'roots' | 'neighbours'>): readonly string[] =>
  neighbours?.length ? [...roots, ...neighbours] : roots;

/** Where output that is too long for a result is kept. The model may read it unasked. */
export const outputFolder = (workspace: Pick<Workspace, 'store'>): string => join(workspace.store, 'output');

/** Beside the store and not in it, since the store is hidden from the agent. */
export const worktreesFolder = (workspace: Pick<Workspace, 'store'>): string => `${workspace.store}-worktrees`;

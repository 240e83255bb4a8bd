import { join } from 'node:path';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where a session works. Every path is absolute. */
export interface Workspace {
  /** The folder that the user opened, against which relative paths resolve. */
  root: string;
  /** Every folder of the workspace, `root` included. */
  roots: readonly string[];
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

/** Where output that is too long for a result is kept. The model may read it unasked. */
export const outputFolder = (workspace: Pick<Workspace, 'store'>): string => join(workspace.store, 'output');

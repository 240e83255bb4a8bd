import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { cached } from '../../core/base/collections';
import type { Config, ConfigSource } from '../../core/base/config';
import { isInside } from '../../core/base/paths';
import type { Workspace, WorktreePlace } from '../../core/base/workspace';
import type { WorktreeService } from '../../core/thread/services';
import { diskFiles } from '../../node/disk-files';
import { openWorkspace, repositoryAt, userFolders } from '../../node/workspace';
import { StoredWorktree } from '../../node/worktrees/records';
import type { Worktree } from '../../node/worktrees/worktree';
import type { Prompt } from '../../protocol/commands';
import type { WorktreeState } from '../../protocol/worktrees';
import type { Host } from '../host';

const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md', 'CLAUDE.local.md'];

/** A session's link to its worktree. The code that runs git loads on first use. */
export class SessionWorktree implements WorktreeService {
  state: WorktreeState;
  readonly stored: StoredWorktree;
  private loading?: Promise<Worktree>;
  private sweeping?: Promise<void>;

  constructor(
    readonly place: WorktreePlace,
    private readonly host: Host,
    private readonly session: string,
    private readonly group?: string,
  ) {
    this.stored = new StoredWorktree(userFolders(host.env).store, place);
    this.state = this.stored.state();
  }

  /** The window's other folders are outside it, like the project itself. */
  workspace(): Workspace {
    const { place, host, neighbours } = this;
    return {
      ...openWorkspace(place.root, host.env),
      repository: repositoryAt(place.folder, host.env),
      worktree: place,
      get neighbours() {
        return neighbours();
      },
    };
  }

  /** The folders whose config the session reads. */
  project(): Pick<Workspace, 'root' | 'roots'> {
    const { place, neighbours } = this;
    return {
      root: place.project,
      get roots() {
        return [place.project, ...neighbours()];
      },
    };
  }

  private readonly neighbours = () => {
    const { project, folder } = this.place;
    return this.host.roots().filter((root) => root !== project && !isInside(root, folder, process.platform));
  };

  load(): Promise<Worktree> {
    const { env, editor } = this.host;
    this.loading ??= import('../../node/worktrees/worktree').then(
      ({ Worktree }) => new Worktree(this.stored, env, editor?.files ?? diskFiles),
    );
    return this.loading;
  }

  async open(config: Config): Promise<boolean> {
    const { project } = this.place;
    // Hooks run their scripts from the worktree, and instructions are read there, even those that git ignores.
    const ownFiles = config.files.filter((file) => isInside(file, project, process.platform));
    const instructions = INSTRUCTION_FILES.map((name) => join(project, name)).filter(existsSync);
    const copy = [...config.worktree.copy, ...[...ownFiles, ...instructions].map((file) => relative(project, file))];
    const worktree = await this.load();
    const isNew = await worktree.open({ session: this.session, copy, group: this.group }).finally(this.readState);
    if (isNew) this.sweeping = worktree.sweep().catch(this.host.reportError);
    return isNew;
  }

  setUp = async (run: () => Promise<void>) => (await this.load()).setUp(run);

  readState = () => {
    this.state = this.stored.state();
  };

  /** A worktree that cannot be cleaned up stays, and says why when it is next used. */
  async close(): Promise<void> {
    if (!this.stored.isHeld) return;
    await this.sweeping;
    await (await this.load()).cleanUp().catch(() => {});
    this.stored.release();
    this.readState();
  }

  /** A file that the user attaches from the project means the worktree's copy, which is the one to change. */
  withOwnFiles<Given extends Prompt>(prompt: Given): Given {
    const { project, root } = this.place;
    const attachments = prompt.attachments?.map((attachment) => {
      if (attachment.kind !== 'file') return attachment;
      const path = moved(attachment.path, project, root);
      return existsSync(path) || this.state.status === 'removed' ? { ...attachment, path } : attachment;
    });
    return { ...prompt, attachments };
  }

  /** The project's config. A folder of the project that it opens to the sandbox is opened in the worktree instead. */
  configFrom(source: ConfigSource): ConfigSource {
    const { project, root, top, folder } = this.place;
    const own = new WeakMap<Config, Config>();
    return {
      ...source,
      current: (wanted = root) => {
        if (wanted !== root && this.neighbours().includes(wanted)) return source.current(wanted);
        const config = source.current(project);
        return cached(own, config, () => {
          const writablePaths = config.sandbox.writablePaths.map((path) => moved(path, project, root));
          // The worktree's copy of a hook's script is the one that runs, so it is protected like the project's.
          const copies = config.files.map((file) => moved(moved(file, project, root), top, folder));
          return { ...config, protectedCopies: copies, sandbox: { ...config.sandbox, writablePaths } };
        });
      },
    };
  }
}

const moved = (path: string, from: string, to: string) =>
  isInside(path, from, process.platform) ? join(to, relative(from, path)) : path;

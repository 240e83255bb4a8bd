import { Secrets } from '../core/base/secrets';
import type { SessionLog, SessionStore } from '../core/thread/store';
import { createFetch } from '../node/http/fetch';
import { locateRipgrep, ripgrepSearch } from '../node/ripgrep';
import { openSessionStore } from '../node/store/session-store';
import { isSameFolder, userFolders } from '../node/workspace';
import { allRecords, placeOf, StoredWorktree } from '../node/worktrees/records';
import type { WorktreeState } from '../protocol/worktrees';
import { type ConfigApi, ConfigFolders } from './config/folders';
import type { Host, SessionSupplies } from './host';
import { ReinsError } from './light';
import type { ModelsApi } from './models';
import { createServices, type SharedServices } from './services';
import { EngineSession, type Session } from './session';
import type { ChangeLog } from './undo/change-log';
import { SessionWorktree } from './worktrees/session-worktree';

export { toolsOf as externalTools } from '../core/mcp/tools';
export { Unreachable } from '../core/models/errors/failures';
export { OWN_NAMES as PERMISSION_NAMES } from '../core/permissions/defaults';
export { defineTool } from '../core/tool-api/tool';
export { MissingRecord, MissingSnapshot } from '../core/undo/errors';
export { terminalShell } from '../node/terminal/terminal-shell';
export { userShellReader } from '../node/terminal/user-shell';
export type * from './types';

/** All that a host can reach of Reins. What goes in and comes out is plain data. */
export interface Engine {
  /** Nothing is stored until the first message. */
  create(at: { root: string; supplies?: SessionSupplies }): Session;
  /** A session in a new git worktree of the folder. `group` ties together sessions that are to be compared. */
  createInWorktree(at: { root: string; group?: string }): Promise<Session>;
  /** The worktrees that were made from these folders, each with the ids of the sessions that have used it. */
  worktrees(projects: readonly string[]): { folder: string; sessions: string[]; state: WorktreeState }[];
  /**
   * A stored session, in the folder where it began unless `choose` names another. `root` stands in for that folder
   * where a crash cut the log short. A session in a worktree stays there, and `choose` can only refuse its project.
   */
  open(id: string, at: { root: string; choose?(firstRoot: string): string; supplies?: SessionSupplies }): Session;
  history: Pick<SessionStore, 'list' | 'search' | 'fork' | 'delete'>;
  config: ConfigApi;
  /** For setting a model up, with a folder's providers or else the user's alone. */
  models(root?: string): Promise<ModelsApi>;
  /** Reads what these sessions changed, without opening them. */
  changeLog(sessionIds: readonly string[]): Promise<ChangeLog>;
  /** Absolute paths, without those that .gitignore hides. */
  listFiles(folder: string, signal: AbortSignal): AsyncIterable<string>;
  /** Takes out every key that a session has met. */
  redact(text: string): string;
}

/** Starts nothing and reads nothing; each part does that when it is first used. */
export function createEngine(host: Host): Engine {
  const { env, editor } = host;
  const storeFolder = userFolders(env).store;
  const store = openSessionStore(storeFolder);
  const shared: SharedServices = {
    host,
    config: new ConfigFolders(host),
    secrets: new Secrets(),
    mcpPool: new Map(),
    // VS Code applies its own proxy and certificate settings.
    fetch: createFetch(editor ? {} : env),
    ripgrep: () => locateRipgrep({ setting: editor?.ripgrepSetting(), appRoot: editor?.appRoot, env }),
  };
  function sessionOf(
    log: SessionLog,
    supplies: SessionSupplies = {},
    root = log.header.root,
    group?: string,
  ): EngineSession {
    const { id, project } = log.header;
    const worktree = project ? new SessionWorktree(placeOf(log.header.root, project), host, id, group) : undefined;
    const services = createServices(
      shared,
      worktree?.place.root ?? root,
      id,
      () => session.entries,
      supplies,
      worktree,
    );
    const session: EngineSession = new EngineSession(log, services);
    return session;
  }
  return {
    create: ({ root, supplies }) => sessionOf(store.create(root), supplies),
    async createInWorktree({ root: project, group }) {
      const { root } = (await import('../node/worktrees/make')).newPlace(project, env);
      const session = sessionOf(store.createInWorktree(root, project), {}, root, group);
      try {
        await session.openWorktree();
        return session;
      } catch (error) {
        await session.close();
        store.delete(session.id);
        throw error;
      }
    },
    worktrees: (projects) =>
      allRecords(storeFolder)
        .filter(({ isReady, place }) => isReady && projects.some((project) => isSameFolder(project, place.project)))
        .map(({ place, sessions }) => ({
          folder: place.folder,
          sessions,
          state: new StoredWorktree(storeFolder, place).state(),
        })),
    open(id, { root, choose, supplies }) {
      const log = store.open(id, root);
      return sessionOf(log, supplies, choose?.(log.header.project ?? log.header.root));
    },
    history: {
      ...store,
      delete(id) {
        if (allRecords(storeFolder).some(({ isReady, sessions }) => isReady && sessions[0] === id))
          throw new ReinsError(
            'usage',
            'This session still has a worktree. Discard that first, or keep it as a branch.',
          );
        store.delete(id);
      },
    },
    config: shared.config,
    models: async (root) => new (await import('./models')).ModelsApi(shared, root),
    changeLog: async (ids) => (await import('./undo/change-log')).openChangeLog(host, ids),
    listFiles(place, signal) {
      if (shared.ripgrep()) return ripgrepSearch(shared.ripgrep).files({ place, signal });
      throw new ReinsError('config', 'Files cannot be listed without ripgrep. Install it, or set reins.ripgrepPath.');
    },
    redact: (text) => shared.secrets.redact(text),
  };
}

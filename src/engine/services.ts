import { join } from 'node:path';
import type { Config, ConfigSource } from '../core/base/config';
import { quietly } from '../core/base/errors';
import type { Files } from '../core/base/files';
import type { Secrets } from '../core/base/secrets';
import { configuredFolders, type Workspace } from '../core/base/workspace';
import { CommandChanges } from '../core/files/command-changes';
import { SeenFiles } from '../core/files/seen';
import { createResolver } from '../core/models/resolver';
import type { Services } from '../core/thread/services';
import { builtInTools } from '../core/tools';
import { cloudLogins } from '../node/cloud/logins';
import { nodeDisk as disk } from '../node/disk';
import { diskFiles } from '../node/disk-files';
import { createMcpServers, type McpPool } from '../node/mcp/servers';
import { createPrograms } from '../node/programs/programs';
import { ripgrepSearch } from '../node/ripgrep';
import { createShells } from '../node/shell/shells';
import { openCatalogue } from '../node/store/catalogue';
import { openGrantStore } from '../node/store/grant-store';
import { openJournal } from '../node/undo/track/journal';
import { openWorkspace } from '../node/workspace';
import type { Entry } from '../protocol/entries';
import type { ConfigFolders } from './config/folders';
import type { Host, SessionSupplies } from './host';
import type { SessionWorktree } from './worktrees/session-worktree';

/** What all sessions of one engine use together. */
export interface SharedServices extends Pick<Services, 'fetch' | 'ripgrep'> {
  host: Host;
  config: ConfigFolders;
  secrets: Secrets;
  mcpPool: McpPool;
}

export function createServices(
  { host, config: folders, secrets, fetch, ripgrep, mcpPool }: SharedServices,
  root: string,
  sessionId: string,
  history: () => readonly Entry[],
  supplied: SessionSupplies,
  worktree?: SessionWorktree,
): Services {
  const {
    terminal,
    readUserShell,
    language,
    storedKey,
    secretStorage,
    models: editorModels,
    approvalMode = () => 'off',
  } = host.editor ?? {};
  const ownWrites = host.editor?.ownWrites ?? new Map<string, number>();
  const files = notingWrites(supplied.files?.(sessionId) ?? host.editor?.files ?? diskFiles, ownWrites);
  const workspace = worktree?.workspace() ?? liveWorkspace(root, host);
  const project = worktree?.project() ?? workspace;
  const source = folders.sourceFor(project);
  const config = remembering(worktree?.configFrom(source) ?? source, root, workspace);
  const sandboxHost = { ownWrites, isChosen: () => approvalMode() === 'free' || config.isSandboxedElsewhere() };
  const shells = createShells({
    workspace,
    config: config.last,
    disk,
    secrets,
    terminal,
    readUserShell,
    history,
    sandboxHost,
  });
  const journal = openJournal({ workspace, sessionId, files });
  const catalogue = openCatalogue(workspace, fetch);
  const remoteHost = () => shells.status('terminal').host;
  const programs = createPrograms(workspace, config, () => shells.info('stateless'));
  const seen = new SeenFiles(history);
  const logins = cloudLogins(fetch, secrets);
  const models = createResolver({ env: host.env, catalogue, fetch, secrets, logins, storedKey, editorModels });
  const common = {
    models,
    disk,
    files,
    shells,
    journal,
    fetch,
    programs,
    commandChanges: new CommandChanges(disk, seen),
  };
  const tools = builtInTools({ ...common, language, remoteHost, seen, search: ripgrepSearch(ripgrep) });
  return {
    ...common,
    workspace,
    worktree,
    config,
    secrets,
    ripgrep,
    language,
    saveRules:
      host.editor &&
      ((grants) => {
        for (const grant of grants)
          ownWrites.set(join(grant.root ?? project.root, '.vscode/settings.json'), Date.now());
        return folders.saveRules(project.root, grants);
      }),
    defaultAutoAccept: () => (approvalMode() === 'off' ? 'off' : 'edits'),
    transcriptPath: join(workspace.store, 'sessions', `${sessionId}.jsonl`),
    isNews: (text) => folders.isNews(project.root, text),
    reportError: host.reportError,
    grants: openGrantStore(
      worktree ? { root: project.root, roots: [project.root], store: workspace.store } : workspace,
    ),
    secretStorage,
    mcp: createMcpServers({ workspace, fetch, secrets, secretStorage }, mcpPool, supplied.mcpServers),
    get tools() {
      return [...tools, ...(host.tools ?? [])];
    },
  };
}

function notingWrites(files: Files, times: Map<string, number>): Files {
  return {
    ...files,
    writeBytes(path, ...rest) {
      times.set(path, Date.now());
      return files.writeBytes(path, ...rest);
    },
    move(from, to) {
      times.set(to, Date.now());
      return files.move(from, to);
    },
  };
}

/** A workspace whose other roots follow the folders that the user adds and removes. */
function liveWorkspace(root: string, host: Host): Workspace {
  let roots: readonly string[] = [];
  return {
    ...openWorkspace(root, host.env),
    get roots() {
      const now = [...new Set([root, ...host.roots()])];
      if (now.join('\0') !== roots.join('\0')) roots = now;
      return roots;
    },
  };
}

/** A shell's status is wanted many times a step, and a fresh look at the config files costs a dozen system calls. */
function remembering(source: ConfigSource, ownRoot: string, workspace: Workspace) {
  let last: Config | undefined;
  let isSandboxedElsewhere = false;
  const enablesSandbox = (root: string) =>
    root !== workspace.root && !!quietly(() => source.current(root).sandbox.enabled);
  return {
    last: () => last,
    /** A command can reach every folder, so one folder that enables the sandbox enables it for all. */
    isSandboxedElsewhere: () => isSandboxedElsewhere,
    commandStarts: () => source.commandStarts(),
    current(root = ownRoot): Config {
      const config = source.current(root);
      if (root !== ownRoot) return config;
      isSandboxedElsewhere = configuredFolders(workspace).some(enablesSandbox);
      last = config;
      return config;
    },
  };
}

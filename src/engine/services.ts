import type { Config, ConfigSource } from '../core/config/config';
import type { Files } from '../core/files/files';
import { Secrets } from '../core/secrets';
import { Session } from '../core/session';
import type { Services } from '../core/session/services';
import type { TerminalShellFactory } from '../core/shell/shell';
import type { SessionLog } from '../core/store';
import { builtInTools } from '../core/tools';
import type { Workspace } from '../core/workspace';
import { nodeDisk as disk } from '../node/disk';
import { diskFiles } from '../node/disk-files';
import { openGrantStore } from '../node/grant-store';
import { createMcpServers } from '../node/mcp/servers';
import { createModels } from '../node/models';
import { locateRipgrep, ripgrepSearch } from '../node/ripgrep';
import { createShells } from '../node/shell/shells';
import { openJournal } from '../node/undo/journal';
import type { Entry } from '../protocol/entries';

/** What a host brings. All that is optional comes from the editor alone. */
interface Host
  extends Pick<Services, 'saveRules' | 'reportError'>,
    Pick<Parameters<typeof createModels>[0], 'storedKey' | 'editorModels'> {
  workspace: Workspace;
  config: ConfigSource;
  fetch: typeof fetch;
  secrets?: Secrets;
  files?: Files;
  ripgrep?(): string | undefined;
  terminal?: TerminalShellFactory;
  language?: Parameters<typeof builtInTools>[0]['language'];
}

export function openSession(log: SessionLog, host: Host): Session {
  const session: Session = new Session(
    log,
    createServices(host, log.header.id, () => session.entries),
  );
  return session;
}

/** Starts nothing and reads nothing; each service does that when it is first used. */
function createServices(host: Host, sessionId: string, history: () => readonly Entry[]): Services {
  const { workspace, fetch, terminal, language, storedKey, editorModels, saveRules } = host;
  const { secrets = new Secrets(), files = diskFiles, ripgrep = () => locateRipgrep({ env: workspace.env }) } = host;
  const config = remembering(host.config, workspace.root);
  const shells = createShells({ workspace, config: config.last, disk, secrets, terminal, history });
  const journal = openJournal({ workspace, sessionId, files });
  const remoteHost = () => shells.status('terminal').host;
  return {
    workspace,
    disk,
    files,
    config,
    shells,
    journal,
    secrets,
    fetch,
    saveRules,
    reportError: host.reportError,
    grants: openGrantStore(workspace),
    models: createModels({ workspace, fetch, secrets, storedKey, editorModels }),
    mcp: createMcpServers({ workspace, fetch, secrets }),
    tools: builtInTools({
      files,
      disk,
      journal,
      shells,
      fetch,
      language,
      remoteHost,
      history,
      search: ripgrepSearch(ripgrep),
    }),
  };
}

/** A shell's status is wanted many times a step, and a fresh look at the config files costs a dozen system calls. */
function remembering(source: ConfigSource, ownRoot: string): ConfigSource & { last(): Config | undefined } {
  let last: Config | undefined;
  return {
    last: () => last,
    commandStarts: () => source.commandStarts(),
    current(root = ownRoot) {
      const config = source.current(root);
      if (root === ownRoot) last = config;
      return config;
    },
  };
}

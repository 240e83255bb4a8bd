import type { ConfigSource } from '../core/config/config';
import type { Files } from '../core/files/files';
import { Secrets } from '../core/secrets';
import type { Services } from '../core/session/services';
import type { TerminalShellFactory } from '../core/shell/shell';
import { builtInTools } from '../core/tools';
import type { Workspace } from '../core/workspace';
import { nodeDisk as disk } from './disk';
import { diskFiles } from './disk-files';
import { openGrantStore } from './grant-store';
import { createMcpServers } from './mcp/servers';
import { createModels } from './models';
import { locateRipgrep, ripgrepSearch } from './ripgrep';
import { createShells } from './shell/shells';
import { openJournal } from './undo/journal';

/** What a host brings. All that is optional comes from the editor alone. */
interface Host
  extends Pick<Services, 'saveRules'>,
    Pick<Parameters<typeof createModels>[0], 'storedKey' | 'editorModels'> {
  workspace: Workspace;
  sessionId: string;
  config: ConfigSource;
  fetch: typeof fetch;
  secrets?: Secrets;
  files?: Files;
  ripgrep?(): string | undefined;
  terminal?: TerminalShellFactory;
  language?: Parameters<typeof builtInTools>[0]['language'];
}

/** Starts nothing and reads nothing; each service does that when it is first used. */
export function createServices(host: Host): Services {
  const { workspace, sessionId, config, fetch, terminal, language, storedKey, editorModels, saveRules } = host;
  const { secrets = new Secrets(), files = diskFiles, ripgrep = () => locateRipgrep({ env: workspace.env }) } = host;
  const shells = createShells({ workspace, config, disk, terminal });
  const journal = openJournal({ workspace, sessionId, files, ripgrep });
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
    grants: openGrantStore(workspace),
    models: createModels({ workspace, fetch, secrets, storedKey, editorModels }),
    mcp: createMcpServers({ workspace, fetch, secrets }),
    tools: builtInTools({ files, disk, journal, shells, fetch, language, remoteHost, search: ripgrepSearch(ripgrep) }),
  };
}

import * as vscode from 'vscode';
import { Secrets } from '../core/secrets';
import type { Session } from '../core/session';
import type { SessionLog } from '../core/store';
import type { Workspace } from '../core/workspace';
import { openSession } from '../engine/services';
import { createFetch } from '../node/fetch';
import { locateRipgrep } from '../node/ripgrep';
import { openSessionStore } from '../node/store/session-store';
import { terminalShell } from '../node/terminal/terminal-shell';
import { openWorkspace, userFolders } from '../node/workspace';
import type { Grant } from '../protocol/permissions';
import { actionsFeature } from './actions/actions';
import { type Chat, chatFeature } from './chat/chat';
import type { TerminalWatch } from './chat/last-command';
import { editorConfig } from './config/editor-config';
import { doctorFeature } from './doctor';
import type { Feature } from './feature';
import { editorFiles } from './files/editor-files';
import { editorLanguage } from './language/editor-language';
import { logEvent, openLog } from './log';
import { mcpFeature } from './mcp/mcp-feature';
import { editorModels } from './models/editor-models';
import { modelsFeature } from './models/feature';
import { storedKey } from './models/keys';
import { permissionsFeature } from './permissions/manage';
import { promptsFeature } from './prompts/prompts';
import { reviewFeature } from './review/review';
import { sandboxFeature } from './sandbox';
import { sessionCommands } from './session-commands';
import { Sessions, workspaceRoots } from './sessions';
import { showFailure } from './show-failure';
import type { StatusBar } from './status-bar';

export interface App {
  sessions: Sessions;
  chat: Chat;
  config: ReturnType<typeof editorConfig>;
  /** Runs a command, and shows the user why where it fails. */
  run(command: string, args: unknown[]): Promise<unknown>;
}

/** What activation has already made. */
interface Activated {
  context: vscode.ExtensionContext;
  statusBar: StatusBar;
  terminals: TerminalWatch;
  /** The commands that already lead to `run`. */
  registered: string[];
}

/** Wires the editor's parts to the core. */
export function createApp({ context, statusBar, terminals, registered }: Activated): App {
  const { env } = process;
  const secrets = new Secrets();
  const log = openLog(secrets);
  const ripgrep = () => {
    const setting = vscode.workspace.getConfiguration('reins').get<string>('ripgrepPath');
    return locateRipgrep({ setting, appRoot: vscode.env.appRoot, env });
  };
  const config = editorConfig({ context, log });
  const editor = {
    secrets,
    ripgrep,
    reportError: (error: unknown) => log.error(error instanceof Error ? error : String(error)),
    editorModels,
    // VS Code applies the proxy and certificate settings to Node's own modules, so none are passed here.
    fetch: createFetch({}),
    files: editorFiles(),
    language: editorLanguage(),
    terminal: terminalShell,
    storedKey: storedKey(context),
  };

  function sessionFor(sessionLog: SessionLog): Session {
    const workspace = liveWorkspace(sessionLog.header.root);
    const saveRules = (grants: Grant[]) => config.saveRules(workspace.root, grants);
    return openSession(sessionLog, { ...editor, workspace, saveRules, config: config.sourceFor(workspace) });
  }

  const sessions = new Sessions(openSessionStore(userFolders(env).store), context.workspaceState, sessionFor);
  const chat = chatFeature({ context, sessions, log, terminals, ripgrep });
  const features: Feature[] = [
    chat,
    config,
    mcpFeature({ sessions }),
    promptsFeature({ sessions, chat }),
    sessionCommands({ sessions, chat }),
    modelsFeature({ context, sessions, log, config }),
    sandboxFeature({ sessions, config }),
    reviewFeature({ sessions, memory: context.workspaceState, files: editor.files }),
    actionsFeature({ sessions, chat, terminals }),
    permissionsFeature({ sessions }),
    doctorFeature({ sessions, ripgrep }),
    { commands: { 'reins.showLogs': () => log.show() } },
  ];

  const handlers = new Map(features.flatMap(({ commands = {} }) => Object.entries(commands)));
  async function run(command: string, args: unknown[]): Promise<unknown> {
    try {
      return await handlers.get(command)?.(...args);
    } catch (error) {
      return void showFailure(error, log, (text) => secrets.redact(text));
    }
  }
  const internal = [...handlers.keys()].filter((id) => !registered.includes(id));

  context.subscriptions.push(
    log,
    ...features.flatMap(({ subscriptions = [] }) => subscriptions),
    ...internal.map((id) => vscode.commands.registerCommand(id, (...args) => run(id, args))),
    ...statusBar.follow(sessions),
    sessions.onEvent(({ session, event }) => logEvent(log, session.id, event)),
    config.onDidChange(() => sessions.refresh()),
  );
  return { sessions, chat, config, run };
}

/** A workspace whose other roots follow the folders that the user adds and removes. */
function liveWorkspace(root: string): Workspace {
  let roots: readonly string[] = [];
  return {
    ...openWorkspace(root, process.env),
    get roots() {
      const now = [...new Set([root, ...workspaceRoots()])];
      if (now.join('\0') !== roots.join('\0')) roots = now;
      return roots;
    },
  };
}

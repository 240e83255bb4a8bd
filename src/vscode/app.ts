import * as vscode from 'vscode';
import { createEngine, type Engine, terminalShell, userShellReader } from '../engine';
import { actionsFeature } from './actions/actions';
import { Chat } from './chat/chat';
import type { TerminalWatch } from './chat/context/last-command';
import { checksFeature } from './checks/checks-feature';
import { commentsFeature } from './comments/comments-feature';
import { configFeature, settingSources } from './config/editor-config';
import { debuggerFeature } from './debugger/debugger-feature';
import type { DebugWatch } from './debugger/watch';
import { doctorFeature } from './doctor';
import { extensionToolsFeature } from './extension-tools/extension-tools';
import type { Feature } from './feature';
import { editorFiles } from './files/editor-files';
import { editorLanguage } from './language/editor-language';
import { logEvent, openLog } from './log';
import { mcpFeature } from './mcp/mcp-feature';
import { editorModels } from './models/editor-models';
import { modelsFeature } from './models/feature';
import { Keys } from './models/keys';
import { permissionsFeature } from './permissions/manage';
import { promptsFeature } from './prompts/prompts';
import { Diffs } from './review/diffs';
import { reviewFeature } from './review/review';
import { sandboxFeature, WorkspaceMode } from './sandbox';
import { sessionCommands } from './session-commands';
import { Sessions, workspaceRoots } from './sessions';
import { showFailure } from './show-failure';
import type { StatusBar } from './status-bar';
import { hiddenTerminals } from './terminal/hidden';
import { TerminalView } from './terminal/view';
import { worktreesFeature } from './worktrees/worktrees-feature';

export interface App {
  sessions: Sessions;
  chat: Chat;
  run(command: string, args: unknown[]): Promise<unknown>;
}

interface Activated {
  context: vscode.ExtensionContext;
  statusBar: StatusBar;
  terminals: TerminalWatch;
  debugging: DebugWatch;
  /** The commands that activation has already registered. */
  registered: string[];
}

export function createApp({ context, statusBar, terminals, debugging, registered }: Activated): App {
  const { appRoot } = vscode.env;
  const log = openLog((text) => engine.redact(text));
  const keys = new Keys(context);
  const mode = new WorkspaceMode(context.workspaceState);
  const ownWrites = new Map<string, number>();
  const engine: Engine = createEngine({
    env: process.env,
    roots: workspaceRoots,
    trustsProject: () => vscode.workspace.isTrusted,
    reportError: (error) => log.error(error instanceof Error ? error : String(error)),
    get tools() {
      return [debug.tool, ...extensionTools.tools()];
    },
    editor: {
      appRoot,
      ripgrepSetting: () => vscode.workspace.getConfiguration('reins').get('ripgrepPath'),
      settings: () => settingSources(context),
      configChanged: () => config.changed(),
      files: editorFiles(),
      language: editorLanguage(),
      terminal: terminalShell(appRoot, (shell, job) => new TerminalView(shell, job)),
      readUserShell: userShellReader(hiddenTerminals),
      models: editorModels,
      storedKey: keys.get,
      secretStorage: context.secrets,
      approvalMode: () => mode.value,
      ownWrites,
    },
  });
  const sessions = new Sessions(engine, context.workspaceState);
  const config = configFeature(engine.config, sessions, log);
  const chat = new Chat({ context, sessions, log, terminals });
  const debug = debuggerFeature({ sessions, chat, debugging, memory: context.workspaceState });
  const extensionTools = extensionToolsFeature();
  const diffs = new Diffs();
  const features: Feature[] = [
    chat,
    config,
    mcpFeature({ sessions }),
    promptsFeature({ sessions, chat }),
    sessionCommands({ sessions, chat }),
    modelsFeature({ sessions, keys, log }),
    sandboxFeature({ sessions, mode, ownWrites }),
    reviewFeature({ sessions, diffs, memory: context.workspaceState }),
    worktreesFeature({ sessions, chat, diffs, memory: context.workspaceState }),
    actionsFeature({ sessions, chat, terminals }),
    checksFeature({ sessions }),
    commentsFeature({ sessions, chat, context }),
    debug,
    extensionTools,
    permissionsFeature({ sessions }),
    doctorFeature({ sessions }),
    { commands: { 'reins.showLogs': () => log.show() } },
  ];

  const handlers = new Map(features.flatMap(({ commands = {} }) => Object.entries(commands)));
  async function run(command: string, args: unknown[]): Promise<unknown> {
    try {
      return await handlers.get(command)?.(...args);
    } catch (error) {
      return void showFailure(error, log, engine.redact);
    }
  }
  const internal = [...handlers.keys()].filter((id) => !registered.includes(id));

  context.subscriptions.push(
    log,
    diffs,
    ...features.flatMap(({ subscriptions = [] }) => subscriptions),
    ...internal.map((id) => vscode.commands.registerCommand(id, (...args) => run(id, args))),
    ...statusBar.follow(sessions),
    sessions.onEvent(({ session, event }) => logEvent(log, session.id, event)),
  );
  return { sessions, chat, run };
}

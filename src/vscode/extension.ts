import * as vscode from 'vscode';
import { offerQuickFix } from './actions/quick-fix';
import type { App } from './app';
import { watchTerminals } from './chat/context/last-command';
import { STORED_THREADS } from './comments/stored';
import { onConfigDocument } from './config/documents';
import { DebugWatch, OWN_BREAKPOINTS } from './debugger/watch';
import { HAS_MARKS, reportSaves } from './review/saves';
import { checkForSandbox } from './sandbox-check';
import { StatusBar } from './status-bar';
import { SHOWS_SESSIONS } from './worktrees/stored';

let loading: Promise<App> | undefined;

/** Registers what VS Code must know at once. Everything else is another bundle, loaded on first use. */
export function activate(context: vscode.ExtensionContext): { app(): Promise<App> } | undefined {
  const statusBar = new StatusBar(context.workspaceState);
  const terminals = watchTerminals();
  const debugging = new DebugWatch();
  const declared: { command: string }[] = context.extension.packageJSON.contributes.commands;
  const registered = declared.map(({ command }) => command);
  const app = () => {
    loading ??= import('./app').then(({ createApp }) =>
      createApp({ context, statusBar, terminals, debugging, registered }),
    );
    return loading;
  };

  context.subscriptions.push(
    statusBar,
    terminals,
    debugging,
    offerQuickFix(),
    reportSaves(),
    onConfigDocument(app),
    ...registered.map((id) => vscode.commands.registerCommand(id, async (...args) => (await app()).run(id, args))),
    vscode.window.registerWebviewViewProvider(
      'reins.chat',
      {
        resolveWebviewView: async (view) => (await app()).chat.resolveView(view),
      },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.window.registerWebviewPanelSerializer('reins.session', {
      deserializeWebviewPanel: async (panel, state) => (await app()).chat.restorePanel(panel, state),
    }),
  );
  void checkForSandbox();
  // After a reload, marks, comments and worktrees come back and stray breakpoints go, without any command.
  if ([HAS_MARKS, STORED_THREADS, OWN_BREAKPOINTS, SHOWS_SESSIONS].some((key) => context.workspaceState.get(key)))
    void app();
  // Any other extension can read what is returned, and the app holds keys and can answer approvals.
  return process.env.REINS_TEST_API ? { app } : undefined;
}

export async function deactivate(): Promise<void> {
  await (await loading)?.sessions.closeAll();
}

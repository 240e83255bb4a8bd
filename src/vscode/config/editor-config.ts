import { join } from 'node:path';
import * as vscode from 'vscode';
import type { ConfigApi, EditorSettingSources } from '../../engine';
import { messageOf } from '../../engine/light';
import type { Feature } from '../feature';
import type { Log } from '../log';
import type { Sessions } from '../sessions';
import { announcer, reviewConfig } from './review';
import { showSquiggles } from './squiggles';

const CONFIG_FILES =
  '**/{reins.json*,opencode.json*,kilo.json*,.kilocodeignore,.reins/**,.opencode/**,.kilo/**,.claude/settings*.json,.mcp.json,mcp.json}';
const SETTINGS = ['permission', 'model', 'shell', 'sandbox'];
const SETTLE_MS = 50;

export function settingSources({ globalStorageUri }: vscode.ExtensionContext): EditorSettingSources {
  const settings = vscode.workspace.getConfiguration('reins', null);
  const valuesOf = (scope: 'globalValue' | 'workspaceValue') =>
    Object.fromEntries(SETTINGS.map((key) => [key, settings.inspect(key)?.[scope]]));
  // No API names the user's settings file. Under a profile or over Remote SSH it is not one of these.
  const userFolder = join(globalStorageUri.fsPath, '..', '..');
  const file = vscode.workspace.workspaceFile;
  const unsaved = file && { path: 'Workspace settings', values: valuesOf('workspaceValue') };
  return {
    userFiles: [join(userFolder, 'settings.json'), join(userFolder, '..', 'Machine', 'settings.json')],
    userValues: valuesOf('globalValue'),
    workspace: file?.scheme === 'file' ? { path: file.fsPath } : unsaved,
  };
}

export function configFeature(config: ConfigApi, sessions: Sessions, log: Log): Feature & { changed(): void } {
  const squiggles = vscode.languages.createDiagnosticCollection('reins');
  const announce = announcer();
  let timer: NodeJS.Timeout | undefined;
  let hasNews = false;

  const checkSoon = () => {
    timer ??= setTimeout(check, SETTLE_MS);
  };

  function check(): void {
    try {
      const problems = config.problems();
      if (!hasNews || config.isWriting) return;
      hasNews = false;
      showSquiggles(squiggles, problems);
      announce(config.reviewItems());
      sessions.refresh();
    } catch (error) {
      log.error(`Config could not be checked: ${messageOf(error)}`);
    } finally {
      timer = undefined;
    }
  }

  function editorChanged(): void {
    config.editorChanged();
    checkSoon();
  }

  const watcher = vscode.workspace.createFileSystemWatcher(CONFIG_FILES);
  const { workspace, window } = vscode;
  const hints = [
    watcher.onDidCreate,
    watcher.onDidChange,
    watcher.onDidDelete,
    workspace.onDidSaveTextDocument,
    window.onDidChangeWindowState,
  ];
  checkSoon();

  return {
    changed() {
      hasNews = true;
      checkSoon();
    },
    commands: { 'reins.confirmConfig': () => reviewConfig(config).finally(checkSoon) },
    subscriptions: [
      squiggles,
      watcher,
      ...hints.map((event) => event(checkSoon)),
      window.onDidChangeActiveTextEditor(checkSoon),
      workspace.onDidGrantWorkspaceTrust(editorChanged),
      workspace.onDidChangeWorkspaceFolders(editorChanged),
      workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('reins') && editorChanged()),
      { dispose: () => clearTimeout(timer) },
    ],
  };
}

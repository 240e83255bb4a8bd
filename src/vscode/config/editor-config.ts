import * as vscode from 'vscode';
import type { ConfigSource } from '../../core/config/config';
import { messageOf } from '../../core/errors';
import type { Workspace } from '../../core/workspace';
import { WindowConfig } from '../../engine/config/folders';
import { saveRules } from '../../engine/config/save-rules';
import type { Grant } from '../../protocol/permissions';
import type { Feature } from '../feature';
import { announcer, reviewConfig } from './review';
import { showSquiggles } from './squiggles';

const CONFIG_FILES = '**/{reins.json*,opencode.json*,kilo.json*,.kilocodeignore,.reins/**,.opencode/**,.kilo/**}';
const SETTLE_MS = 50;

export interface EditorConfig extends Feature {
  sourceFor(workspace: Pick<Workspace, 'root' | 'roots'>): ConfigSource;
  saveRules(root: string, grants: readonly Grant[]): Promise<void>;
  writeOwn: WindowConfig['writeOwn'];
  /** Fires shortly after any folder's config has changed. */
  onDidChange: vscode.Event<void>;
}

export function editorConfig(options: {
  context: Pick<vscode.ExtensionContext, 'globalStorageUri'>;
  log: { error(message: string): void };
}): EditorConfig {
  const squiggles = vscode.languages.createDiagnosticCollection('reins');
  const changes = new vscode.EventEmitter<void>();
  const announce = announcer();
  let timer: NodeJS.Timeout | undefined;
  let hasNews = false;

  // Sessions notice a change by themselves, at their next call. These events are only for what the person sees.
  const checkSoon = () => {
    timer ??= setTimeout(check, SETTLE_MS);
  };
  const config = new WindowConfig(options.context, () => {
    hasNews = true;
    checkSoon();
  });

  function check(): void {
    try {
      const readings = config.readings();
      if (!hasNews || config.isWriting) return;
      hasNews = false;
      showSquiggles(squiggles, readings);
      announce(config.pending());
      changes.fire();
    } catch (error) {
      options.log.error(`Config could not be checked: ${messageOf(error)}`);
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
    sourceFor: (folders) => config.sourceFor(folders),
    async saveRules(root, grants) {
      for (const [folder, own] of Map.groupBy(grants, (grant) => grant.root ?? root)) saveRules(config, folder, own);
    },
    writeOwn: (isOwn, write) => config.writeOwn(isOwn, write).finally(checkSoon),
    onDidChange: changes.event,
    commands: { 'reins.confirmConfig': () => reviewConfig(config).finally(checkSoon) },
    subscriptions: [
      squiggles,
      changes,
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

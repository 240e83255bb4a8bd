import * as vscode from 'vscode';

const CONFIG_FILE = /\/(?:(?:reins|opencode|kilo)\.jsonc?$|\.(?:reins|opencode|kilo)\/)/;
const SETTINGS_FILE = /settings\.json$|\.code-workspace$/;

function holdsRules(document: vscode.TextDocument): boolean {
  const { path } = document.uri;
  return CONFIG_FILE.test(path) || (SETTINGS_FILE.test(path) && document.getText().includes('"reins.'));
}

/** Calls back when a config file is open, since its squiggles need the app bundle. */
export function onConfigDocument(opened: () => unknown): vscode.Disposable {
  // Deferred, so that loading the app does not count as activation time.
  if (vscode.workspace.textDocuments.some(holdsRules)) setTimeout(opened);
  return vscode.workspace.onDidOpenTextDocument((document) => holdsRules(document) && opened());
}

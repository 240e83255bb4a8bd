import * as vscode from 'vscode';
import { comparablePath, nodeDisk, within, withLf } from '../../engine/light';

const RELOAD_MILLISECONDS = 3000;

const identityOf = (path: string) => comparablePath(nodeDisk.realPath(path) ?? path, process.platform);

/** The documents that show the file, also through a link. */
export function showing<Document extends { uri: vscode.Uri }>(
  path: string,
  documents: readonly Document[],
): Document[] {
  const onDisk = documents.filter(({ uri }) => uri.scheme === 'file');
  if (onDisk.length === 0) return [];
  const identity = identityOf(path);
  return onDisk.filter(({ uri }) => identityOf(uri.fsPath) === identity);
}

/** Waits a bounded time until a saved document has reloaded from disk, or the user has typed in it. */
export async function reloaded(document: vscode.TextDocument, bytes: Uint8Array): Promise<void> {
  const { uri, encoding } = document;
  const isWatched =
    vscode.workspace.getWorkspaceFolder(uri) ||
    vscode.window.visibleTextEditors.some((editor) => editor.document === document);
  if (!isWatched) return;
  const expected = await vscode.workspace.decode(bytes, { encoding }).then(withLf, () => undefined);
  const isSettled = () => document.isDirty || document.isClosed || withLf(document.getText()) === expected;
  if (expected === undefined || isSettled()) return;

  const { promise, resolve } = Promise.withResolvers<void>();
  const listener = vscode.workspace.onDidChangeTextDocument((event) => {
    if (event.document === document && isSettled()) resolve();
  });
  await within(RELOAD_MILLISECONDS, promise);
  listener.dispose();
}

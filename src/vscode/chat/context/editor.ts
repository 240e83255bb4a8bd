import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../../../engine';
import { absolutePath, isInside, nodeDisk, ReinsError } from '../../../engine/light';
import type { FileReference } from '../../../protocol/commands';
import { startOfLine } from '../../ui';

/** No text editor is active while a chat tab has the focus, so a visible one stands in. */
function nearestEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find(
    (editor) => editor && ['file', 'untitled'].includes(editor.document.uri.scheme),
  );
}

/** Tells whether a file may go to the model with no one asked: it is in the workspace, and `read` allows it. */
export function readsFreely(session: Session): (path: string) => boolean {
  const { roots, platform } = session.folders;
  const { allows } = session.permissions.reading();
  return (path) => roots.some((root) => isInside(path, root, platform)) && allows(path);
}

export function activeFile(session: Session): FileReference | undefined {
  const editor = nearestEditor();
  if (editor?.document.uri.scheme !== 'file') return undefined;
  if (!vscode.workspace.getConfiguration('reins').get('attachOpenFile')) return undefined;
  const path = editor.document.uri.fsPath;
  try {
    if (!readsFreely(session)(path)) return undefined;
  } catch {
    // Config cannot be read, which the chat reports elsewhere.
    return undefined;
  }
  const { isEmpty, start, end } = editor.selection;
  return isEmpty
    ? { kind: 'file', path }
    : { kind: 'file', path, lines: { from: start.line + 1, to: end.line + (end.character > 0 ? 1 : 0) } };
}

export async function insertAtCursor(text: string): Promise<void> {
  const editor = nearestEditor();
  if (!editor) throw new ReinsError('usage', 'Open a file and put the cursor where the code should go.');
  await editor.edit((edit) => edit.replace(editor.selection, text));
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}

/** Models often name a file without its folder. Quick Open then lets the person pick it. */
export async function openFile(given: string, line: number | undefined, session: Session | undefined): Promise<void> {
  const path = session ? pathNamed(given, session.folders) : given;
  const uri = vscode.Uri.file(path);
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  const { executeCommand } = vscode.commands;
  if (!stat) {
    if (path === given) throw new ReinsError('usage', `${given} does not exist.`);
    await executeCommand('workbench.action.quickOpen', given.replace(/^\W+/, '') + (line ? `:${line}` : ''));
  } else if (stat.type & vscode.FileType.Directory) {
    await executeCommand('revealInExplorer', uri);
  } else {
    const selection = line ? startOfLine(line) : undefined;
    await executeCommand('vscode.open', uri, { selection, viewColumn: nearestEditor()?.viewColumn });
  }
}

/** A path in another folder of the workspace is usually written from that folder's name, as in `web/src/cart.js`. */
function pathNamed(given: string, folders: Session['folders']): string {
  const inRoot = absolutePath(given, folders);
  const [first] = given.split(/[\\/]/);
  const other = folders.roots.find((root) => basename(root) === first);
  return other && !nodeDisk.info(inRoot) ? absolutePath(given, folders, dirname(other)) : inRoot;
}

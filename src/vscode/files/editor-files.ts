import * as vscode from 'vscode';
import type { Files } from '../../engine';
import { diskFiles, editsBetween, ToolError, withLf } from '../../engine/light';
import { reloaded, showing } from './documents';

const unsavedDocuments = () => vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty);
const unsavedDocument = (path: string) => showing(path, unsavedDocuments())[0];

/**
 * A file with unsaved typing is changed in its buffer and left unsaved. Any other is written to disk, and the editor
 * takes that up as one undo step. Saving through the editor would format the whole file and even out mixed line endings.
 */
export function editorFiles(): Files {
  return {
    ...diskFiles,
    async writeBytes(path, bytes, modeIfNew) {
      checkNotebookIsSaved(path);
      await diskFiles.writeBytes(path, bytes, modeIfNew);
      await Promise.all(showing(path, vscode.workspace.textDocuments).map((document) => reloaded(document, bytes)));
    },
    async move(from, to) {
      checkNotebookIsSaved(from);
      await diskFiles.move(from, to);
    },
    async remove(path) {
      const edit = new vscode.WorkspaceEdit();
      const document = unsavedDocument(path);
      // Only the editor's own deletion drops the unsaved text too.
      if (document) edit.deleteFile(document.uri);
      if (!document || !(await vscode.workspace.applyEdit(edit))) await diskFiles.remove(path);
    },
    unsavedText: (path) => unsavedDocument(path)?.getText(),
    unsavedPaths: () =>
      [...unsavedDocuments(), ...unsavedNotebooks()].flatMap(({ uri }) => (uri.scheme === 'file' ? [uri.fsPath] : [])),
    async replaceUnsavedText(path, text) {
      const document = unsavedDocument(path);
      // The editor rejects an edit if the user has typed since it was prepared.
      if (document && (await vscode.workspace.applyEdit(editTo(document, text)))) return;
      throw new ToolError(`${path} changed in the editor just now. Read it again and keep those changes.`);
    },
    encodingOf(path) {
      const uri = vscode.Uri.file(path);
      const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
      const files = vscode.workspace.getConfiguration('files', uri);
      const encoding = open?.encoding ?? files.get('encoding', 'utf8');
      const set = files.inspect('encoding');
      // UTF-8 is also the editor's default, which says nothing about the file.
      const isChosen = encoding !== 'utf8' || (set?.workspaceFolderValue ?? set?.workspaceValue ?? set?.globalValue);
      return isChosen ? encoding : undefined;
    },
  };
}

const unsavedNotebooks = () => vscode.workspace.notebookDocuments.filter(({ isDirty }) => isDirty);

function checkNotebookIsSaved(path: string): void {
  if (showing(path, unsavedNotebooks()).length === 0) return;
  throw new ToolError(`${path} has unsaved changes in the notebook editor. Ask the user to save it.`);
}

/** Touches only what differs, so that cursors, selections and folds elsewhere stay where they are. */
function editTo(document: vscode.TextDocument, text: string): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  for (const { start, end, text: added } of editsBetween(withLf(document.getText()), withLf(text)))
    edit.replace(document.uri, new vscode.Range(start.line, start.character, end.line, end.character), added);
  return edit;
}

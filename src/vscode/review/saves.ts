import * as vscode from 'vscode';
import { reportFileOperation, reportSave } from '../../engine/light';

export const HAS_MARKS = 'reins.hasMarks';

/** Starts with the window, since the turn that must hear of a save may be that of `reins run` in a terminal. */
export function reportSaves(): vscode.Disposable {
  const save = ({ scheme, fsPath }: vscode.Uri, when: 'before' | 'after') =>
    scheme === 'file' && reportSave(fsPath, when);
  const handle = (uris: readonly vscode.Uri[]) => {
    for (const { scheme, fsPath } of uris) if (scheme === 'file') reportFileOperation(fsPath);
  };
  const { workspace } = vscode;
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => save(document.uri, 'before')),
    workspace.onDidSaveTextDocument(({ uri }) => save(uri, 'after')),
    workspace.onWillSaveNotebookDocument(({ notebook }) => save(notebook.uri, 'before')),
    workspace.onDidSaveNotebookDocument(({ uri }) => save(uri, 'after')),
    workspace.onWillCreateFiles(({ files }) => handle(files)),
    workspace.onWillDeleteFiles(({ files }) => handle(files)),
    workspace.onWillRenameFiles(({ files }) => handle(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
  );
}

import * as vscode from 'vscode';
import { ReinsError } from '../../engine/light';
import type { PromptAttachment } from '../../protocol/commands';

export interface LineRange {
  from: number;
  to: number;
}

const CONTEXT_LINES = 15;

export function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new ReinsError('usage', 'Open a file first, and put the cursor on the code that you mean.');
  return editor;
}

export function activeFileEditor(): vscode.TextEditor {
  const editor = activeEditor();
  if (editor.document.uri.scheme !== 'file')
    throw new ReinsError('usage', 'Reins can only change files on disk. Save this one first.');
  return editor;
}

/** From 1. A selection that ends at the start of a line does not include that line. */
export function linesOf({ start, end }: vscode.Range): LineRange {
  return { from: start.line + 1, to: end.character === 0 && end.line > start.line ? end.line : end.line + 1 };
}

export const describeLines = ({ from, to }: LineRange) => (from === to ? `line ${from}` : `lines ${from}-${to}`);

export function withContext(document: vscode.TextDocument, { from, to }: LineRange): PromptAttachment {
  const lines = { from: Math.max(1, from - CONTEXT_LINES), to: Math.min(document.lineCount, to + CONTEXT_LINES) };
  return { kind: 'file', path: document.uri.fsPath, lines };
}

/** What is selected, or else the whole document. A file goes by reference, so that the read rules apply to it. */
export function selectedIn({ document, selections }: vscode.TextEditor): PromptAttachment[] {
  const ranges = selections.filter((selection) => !selection.isEmpty);
  const { scheme, fsPath, path } = document.uri;
  return (ranges.length > 0 ? ranges : [undefined]).map((range): PromptAttachment => {
    if (scheme === 'file') return { kind: 'file', path: fsPath, lines: range && linesOf(range) };
    // Another view of a file, such as an older version of it, obeys that file's rules.
    const source = path.startsWith('/') ? { path: fsPath } : {};
    return { kind: 'text', label: path.slice(path.lastIndexOf('/') + 1), text: document.getText(range), ...source };
  });
}

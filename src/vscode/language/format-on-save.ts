import * as vscode from 'vscode';
import { nodeDisk, withLf } from '../../engine/light';
import { reloaded } from '../files/documents';

type Edits = vscode.TextEdit[] | undefined;

export function formatsOnSave(path: string): boolean {
  const uri = vscode.Uri.file(path);
  const editor = vscode.workspace.getConfiguration('editor', uri);
  const isOnFor = (languageId: string) =>
    vscode.workspace.getConfiguration('editor', { uri, languageId }).get('formatOnSave');
  return !!editor.get('formatOnSave') || !!editor.inspect('formatOnSave')?.languageIds?.some(isOnFor);
}

export async function format(
  path: string,
  text: string,
  lines: { first: number; last: number }[],
): Promise<string | undefined> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
  const settings = vscode.workspace.getConfiguration('editor', document);
  if (!settings.get('formatOnSave')) return undefined;
  await reloaded(document, nodeDisk.read(path));
  const { uri, version } = document;
  if (withLf(document.getText()) !== text) return undefined;

  const options = indentationOf(text, settings);
  const inRange = (first: number, last: number) => {
    const range = new vscode.Range(first, 0, last, document.lineAt(last).text.length);
    return vscode.commands.executeCommand<Edits>('vscode.executeFormatRangeProvider', uri, range, options);
  };
  let edits = (await Promise.all(lines.map(({ first, last }) => inRange(first, last)))).flatMap((some) => some ?? []);
  // No edits can mean tidy lines or a formatter that takes only whole files. One that takes ranges would tidy the rest.
  const mayFormatAll = edits.length === 0 && settings.get('formatOnSaveMode') !== 'modifications';
  if (mayFormatAll && !(await inRange(0, document.lineCount - 1))?.length)
    edits = (await vscode.commands.executeCommand<Edits>('vscode.executeFormatDocumentProvider', uri, options)) ?? [];
  return document.version === version ? withEdits(document, edits) : undefined;
}

/** Two ranges in one statement yield the same edit twice. Edits that overlap otherwise cannot be combined. */
function withEdits(document: vscode.TextDocument, edits: vscode.TextEdit[]): string | undefined {
  const text = document.getText();
  let result = '';
  let previous: vscode.TextEdit | undefined;
  const reached = () => (previous ? document.offsetAt(previous.range.end) : 0);
  for (const edit of edits.toSorted((a, b) => a.range.start.compareTo(b.range.start))) {
    if (previous?.range.isEqual(edit.range) && previous.newText === edit.newText) continue;
    const start = document.offsetAt(edit.range.start);
    if (start < reached()) return undefined;
    result += text.slice(reached(), start) + edit.newText;
    previous = edit;
  }
  return withLf(result + text.slice(reached()));
}

/** The editor detects a file's indentation only once it is shown, so the first indented line stands in for that. */
function indentationOf(text: string, settings: vscode.WorkspaceConfiguration): vscode.FormattingOptions {
  const options = { tabSize: settings.get('tabSize', 4), insertSpaces: settings.get('insertSpaces', true) };
  const indent = settings.get('detectIndentation') ? /^(\t| {2,8}(?=[^\s*]))/m.exec(text)?.[0] : undefined;
  if (indent === undefined) return options;
  return indent === '\t' ? { ...options, insertSpaces: false } : { tabSize: indent.length, insertSpaces: true };
}

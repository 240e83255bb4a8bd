import * as vscode from 'vscode';
import type { CodeSymbol, Language, Position, SourceLocation } from '../../engine';
import { diskFiles } from '../../engine/light';
import { reloaded } from '../files/documents';
import { openAndSettle, watchErrors } from './error-watch';
import { format, formatsOnSave } from './format-on-save';
import { newErrors } from './new-errors';
import { isChecked, publishedProblems } from './published';
import { isTypeScript, typeScriptProblems } from './typescript';

type Located = vscode.Location | vscode.LocationLink;

export function editorLanguage(): Language {
  return {
    watchErrors,
    formatsOnSave,
    format,
    watchOpenFiles() {
      // A server's first report on a file that is opened later holds that file's old errors.
      const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => uri.fsPath));
      const before = publishedProblems({ withTypeScript: true });
      return () => newErrors(before, publishedProblems({ withTypeScript: true })).filter(({ path }) => open.has(path));
    },
    async problems(path) {
      const document = await current(path);
      const asked = isTypeScript(path) ? await typeScriptProblems(document) : undefined;
      if (!asked && !isChecked(path)) return undefined;
      const published = publishedProblems().filter((problem) => problem.path === document.uri.fsPath);
      return [...(asked ?? []), ...published].map((problem) => ({ ...problem, path }));
    },
    definitions: async (place) => placesOf(await askAt<Located[]>('vscode.executeDefinitionProvider', place)),
    references: async (place) => placesOf(await askAt<Located[]>('vscode.executeReferenceProvider', place)),
    async hover(place) {
      const hovers = (await askAt<vscode.Hover[]>('vscode.executeHoverProvider', place)) ?? [];
      const parts = hovers.flatMap(({ contents }) => contents);
      return parts.map((part) => (typeof part === 'string' ? part : part.value).trim()).join('\n');
    },
    async symbols(path) {
      const { uri } = await ready(path);
      const command = 'vscode.executeDocumentSymbolProvider';
      return flattened(path, (await vscode.commands.executeCommand<vscode.DocumentSymbol[]>(command, uri)) ?? [], 0);
    },
    async rename(place, newName) {
      const edit = await askAt<vscode.WorkspaceEdit>('vscode.executeDocumentRenameProvider', place, newName);
      return (edit?.entries() ?? []).map(([uri, edits]) => {
        if (uri.scheme !== 'file') throw new Error(`the rename reaches ${uri.toString()}, which is no file.`);
        return {
          path: uri.fsPath,
          edits: edits.map(({ range, newText }) => ({
            start: plain(range.start),
            end: plain(range.end),
            text: newText,
          })),
        };
      });
    },
  };
}

/** A command may have changed the file a moment ago, and the editor may not have noticed yet. */
async function current(path: string): Promise<vscode.TextDocument> {
  await openAndSettle([path]);
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
  const bytes = document.isDirty ? undefined : await diskFiles.readBytes(path);
  if (bytes) await reloaded(document, bytes);
  return document;
}

/** Until TypeScript has loaded the project, it answers from the one file, and a rename would miss the others. */
async function ready(path: string): Promise<vscode.TextDocument> {
  const document = await current(path);
  if (isTypeScript(path)) await typeScriptProblems(document);
  return document;
}

async function askAt<Answer>(command: string, { path, line, character }: SourceLocation, ...more: string[]) {
  const { uri } = await ready(path);
  return vscode.commands.executeCommand<Answer | undefined>(
    command,
    uri,
    new vscode.Position(line, character),
    ...more,
  );
}

const plain = ({ line, character }: vscode.Position): Position => ({ line, character });

function placesOf(found: readonly Located[] = []): SourceLocation[] {
  return found.flatMap((one) => {
    const [uri, range] =
      'uri' in one ? [one.uri, one.range] : [one.targetUri, one.targetSelectionRange ?? one.targetRange];
    return uri.scheme === 'file' ? [{ path: uri.fsPath, ...plain(range.start) }] : [];
  });
}

function flattened(path: string, symbols: readonly vscode.DocumentSymbol[], depth: number): CodeSymbol[] {
  return symbols
    .toSorted((a, b) => a.range.start.compareTo(b.range.start))
    .flatMap(({ name, kind, selectionRange, children }) => [
      { path, ...plain(selectionRange.start), name, kind: vscode.SymbolKind[kind].toLowerCase(), depth },
      ...flattened(path, children, depth + 1),
    ]);
}

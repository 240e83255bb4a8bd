import * as vscode from 'vscode';
import type { FileToWrite } from '../../engine';
import { typeScriptProblems } from './typescript';

type Lines = NonNullable<FileToWrite['lines']>;

const MAX_DECLARATIONS = 5;
const { Class, Constant, Constructor, Function: FunctionKind, Method, Module, Property, Variable } = vscode.SymbolKind;
const MAY_HAVE_BODY = [FunctionKind, Method, Constructor, Variable, Constant, Property];
const OPENS_BODY = /\)[^(]*\{\s*$|=>\s*[{(]?\s*$/;

/** The files that use a TypeScript declaration whose signature lies in the given lines. */
export async function dependentFiles(document: vscode.TextDocument, lines: Lines): Promise<string[]> {
  const { uri } = document;
  const symbols = await vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(
    'vscode.executeDocumentSymbolProvider',
    uri,
  );
  const changed = declarationsIn(symbols ?? [], document, lines).slice(0, MAX_DECLARATIONS);
  if (changed.length === 0) return [];
  // Until the project is loaded, references come from this file alone. This answer waits for that.
  await typeScriptProblems(document);
  const references = await Promise.all(
    changed.map(({ selectionRange }) =>
      vscode.commands.executeCommand<vscode.Location[] | undefined>(
        'vscode.executeReferenceProvider',
        uri,
        selectionRange.start,
      ),
    ),
  );
  return references.flatMap((found = []) => found.filter((at) => at.uri.scheme === 'file').map((at) => at.uri.fsPath));
}

/** A change inside a function's body leaves the function out, so that most edits ask for no references. */
function declarationsIn(
  symbols: readonly vscode.DocumentSymbol[],
  document: vscode.TextDocument,
  lines: Lines,
): vscode.DocumentSymbol[] {
  return symbols
    .filter(({ range }) => range.start.line <= lines.last && range.end.line >= lines.first)
    .flatMap((symbol) => {
      const hasMembers = symbol.kind === Class || symbol.kind === Module;
      const members = hasMembers ? declarationsIn(symbol.children, document, lines) : [];
      const isChanged = hasMembers
        ? members.length === 0 && !inMember(symbol, lines)
        : lines.first <= signatureEnd(symbol, document);
      return isChanged ? [symbol] : members;
    });
}

const inMember = ({ children }: vscode.DocumentSymbol, { first, last }: Lines) =>
  children.some(({ range }) => range.start.line <= first && range.end.line >= last);

function signatureEnd({ kind, range, selectionRange }: vscode.DocumentSymbol, document: vscode.TextDocument): number {
  if (!MAY_HAVE_BODY.includes(kind)) return range.end.line;
  let { line } = selectionRange.start;
  while (line < range.end.line && !OPENS_BODY.test(document.lineAt(line).text)) line++;
  return line;
}

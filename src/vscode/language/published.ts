import { basename, extname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Problem } from '../../engine';
import { within } from '../../engine/light';
import { isTypeScript } from './typescript';

interface DeclaredLanguage {
  id: string;
  extensions?: string[];
  filenames?: string[];
}

const REPORT_MILLISECONDS = 1500;
/** Servers often clear a file's problems, or report its syntax, just before the full report. */
const SETTLE_MILLISECONDS = 250;

/** Extensions activate for these languages, but check nothing in them by default. */
const PROSE = new Set(['plaintext', 'markdown']);

/** The errors and warnings in the Problems view, by default without TypeScript's, which is asked directly. */
export function publishedProblems({ withTypeScript = false } = {}): Problem[] {
  return vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) =>
    diagnostics
      .filter(({ severity }) => uri.scheme === 'file' && severity <= vscode.DiagnosticSeverity.Warning)
      .filter(({ source }) => withTypeScript || source !== 'ts' || !isTypeScript(uri.path))
      .map(({ range: { start }, severity, message }) => ({
        path: uri.fsPath,
        line: start.line,
        character: start.character,
        severity: severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
        message,
      })),
  );
}

/** Whether diagnostics can be expected: a file of this kind has some, or an extension serves the language. */
export function isChecked(path: string): boolean {
  const kind = extname(path) || basename(path);
  if (isTypeScript(path)) return publishedProblems().some((problem) => problem.path.endsWith(kind));
  if (vscode.languages.getDiagnostics().some(([uri]) => uri.path.endsWith(kind))) return true;
  const events = languagesOf(path).flatMap((language) => (PROSE.has(language) ? [] : [`onLanguage:${language}`]));
  // VS Code's own JSON, CSS and HTML servers check only what is in a tab.
  const isInTab = tabPaths().includes(fsPathOf(path));
  return vscode.extensions.all
    .filter(({ id }) => isInTab || !id.startsWith('vscode.'))
    .some(({ packageJSON }) => events.some((event) => packageJSON.activationEvents?.includes(event)));
}

/** Goes by the extensions' manifests, because opening a document that no server cares for would slow its edits. */
function languagesOf(path: string): string[] {
  const open = vscode.workspace.textDocuments.find(({ uri }) => uri.fsPath === fsPathOf(path));
  if (open) return [open.languageId];
  return vscode.extensions.all
    .flatMap(({ packageJSON }): DeclaredLanguage[] => packageJSON.contributes?.languages ?? [])
    .filter(({ extensions, filenames }) => filenames?.includes(basename(path)) || extensions?.includes(extname(path)))
    .map(({ id }) => id);
}

export const fsPathOf = (path: string) => vscode.Uri.file(path).fsPath;

export function tabPaths(): string[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ input }) =>
      input instanceof vscode.TabInputText && input.uri.scheme === 'file' ? [input.uri.fsPath] : [],
    );
}

/** Notes from now on which files are reported on, until it is disposed. */
export class Reports {
  private readonly reported = new Set<string>();
  private onReport = () => {};
  private readonly listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
    for (const { fsPath } of uris) this.reported.add(fsPath);
    this.onReport();
  });

  /** Bounded, since many servers stay silent about a clean file. Gives the files that got no report. */
  async waitFor(
    documents: readonly vscode.TextDocument[],
    signal?: AbortSignal,
    milliseconds = REPORT_MILLISECONDS,
  ): Promise<string[]> {
    if (documents.length === 0) return [];
    const silent = () => documents.map(({ uri }) => uri.fsPath).filter((path) => !this.reported.has(path));
    const { promise, resolve } = Promise.withResolvers<true>();
    this.onReport = () => {
      if (silent().length === 0) resolve(true);
    };
    this.onReport();
    if (await within(milliseconds, promise, signal)) await sleep(SETTLE_MILLISECONDS);
    return silent();
  }

  dispose(): void {
    this.listener.dispose();
  }
}

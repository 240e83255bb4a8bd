import { extname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Problem } from '../../core/language/language';
import { within } from '../../core/language/within';

const REPORT_MILLISECONDS = 1500;
/** Servers often clear a file's problems, or report its syntax, just before the full report. */
const SETTLE_MILLISECONDS = 250;

/** Extensions wake for these, but check nothing in them unless asked to. */
const PROSE = new Set(['plaintext', 'markdown']);

/** The errors and warnings in the Problems view. */
export function publishedProblems(only?: vscode.Uri): Problem[] {
  const all = only ? [[only, vscode.languages.getDiagnostics(only)] as const] : vscode.languages.getDiagnostics();
  return all.flatMap(([uri, diagnostics]) =>
    diagnostics
      .filter(({ severity }) => uri.scheme === 'file' && severity <= vscode.DiagnosticSeverity.Warning)
      .map(({ range: { start }, severity, message }) => ({
        path: uri.fsPath,
        line: start.line,
        character: start.character,
        severity: severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
        message,
      })),
  );
}

/** Whether a report can be expected: there has been one on such a file, or an extension serves the language. */
export function isChecked({ uri, languageId }: vscode.TextDocument): boolean {
  const kind = extname(uri.path);
  if (vscode.languages.getDiagnostics().some(([other]) => kind !== '' && extname(other.path) === kind)) return true;
  if (PROSE.has(languageId)) return false;
  // VS Code's own JSON, CSS and HTML servers check only what is in a tab.
  const isShown = tabPaths().includes(uri.fsPath);
  return vscode.extensions.all.some(
    ({ id, packageJSON }) =>
      (isShown || !id.startsWith('vscode.')) && packageJSON.activationEvents?.includes(`onLanguage:${languageId}`),
  );
}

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

  /** Bounded, since many servers stay silent about a clean file. */
  async waitFor(documents: readonly vscode.TextDocument[], signal?: AbortSignal): Promise<void> {
    if (documents.length === 0) return;
    const { promise, resolve } = Promise.withResolvers<true>();
    this.onReport = () => {
      if (documents.every(({ uri }) => this.reported.has(uri.fsPath))) resolve(true);
    };
    this.onReport();
    if (await within(REPORT_MILLISECONDS, promise, signal)) await sleep(SETTLE_MILLISECONDS);
    this.reported.clear();
  }

  dispose(): void {
    this.listener.dispose();
  }
}

import { isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import type { ConfigProblem } from '../../engine';

const SEVERITIES = { error: vscode.DiagnosticSeverity.Error, warning: vscode.DiagnosticSeverity.Warning };

export function showSquiggles(collection: vscode.DiagnosticCollection, problems: readonly ConfigProblem[]): void {
  collection.clear();
  for (const [file, own] of Map.groupBy(problems, (problem) => problem.file)) {
    if (!file || !isAbsolute(file)) continue;
    const diagnostics = own.map(({ line = 1, text, message, severity }) => {
      const range = new vscode.Range(line - 1, Math.max(0, text.search(/\S/)), line - 1, text.trimEnd().length);
      return Object.assign(new vscode.Diagnostic(range, message, SEVERITIES[severity]), { source: 'Reins' });
    });
    collection.set(vscode.Uri.file(file), diagnostics);
  }
}

import { readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import type { ConfigWarning } from '../../core/config/config';
import { decode } from '../../core/config/decode';
import type { Reading } from '../../core/config/folder-config';

/** Underlines the lines that config has an error or a warning about, as of the files on disk. */
export function showSquiggles(collection: vscode.DiagnosticCollection, readings: readonly Reading[]): void {
  const { Error: asError, Warning: asWarning } = vscode.DiagnosticSeverity;
  const problems = readings.flatMap(
    ({ errors, config }): (ConfigWarning & { severity: vscode.DiagnosticSeverity })[] => [
      ...errors.map(({ message, where }) => ({
        ...where,
        message: message.slice(where.file?.length).replace(/^[:\d]* /, ''),
        severity: asError,
      })),
      ...config.warnings.map((warning) => ({ ...warning, severity: asWarning })),
    ],
  );
  const distinct = new Map(problems.map((problem) => [`${problem.file}:${problem.line}:${problem.message}`, problem]));
  collection.clear();
  for (const [file, own] of Map.groupBy(distinct.values(), (problem) => problem.file)) {
    if (!file || !isAbsolute(file)) continue;
    const lines = linesOf(file);
    const diagnostics = own.map(({ line = 1, message, severity }) => {
      const text = lines[line - 1] ?? '';
      const range = new vscode.Range(line - 1, Math.max(0, text.search(/\S/)), line - 1, text.trimEnd().length);
      return Object.assign(new vscode.Diagnostic(range, message, severity), { source: 'Reins' });
    });
    collection.set(vscode.Uri.file(file), diagnostics);
  }
}

function linesOf(file: string): string[] {
  try {
    return decode(readFileSync(file)).text.split('\n');
  } catch {
    return [];
  }
}

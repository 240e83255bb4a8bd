import * as vscode from 'vscode';

/** A diagnostic as plain data, which survives the trip through the workbench to the command. */
export interface QuickFixProblem {
  lines: { from: number; to: number };
  description: string;
}

const SEVERITIES = ['error', 'warning', 'information', 'hint'];

export function problemOf({ range, message, severity, source, code }: vscode.Diagnostic): QuickFixProblem {
  const origin = [source, typeof code === 'object' ? code.value : code].filter((part) => part !== undefined).join(' ');
  const place = `${range.start.line + 1}:${range.start.character + 1}`;
  return {
    lines: { from: range.start.line + 1, to: range.end.line + 1 },
    description: `${place} ${SEVERITIES[severity]}${origin && ` (${origin})`}: ${message}`,
  };
}

/** Registered at activation, and so imports nothing of the app. */
export function offerQuickFix(): vscode.Disposable {
  const title = 'Fix with Reins';
  const provider: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, _range, { diagnostics }) {
      if (diagnostics.length === 0) return [];
      const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
      action.diagnostics = [...diagnostics];
      action.command = { title, command: 'reins.fixProblem', arguments: [uri, diagnostics.map(problemOf)] };
      return [action];
    },
  };
  const providedCodeActionKinds = [vscode.CodeActionKind.QuickFix];
  return vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, provider, { providedCodeActionKinds });
}

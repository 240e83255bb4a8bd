import * as vscode from 'vscode';
import * as z from 'zod';
import type { Problem } from '../../engine';

const EXTENSION = 'vscode.typescript-language-features';
const REQUESTS = ['syntacticDiagnosticsSync', 'semanticDiagnosticsSync'];

const response = z.object({
  body: z.array(
    z.object({
      start: z.object({ line: z.number(), offset: z.number() }),
      text: z.string(),
      category: z.string(),
    }),
  ),
});

/** False where the user has turned the server or its checks off, as for Flow. */
export function isTypeScript(path: string): boolean {
  const letter = /\.[cm]?([jt])sx?$/.exec(path)?.[1];
  if (!letter || !vscode.extensions.getExtension(EXTENSION)) return false;
  const section = letter === 'j' ? 'javascript' : 'typescript';
  return vscode.workspace.getConfiguration(section).get('validate.enable') !== false;
}

let hasAnswered = false;
export const hasTypeScriptAnswered = () => hasAnswered;

/**
 * VS Code's TypeScript server publishes problems only for files in a tab, and says nothing when a clean file stays
 * clean. Asked directly, it answers for any open document, and no sooner or later than it knows.
 */
export async function typeScriptProblems({ uri }: vscode.TextDocument): Promise<Problem[] | undefined> {
  await vscode.extensions
    .getExtension(EXTENSION)
    ?.activate()
    .then(undefined, () => {});
  const ask = (request: string) => vscode.commands.executeCommand('typescript.tsserverRequest', request, { file: uri });
  const answers = z.array(response).safeParse(await Promise.all(REQUESTS.map(ask)).catch(() => undefined));
  hasAnswered ||= answers.success;
  return answers.data
    ?.flatMap(({ body }) => body)
    .filter(({ category }) => category === 'error' || category === 'warning')
    .map(({ start, text, category }) => ({
      path: uri.fsPath,
      line: start.line - 1,
      character: start.offset - 1,
      severity: category === 'error' ? 'error' : 'warning',
      message: text,
    }));
}

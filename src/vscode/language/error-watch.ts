import * as vscode from 'vscode';
import type { Problem } from '../../core/language/language';
import { newErrors } from '../../core/language/new-errors';
import { within } from '../../core/language/within';
import { nodeDisk } from '../../node/disk';
import { isChecked, publishedProblems, Reports, tabPaths } from './published';
import { isTypeScript, typeScriptProblems } from './typescript';

const MAX_FILES = 10;
const MAX_FILE_BYTES = 1 << 20;
const FIRST_ANSWER_MILLISECONDS = 15_000;
const ANSWER_MILLISECONDS = 4000;

/** Compares the editor's errors before and after a write. Documents are opened, but never shown. */
export class ErrorWatch {
  /** Only the first question waits for the TypeScript server to load the project. */
  private patience = FIRST_ANSWER_MILLISECONDS;

  async start(written: readonly string[], signal: AbortSignal): Promise<() => Promise<Problem[]>> {
    const paths = written.slice(0, MAX_FILES);
    const checks = await Promise.all([
      this.askingTypeScript(paths.filter(isTypeScript), signal),
      listening(
        paths.filter((path) => !isTypeScript(path)),
        signal,
      ),
    ]);
    return async () => (await Promise.all(checks.map((check) => check()))).flat();
  }

  /** Covers the files in tabs too, where the callers of what was changed are most likely to be. */
  private async askingTypeScript(written: string[], signal: AbortSignal): Promise<() => Promise<Problem[]>> {
    if (written.length === 0) return async () => [];
    const paths = [...new Set([...written, ...tabPaths().filter(isTypeScript)])].slice(0, MAX_FILES);
    const ask = async (path: string) => {
      const document = await opened(path);
      return document ? typeScriptProblems(document).catch(() => undefined) : [];
    };
    const askAll = async (which: string[]) => {
      const answers = await Promise.all(which.map((path) => within(this.patience, ask(path), signal)));
      if (which.some((path) => nodeDisk.info(path))) this.patience = ANSWER_MILLISECONDS;
      return answers;
    };
    const before = await askAll(paths);
    // Without an answer from before, old errors would pass for new ones.
    const answered = paths.filter((_, index) => before[index]);
    const all = (answers: (Problem[] | undefined)[]) => answers.flatMap((problems) => problems ?? []);
    return async () => newErrors(all(before), all(await askAll(answered)));
  }
}

async function listening(paths: string[], signal: AbortSignal): Promise<() => Promise<Problem[]>> {
  if (paths.length === 0) return async () => [];
  const problems = () => publishedProblems().filter(({ path }) => !isTypeScript(path));
  await openAndSettle(paths, signal);
  const before = problems();
  return async () => {
    const reports = new Reports();
    const documents = await checkedDocuments(paths);
    await reports.waitFor(documents, signal);
    reports.dispose();
    return documents.length > 0 ? newErrors(before, problems()) : [];
  };
}

/** A server's first report on a file holds its old errors. */
export async function openAndSettle(paths: string[], signal?: AbortSignal): Promise<void> {
  const alreadyOpen = new Set(vscode.workspace.textDocuments);
  const reports = new Reports();
  const documents = await checkedDocuments(paths);
  await reports.waitFor(
    documents.filter((document) => !alreadyOpen.has(document)),
    signal,
  );
  reports.dispose();
}

async function checkedDocuments(paths: string[]): Promise<vscode.TextDocument[]> {
  const documents = await Promise.all(paths.map(opened));
  return documents.filter((document) => document !== undefined).filter(isChecked);
}

async function opened(path: string): Promise<vscode.TextDocument | undefined> {
  if ((nodeDisk.info(path)?.size ?? Infinity) > MAX_FILE_BYTES) return undefined;
  return vscode.workspace.openTextDocument(vscode.Uri.file(path)).then(undefined, () => undefined);
}

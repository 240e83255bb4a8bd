import * as vscode from 'vscode';
import type { Problem } from '../../core/language/language';
import { newErrors } from '../../core/language/new-errors';
import { within } from '../../core/language/within';
import { nodeDisk } from '../../node/disk';
import { fsPathOf, isChecked, publishedProblems, Reports, tabPaths } from './published';
import { isTypeScript, startTypeScript, typeScriptProblems } from './typescript';

const MAX_FILES = 10;
const MAX_FILE_BYTES = 1 << 20;
const FIRST_ANSWER_MILLISECONDS = 15_000;
const ANSWER_MILLISECONDS = 4000;
const HEAD_START_MILLISECONDS = 300;

type Check = () => Promise<Problem[]>;

/** Compares the editor's errors before and after a write. Documents are opened, but never shown. */
export class ErrorWatch {
  /** Only the first question waits for the TypeScript server to load the project. */
  private patience = FIRST_ANSWER_MILLISECONDS;

  async start(written: readonly string[], signal: AbortSignal): Promise<Check> {
    const paths = written.slice(0, MAX_FILES).map(fsPathOf);
    const checks = await Promise.all([
      this.askingTypeScript(paths.filter(isTypeScript), signal),
      listening(paths, signal),
    ]);
    return async () => (await Promise.all(checks.map((check) => check()))).flat();
  }

  /** Covers the files in tabs too, where the callers of what was changed are most likely to be. */
  private async askingTypeScript(written: string[], signal: AbortSignal): Promise<Check> {
    if (written.length === 0) return async () => [];
    const paths = [...new Set([...written, ...tabPaths().filter(isTypeScript)])].slice(0, MAX_FILES);
    const askAll = async (documents: (vscode.TextDocument | undefined)[]) => {
      const ask = (document: vscode.TextDocument) => within(this.patience, typeScriptProblems(document), signal);
      const answers = await Promise.all(documents.map((document) => (document ? ask(document) : [])));
      if (documents.some(Boolean)) this.patience = ANSWER_MILLISECONDS;
      return answers;
    };
    const [documents] = await Promise.all([Promise.all(paths.map(opened)), startTypeScript()]);
    // The server answers in order, so the write need not wait for more than the question to be on its way.
    const asked = askAll(documents);
    await within(HEAD_START_MILLISECONDS, asked, signal);
    return async () => {
      const before = await asked;
      // Without an answer from before, old errors would pass for new ones.
      const after = await askAll(await Promise.all(paths.filter((_, index) => before[index]).map(opened)));
      const all = (answers: typeof before) => answers.flatMap((problems) => problems ?? []);
      return newErrors(all(before), all(after));
    };
  }
}

async function listening(paths: string[], signal: AbortSignal): Promise<Check> {
  await openAndSettle(paths, signal);
  const before = publishedProblems();
  return async () => {
    const reports = new Reports();
    await reports.waitFor(await checkedDocuments(paths), signal);
    reports.dispose();
    return newErrors(before, publishedProblems());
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
  const documents = await Promise.all(paths.filter(isChecked).map(opened));
  return documents.filter((document) => document !== undefined);
}

async function opened(path: string): Promise<vscode.TextDocument | undefined> {
  if ((nodeDisk.info(path)?.size ?? Infinity) > MAX_FILE_BYTES) return undefined;
  return vscode.workspace.openTextDocument(vscode.Uri.file(path)).then(undefined, () => undefined);
}

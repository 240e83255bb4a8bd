import * as vscode from 'vscode';
import type { FileToWrite, Problem } from '../../engine';
import { nodeDisk, within } from '../../engine/light';
import { dependentFiles } from './dependents';
import { newErrors } from './new-errors';
import { fsPathOf, isChecked, publishedProblems, Reports, tabPaths } from './published';
import { hasTypeScriptAnswered, isTypeScript, typeScriptProblems } from './typescript';

const MAX_FILES = 10;
const MAX_DEPENDENTS = 10;
const MAX_FILE_BYTES = 1 << 20;
const BEFORE_WRITE_MILLISECONDS = 1000;
const ANSWER_MILLISECONDS = 4000;
const HEAD_START_MILLISECONDS = 300;

type Check = () => Promise<Problem[]>;

/** Compares the editor's errors before and after a write. Documents are opened, but never shown. */
export async function watchErrors(written: readonly FileToWrite[], signal: AbortSignal): Promise<Check> {
  const files = written.slice(0, MAX_FILES).map((file) => ({ ...file, path: fsPathOf(file.path) }));
  const checks = await Promise.all([
    askingTypeScript(
      files.filter(({ path }) => isTypeScript(path)),
      signal,
    ),
    listening(
      files.map(({ path }) => path),
      signal,
    ),
  ]);
  return async () => (await Promise.all(checks.map((check) => check()))).flat();
}

/** Covers the files in tabs too, and those that use a declaration which is about to change. */
async function askingTypeScript(written: FileToWrite[], signal: AbortSignal): Promise<Check> {
  if (written.length === 0) return async () => [];
  const inView = new Set([...written.map(({ path }) => path), ...tabPaths().filter(isTypeScript)].slice(0, MAX_FILES));
  const askAll = (documents: (vscode.TextDocument | undefined)[]) =>
    Promise.all(
      documents.map((document) => (document ? within(ANSWER_MILLISECONDS, typeScriptProblems(document), signal) : [])),
    );
  if (!hasTypeScriptAnswered()) {
    // The question starts the server. While it loads the project, writes go unchecked instead of waiting.
    const answers = await within(HEAD_START_MILLISECONDS, Promise.all([...inView].map(opened)).then(askAll), signal);
    if (!answers) return async () => [];
  }
  const dependents = new Set(await within(BEFORE_WRITE_MILLISECONDS, dependentsOf(written), signal));
  const paths = [...inView, ...[...dependents].filter((path) => !inView.has(path)).slice(0, MAX_DEPENDENTS)];
  // The server answers in order, so the write need not wait for more than the question to be on its way.
  const asked = askAll(await Promise.all(paths.map(opened)));
  await within(HEAD_START_MILLISECONDS, asked, signal);
  return async () => {
    const before = await asked;
    // Without an answer from before, old errors would pass for new ones.
    const after = await askAll(await Promise.all(paths.filter((_, index) => before[index]).map(opened)));
    const all = (answers: typeof before) => answers.flatMap((problems) => problems ?? []);
    return newErrors(all(before), all(after));
  };
}

async function dependentsOf(files: FileToWrite[]): Promise<string[]> {
  const found = files.map(async ({ path, lines }) => {
    const document = lines && (await opened(path));
    return document && lines ? dependentFiles(document, lines).catch(() => []) : [];
  });
  return (await Promise.all(found)).flat().filter(isTypeScript);
}

async function listening(paths: string[], signal: AbortSignal): Promise<Check> {
  const silent = await openAndSettle(paths, signal, BEFORE_WRITE_MILLISECONDS);
  const before = publishedProblems();
  return async () => {
    const reports = new Reports();
    await reports.waitFor(await checkedDocuments(paths.filter((path) => !silent.includes(path))), signal);
    reports.dispose();
    return newErrors(before, publishedProblems()).filter(({ path }) => !silent.includes(path));
  };
}

/** A server's first report on a file holds its old errors. Gives the files whose first report is still to come. */
export async function openAndSettle(paths: string[], signal?: AbortSignal, milliseconds?: number): Promise<string[]> {
  const alreadyOpen = new Set(vscode.workspace.textDocuments);
  const reports = new Reports();
  const documents = (await checkedDocuments(paths)).filter((document) => !alreadyOpen.has(document));
  const silent = await reports.waitFor(documents, signal, milliseconds);
  reports.dispose();
  return silent;
}

async function checkedDocuments(paths: string[]): Promise<vscode.TextDocument[]> {
  const documents = await Promise.all(paths.filter(isChecked).map(opened));
  return documents.filter((document) => document !== undefined);
}

async function opened(path: string): Promise<vscode.TextDocument | undefined> {
  if ((nodeDisk.info(path)?.size ?? Infinity) > MAX_FILE_BYTES) return undefined;
  return vscode.workspace.openTextDocument(vscode.Uri.file(path)).then(undefined, () => undefined);
}

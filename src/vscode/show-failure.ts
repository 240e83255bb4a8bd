import * as vscode from 'vscode';
import { failureOf } from '../engine/light';
import type { Failure } from '../protocol/entries';
import { describeWarning } from '../protocol/explain';
import type { Log } from './log';
import { NoFolderError } from './sessions';
import { plainText, startOfLine } from './ui';

interface Remedy {
  title: string;
  command: [id: string, ...args: unknown[]];
}

export async function showFailure(error: unknown, log: Log, redact: (text: string) => string): Promise<void> {
  const failure = failureOf(error);
  log.error(failure.kind === 'bug' && error instanceof Error ? error : failure.message);
  const remedy = await vscode.window.showErrorMessage(
    plainText(redact(describeWarning(failure))),
    ...remediesFor(error, failure),
  );
  if (remedy) await vscode.commands.executeCommand(...remedy.command);
}

function remediesFor(error: unknown, { kind, file, line }: Failure): Remedy[] {
  if (error instanceof NoFolderError) return [{ title: 'Open Folder', command: ['vscode.openFolder'] }];
  if (kind === 'no-model' || kind === 'key') return [{ title: 'Set Up Model', command: ['reins.setUpModel'] }];
  if (kind === 'bug') return [{ title: 'Show Logs', command: ['reins.showLogs'] }];
  const selection = startOfLine(line);
  return file ? [{ title: 'Open File', command: ['vscode.open', vscode.Uri.file(file), { selection }] }] : [];
}

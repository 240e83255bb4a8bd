import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';
import { tailOf } from '../../../engine/light';
import type { Attachment } from '../../../protocol/entries';
import { LIVE_LABELS } from '../../../protocol/view';
import { textCopiedBy } from './clipboard';

export interface LastCommand {
  command: string;
  output: string;
  /** Absent while the command runs, or where the shell reported none. */
  exitCode?: number;
  folder?: string;
}

export interface TerminalWatch extends vscode.Disposable {
  last(): Promise<LastCommand | undefined>;
}

const KEPT_LENGTH = 40_000;
const SHOWN_LENGTH = 16_000;

/** A command's output can be read only from its start, so this must listen before anyone asks. */
export function watchTerminals(): TerminalWatch {
  const runs = new Map<vscode.Terminal, { execution: vscode.TerminalShellExecution; raw: string; exitCode?: number }>();
  const listeners = [
    vscode.window.onDidStartTerminalShellExecution(async ({ terminal, execution }) => {
      const isHidden = 'hideFromUser' in terminal.creationOptions && terminal.creationOptions.hideFromUser;
      if (isHidden || terminal.name === 'Reins' || !execution.commandLine.value.trim()) return;
      const run = { execution, raw: '' };
      runs.delete(terminal);
      runs.set(terminal, run);
      for await (const chunk of execution.read()) run.raw = tailOf(run.raw + chunk, KEPT_LENGTH);
    }),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, execution, exitCode }) => {
      const run = runs.get(terminal);
      if (run?.execution === execution) run.exitCode = exitCode;
    }),
    vscode.window.onDidCloseTerminal((terminal) => runs.delete(terminal)),
  ];
  return {
    async last() {
      const { activeTerminal } = vscode.window;
      const inActive = activeTerminal && runs.get(activeTerminal);
      const run = inActive ?? [...runs.values()].at(-1);
      if (!run) return undefined;
      const { commandLine, cwd } = run.execution;
      const output = readable(run.raw || (inActive && run.exitCode !== undefined ? await copiedOutput() : ''));
      return { command: commandLine.value, output, exitCode: run.exitCode, folder: cwd?.fsPath };
    },
    dispose: () => vscode.Disposable.from(...listeners).dispose(),
  };
}

/**
 * VS Code may stream nothing of a command that ends at once. The only other way to its output is the clipboard, where
 * an extension can neither see an image nor put one back.
 */
async function copiedOutput(): Promise<string> {
  const detail =
    'VS Code offers the output of this command only through the clipboard. If an image is there, it will be lost.';
  const mayCopy =
    (await vscode.env.clipboard.readText()) ||
    (await vscode.window.showWarningMessage('Use the clipboard?', { modal: true, detail }, 'Use Clipboard'));
  return mayCopy ? textCopiedBy('workbench.action.terminal.copyLastCommandOutput') : '[The output was not captured.]';
}

function readable(raw: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the shell integration's own marks
  const text = stripVTControlCharacters(raw.replace(/\x1b\][^\x07\x1b]*(\x07|\x1b\\)/g, ''));
  const lines = text.split('\n').map((line) => line.split('\r').findLast(Boolean) ?? '');
  return tailOf(lines.join('\n').trim(), SHOWN_LENGTH);
}

export function lastCommandAttachment({ command, output, exitCode, folder }: LastCommand): Attachment {
  const lines = [folder && `In ${folder}:`, `$ ${command}`, output, exitCode !== undefined && `Exit code: ${exitCode}`];
  return { kind: 'text', label: LIVE_LABELS.terminal, text: lines.filter(Boolean).join('\n') };
}

import * as vscode from 'vscode';
import { cutMiddle, oneLine, ReinsError } from '../../engine/light';
import type { Prompt } from '../../protocol/commands';
import type { Chat } from '../chat/chat';
import { textCopiedBy } from '../chat/context/clipboard';
import { lastCommandAttachment, type TerminalWatch } from '../chat/context/last-command';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { plainText } from '../ui';
import { generateCommitMessage } from './commit-message';
import { editSelection } from './edit-selection';
import { sessionFor } from './new-session';
import { problemOf, type QuickFixProblem } from './quick-fix';
import { activeEditor, activeFileEditor, linesOf, selectedIn, withContext } from './selection';

const MOST_TERMINAL_CHARACTERS = 30_000;

interface Parts {
  sessions: Sessions;
  chat: Chat;
  terminals: TerminalWatch;
}

export function actionsFeature({ sessions, chat, terminals }: Parts): Feature {
  async function start(agent: string, place: vscode.Uri | undefined, prompt: Prompt): Promise<void> {
    const session = await sessionFor(sessions, place, agent);
    await session.send({ type: 'prompt', ...prompt });
    await chat.reveal(session, { focus: false });
  }

  /** The explorer passes what was clicked and all that is selected; an editor's menu passes only its file. */
  function addToChat(clicked: unknown, selected: unknown): Promise<void> {
    const fromEditor = !Array.isArray(selected) && (!(clicked instanceof vscode.Uri) || isActive(clicked));
    if (fromEditor) return chat.attach(selectedIn(activeEditor()));
    const uris = (Array.isArray(selected) && selected.length > 0 ? selected : [clicked]).filter(
      (uri) => uri instanceof vscode.Uri,
    );
    return chat.attach(uris.map(({ fsPath }) => ({ kind: 'file', path: fsPath })));
  }

  async function lastCommand() {
    const last = await terminals.last();
    if (last) return last;
    throw new ReinsError(
      'usage',
      'Reins has seen no command in a terminal. Run it again, in a terminal with shell integration.',
    );
  }

  async function addTerminalToChat(): Promise<void> {
    const text = cutMiddle(await terminalSelection(), MOST_TERMINAL_CHARACTERS);
    await chat.attach([
      text ? { kind: 'text', label: 'Terminal selection', text } : lastCommandAttachment(await lastCommand()),
    ]);
  }

  function explainSelection(): Promise<void> {
    const editor = activeEditor();
    const text =
      'Explain this code: what it does, how it fits into the project, and anything surprising in it. This is a question, not a task.';
    return start('plan', editor.document.uri, { text, attachments: selectedIn(editor) });
  }

  async function fixProblem(uri: unknown, given: unknown): Promise<void> {
    const fromQuickFix =
      uri instanceof vscode.Uri && Array.isArray(given) && given.length > 0 && given.every(isProblem);
    const document = fromQuickFix ? await vscode.workspace.openTextDocument(uri) : activeFileEditor().document;
    const problems = fromQuickFix ? given : await problemsAtCursor(activeEditor());
    if (problems.length === 0) return;
    const from = Math.min(...problems.map(({ lines }) => lines.from));
    const to = Math.max(...problems.map(({ lines }) => lines.to));
    const name = vscode.workspace.asRelativePath(document.uri, false);
    // A message may quote the file, so it goes as an attachment that obeys the file's read rules.
    const listed = problems.map(({ description }) => `${name}:${description}`).join('\n');
    await start('code', document.uri, {
      text: `Fix ${problems.length === 1 ? 'this problem' : 'these problems'} in ${name}. Fix the cause; do not silence the check.`,
      attachments: [
        { kind: 'text', label: 'Problems', text: listed, path: document.uri.fsPath },
        withContext(document, { from, to }),
      ],
    });
  }

  function writeTests(): Promise<void> {
    const editor = activeFileEditor();
    const text =
      "Write tests for this code, with the framework, place and style of the project's other tests. Cover its edge cases, and run them. If one shows a fault in the code, report it and leave the code as it is.";
    return start('code', editor.document.uri, { text, attachments: selectedIn(editor) });
  }

  async function fixLastCommand(): Promise<void> {
    const last = await lastCommand();
    const failed = last.exitCode ? 'failed' : 'did not do what I wanted';
    return start('debug', last.folder ? vscode.Uri.file(last.folder) : undefined, {
      text: `My last terminal command ${failed}: ${oneLine(last.command, 200)}\n\nFind the cause and fix it. If the command itself was wrong, give me the right one.`,
      attachments: [lastCommandAttachment(last)],
    });
  }

  return {
    commands: {
      'reins.addToChat': addToChat,
      'reins.addTerminalToChat': addTerminalToChat,
      'reins.explainSelection': explainSelection,
      'reins.fixProblem': fixProblem,
      'reins.editSelection': (argument) => editSelection({ sessions, chat }, argument),
      'reins.writeTests': writeTests,
      'reins.fixLastCommand': fixLastCommand,
      'reins.generateCommitMessage': (argument) => generateCommitMessage(sessions, argument),
    },
  };
}

const isActive = (uri: vscode.Uri) => uri.toString() === vscode.window.activeTextEditor?.document.uri.toString();

function isProblem(value: unknown): value is QuickFixProblem {
  const { description, lines } = Object(value);
  return typeof description === 'string' && Number.isInteger(lines?.from) && Number.isInteger(lines?.to);
}

async function problemsAtCursor({ document, selection }: vscode.TextEditor): Promise<QuickFixProblem[]> {
  const all = vscode.languages.getDiagnostics(document.uri).map(problemOf);
  if (all.length === 0) throw new ReinsError('usage', 'The editor reports no problem in this file.');
  const { from, to } = linesOf(selection);
  const here = all.filter(({ lines }) => lines.from <= to && from <= lines.to);
  if (here.length > 0 || all.length === 1) return here.length > 0 ? here : all;
  const items = [
    { label: `All ${all.length} problems`, problems: all },
    ...all.map((one) => ({ label: plainText(one.description), problems: [one] })),
  ];
  return (await vscode.window.showQuickPick(items, { title: 'The problem to fix' }))?.problems ?? [];
}

/** No stable API reads a terminal's selection, so it takes the way through the clipboard. */
async function terminalSelection(): Promise<string> {
  return vscode.window.activeTerminal ? (await textCopiedBy('workbench.action.terminal.copySelection')).trimEnd() : '';
}

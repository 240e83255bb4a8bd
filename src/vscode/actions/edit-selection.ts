import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { oneLine, shownPath } from '../../engine/light';
import type { Grant } from '../../protocol/permissions';
import type { Chat } from '../chat/chat';
import type { Sessions } from '../sessions';
import { plainText } from '../ui';
import { sessionFor } from './new-session';
import { activeFileEditor, describeLines, linesOf, withContext } from './selection';

/** An instruction at the cursor. The chat stays closed, and the result is reviewed by its marks in the file. */
export async function editSelection(
  { sessions, chat }: { sessions: Sessions; chat: Chat },
  argument: unknown,
): Promise<void> {
  const { document, selection } = activeFileEditor();
  const lines = linesOf(selection);
  const question = {
    title: selection.isEmpty ? `Edit at line ${lines.from}` : `Edit ${describeLines(lines)}`,
    placeHolder: 'What should change?',
    prompt: 'The change is marked in the file, to keep or undo.',
  };
  // A key binding may bring the instruction.
  const instruction = typeof argument === 'string' ? argument : await vscode.window.showInputBox(question);
  if (!instruction?.trim()) return;

  const session = await sessionFor(sessions, document.uri, 'code');
  const name = shownPath(document.uri.fsPath, session.folders);
  const scope = selection.isEmpty
    ? `The cursor is at line ${lines.from} of ${name}. Make the change there`
    : `Make the change in ${describeLines(lines)} of ${name}`;
  const text = `${instruction}\n\n${scope}, and touch the rest of the file only where the change requires it. Do not run commands or change other files.`;
  const grant = await grantFor(session, document.uri.fsPath);
  if (grant) await session.send({ type: 'grant', grant });
  chat.endings.skipNext(session);
  await session.send({ type: 'prompt', text, attachments: [withContext(document, lines)] });
  // So that the status bar and Stop mean this edit.
  sessions.focus(session);

  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: plainText(`Editing ${name}`),
    cancellable: true,
  };
  const report = await vscode.window.withProgress(progress, (_, cancel) => {
    cancel.onCancellationRequested(() => cancelEdit(session, sessions));
    return session.idle();
  });
  if (grant) await session.send({ type: 'revoke', grant });
  const changed = session.entries.some((entry) => entry.type === 'turn-end' && entry.changes?.files.length);
  if (report?.outcome === 'stopped' || (changed && !report?.failure)) return;
  const message = report?.failure?.message ?? `Nothing was changed. ${oneLine(report?.text ?? '', 300)}`;
  void vscode.window
    .showWarningMessage(plainText(message), 'Open Chat')
    .then(async (answer) => answer && chat.reveal(await sessions.open(session.id), { focus: true }));
}

/** VS Code cannot close one notification, so all are hidden, and only if no other request is waiting. */
async function cancelEdit(session: Session, sessions: Sessions): Promise<void> {
  const wasAsking = session.requests.length > 0;
  await session.send({ type: 'stop' });
  if (wasAsking && sessions.all().every(({ requests }) => requests.length === 0))
    await vscode.commands.executeCommand('notifications.hideToasts');
}

/**
 * The user asked for this edit, so the default ask is granted for this one file. A rule that the user wrote still asks.
 */
async function grantFor(session: Session, path: string): Promise<Grant | undefined> {
  const { verdict, findings } = await session.permissions.explain({ name: 'edit', subject: path });
  const byDefault = findings
    .filter((finding) => finding.verdict !== 'allow')
    .every(({ name, rule, needsPerson }) => name === 'edit' && !needsPerson && rule?.source.layer === 'default');
  return verdict === 'ask' && byDefault && !/[*?]/.test(path) ? { name: 'edit', pattern: path } : undefined;
}

import * as vscode from 'vscode';
import type { Session } from '../../engine';
import type { Answer, PersonRequest } from '../../protocol/requests';
import type { Chat } from '../chat/chat';
import type { Feature } from '../feature';
import { type Sessions, titleOf } from '../sessions';
import { plainText } from '../ui';
import { notifyApproval } from './approval';
import { type NativePrompt, strayClickDetector } from './native-prompt';
import { notifyQuestion, pickAnswers } from './question';

interface Waiting {
  session: Session;
  request: PersonRequest;
  settled: vscode.CancellationTokenSource;
  wasNotified: boolean;
}

const promptsSetting = () => vscode.workspace.getConfiguration('reins').get<string>('prompts');

/** Brings approvals and questions to the user as notifications, as `reins.prompts` says. The chat shows them anyway. */
export function promptsFeature({ sessions, chat }: { sessions: Sessions; chat: Chat }): Feature {
  const waiting = new Map<string, Waiting>();
  const isStrayClick = strayClickDetector();

  function promptFor({ session, request, settled }: Waiting): NativePrompt {
    return {
      settled: settled.token,
      root: session.state.root,
      otherSession: session === sessions.focused ? undefined : titleOf(session),
      isStrayClick,
      showInChat: () => chat.reveal(session, { focus: true }),
      showDiff: () =>
        vscode.commands.executeCommand('reins.previewRequest', { sessionId: session.id, requestId: request.id }),
    };
  }

  /** Closing a notification or a quick pick is no answer. */
  async function pass({ session, request }: Waiting, answering: Promise<Answer | undefined>): Promise<void> {
    const answer = await answering;
    if (answer) await session.send({ type: 'answer', requestId: request.id, answer });
  }

  function notify(item: Waiting): void {
    const { request } = item;
    item.wasNotified = true;
    void pass(
      item,
      request.kind === 'approval' ? notifyApproval(request, promptFor(item)) : notifyQuestion(request, promptFor(item)),
    );
  }

  function notifyUnseen(): void {
    const setting = promptsSetting();
    for (const item of waiting.values()) {
      const isDue = setting === 'notification' || (setting !== 'panel' && !chat.shows(item.session));
      if (item.wasNotified) continue;
      if (isDue) notify(item);
      else if (item.session !== sessions.focused && !chat.shows(item.session)) void pointToChat(item);
    }
  }

  /** For when requests are answered only in the chat, but the chat shows another session. */
  async function pointToChat(item: Waiting): Promise<void> {
    const { session } = item;
    for (const other of waiting.values()) other.wasNotified ||= other.session === session;
    const message = plainText(`"${titleOf(session)}" is waiting for you.`);
    if (await vscode.window.showWarningMessage(message, 'Open Session'))
      await chat.reveal(await sessions.open(session.id), { focus: true });
  }

  function answerOldest(): unknown {
    const [item] = waiting.values();
    if (!item) return void vscode.window.showInformationMessage('Reins is not waiting for you.');
    if (promptsSetting() !== 'notification') return promptFor(item).showInChat();
    return item.request.kind === 'question'
      ? void pass(item, pickAnswers(item.request, item.settled.token))
      : notify(item);
  }

  const listening = sessions.onEvent(({ session, event }) => {
    if (event.type === 'request') {
      const { request } = event;
      waiting.set(request.id, { session, request, settled: new vscode.CancellationTokenSource(), wasNotified: false });
      if (promptsSetting() === 'panel' && session === sessions.focused) void chat.reveal(session, { focus: false });
      notifyUnseen();
    } else if (event.type === 'request-settled') {
      waiting.get(event.requestId)?.settled.cancel();
      waiting.delete(event.requestId);
    } else return;
    chat.setBadge(waiting.size);
  });

  return {
    commands: { 'reins.answerRequest': answerOldest },
    subscriptions: [listening, chat.onDidChangeVisibility(notifyUnseen)],
  };
}

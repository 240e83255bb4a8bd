import * as vscode from 'vscode';
import type { Session, TurnReport } from '../engine';
import { oneLine } from '../engine/light';
import type { AutoAccept } from '../protocol/permissions';
import type { Chat } from './chat/chat';
import type { Feature } from './feature';
import type { Sessions } from './sessions';
import { plainText } from './ui';

const AUTO_ACCEPTS: { autoAccept: AutoAccept; label: string; detail: string }[] = [
  { autoAccept: 'off', label: 'Ask as the rules say', detail: 'Nothing is accepted for you.' },
  { autoAccept: 'edits', label: 'Accept edits', detail: 'Edits inside the workspace run unasked. Commands still ask.' },
  { autoAccept: 'all', label: 'Accept all ordinary asks', detail: 'Denies hold, and what needs a person still asks.' },
];

const currentIf = (isCurrent: boolean) => (isCurrent ? 'current' : undefined);

export function sessionCommands({ sessions, chat }: { sessions: Sessions; chat: Chat }): Feature {
  async function switchAgent(argument: unknown): Promise<void> {
    const session = await sessions.named(argument);
    const items = session.agents().map(({ name, description }) => ({
      agent: name,
      label: plainText(name),
      description: currentIf(name === session.state.agent),
      detail: plainText(description),
    }));
    // A key binding may name the agent.
    const agent =
      typeof argument === 'string'
        ? argument
        : (await vscode.window.showQuickPick(items, { title: 'Switch agent' }))?.agent;
    if (agent) await session.send({ type: 'choose', choices: { agent } });
  }

  async function toggleAutoAccept(argument: unknown): Promise<void> {
    const session = await sessions.named(argument);
    const items = AUTO_ACCEPTS.map((item) => ({
      ...item,
      description: currentIf(item.autoAccept === session.state.autoAccept),
    }));
    const picked = await vscode.window.showQuickPick(items, { title: 'Auto-accept in this session' });
    if (picked) await session.send({ type: 'choose', choices: { autoAccept: picked.autoAccept } });
  }

  /** Stops the session in focus or, where that is idle, whatever runs out of sight. */
  async function stop(): Promise<void> {
    const running = sessions.all().filter(({ state }) => state.activity.kind !== 'idle');
    const inFocus = running.filter((session) => session === sessions.focused);
    for (const session of inFocus.length > 0 ? inFocus : running) await session.send({ type: 'stop' });
  }

  async function runUnattended(argument: unknown): Promise<void> {
    const session = await sessions.create();
    const question = {
      title: 'Run task unattended',
      prompt: 'Asks are approved once, denies hold, and no question is put to you.',
      placeHolder: 'What should Reins do?',
      ignoreFocusOut: true,
    };
    const text = typeof argument === 'string' ? argument : await vscode.window.showInputBox(question);
    if (!text?.trim()) return sessions.close(session.id);
    const progress = { location: vscode.ProgressLocation.Window, title: `Reins: ${plainText(oneLine(text, 40))}` };
    chat.endings.skipNext(session);
    const running = session
      .runUnattended({ text }, { autoApprove: true })
      .finally(() => Promise.all(session.state.jobs.map(({ id }) => session.send({ type: 'stop-job', id }))));
    void vscode.window.withProgress(progress, () => running).then((report) => announce(session, report));
  }

  async function announce(session: Session, report: TurnReport): Promise<void> {
    const wentWell = report.outcome === 'done' && !report.wantedPerson && !hasFailedCheck(report);
    const message = plainText(`"${session.state.title}" ${endingOf(report)}`);
    const show = wentWell ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    if (await show(message, 'Open Session')) await chat.reveal(await sessions.open(session.id), { focus: true });
  }

  return {
    commands: {
      'reins.switchAgent': switchAgent,
      'reins.toggleAutoAccept': toggleAutoAccept,
      'reins.stop': stop,
      'reins.runUnattended': runUnattended,
    },
  };
}

const hasFailedCheck = ({ evidence }: TurnReport) => evidence?.checks.some(({ status }) => status === 'failed');

function endingOf(report: TurnReport): string {
  const { outcome, failure, wantedPerson, text } = report;
  if (failure) return `failed: ${failure.message}`;
  if (outcome === 'stopped') return 'was stopped.';
  if (hasFailedCheck(report)) return `is done, but a check still fails. ${oneLine(text, 200)}`;
  return `${wantedPerson ? 'is done, but a call was rejected because it needed you.' : 'is done.'} ${oneLine(text, 200)}`;
}

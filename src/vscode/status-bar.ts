import * as vscode from 'vscode';
import type { SessionEvent, SessionState } from '../protocol/events';
import type { AutoAccept } from '../protocol/permissions';
import type { Sessions } from './sessions';
import { plainText } from './ui';

const LAST_STATUS = 'reins.lastStatus';
const SHOWN_EVENTS: SessionEvent['type'][] = ['state', 'request', 'request-settled'];

const ACCEPTS: Record<AutoAccept, string | undefined> = { off: undefined, edits: 'accepts edits', all: 'accepts all' };

type Status = Pick<SessionState, 'agent'> &
  Partial<Pick<SessionState, 'model' | 'autoAccept' | 'shell' | 'activity' | 'root' | 'worktree'>>;

const NO_SESSION: Status = { agent: 'code' };

/** The `reins.agent` item. Until the rest of Reins is loaded, it shows what the last session showed. */
export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('reins.agent', vscode.StatusBarAlignment.Right, 100);
  private remembered: Status;

  constructor(private readonly memory: vscode.Memento) {
    this.remembered = memory.get<Status>(LAST_STATUS) ?? NO_SESSION;
    this.item.name = 'Reins';
    this.show(this.remembered, 0);
    this.item.show();
  }

  follow(sessions: Sessions): vscode.Disposable[] {
    let hadSession = false;
    const update = () => {
      hadSession ||= sessions.focused !== undefined;
      const waiting = sessions.all().reduce((count, { requests }) => count + requests.length, 0);
      this.show(sessions.focused?.state ?? (hadSession ? NO_SESSION : this.remembered), waiting);
    };
    return [
      sessions.onDidFocus(update),
      sessions.onDidClose(update),
      sessions.onEvent(({ event }) => SHOWN_EVENTS.includes(event.type) && update()),
    ];
  }

  private show(status: Status, waiting: number): void {
    const { agent, model, activity, autoAccept = 'off', shell, root, worktree } = status;
    const sandbox = shell?.sandbox;
    const marks = [
      worktree &&
        `$(git-branch) ${plainText(worktree.branch ?? (worktree.status === 'ready' ? 'worktree' : `worktree ${worktree.status}`))}`,
      shell?.host && `$(remote) ${plainText(shell.host)}`,
      sandbox?.state === 'on' && '$(shield) sandbox',
      sandbox?.state === 'unavailable' && '$(warning) no sandbox',
      ACCEPTS[autoAccept] && `$(check-all) ${ACCEPTS[autoAccept]}`,
      waiting > 0 && `$(bell-dot) ${waiting} waiting`,
    ];
    const isWorking = waiting === 0 && activity !== undefined && activity.kind !== 'idle';
    const label = [`Reins: ${plainText(agent)}`, ...marks].filter(Boolean).join('  ');
    const tips = [
      `Agent: ${agent}`,
      root && `Root: ${root}${worktree ? `, a worktree of ${worktree.project}` : ''}`,
      model && `Model: ${model}`,
      shell && `Shell: ${shell.kind}${shell.host ? `, connected to ${shell.host}` : ''}`,
      sandbox?.state === 'unavailable' && sandbox.reason,
      waiting > 0 ? 'Click to answer' : 'Click to switch agent',
    ];
    this.item.text = `$(${isWorking ? 'loading~spin' : 'sparkle'}) ${label}`;
    this.item.tooltip = tips.filter(Boolean).join('\n');
    this.item.accessibilityInformation = { label: label.replace(/\$\([\w-]+\) /g, ''), role: 'button' };
    this.item.command = waiting > 0 ? 'reins.answerRequest' : 'reins.switchAgent';
    this.item.backgroundColor = waiting > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    this.remember({ agent, autoAccept });
  }

  dispose(): void {
    this.item.dispose();
  }

  private remember(status: Status): void {
    if (status.agent === this.remembered.agent && status.autoAccept === (this.remembered.autoAccept ?? 'off')) return;
    this.remembered = status;
    void this.memory.update(LAST_STATUS, status);
  }
}

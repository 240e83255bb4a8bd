import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { counted, newId, ReinsError } from '../../engine/light';
import type { Chat } from '../chat/chat';
import type { Feature } from '../feature';
import type { Diffs } from '../review/diffs';
import { NoFolderError, projectOf, type Sessions, workspaceRoots } from '../sessions';
import { onClick, plainText, say } from '../ui';
import { applyWorktree, nameOf, RESOLVE } from './apply-dialog';
import { factsOf, type SessionRow } from './rows';
import { SessionsView } from './sessions-view';
import { askForModelsAndPrompt } from './several-models';

interface Parts {
  sessions: Sessions;
  chat: Chat;
  diffs: Diffs;
  memory: vscode.Memento;
}

const whileMaking = <Result>(title: string, work: () => Promise<Result>) =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, work);

export function worktreesFeature({ sessions, chat, diffs, memory }: Parts): Feature {
  const view = new SessionsView(sessions, chat, memory);
  const withWorktree = () => view.rows().filter(({ worktree }) => worktree && worktree.status !== 'removed');

  async function pickSession(rows: SessionRow[], title: string): Promise<Session | undefined> {
    const items = rows.map((row) => ({
      label: plainText(row.title || 'New session'),
      description: plainText(row.model ?? ''),
      detail: plainText(factsOf(row).join(' · ')),
      row,
    }));
    const picked = await vscode.window.showQuickPick(items, { title, matchOnDescription: true });
    return picked && sessions.open(picked.row.sessionId);
  }

  /** A command for the session that was clicked, else the one in focus if it has a worktree, else one that the user picks. */
  const onWorktree = (title: string, work: (session: Session) => Promise<unknown>) => async (argument: unknown) => {
    const named = await sessions.named(argument);
    if (named.state.worktree) return work(named);
    const rows = withWorktree();
    if (rows.length === 0) return say('No session has a worktree. "Reins: New Session in Worktree" starts one.');
    const picked = await pickSession(rows, title);
    return picked && work(picked);
  };

  async function projectFolder(): Promise<string | undefined> {
    const roots = workspaceRoots();
    if (roots.length === 0) throw new NoFolderError();
    if (roots.length === 1) return roots[0];
    return (await vscode.window.showWorkspaceFolderPick({ placeHolder: 'The folder to make a worktree of' }))?.uri
      .fsPath;
  }

  /** From a new chat, it takes that chat's folder and choices along. */
  async function newSession(argument: unknown): Promise<void> {
    const from = Object(argument).sessionId ? await sessions.named(argument) : undefined;
    const root = from ? projectOf(from) : await projectFolder();
    if (!root) return;
    const choices =
      from && Object.assign({}, ...from.entries.map((entry) => entry.type === 'choices' && entry.choices));
    const session = await whileMaking('Making a worktree…', () => sessions.createInWorktree({ root, choices }));
    await chat.reveal(session, { focus: true });
  }

  async function runOnModels(): Promise<void> {
    const root = await projectFolder();
    const asked = root && (await askForModelsAndPrompt(await sessions.engine.models(root)));
    if (!asked) return;
    const group = newId('group');
    await whileMaking(`Making ${asked.models.length} worktrees…`, async () => {
      for (const model of asked.models) {
        const session = await sessions.createInWorktree({ root, group, choices: { model } });
        await session.send(session.parseMessage(asked.text));
      }
    });
    await view.show();
  }

  const rivalsOf = ({ id, state }: Session) =>
    withWorktree().filter(
      ({ sessionId, worktree }) => sessionId !== id && worktree?.group && worktree.group === state.worktree?.group,
    );

  async function apply(session: Session): Promise<void> {
    if (!(await applyWorktree(session, diffs))) return;
    const ignored = await (await session.worktree()).describeIgnored();
    const text = plainText(
      `The work is in the project. Keep or undo each change where it is marked. ${ignored ?? ''}`.trim(),
    );
    if (rivalsOf(session).length === 0) return say(text);
    onClick(vscode.window.showInformationMessage(text, 'Discard the Others'), 'reins.discardRivals', {
      sessionId: session.id,
    });
  }

  async function update(session: Session): Promise<void> {
    const text = await (await session.worktree()).update();
    if (!text) return say("The worktree now has the project's changes.");
    await session.send({ type: 'prompt', text });
    await chat.reveal(session);
  }

  async function showChanges(session: Session, other?: Session): Promise<void> {
    const files = await (await session.worktree()).changes(await other?.worktree());
    if (files.length === 0)
      return say(other ? 'Both have made the same changes.' : 'The worktree has nothing to apply.');
    await diffs.show(other ? `${nameOf(other)} ↔ ${nameOf(session)}` : `Worktree: ${nameOf(session)}`, files, {
      asList: true,
    });
  }

  async function compare(session: Session): Promise<void> {
    const rivals = rivalsOf(session);
    const sameProject = ({ sessionId, worktree }: SessionRow) =>
      sessionId !== session.id && worktree?.project === session.state.worktree?.project;
    const others = rivals.length > 0 ? rivals : withWorktree().filter(sameProject);
    if (!others[0]) throw new ReinsError('usage', 'This folder has no other worktree to compare with.');
    const other = await (others.length === 1
      ? sessions.open(others[0].sessionId)
      : pickSession(others, 'Compare with'));
    if (other) await showChanges(session, other);
  }

  async function showConflicts(session: Session): Promise<void> {
    const worktree = await session.worktree();
    const files = await worktree.compare(await worktree.preview(), 'conflicts');
    if (files.length === 0) return say('The worktree has no conflict with the project.');
    await diffs.show('Conflicts (worktree ↔ yours)', files);
    const question = vscode.window.showInformationMessage(`${counted(files.length, 'file')} in conflict.`, RESOLVE);
    onClick(question, 'reins.updateWorktree', { sessionId: session.id });
  }

  /** The session's terminal and servers were started in the folder, so they end with it. */
  async function finish(session: Session, outcome: string): Promise<void> {
    if (session.state.worktree?.status === 'removed') await chat.close(session.id);
    say(plainText(outcome));
  }

  async function discard(session: Session): Promise<void> {
    const worktree = await session.worktree();
    const loss = await worktree.loss();
    const question = plainText(`Discard the worktree of "${nameOf(session)}"?`);
    const options = { modal: true, detail: plainText(`It has ${loss}. This cannot be undone.`) };
    const answer = loss
      ? await vscode.window.showWarningMessage(question, options, 'Discard', 'Keep as Branch')
      : 'Discard';
    if (answer === 'Discard') await finish(session, await worktree.discard({ confirmed: loss }));
    else if (answer) await keepAsBranch(session);
  }

  async function discardRivals(session: Session): Promise<void> {
    const rivals = await Promise.all(rivalsOf(session).map(({ sessionId }) => sessions.open(sessionId)));
    const losses = rivals.map(async (rival) => {
      const loss = await (await rival.worktree()).loss();
      return plainText(`${nameOf(rival)} has ${loss ?? 'nothing that the project lacks'}.`);
    });
    const options = {
      modal: true,
      detail: [...(await Promise.all(losses)), 'All their work will be gone for good.'].join('\n'),
    };
    if (!(await vscode.window.showWarningMessage(`Discard ${counted(rivals.length, 'worktree')}?`, options, 'Discard')))
      return;
    for (const { sessionId } of rivalsOf(session)) {
      const rival = await sessions.open(sessionId);
      await rival.send({ type: 'stop' });
      await rival.idle();
      await (await rival.worktree()).discard({ force: true });
      await chat.close(rival.id);
    }
  }

  async function keepAsBranch(session: Session): Promise<void> {
    const value = session.state.title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.slice(0, 5)
      .join('-');
    const prompt =
      'The branch gets all files as they are in the worktree, with the uncommitted work that it started from.';
    const branch = (await vscode.window.showInputBox({ title: 'Keep Worktree as Branch', prompt, value }))?.trim();
    if (branch) await finish(session, await (await session.worktree()).keepAsBranch(branch));
  }

  async function openInWindow(session: Session): Promise<void> {
    const folder = vscode.Uri.file(await (await session.worktree()).pin());
    await vscode.commands.executeCommand('vscode.openFolder', folder, { forceNewWindow: true });
  }

  return {
    commands: {
      'reins.newWorktreeSession': newSession,
      'reins.runOnModels': runOnModels,
      'reins.showSessions': () => view.show(),
      'reins.openSession': async (argument) => chat.reveal(await sessions.named(argument)),
      'reins.applyWorktree': onWorktree('Apply', apply),
      'reins.showWorktreeChanges': onWorktree('Show the changes of', showChanges),
      'reins.showWorktreeConflicts': onWorktree('Show the conflicts of', showConflicts),
      'reins.compareWorktrees': onWorktree('Compare', compare),
      'reins.updateWorktree': onWorktree('Update', update),
      'reins.keepWorktreeAsBranch': onWorktree('Keep as a branch', keepAsBranch),
      'reins.openWorktree': onWorktree('Open in a new window', openInWindow),
      'reins.discardWorktree': onWorktree('Discard', discard),
      'reins.discardRivals': onWorktree('Discard all but', discardRivals),
    },
    subscriptions: [view],
  };
}

import * as vscode from 'vscode';
import type { ApplyReport, Session } from '../../engine';
import { counted, oneLine } from '../../engine/light';
import type { Diffs } from '../review/diffs';
import { onClick, plainText, say } from '../ui';

export const RESOLVE = 'Ask Agent to Resolve';

export const nameOf = ({ state: { title, worktree, model } }: Session) =>
  oneLine((worktree?.group && model) || title || 'New session', 40);

/** For each session, its latest question. VS Code replaces an equal one that is still open, as after a double click. */
const questions = new WeakMap<Session, symbol>();

/** Shows what would change and asks. Resolves with whether all the work is now in the project. */
export async function applyWorktree(session: Session, diffs: Diffs): Promise<boolean> {
  const worktree = await session.worktree();
  const preview = await worktree.preview();
  const { files, conflicts, left } = preview;
  if (files.length + conflicts.length + left.length === 0) {
    const ignored = await worktree.describeIgnored();
    say(
      ignored ? plainText(`There is nothing to apply. ${ignored}`) : 'The worktree has nothing that the project lacks.',
    );
    return false;
  }
  if (files.length > 0) {
    const title = `Apply: ${nameOf(session)}`;
    const own = Symbol();
    questions.set(session, own);
    await diffs.show(title, await worktree.compare(preview, 'steps'), { asList: true });
    const stays =
      conflicts.length > 0 ? ` ${counted(conflicts.length, 'other file')} in conflict will stay as is.` : '';
    const question = `Apply "${nameOf(session)}" to ${counted(files.length, 'file')} of the project?${stays}`;
    // A dialog would cover the diff.
    const answer = await vscode.window.showInformationMessage(plainText(question), 'Apply', 'Cancel');
    if (answer || questions.get(session) === own) await diffs.close(title);
    if (answer !== 'Apply') return false;
  }
  const report = files.length > 0 ? await worktree.apply(preview) : preview;
  tellProblems(session, report);
  return report.conflicts.length + report.left.length === 0;
}

function tellProblems({ id: sessionId }: Session, { conflicts, left }: ApplyReport): void {
  const sentence = ([first, ...rest]: ApplyReport['left']) =>
    plainText(
      `${first?.name} was not applied: ${first?.reason}.${rest.length > 0 ? ` Nor ${rest.length > 1 ? 'were' : 'was'} ${counted(rest.length, 'other file')}.` : ''}`,
    );
  if (left.length > 0)
    onClick(vscode.window.showWarningMessage(sentence(left), 'Open Worktree'), 'reins.openWorktree', { sessionId });
  if (conflicts.length === 0) return;
  void vscode.window.showWarningMessage(sentence(conflicts), RESOLVE, 'Show Conflicts').then((answer) => {
    const command = answer === RESOLVE ? 'reins.updateWorktree' : 'reins.showWorktreeConflicts';
    return answer && vscode.commands.executeCommand(command, { sessionId });
  });
}

import * as vscode from 'vscode';
import { ReinsError } from '../../core/errors';
import type { Session } from '../../core/session';
import type { Uncovered } from '../../core/undo/change';
import { type Selection, withConfirmed } from '../../core/undo/history';
import { type Conflict, MissingSnapshot, type Plan } from '../../core/undo/plan';
import { counted, kindOf, type StepKind, stepsToShow } from '../../core/undo/report';
import { MissingRecord, SessionUndo } from '../../node/undo/session-undo';
import { plainText } from '../plain-text';
import { conflictsOf, previewOf } from './comparisons';
import type { Diffs } from './diffs';

const MOST_ROWS = 8;
const [PREVIEW, CHOOSE, CONVERSATION_ONLY] = ['Show Diff', 'Choose Files in Doubt', 'Conversation Only'];
const VERBS = { undo: 'Undo', redo: 'Redo' } as const;
const STEP_WORDS: Record<StepKind, string> = {
  remove: 'Remove',
  recreate: 'Restore',
  revert: 'Change',
  unsaved: 'Change, without saving,',
};

/** Undo, redo and rewind in the editor: a preview first, and conflicts shown afterwards. */
export class TakeBack {
  readonly undoing: SessionUndo;

  constructor(
    private readonly session: Session,
    private readonly diffs: Diffs,
  ) {
    this.undoing = new SessionUndo(session);
  }

  /** False where the user cancels. With `ask` off there is no preview, for a button beside changes in plain sight. */
  async files(selection: Selection, { ask = true } = {}): Promise<boolean> {
    const verb = VERBS[selection.direction];
    const planned = await this.undoing.plan(selection).catch((error) => this.offerToSkip(error, selection));
    const plan = planned && ask ? await this.confirm(planned, verb, `${verb} the agent's changes?`) : planned;
    if (typeof plan !== 'object') return false;
    const applied = await this.undoing.apply(plan);
    await this.undoing.tell(plan, applied);
    void this.showConflicts(applied.conflicts, plan.selection);
    return true;
  }

  /** Resolves with whether the conversation was rewound. */
  async rewind(entryId: unknown): Promise<boolean> {
    const message = this.session.entries.find(({ id }) => id === entryId);
    if (!message) throw new ReinsError('usage', 'That message is no longer in the conversation.');
    const history = await this.undoing.history();
    let plan: Plan | 'conversation' | undefined;
    try {
      plan = await this.undoing.plan(this.undoing.selectRewind(history, message));
      const hasNews = [plan.steps, plan.conflicts, plan.doubtful, plan.uncovered].some((list) => list.length > 0);
      if (hasNews)
        plan = await this.confirm(plan, 'Rewind', 'Rewind the conversation and the files to before this message?');
    } catch (error) {
      if (!(error instanceof MissingRecord || error instanceof MissingSnapshot)) throw error;
      const options = { modal: true, detail: plainText(error.message) };
      plan = (await vscode.window.showWarningMessage('The files cannot be rewound.', options, CONVERSATION_ONLY))
        ? 'conversation'
        : undefined;
    }
    if (!plan) return false;
    const applied = plan === 'conversation' ? undefined : await this.undoing.apply(plan);
    await this.session.send({ type: 'rewind', to: message.id });
    if (plan !== 'conversation' && applied?.conflicts.length) {
      await this.undoing.tell(plan, applied);
      void this.showConflicts(applied.conflicts, plan.selection);
    }
    return true;
  }

  private async confirm(plan: Plan, verb: string, question: string): Promise<Plan | 'conversation' | undefined> {
    const buttons = [
      verb,
      ...(plan.steps.length > 0 ? [PREVIEW] : []),
      ...(plan.doubtful.length > 0 ? [CHOOSE] : []),
      ...(verb === 'Rewind' ? [CONVERSATION_ONLY] : []),
    ];
    const answer = await vscode.window.showInformationMessage(
      question,
      { modal: true, detail: this.detailOf(plan) },
      ...buttons,
    );
    if (answer === CHOOSE) return this.confirm(await this.chooseDoubtful(plan), verb, question);
    if (answer === PREVIEW) return this.confirmBesideDiff(plan, verb, question);
    if (answer === CONVERSATION_ONLY) return 'conversation';
    return answer ? plan : undefined;
  }

  /** A dialog would cover the diff, so the question moves to a notification. */
  private async confirmBesideDiff(plan: Plan, verb: string, question: string): Promise<Plan | undefined> {
    const title = `${verb} preview`;
    await this.diffs.show(title, await previewOf(this.undoing, plan.steps), { asList: true });
    const answer = await vscode.window.showInformationMessage(question, verb, 'Cancel');
    await this.diffs.close(title);
    return answer === verb ? plan : undefined;
  }

  private async chooseDoubtful(plan: Plan): Promise<Plan> {
    const items = plan.doubtful.map(({ path, reason }) => ({
      path,
      label: plainText(this.undoing.shown(path)),
      description: reason,
    }));
    const title = "Which of these changes were the agent's, and should be undone?";
    const picked = new Set(
      (await vscode.window.showQuickPick(items, { title, canPickMany: true }))?.map(({ path }) => path),
    );
    return this.undoing.plan(withConfirmed(plan.selection, (path) => picked.has(path)));
  }

  private detailOf({ steps, conflicts, doubtful, uncovered }: Plan): string {
    const { shown } = this.undoing;
    const withReason = ({ path, reason }: Uncovered) => `${shown(path)}: ${reason}`;
    const section = (heading: string, rows: string[]) => {
      const more = rows.length > MOST_ROWS ? [`and ${rows.length - MOST_ROWS} more`] : [];
      return rows.length > 0
        ? [[heading, ...[...rows.slice(0, MOST_ROWS), ...more].map((row) => `• ${plainText(row)}`)].join('\n')]
        : [];
    };
    return [
      ...(steps.length === 0 ? ['No file would change.'] : []),
      ...section(
        'Keeping your own edits, Reins will:',
        stepsToShow(steps).map((step) => `${STEP_WORDS[kindOf(step)]} ${shown(step.path)}`),
      ),
      ...section('In conflict, and left untouched:', conflicts.map(withReason)),
      ...section("Left, as they may not be the agent's:", doubtful.map(withReason)),
      ...section('Not covered:', uncovered.map(withReason)),
    ].join('\n\n');
  }

  private async showConflicts(conflicts: Conflict[], selection: Selection): Promise<void> {
    const [first] = conflicts;
    if (!first) return;
    const others = conflicts.length > 1 ? ` So was ${counted(conflicts.length - 1, 'other file')}.` : '';
    const message = plainText(`${this.undoing.shown(first.path)} was left untouched: ${first.reason}.${others}`);
    const answer = await vscode.window.showWarningMessage(message, 'Show Conflicts', 'Keep Mine');
    if (answer === 'Keep Mine') this.undoing.skip(selection);
    else if (answer) await this.diffs.show('Conflicts (recorded ↔ yours)', await conflictsOf(this.undoing, conflicts));
  }

  private offerToSkip(error: unknown, selection: Selection): undefined {
    if (!(error instanceof MissingSnapshot)) throw error;
    void vscode.window
      .showErrorMessage(plainText(error.message), 'Skip These Changes')
      .then((answer) => answer && this.undoing.skip(selection));
  }
}

import * as vscode from 'vscode';
import {
  type FileNote,
  MissingRecord,
  MissingSnapshot,
  type StepKind,
  type UndoApi,
  type UndoReport,
  type UndoRequest,
} from '../../engine';
import { counted, messageOf } from '../../engine/light';
import { plainText, say } from '../ui';
import type { Diffs } from './diffs';

const MOST_ROWS = 8;
const [PREVIEW, CHOOSE, CONVERSATION_ONLY] = ['Show Diff', 'Choose Files in Doubt', 'Conversation Only'];
const INCLUDE_KEPT = 'Include Kept Changes';
const STEP_WORDS: Record<StepKind, string> = {
  remove: 'Remove',
  recreate: 'Restore',
  revert: 'Change',
  unsaved: 'Change, without saving,',
};

const hasNews = ({ steps, conflicts, doubtful, uncovered, kept, absent }: UndoReport) =>
  [steps, conflicts, doubtful, uncovered, kept, absent].some((list) => list.length > 0);

export class UndoDialog {
  constructor(
    private readonly undo: UndoApi,
    private readonly diffs: Diffs,
  ) {}

  /** With `ask` off there is no preview, for a button beside changes in plain sight. */
  async files(request: UndoRequest, { ask = true } = {}): Promise<void> {
    const verb = request.kind === 'redo' ? 'Redo' : 'Undo';
    const planned = await this.undo.preview(request).catch((error) => this.offerToSkip(error, request));
    if (planned === 'missing') return;
    if (planned?.resumed) return say(`Reins finished the ${planned.direction} that was interrupted.`);
    if (!planned || !hasNews(planned)) {
      // Applying it marks a turn whose changes cancel out as undone.
      if (planned) await this.undo.apply(planned);
      return say(verb === 'Redo' ? 'There is nothing to redo.' : 'There is nothing left to undo.');
    }
    const plan = ask ? await this.confirm(planned, request, verb, `${verb} the agent's changes?`) : planned;
    if (typeof plan === 'object') void this.showConflicts(await this.undo.apply(plan));
  }

  /** Undefined where the user cancels. Where they choose the conversation alone, that is left to the caller. */
  async rewind(to: string): Promise<'done' | 'conversation' | undefined> {
    const request: UndoRequest = { kind: 'rewind', to };
    let plan: UndoReport | 'conversation' | undefined;
    try {
      plan = await this.planOf(request);
      const question = 'Rewind the conversation and the files to before this message?';
      if (plan && hasNews(plan)) plan = await this.confirm(plan, request, 'Rewind', question);
    } catch (error) {
      if (!(error instanceof MissingRecord || error instanceof MissingSnapshot)) throw error;
      const options = { modal: true, detail: plainText(error.message) };
      const answer = await vscode.window.showWarningMessage('The files cannot be rewound.', options, CONVERSATION_ONLY);
      return answer ? 'conversation' : undefined;
    }
    if (typeof plan !== 'object') return plan;
    void this.showConflicts(await this.undo.apply(plan, { to, despiteConflicts: true }));
    return 'done';
  }

  private async planOf(request: UndoRequest): Promise<UndoReport | undefined> {
    const plan = await this.undo.preview(request);
    return plan?.resumed ? undefined : plan;
  }

  private async confirm(
    plan: UndoReport,
    request: UndoRequest,
    verb: string,
    question: string,
  ): Promise<UndoReport | 'conversation' | undefined> {
    const buttons = [
      verb,
      ...(plan.steps.length > 0 ? [PREVIEW] : []),
      ...(plan.doubtful.length > 0 ? [CHOOSE] : []),
      ...(plan.kept.length > 0 ? [INCLUDE_KEPT] : []),
      ...(verb === 'Rewind' ? [CONVERSATION_ONLY] : []),
    ];
    const answer = await vscode.window.showInformationMessage(
      question,
      { modal: true, detail: this.detailOf(plan) },
      ...buttons,
    );
    if (answer === PREVIEW) return this.confirmBesideDiff(plan, verb, question);
    if (answer === CONVERSATION_ONLY) return 'conversation';
    if (answer !== CHOOSE && answer !== INCLUDE_KEPT) return answer ? plan : undefined;
    const earlier = Array.isArray(request.also) ? request.also : [];
    const wider: UndoRequest = {
      ...request,
      ...(request.kind === 'turn' && { turn: plan.turn }),
      ...(answer === CHOOSE ? { also: [...earlier, ...(await this.chooseDoubtful(plan))] } : { alsoKept: true }),
    };
    return this.confirm((await this.planOf(wider)) ?? plan, wider, verb, question);
  }

  /** A dialog would cover the diff, so the question moves to a notification. */
  private async confirmBesideDiff(plan: UndoReport, verb: string, question: string): Promise<UndoReport | undefined> {
    const title = `${verb} preview`;
    await this.diffs.show(title, await this.undo.compare(plan, 'steps'), { asList: true });
    const answer = await vscode.window.showInformationMessage(question, verb, 'Cancel');
    await this.diffs.close(title);
    return answer === verb ? plan : undefined;
  }

  private async chooseDoubtful(plan: UndoReport): Promise<string[]> {
    const items = plan.doubtful.map(({ path, name, reason }) => ({
      path,
      label: plainText(name),
      description: reason,
    }));
    const title = "Which of these changes were the agent's, and should be undone?";
    return (await vscode.window.showQuickPick(items, { title, canPickMany: true }))?.map(({ path }) => path) ?? [];
  }

  private detailOf({ steps, conflicts, doubtful, uncovered, kept, absent }: UndoReport): string {
    const withReason = ({ name, reason }: FileNote) => `${name}: ${reason}`;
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
        steps.map(({ kind, name }) => `${STEP_WORDS[kind]} ${name}`),
      ),
      ...section('In conflict, and left untouched:', conflicts.map(withReason)),
      ...section("The agent's change is not in these, and can be undone if it comes back:", absent.map(withReason)),
      ...section("Left, as they may not be the agent's:", doubtful.map(withReason)),
      ...section('What you kept stays, in:', kept),
      ...section('Not covered:', uncovered.map(withReason)),
    ].join('\n\n');
  }

  private async showConflicts(report: UndoReport): Promise<void> {
    const { conflicts } = report;
    const [first] = conflicts;
    if (!first) return;
    const verb = conflicts.length > 2 ? 'were' : 'was';
    const others = conflicts.length > 1 ? ` So ${verb} ${counted(conflicts.length - 1, 'other file')}.` : '';
    const message = plainText(`${first.name} was left untouched: ${first.reason}.${others}`);
    const answer = await vscode.window.showWarningMessage(message, 'Show Conflicts', 'Keep Mine');
    if (answer === 'Keep Mine') await this.undo.skip(report).catch((error) => say(plainText(messageOf(error))));
    else if (answer)
      await this.diffs.show('Conflicts (recorded ↔ yours)', await this.undo.compare(report, 'conflicts'));
  }

  private offerToSkip(error: unknown, request: UndoRequest): 'missing' {
    if (!(error instanceof MissingSnapshot)) throw error;
    void vscode.window
      .showErrorMessage(plainText(error.message), 'Skip These Changes')
      .then((answer) => answer && this.undo.skip(request));
    return 'missing';
  }
}

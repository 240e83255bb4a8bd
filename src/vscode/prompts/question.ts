import * as vscode from 'vscode';
import type { Question, QuestionAnswer, QuestionRequest } from '../../protocol/requests';
import { plainText } from '../ui';
import { askerOf, type NativePrompt } from './native-prompt';

const OTHER = '$(edit) Type another answer…';

type Row = vscode.QuickPickItem & { answer?: string };

/** A notification comes first, since a quick pick that opened by itself would catch what the user is typing. */
export async function notifyQuestion(
  request: QuestionRequest,
  prompt: NativePrompt,
): Promise<QuestionAnswer | undefined> {
  const text = `${askerOf(request, prompt)} asks: ${request.questions.map(({ question }) => question).join(' ')}`;
  const choice = await vscode.window.showInformationMessage(plainText(text), 'Answer…', 'Dismiss', 'Show in Chat');
  const isStray = !!choice && prompt.isStrayClick(choice);
  if (!choice || prompt.settled.isCancellationRequested) return undefined;
  if (isStray) return notifyQuestion(request, prompt);
  if (choice === 'Dismiss') return { kind: 'dismiss' };
  if (choice === 'Show in Chat') return void prompt.showInChat();
  return pickAnswers(request, prompt.settled);
}

export async function pickAnswers(
  { questions }: QuestionRequest,
  settled: vscode.CancellationToken,
): Promise<QuestionAnswer | undefined> {
  const answers: string[][] = [];
  for (const [index, question] of questions.entries()) {
    const progress = questions.length > 1 ? ` (${index + 1} of ${questions.length})` : '';
    const answer = await pickAnswer(question, plainText(question.question + progress), settled);
    if (!answer) return undefined;
    answers.push(answer);
  }
  return { kind: 'answers', answers };
}

async function pickAnswer(
  question: Question,
  title: string,
  settled: vscode.CancellationToken,
): Promise<string[] | undefined> {
  const entered = await pickRows(question, title, settled);
  if (!entered) return undefined;
  const labels = entered.rows.flatMap(({ answer }) => answer ?? []);
  const wantsOwn = labels.length < entered.rows.length;
  // Text that was typed only to filter the rows is not an answer.
  const isFilter = labels.some((label) => label.toLowerCase().includes(entered.typed.toLowerCase()));
  if (entered.typed && (wantsOwn || !isFilter)) return [...labels, entered.typed];
  if (!wantsOwn) return labels;
  const validateInput = (text: string) =>
    text.trim() || labels.length > 0 ? undefined : 'Type an answer, or press Escape.';
  const options = { title, placeHolder: 'Your answer', ignoreFocusOut: true, validateInput };
  const typed = await vscode.window.showInputBox(options, settled);
  return typed === undefined ? undefined : [...labels, typed.trim()].filter(Boolean);
}

function pickRows({ options, multiple = false }: Question, title: string, settled: vscode.CancellationToken) {
  const { promise, resolve } = Promise.withResolvers<{ rows: readonly Row[]; typed: string } | undefined>();
  const pick = vscode.window.createQuickPick<Row>();
  const rows = options.map(({ label, description }) => ({
    label: plainText(label),
    detail: plainText(description),
    answer: label,
  }));
  // The row for free text stays last in the list, so that a pick which crosses an update still means the same row.
  const listWith = (typed: string) => {
    const isOwn = typed && !options.some(({ label }) => label.toLowerCase() === typed.toLowerCase());
    const own = isOwn ? { label: plainText(typed), description: 'your own answer' } : { label: OTHER };
    pick.items = [...rows, { ...own, alwaysShow: true }];
  };
  Object.assign(pick, { title, canSelectMany: multiple, ignoreFocusOut: true, placeholder: 'Pick, or type an answer' });
  listWith('');
  if (!multiple) pick.onDidChangeValue((value) => listWith(value.trim()));
  pick.onDidAccept(() => {
    const entered = {
      rows: pick.selectedItems.length > 0 ? pick.selectedItems : pick.activeItems,
      typed: pick.value.trim(),
    };
    if (entered.rows.length === 0 && !entered.typed) return;
    resolve(entered);
    pick.hide();
  });
  const cancelling = settled.onCancellationRequested(() => pick.hide());
  pick.onDidHide(() => {
    resolve(undefined);
    cancelling.dispose();
    pick.dispose();
  });
  pick.show();
  return promise;
}

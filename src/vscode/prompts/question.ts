import * as vscode from 'vscode';
import type { Question, QuestionAnswer, QuestionRequest } from '../../protocol/requests';
import { plainText } from '../plain-text';
import { askerOf, type NativePrompt } from './native-prompt';

/** A notification comes first, since a quick pick that opened by itself would catch what the user is typing. */
export async function notifyQuestion(
  request: QuestionRequest,
  prompt: NativePrompt,
): Promise<QuestionAnswer | undefined> {
  const text = `${askerOf(request, prompt)} asks: ${request.questions.map(({ question }) => question).join(' ')}`;
  const choice = await vscode.window.showInformationMessage(plainText(text), 'Answer…', 'Dismiss', 'Show in Chat');
  if (!choice || prompt.settled.isCancellationRequested) return undefined;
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
  { options, multiple }: Question,
  title: string,
  settled: vscode.CancellationToken,
): Promise<string[] | undefined> {
  const items: (vscode.QuickPickItem & { answer?: string })[] = [
    ...options.map(({ label, description }) => ({
      label: plainText(label),
      detail: plainText(description),
      answer: label,
    })),
    { label: '$(edit) Type another answer…', alwaysShow: true },
  ];
  const picked = await vscode.window.showQuickPick(
    items,
    { title, canPickMany: multiple, ignoreFocusOut: true },
    settled,
  );
  if (!picked) return undefined;
  const chosen = [picked].flat();
  const labels = chosen.flatMap(({ answer }) => answer ?? []);
  if (labels.length === chosen.length) return labels;
  const typed = await vscode.window.showInputBox({ title, placeHolder: 'Your answer', ignoreFocusOut: true }, settled);
  return typed === undefined ? undefined : [...labels, typed];
}

import * as vscode from 'vscode';
import type { ListedModel } from '../../engine';
import { plainText } from '../ui';

const SET_UP_TITLE = 'Reins: Set Up Model';

const CHECK_LIMIT = 180_000;
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 0 });

export function modelItem({ id, name, limit, cost }: ListedModel): vscode.QuickPickItem {
  const window = limit?.context ?? limit?.input;
  const facts = [
    name !== id && name,
    window && `${compact.format(window)} tokens`,
    cost && `$${cost.input} in, $${cost.output} out per million`,
  ];
  return { label: plainText(id), description: plainText(facts.filter(Boolean).join(' · ')) };
}

/** Shows a busy quick pick during the work. Escape cancels it, and the result is then undefined. */
export async function whileWaiting<T>(what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  const box = Object.assign(vscode.window.createQuickPick(), {
    title: SET_UP_TITLE,
    placeholder: what,
    busy: true,
    ignoreFocusOut: true,
  });
  const cancel = new AbortController();
  const cancelled = new Promise<undefined>((resolve) => box.onDidHide(() => resolve(undefined)));
  box.show();
  try {
    return await Promise.race([work(AbortSignal.any([cancel.signal, AbortSignal.timeout(CHECK_LIMIT)])), cancelled]);
  } finally {
    cancel.abort();
    box.dispose();
  }
}

export async function askFor(options: vscode.InputBoxOptions): Promise<string | undefined> {
  // People leave the window to fetch a key or a URL.
  return (await vscode.window.showInputBox({ title: SET_UP_TITLE, ignoreFocusOut: true, ...options }))?.trim();
}

export function pickFrom<Item extends vscode.QuickPickItem>(items: Item[] | Promise<Item[]>, placeHolder: string) {
  return vscode.window.showQuickPick(items, {
    title: SET_UP_TITLE,
    placeHolder,
    ignoreFocusOut: true,
    matchOnDescription: true,
  });
}

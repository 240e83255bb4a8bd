import * as vscode from 'vscode';
import { showInvisibles } from '../protocol/explain';

/**
 * Makes text from a model, a file or a user safe for a notification or a quick pick, which would otherwise
 * turn `[label](command:…)` into a link and `$(name)` into an icon, and would join lines.
 */
export function plainText(text: string): string {
  return showInvisibles(text).replaceAll('\n', ' ⏎ ').replaceAll('](', ']\u200B(').replaceAll('$(', '$\u200B(');
}

export const say = (message: string) => void vscode.window.showInformationMessage(message);

/** Runs the command if the user clicks the notification's button. */
export function onClick(notification: Thenable<unknown>, command: string, ...args: unknown[]): void {
  void notification.then((button) => button && vscode.commands.executeCommand(command, ...args));
}

/** The line counts from 1. */
export const startOfLine = (line = 1) => new vscode.Range(line - 1, 0, line - 1, 0);

/** Shows a quick pick until it is accepted or dismissed, and then disposes of it. */
export function pickedItems<Item extends vscode.QuickPickItem>(picker: vscode.QuickPick<Item>) {
  picker.show();
  return new Promise<readonly Item[] | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}

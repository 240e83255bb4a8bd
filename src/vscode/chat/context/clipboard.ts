import * as vscode from 'vscode';

/**
 * Runs a copy command and returns what it copied, then restores the clipboard's text. An image survives if nothing is
 * copied.
 */
export async function textCopiedBy(command: string): Promise<string> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  if (before) await clipboard.writeText('');
  let copied = '';
  try {
    await vscode.commands.executeCommand(command);
    copied = await clipboard.readText();
    return copied;
  } finally {
    if (before || copied) await clipboard.writeText(before);
  }
}

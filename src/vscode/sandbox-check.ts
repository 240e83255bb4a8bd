import { access } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import * as vscode from 'vscode';

/** The context key that decides which of its two sandbox steps the walkthrough shows. */
export const SANDBOX_MISSING = 'reins.sandboxMissing';

/** A first guess, cheap enough for activation. Turning the sandbox on really tries it, and corrects this. */
export async function checkForSandbox(): Promise<void> {
  const folders = process.platform === 'linux' ? (process.env.PATH ?? '').split(delimiter) : [];
  const found = Promise.any(folders.map((folder) => access(join(folder, 'bwrap'))));
  const isMissing = await found.then(
    () => false,
    () => process.platform !== 'darwin',
  );
  await vscode.commands.executeCommand('setContext', SANDBOX_MISSING, isMissing);
}

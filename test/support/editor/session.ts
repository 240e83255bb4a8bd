import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { writeTree } from '../scratch';
import { startModel } from '../scripted-model';
import { afterTest, app, workspaceRoot } from './suite';

/** A session of the running extension on a scripted model. `config` is added to the user's until the test ends. */
export async function scriptedSession(config = {}, provider = {}) {
  const model = await startModel();
  const { sessions } = await app();
  const home = process.env.XDG_CONFIG_HOME ?? '';
  const file = join(home, 'reins/reins.json');
  const earlier = existsSync(file) ? readFileSync(file) : '{}';
  writeTree(home, { 'reins/reins.json': { ...model.config(provider), ...config } });
  const session = await sessions.create({ root: workspaceRoot });
  afterTest(async () => {
    await sessions.delete(session.id);
    model.close();
    writeFileSync(file, earlier);
    while (vscode.window.activeTextEditor)
      await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  });
  return { model, session };
}

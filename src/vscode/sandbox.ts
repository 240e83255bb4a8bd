import * as vscode from 'vscode';
import type { ConfigApi, Session } from '../engine';
import type { Feature } from './feature';
import type { Sessions } from './sessions';
import { plainText } from './ui';

const SETTINGS = 'Open Settings';
const STATELESS = 'Use Stateless Shell';

export function sandboxFeature({ sessions }: { sessions: Sessions }): Feature {
  const { config } = sessions.engine;
  return { commands: { 'reins.enableSandbox': async (argument) => enable(await sessions.named(argument), config) } };
}

async function enable(session: Session, config: ConfigApi): Promise<void> {
  // An enabled sandbox that cannot start makes every command ask, so it is tried first.
  const cause = await session.trySandbox();
  if (cause) return void vscode.window.showErrorMessage(plainText(`The sandbox was not enabled: ${cause}`));
  const settings = vscode.workspace.getConfiguration('reins');
  const own = settings.inspect<object>('sandbox')?.globalValue;
  await config.writeOwn({ key: 'sandbox' }, () =>
    settings.update('sandbox', { ...own, enabled: true }, vscode.ConfigurationTarget.Global),
  );
  await session.refresh();
  void announce(session);
}

async function announce(session: Session): Promise<void> {
  const choice = await tell(session);
  if (choice === SETTINGS) await vscode.commands.executeCommand('workbench.action.openSettings', 'reins.sandbox');
  if (choice === STATELESS) await session.send({ type: 'choose', choices: { shell: 'stateless' } });
}

function tell({ state }: Session): Thenable<string | undefined> {
  const { kind, sandbox } = state.shell;
  if (sandbox.state === 'on') {
    const message =
      'The sandbox is on. Commands write only to the workspace, reach only the hosts that you allow, and mostly run without asking.';
    return vscode.window.showInformationMessage(message, SETTINGS);
  }
  if (sandbox.state === 'unavailable') {
    return vscode.window.showWarningMessage(plainText(sandbox.reason), kind === 'terminal' ? STATELESS : SETTINGS);
  }
  const message = 'The setting is saved but not in force yet. "Reins: Review Project Config" shows what is waiting.';
  return vscode.window.showWarningMessage(message, SETTINGS);
}

import * as vscode from 'vscode';
import type { Session } from '../engine';
import { APPROVAL_MODES, type ApprovalMode, PACKAGE_REGISTRIES } from '../protocol/permissions';
import type { Feature } from './feature';
import { SANDBOX_MISSING } from './sandbox-check';
import type { Sessions } from './sessions';
import { plainText } from './ui';

const SETTINGS = 'Open Settings';
const STATELESS = 'Use Stateless Shell';
const REGISTRIES = 'Allow Package Registries';
const DISABLE = 'Disable Sandbox';
const MODE = 'reins.approvalMode';

/** The approval picker's choice for this workspace. The editor keeps it, so no file in the project can set it. */
export class WorkspaceMode {
  constructor(private readonly memory: vscode.Memento) {}

  get value(): Exclude<ApprovalMode, 'all'> {
    const stored = this.memory.get(MODE);
    return stored === 'edits' || stored === 'free' ? stored : 'off';
  }

  set(mode: Exclude<ApprovalMode, 'all'>): Thenable<void> {
    return this.memory.update(MODE, mode);
  }
}

interface Parts {
  sessions: Sessions;
  mode: WorkspaceMode;
  ownWrites: Map<string, number>;
}

export function sandboxFeature({ sessions, mode, ownWrites }: Parts): Feature {
  const refreshAll = () => Promise.all(sessions.all().map((session) => session.refresh()));

  async function choose(session: Session, chosen: ApprovalMode): Promise<void> {
    // Accepting everything is never remembered, and leaves the sandbox as it is.
    if (chosen === 'all') return session.send({ type: 'choose', choices: { autoAccept: 'all' } });
    if (chosen === 'free' && !(await canStart(session))) return;
    await mode.set(chosen);
    const autoAccept = chosen === 'off' ? 'off' : 'edits';
    await refreshAll();
    // A session that made a choice of its own follows too, so that none goes on accepting all outside the sandbox.
    for (const other of sessions.all().filter(({ state }) => state.autoAccept !== autoAccept))
      await other.send({ type: 'choose', choices: { autoAccept } });
    if (chosen === 'free') void announce(session);
    else if (chosen === 'edits' && session.state.shell.sandbox.state === 'on') void offerToDisable();
  }

  async function setForUser(enabled: true | undefined): Promise<void> {
    const settings = vscode.workspace.getConfiguration('reins');
    const own = settings.inspect<{ enabled?: boolean }>('sandbox')?.globalValue;
    if (own?.enabled !== enabled) {
      await sessions.engine.config.writeOwn({ key: 'sandbox' }, () =>
        settings.update('sandbox', { ...own, enabled }, vscode.ConfigurationTarget.Global),
      );
    }
    await refreshAll();
  }

  async function enable(session: Session): Promise<void> {
    if (!(await canStart(session))) return;
    await setForUser(true);
    void announce(session);
  }

  async function disable(session: Session): Promise<void> {
    if (mode.value === 'free') await choose(session, 'off');
    await setForUser(undefined);
    if (session.state.shell.sandbox.state === 'off')
      return void vscode.window.showInformationMessage('The sandbox is off. Commands ask as the rules say.');
    void vscode.window.showWarningMessage(
      'The sandbox is still on, because "sandbox.enabled" is set in a config file. "Reins: Doctor" lists those files.',
    );
  }

  const note = (uri: vscode.Uri) => ownWrites.set(uri.fsPath, Date.now());
  return {
    commands: {
      'reins.enableSandbox': async (argument) => enable(await sessions.named(argument)),
      'reins.disableSandbox': async (argument) => disable(await sessions.named(argument)),
      'reins.workFreely': async (argument) => choose(await sessions.named(argument), 'free'),
      async 'reins.chooseApprovals'(argument) {
        const chosen = APPROVAL_MODES.find((known) => known === Object(argument).mode);
        if (chosen) await choose(await sessions.named(argument), chosen);
      },
      async 'reins.openServer'(argument) {
        const { sandbox } = (await sessions.named(argument)).state.shell;
        const port = sandbox.state === 'on' && sandbox.ports?.find((known) => known === Object(argument).port);
        if (port) await vscode.env.openExternal(serverAt(port));
      },
    },
    subscriptions: [
      vscode.workspace.onDidSaveTextDocument(({ uri }) => note(uri)),
      vscode.workspace.onDidCreateFiles(({ files }) => files.map(note)),
      vscode.workspace.onDidRenameFiles(({ files }) => files.map(({ newUri }) => note(newUri))),
      sessions.onEvent(({ event }) => {
        const sandbox = event.type === 'state' ? event.changed.shell?.sandbox : undefined;
        // VS Code does not forward by itself the ports that its own extension host listens on.
        if (sandbox?.state !== 'on' || !vscode.env.remoteName) return;
        for (const port of sandbox.ports ?? []) vscode.env.asExternalUri(serverAt(port)).then(undefined, () => {});
      }),
    ],
  };
}

const serverAt = (port: number) => vscode.Uri.parse(`http://localhost:${port}/`);

/** An enabled sandbox that cannot start makes every command ask, so it is tried first. */
async function canStart(session: Session): Promise<boolean> {
  const cause = await session.trySandbox();
  await vscode.commands.executeCommand('setContext', SANDBOX_MISSING, cause !== undefined);
  if (cause) void vscode.window.showErrorMessage(plainText(`The sandbox was not enabled: ${cause}`));
  return !cause;
}

async function offerToDisable(): Promise<void> {
  const message = 'Your settings keep the sandbox on, so accepting edits is the same as working freely.';
  if (await vscode.window.showInformationMessage(message, DISABLE))
    await vscode.commands.executeCommand('reins.disableSandbox');
}

async function announce(session: Session): Promise<void> {
  const choice = await tell(session);
  if (choice === SETTINGS) await vscode.commands.executeCommand('workbench.action.openSettings', 'reins.sandbox');
  if (choice === STATELESS) await session.send({ type: 'choose', choices: { shell: 'stateless' } });
  if (choice !== REGISTRIES) return;
  session.permissions.grantInWorkspace({ name: 'network', pattern: PACKAGE_REGISTRIES });
  await session.refresh();
}

async function tell({ state, permissions }: Session): Promise<string | undefined> {
  const { kind, sandbox } = state.shell;
  if (sandbox.state === 'on') {
    const message =
      'The sandbox is on. Commands write only to the workspace, ask before they reach a new host, and otherwise mostly run without asking.';
    const { verdict } = await permissions.explain({ name: 'network', subject: PACKAGE_REGISTRIES });
    return vscode.window.showInformationMessage(message, ...(verdict === 'ask' ? [REGISTRIES] : []), SETTINGS);
  }
  if (sandbox.state === 'unavailable') {
    return vscode.window.showWarningMessage(plainText(sandbox.reason), kind === 'terminal' ? STATELESS : SETTINGS);
  }
  const message = 'The setting is saved but not in force yet. "Reins: Review Project Config" shows what is waiting.';
  return vscode.window.showWarningMessage(message, SETTINGS);
}

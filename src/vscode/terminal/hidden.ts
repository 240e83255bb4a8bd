import * as vscode from 'vscode';
import type { HiddenTerminals } from '../../engine';

interface ProfileSetting {
  args?: string[] | string;
  env?: Record<string, string | null>;
}

const SYSTEM = { darwin: 'osx', win32: 'windows' }[String(process.platform)] ?? 'linux';

function profileSetting(): ProfileSetting {
  const settings = vscode.workspace.getConfiguration('terminal.integrated');
  const profiles = settings.get<Record<string, ProfileSetting | null>>(`profiles.${SYSTEM}`);
  // With no profile chosen, VS Code starts a login shell on macOS.
  return profiles?.[settings.get(`defaultProfile.${SYSTEM}`, '')] ?? { args: SYSTEM === 'osx' ? ['-l'] : [] };
}

const open = (options: vscode.TerminalOptions) =>
  vscode.window.createTerminal({ name: 'Environment for Reins', hideFromUser: true, isTransient: true, ...options });

export const hiddenTerminals: HiddenTerminals = {
  defaultProfile() {
    if (!vscode.workspace.isTrusted) return undefined;
    return {
      program: vscode.env.shell,
      args: [profileSetting().args ?? []].flat(),
      hasShellIntegration: vscode.workspace
        .getConfiguration('terminal.integrated')
        .get('shellIntegration.enabled', true),
    };
  },

  typeAtPrompt(line, cwd, env) {
    const terminal = open({ cwd, env: { ...profileSetting().env, ...env } });
    const listener = vscode.window.onDidChangeTerminalShellIntegration((event) => {
      if (event.terminal !== terminal) return;
      listener.dispose();
      terminal.sendText(line);
    });
    return () => vscode.Disposable.from(listener, terminal).dispose();
  },

  run(shellPath, shellArgs, cwd, env) {
    const terminal = open({ shellPath, shellArgs, cwd, env: { ...profileSetting().env, ...env } });
    return () => terminal.dispose();
  },
};

import * as vscode from 'vscode';
import type { TerminalShellFactory } from '../../core/shell/shell';
import { LiveShell } from './live-shell';
import { PersistentShell } from './persistent-shell';
import { editorPty } from './pty';
import { TerminalView } from './view';

/** Always bash, whatever the person's own shell: the permission rules read a line as bash does. */
const PROGRAM = 'bash';

export const terminalShell: TerminalShellFactory = ({ root, hiddenVariables, changed }) => {
  const hidden = new Set([...hiddenVariables, 'ELECTRON_RUN_AS_NODE']);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !hidden.has(name)));
  return new PersistentShell({
    root,
    program: PROGRAM,
    env,
    changed,
    open() {
      if (process.platform === 'win32') throw new Error('the Reins terminal runs on Linux and macOS only');
      const shell = new LiveShell(editorPty(vscode.env.appRoot), { program: PROGRAM, folder: root, env });
      return { shell, view: new TerminalView(shell) };
    },
  });
};

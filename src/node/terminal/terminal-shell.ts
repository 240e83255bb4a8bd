import * as vscode from 'vscode';
import type { TerminalShellFactory } from '../../core/shell/shell';
import { TerminalView } from '../../vscode/terminal/view';
import { nodeDisk } from '../disk';
import { findShell } from '../shell/programs';
import { LiveShell } from './live-shell';
import { PersistentShell } from './persistent-shell';
import { editorPty } from './pty';

export const terminalShell: TerminalShellFactory = ({ root, hiddenVariables, changed }) => {
  const hidden = new Set([...hiddenVariables, 'ELECTRON_RUN_AS_NODE']);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !hidden.has(name)));
  const { program } = findShell({ env, platform: process.platform, roots: [root] }, nodeDisk);
  return new PersistentShell({
    root,
    program,
    env,
    changed,
    open() {
      if (process.platform === 'win32') throw new Error('the Reins terminal runs on Linux and macOS only');
      if (!program.endsWith('bash')) throw new Error('it needs bash, which is not installed');
      const shell = new LiveShell(editorPty(vscode.env.appRoot), { program, folder: root, env });
      return { shell, view: new TerminalView(shell) };
    },
  });
};

import type { TerminalShellFactory } from '../../core/shell/shell';
import { nodeDisk } from '../disk';
import { findShell } from '../shell/programs';
import { LiveShell } from './live-shell';
import { PersistentShell, type ShellView } from './persistent-shell';
import { editorPty } from './pty';

/** The terminal back end, on the pseudo-terminal library of the editor that is installed at `appRoot`. */
export function terminalShell(appRoot: string, show: (shell: LiveShell) => ShellView): TerminalShellFactory {
  return ({ root, hiddenVariables, changed }) => {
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
        const shell = new LiveShell(editorPty(appRoot), { program, folder: root, env });
        return { shell, view: show(shell) };
      },
    });
  };
}

import type { TerminalShellFactory } from '../../core/shell/shell';
import { nodeDisk } from '../disk';
import { findShell } from '../shell/programs';
import type { ShellView } from './job-terminals';
import { LiveShell } from './live-shell';
import { PersistentShell } from './persistent-shell';
import { editorPty } from './pty';

/** The terminal back end, on the pseudo-terminal library of the editor that is installed at `appRoot`. */
export function terminalShell(
  appRoot: string,
  show: (shell: LiveShell, job?: string) => ShellView,
): TerminalShellFactory {
  return ({ root, userShell, changed }) => {
    const { program } = findShell({ env: process.env, platform: process.platform, roots: [root] }, nodeDisk);
    return new PersistentShell({
      root,
      program,
      userShell,
      changed,
      open({ env: { ELECTRON_RUN_AS_NODE: _, ...env }, ...launch }, job) {
        const bash = process.platform === 'win32' ? 'Git Bash' : 'bash';
        if (!/bash(\.exe)?$/.test(program)) throw new Error(`it needs ${bash}, which is not installed`);
        const shell = new LiveShell(editorPty(appRoot), { ...launch, program, env });
        return { shell, view: show(shell, job) };
      },
    });
  };
}

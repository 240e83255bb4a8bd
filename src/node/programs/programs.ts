import type { Programs } from '../../core/base/programs';
import type { Workspace } from '../../core/base/workspace';
import type { ShellInfo } from '../../core/shell/shell';
import { nodeDisk } from '../disk';
import { findProgram } from '../shell/programs';
import type { ProgramRunner } from './runner';

/** `shell` gives the environment of the agent's commands, which has no provider keys. */
export function createPrograms(workspace: Workspace, shell: () => ShellInfo): Programs {
  let runner: Promise<ProgramRunner> | undefined;
  return {
    async run(request) {
      runner ??= import('./runner').then(({ ProgramRunner }) => new ProgramRunner());
      return (await runner).run(request, shell(), workspace.root);
    },
    find: (name) =>
      findProgram(workspace.platform === 'win32' ? `${name}.exe` : name, { ...workspace, env: shell().env }, nodeDisk),
    close: async () => (await runner)?.close(),
  };
}

import type { ConfigSource } from '../../core/base/config';
import type { Programs } from '../../core/base/programs';
import type { Workspace } from '../../core/base/workspace';
import type { ShellInfo } from '../../core/shell/shell';
import { nodeDisk } from '../disk';
import { findProgram } from '../shell/programs';
import type { ProgramRunner } from './runner';

/** `shell` gives the environment of the agent's commands, which has no provider keys. */
export function createPrograms(workspace: Workspace, config: ConfigSource, shell: () => ShellInfo): Programs {
  let runner: Promise<ProgramRunner> | undefined;
  return {
    async run(request) {
      runner ??= import('./runner').then(({ ProgramRunner }) => new ProgramRunner());
      const started = await runner;
      // The program may run the project's code, which the agent wrote, so config is held as during a command.
      const ends = config.commandStarts();
      return started.run(request, shell(), request.folder ?? workspace.root).finally(ends);
    },
    find: (name) =>
      findProgram(workspace.platform === 'win32' ? `${name}.exe` : name, { ...workspace, env: shell().env }, nodeDisk),
    close: async () => (await runner)?.close(),
  };
}

import type { Disk } from '../../core/base/disk';
import type { Environment, Workspace } from '../../core/base/workspace';
import { unattendedVariables } from '../../core/shell/environment';
import type { CommandRequest, RunningCommand, Shell, ShellInfo } from '../../core/shell/shell';
import { type Invocation, invocationOf } from './invocation';
import type { Processes } from './processes';
import { findProgram, findShell, type ShellProgram } from './programs';
import { TempFolder } from './temp-folder';

const WITHOUT_A_TERMINAL = {
  TERM: 'dumb',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  PYTHONUNBUFFERED: '1',
};

/** The first is the editor's own; the others would make a line do something other than it says. */
const NOT_INHERITED = ['ELECTRON_RUN_AS_NODE', 'CDPATH', 'OLDPWD', 'PWD'];

export class StatelessShell implements Shell {
  readonly temp = new TempFolder();
  private program?: ShellProgram;
  private processes?: Processes;

  constructor(
    private readonly workspace: Workspace,
    private readonly disk: Disk,
    private readonly environment: () => Environment,
  ) {}

  info(): ShellInfo {
    this.program ??= findShell(this.workspace, this.disk);
    return { kind: 'stateless', ...this.program, folder: this.workspace.root, env: this.environment() };
  }

  async ready(): Promise<undefined> {
    if (this.processes) return;
    const { Processes } = await import('./processes');
    const mkfifo = this.workspace.platform === 'linux' ? findProgram('mkfifo', this.workspace, this.disk) : undefined;
    this.processes ??= new Processes(this.temp, mkfifo);
  }

  /** `wrap` puts the shell inside another program, as the sandbox does. */
  start(request: CommandRequest, wrap?: (shell: Invocation, folder: string) => Promise<Invocation>): RunningCommand {
    if (!this.processes) throw new Error('The shell was used before it was ready.');
    const { line, workdir: folder = this.workspace.root, takesInput, onOutput } = request;
    const facts = this.info();
    const shell = invocationOf(line, facts, { ...facts.env, PWD: folder }, this.workspace.platform);
    const launchOf = (invocation: Invocation) => ({ ...invocation, folder, takesInput, onOutput });
    return this.processes.start(wrap ? wrap(shell, folder).then(launchOf) : launchOf(shell));
  }

  async close(): Promise<void> {
    await this.processes?.close();
    this.temp.remove();
  }
}

export function commandEnvironment(env: Environment, platform: NodeJS.Platform): Environment {
  // VS Code's helper would wait for a password in an input box.
  const dropped = new Set([...NOT_INHERITED, env.VSCODE_GIT_ASKPASS_MAIN && 'GIT_ASKPASS']);
  return {
    ...(platform === 'win32' && { PYTHONIOENCODING: 'utf-8', LANG: 'C.UTF-8' }),
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.has(name))),
    ...unattendedVariables,
    ...WITHOUT_A_TERMINAL,
  };
}

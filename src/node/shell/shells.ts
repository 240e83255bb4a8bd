import { mkdirSync } from 'node:fs';
import type { Config } from '../../core/base/config';
import type { Disk } from '../../core/base/disk';
import { type Environment, outputFolder } from '../../core/base/workspace';
import { BackEnds } from '../../core/shell/back-ends';
import { Jobs } from '../../core/shell/jobs';
import { CommandOutput } from '../../core/shell/output';
import type { TerminalShellFactory } from '../../core/shell/shell';
import type { Shells } from '../../core/shell/shells';
import type { Entry, ShellKind } from '../../protocol/entries';
import type { SandboxStatus } from '../../protocol/events';
import { type SandboxHost, SandboxSwitch } from '../sandbox/switch';
import { openOutputFile } from './output-files';
import { type EnvironmentSources, SessionEnvironment } from './session-environment';
import { commandEnvironment, StatelessShell } from './stateless';

interface ShellServices extends EnvironmentSources {
  disk: Disk;
  terminal?: TerminalShellFactory;
  sandboxHost?: SandboxHost;
  history?(): readonly Entry[];
}

const NO_SANDBOX_IN_TERMINAL =
  'The sandbox is enabled, but it cannot confine the terminal. Switch to the stateless shell to use it.';

export function createShells(services: ShellServices): Shells {
  const { workspace, config, disk, secrets, terminal } = services;
  const listeners: (() => void)[] = [];
  const changed = () => {
    for (const listener of listeners) listener();
  };
  const environment = new SessionEnvironment(services);
  const userShell = () => environment.current();
  let env: { of?: Config; value: Environment } | undefined;
  const stateless = new StatelessShell(workspace, disk, () => {
    if (!env || env.of !== config())
      env = { of: config(), value: commandEnvironment(userShell().env, workspace.platform) };
    return env.value;
  });
  const sandbox = new SandboxSwitch({
    workspace,
    disk,
    stateless,
    changed,
    host: services.sandboxHost,
    config: () => config()?.sandbox,
  });
  const jobs = new Jobs(changed);
  const makeTerminal = terminal && (() => terminal({ root: workspace.root, userShell, changed }));
  const isSandboxed = () => sandbox.status().state === 'on';
  const backEnds = new BackEnds(stateless, makeTerminal, changed, services.history, isSandboxed);

  function sandboxStatus(wanted: ShellKind): SandboxStatus {
    const status = sandbox.status();
    if (status.state === 'off' || backEnds.shellFor(wanted) === stateless) return status;
    return { state: 'unavailable', reason: NO_SANDBOX_IN_TERMINAL };
  }

  return {
    stateless,
    jobs,
    info(wanted) {
      environment.prefetch();
      return backEnds.shellFor(wanted).info();
    },
    status(wanted) {
      const shell = backEnds.shellFor(wanted);
      if (shell === stateless) return { kind: 'stateless', sandbox: sandboxStatus(wanted) };
      return { kind: 'terminal', host: shell.info().host, sandbox: sandboxStatus(wanted) };
    },
    async checkSandbox(wanted) {
      if (sandboxStatus(wanted).state === 'on') await sandbox.check();
      return sandboxStatus(wanted);
    },
    trySandbox: () => sandbox.check(),
    offersSandbox: () => sandbox.couldBeOffered(),
    confine: (policy) => sandbox.confine(policy),
    async open(wanted, call) {
      await environment.ready(call.signal);
      // Computed again, so that a key which came into use since the last command is hidden too.
      env = undefined;
      makeScratchFolder(workspace.scratch);
      const { shell, notice } = await backEnds.open(wanted, call);
      return { shell, notice: [environment.takeNotice(), notice].filter(Boolean).join(' ') || undefined };
    },
    retryTerminal: () => backEnds.retryTerminal(),
    newOutput: () =>
      new CommandOutput({
        openFile: () => openOutputFile(outputFolder(workspace)),
        redact: (text) => secrets?.redact(text) ?? text,
      }),
    runningJobs: () => jobs.statuses(),
    showJob: (id) =>
      jobs
        .running()
        .find((job) => job.id === id)
        ?.execution.command.reveal?.(),
    async stopJob(id) {
      const job = jobs.running().find((other) => other.id === id);
      await job?.execution.stop('user');
    },
    onChange: (listener) => void listeners.push(listener),
    close: () => backEnds.close().finally(() => sandbox.close()),
  };
}

/** Makes the folder before a command redirects into it. Where it cannot be made, that command's own error says so. */
function makeScratchFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {}
}

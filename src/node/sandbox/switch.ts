import type { SandboxConfig } from '../../core/base/config';
import type { Disk } from '../../core/base/disk';
import { messageOf } from '../../core/base/errors';
import type { Workspace } from '../../core/base/workspace';
import type { Policy } from '../../core/permissions/decision';
import type { Confinement } from '../../core/shell/shell';
import type { SandboxStatus } from '../../protocol/events';
import { findProgram } from '../shell/programs';
import type { StatelessShell } from '../shell/stateless';
import type { SandboxPrograms } from './confined-command';
import type { Sandbox } from './sandbox';

const SEATBELT = '/usr/bin/sandbox-exec';
const NSENTER = '/usr/bin/nsenter';

/** What an editor adds to the sandbox's config. */
export interface SandboxHost {
  /** The person, or the config of another folder, turned the sandbox on for this workspace. */
  isChosen(): boolean;
  /** When the person or a file tool last wrote each path. No command is blamed for those files. */
  ownWrites: Map<string, number>;
}

interface Inputs {
  host?: SandboxHost;
  workspace: Workspace;
  disk: Disk;
  stateless: StatelessShell;
  config(): SandboxConfig | undefined;
  changed(): void;
}

/** Knows whether the sandbox is on and can work, and loads it only once it is needed. */
export class SandboxSwitch {
  private sandbox?: Sandbox;
  /** Why the last attempt to use it failed. */
  private failure?: string;

  constructor(private readonly inputs: Inputs) {}

  status(): SandboxStatus {
    const config = this.inputs.config();
    if (!config || !this.isEnabled(config)) return { state: 'off' };
    const found = this.programs(config);
    const cause = typeof found === 'string' ? found : this.failure;
    if (cause) return { state: 'unavailable', reason: cannotStart(cause) };
    const ports = this.sandbox?.ports ?? [];
    return ports.length > 0 ? { state: 'on', ports } : { state: 'on' };
  }

  couldBeOffered(): boolean {
    const config = this.inputs.config();
    return (
      config !== undefined && !this.isEnabled(config) && !this.failure && typeof this.programs(config) !== 'string'
    );
  }

  /** Resolves with the cause where it cannot start. */
  async check(): Promise<string | undefined> {
    await this.attempt(async () => {});
    return this.failure;
  }

  confine(policy: Policy): Promise<Confinement | { unavailable: string }> {
    return this.attempt((sandbox, config, programs) => sandbox.confine(policy, config, programs));
  }

  async close(): Promise<void> {
    await this.sandbox?.close();
  }

  private isEnabled({ enabled }: SandboxConfig): boolean {
    return enabled || this.inputs.host?.isChosen() === true;
  }

  private async attempt<T>(use: (sandbox: Sandbox, config: SandboxConfig, programs: SandboxPrograms) => Promise<T>) {
    const before = this.failure;
    try {
      const config = this.inputs.config();
      if (!config) throw new Error('the config cannot be read.');
      const programs = this.programs(config);
      if (typeof programs === 'string') throw new Error(programs);
      const { Sandbox } = await import('./sandbox');
      const { workspace, disk, stateless: shell, host, changed } = this.inputs;
      this.sandbox ??= new Sandbox({ workspace, disk, shell, ownWrites: host?.ownWrites }, changed);
      await this.sandbox.probe(programs);
      const result = await use(this.sandbox, config, programs);
      this.failure = undefined;
      return result;
    } catch (error) {
      this.failure = messageOf(error);
      return { unavailable: cannotStart(this.failure) };
    } finally {
      if (this.failure !== before) this.inputs.changed();
    }
  }

  /** The programs that the sandbox needs, or a message that says what is missing. */
  private programs({ writablePaths }: SandboxConfig): SandboxPrograms | string {
    const { workspace, disk } = this.inputs;
    if (workspace.platform === 'darwin') return disk.info(SEATBELT) ? { jail: SEATBELT } : `${SEATBELT} is missing.`;
    if (workspace.platform !== 'linux') return 'it works on Linux and macOS only. On Windows, open the folder in WSL.';
    const machine = { ...workspace, roots: [...workspace.roots, ...writablePaths] };
    const jail = findProgram('bwrap', machine, disk);
    if (!jail) return 'bubblewrap (bwrap) is not on PATH. Install the bubblewrap package.';
    const nsenter = disk.info(NSENTER) ? NSENTER : findProgram('nsenter', machine, disk);
    return nsenter ? { jail, nsenter } : 'nsenter is not on PATH. Install the util-linux package.';
  }
}

const cannotStart = (cause: string) => `The sandbox is enabled but cannot start: ${cause}`;

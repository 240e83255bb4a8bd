import { execa } from 'execa';
import type { SandboxConfig } from '../../core/base/config';
import { messageOf } from '../../core/base/errors';
import { oneLine } from '../../core/base/strings';
import type { Policy } from '../../core/permissions/decision';
import type { Confinement } from '../../core/shell/shell';
import { PACKAGE_REGISTRIES } from '../../protocol/permissions';
import { bubblewrapArguments } from './bubblewrap';
import { ConfinedCommand, type SandboxPrograms, type SandboxSession } from './confined-command';
import { Layout } from './layout';
import { MountPlanner } from './mount-planner';
import { SessionNetwork } from './network/session-network';
import { seatbeltArguments } from './seatbelt';
import { cacheFolders } from './variables';

/**
 * Runs commands under bubblewrap or sandbox-exec. The sandbox-runtime package is not used because it has one config for
 * a whole process, while each agent here has its own rules, and because it skips write globs on Linux.
 */
export class Sandbox {
  private readonly session: SandboxSession;
  private readonly running = new Set<Promise<unknown>>();
  private probed?: string;

  constructor(given: Omit<SandboxSession, 'planner' | 'network'>, portsChanged: () => void) {
    const planner = new MountPlanner(given.workspace, given.disk);
    this.session = { ...given, planner, network: new SessionNetwork(portsChanged) };
  }

  /** Where this machine reaches the servers of the session's jobs. */
  get ports(): number[] {
    return this.session.network.localhost?.ports ?? [];
  }

  /** Tries an empty command, since containers and hardened kernels can refuse the namespaces that it needs. */
  async probe({ jail, nsenter }: SandboxPrograms): Promise<void> {
    if (this.probed === jail) return;
    const nothing = { file: '/bin/sh', args: ['-c', ':'], env: {} };
    const options = { cwd: '/', stdin: 'ignore', extendEnv: false, reject: false, timeout: 10_000 } as const;
    try {
      const entry = nsenter && (await this.session.network.open(jail)).namespace.entry;
      const { failed, stderr } = await (entry
        ? execa(nsenter, [...entry, jail, ...bubblewrapArguments(nothing, new Layout(), '/')], options)
        : execa(jail, seatbeltArguments(nothing, new Layout()), options));
      if (failed) throw new Error(oneLine(stderr ?? '', 200) || 'without a message');
    } catch (error) {
      const hint = nsenter ? ' It needs user namespaces, which this system may have turned off.' : '';
      throw new Error(`${jail} failed (${messageOf(error)}).${hint}`);
    }
    this.probed = jail;
  }

  async confine(policy: Policy, given: SandboxConfig, programs: SandboxPrograms): Promise<Confinement> {
    const { planner, network, workspace } = this.session;
    const hasRegistries =
      given.allowedHosts.includes(PACKAGE_REGISTRIES) ||
      (await policy.decide([{ kind: 'connection', host: PACKAGE_REGISTRIES }])).verdict === 'allow';
    const config = {
      ...given,
      writablePaths: [...given.writablePaths, ...(hasRegistries ? cacheFolders(workspace) : [])],
    };
    const command = new ConfinedCommand(this.session, { policy, config, programs }, await planner.plan(policy, config));
    return {
      readOnly: policy.readOnly,
      start: (request) => {
        const started = command.start(request);
        this.running.add(started.ended);
        void started.ended.then(() => this.running.delete(started.ended));
        return started;
      },
      explain: (output, failed) => command.explain(output, failed),
      portOutside: (port) => (programs.nsenter ? network.localhost?.portOutside(port) : port),
      takeNews: () => network.localhost?.takeNews(),
    };
  }

  /** Call it once the commands have been stopped. It waits until what they left behind has been inspected. */
  async close(): Promise<void> {
    await Promise.all(this.running);
    this.session.planner.close();
    await this.session.network.close();
  }
}

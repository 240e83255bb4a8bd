import { join } from 'node:path';
import { execa } from 'execa';
import type { SandboxConfig } from '../../core/base/config';
import type { Disk } from '../../core/base/disk';
import { oneLine } from '../../core/base/strings';
import type { Environment, Workspace } from '../../core/base/workspace';
import type { Policy } from '../../core/permissions/decision';
import type { CommandEnd, CommandRequest, Confinement, RunningCommand } from '../../core/shell/shell';
import type { Invocation } from '../shell/invocation';
import type { StatelessShell } from '../shell/stateless';
import { bubblewrapArguments, ISOLATION, OWN_DEVICES, RELAY_PORT, socketZones } from './bubblewrap';
import { explainOutput } from './explain';
import { type Address, addressOf } from './hosts';
import { Layout } from './layout';
import { extraFolders, MountPlanner } from './mount-planner';
import type { HostProxy } from './proxy';
import { retrying } from './retry';
import { seatbeltArguments } from './seatbelt';

/** A layout older than this, as after a wait for approval, is planned again before the command starts. */
const FRESH_MS = 250;
const MOST_NAMED = 5;

export interface SandboxPrograms {
  /** The path of bubblewrap or sandbox-exec. */
  jail: string;
  socat?: string;
}

interface CallState {
  config: SandboxConfig;
  programs: SandboxPrograms;
  layout: Layout;
  plannedAt: number;
  /** The hosts that were refused since the last explanation. */
  refused: Set<string>;
  /** The socket files that the last start tried to cover. */
  sockets: string[];
  planLayout(options?: { exceptions: boolean }): Promise<Layout>;
}

/**
 * Runs commands under bubblewrap or sandbox-exec. The sandbox-runtime package is not used because it has one config for
 * a whole process, while each agent here has its own rules, and because it skips write globs on Linux.
 */
export class Sandbox {
  private readonly planner: MountPlanner;
  private readonly isMac: boolean;
  private probed?: string;
  private proxies = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly disk: Disk,
    private readonly shell: StatelessShell,
  ) {
    this.planner = new MountPlanner(workspace, disk);
    this.isMac = workspace.platform === 'darwin';
  }

  /** Tries an empty command, since containers and hardened kernels can refuse the namespaces that it needs. */
  async probe({ jail }: SandboxPrograms): Promise<void> {
    if (this.probed === jail) return;
    const nothing = { file: '/bin/sh', args: ['-c', ':'], env: {} };
    const args = this.isMac
      ? seatbeltArguments(nothing, new Layout())
      : [...ISOLATION, ...OWN_DEVICES, nothing.file, ...nothing.args];
    const options = { cwd: '/', stdin: 'ignore', extendEnv: false, reject: false, timeout: 10_000 } as const;
    const { failed, stderr } = await execa(jail, args, options);
    const hint = this.isMac ? '' : ' It needs user namespaces, which this system may have turned off.';
    if (failed) throw new Error(`${jail} failed (${oneLine(stderr ?? '', 200) || 'without a message'}).${hint}`);
    this.probed = jail;
  }

  async confine(policy: Policy, config: SandboxConfig, programs: SandboxPrograms): Promise<Confinement> {
    const planLayout: CallState['planLayout'] = (options) => this.planner.layoutFor(policy, config, options);
    const [layout, plannedAt] = [await planLayout(), performance.now()];
    const call: CallState = { config, programs, planLayout, layout, plannedAt, refused: new Set(), sockets: [] };
    return {
      readOnly: policy.readOnly,
      start: (request) => this.start(request, call),
      takeNews: () => undefined,
      explain(output, failed) {
        const hosts = [...call.refused];
        call.refused.clear();
        if (hosts.length === 0) return explainOutput(output, failed, call.layout, policy.readOnly);
        return `The sandbox stopped a connection to ${hosts.join(', ')}, which allowed_hosts does not cover.`;
      },
    };
  }

  async close(): Promise<void> {}

  private start(request: CommandRequest, call: CallState): RunningCommand {
    let proxy: HostProxy | undefined;
    const wrap = async (shell: Invocation, folder: string) => {
      if (performance.now() - call.plannedAt > FRESH_MS) call.layout = await call.planLayout();
      const allowed = call.config.allowedHosts.flatMap((host) => addressOf(host) ?? []);
      if (allowed.length > 0) proxy ??= await this.openProxy(allowed, call.refused);
      const port = proxy && (proxy.port ?? RELAY_PORT);
      const temp = this.shell.temp.subfolder('tmp');
      const env = { ...shell.env, TMPDIR: temp, TMP: temp, TEMP: temp, ...proxyVariables(port, allowed) };
      return { file: call.programs.jail, args: this.argumentsFor(shell, call, folder, proxy), env };
    };
    // bubblewrap cannot cover a socket that has closed since it was listed.
    const lostSocket = (message: string) => call.sockets.some((path) => message.includes(path));
    const command = retrying((again) => this.shell.start(again, wrap), request, lostSocket);
    const finish = async (end: CommandEnd): Promise<CommandEnd> => {
      proxy?.close();
      const notice = await noticeOfNewProtectedPaths(call);
      // In bubblewrap, all that a command started ends with it.
      return { ...end, notice: end.notice ?? notice, leftovers: this.isMac ? end.leftovers : undefined };
    };
    return { ...command, ended: command.ended.then(finish) };
  }

  private argumentsFor(shell: Invocation, call: CallState, folder: string, proxy?: HostProxy): string[] {
    const { config, programs } = call;
    const temp = this.shell.temp.subfolder('tmp');
    const layout = new Layout(call.layout.zones);
    layout.set({ path: this.shell.temp.path, isFolder: true, access: 'none' });
    layout.set({ path: temp, isFolder: true, access: 'write' });
    const { scratch } = this.workspace;
    const realScratch = this.disk.linkTarget(scratch) === undefined ? this.disk.realPath(scratch) : undefined;
    if (realScratch) layout.set({ path: realScratch, isFolder: true, access: 'write' });
    if (this.isMac) return seatbeltArguments(shell, layout, proxy?.port);
    const exposed = extraFolders(config, this.workspace).flatMap((path) => this.disk.realPath(path) ?? []);
    const zones = socketZones(exposed);
    call.sockets = zones.flatMap(({ path, isFolder }) => (isFolder ? [] : path));
    for (const zone of zones) layout[zone.access === 'none' ? 'tighten' : 'set'](zone);
    const relay = proxy?.socket && programs.socat ? { socket: proxy.socket, socat: programs.socat } : undefined;
    if (relay) layout.set({ path: relay.socket, isFolder: false, access: 'read' });
    return bubblewrapArguments(shell, { layout, folder, relay });
  }

  private async openProxy(allowed: Address[], hosts: Set<string>) {
    const { startProxy } = await import('./proxy');
    const socket = this.isMac ? undefined : join(this.shell.temp.subfolder('net'), String(this.proxies++));
    const refused = (host: string) => hosts.size < MOST_NAMED && hosts.add(oneLine(host, 100));
    return startProxy({ allowed, socket, refused });
  }
}

async function noticeOfNewProtectedPaths({ layout: before, planLayout }: CallState): Promise<string | undefined> {
  const after = await planLayout({ exceptions: false }).catch(() => before);
  const appeared = after.zones.filter(({ path, access }) => access === 'read' && before.accessTo(path) === 'write');
  const paths = appeared.slice(0, MOST_NAMED).map(({ path }) => path);
  if (paths.length === 0) return undefined;
  return `While the command ran, a protected or denied path appeared, which the sandbox cannot prevent: ${paths.join(', ')}. Check what it contains.`;
}

/** Loopback bypasses the proxy, so that a command reaches its own servers, unless allowed_hosts names it. */
function proxyVariables(port: number | undefined, allowed: Address[]): Environment {
  const url = port === undefined ? undefined : `http://127.0.0.1:${port}`;
  const direct = ['localhost', '127.0.0.1', '::1'].filter((name) => !allowed.some((entry) => entry.name === name));
  const variables = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: direct.join(',') };
  const lowerCase = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...variables, ...Object.fromEntries(lowerCase), NODE_USE_ENV_PROXY: url && '1' };
}

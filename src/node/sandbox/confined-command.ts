import { delimiter, join } from 'node:path';
import type { SandboxConfig } from '../../core/base/config';
import type { Disk } from '../../core/base/disk';
import { messageOf, quietly } from '../../core/base/errors';
import type { Workspace } from '../../core/base/workspace';
import type { Policy } from '../../core/permissions/decision';
import type { CommandEnd, CommandRequest, RunningCommand } from '../../core/shell/shell';
import type { Invocation } from '../shell/invocation';
import { findProgram } from '../shell/programs';
import type { StatelessShell } from '../shell/stateless';
import { inspectAftermath } from './aftermath';
import { bubblewrapArguments, socketZones, withOwnTmp } from './bubblewrap';
import { type CommandOutcome, explainOutput, hooksNote } from './explain';
import { watchForRedirects } from './git/repair';
import { writeGitWrapper } from './git/wrapper';
import { isBelow, Layout } from './layout';
import { extraFolders, type MountPlanner, type SandboxPlan } from './mount-planner';
import { Connections } from './network/connections';
import { LOCALHOST } from './network/hosts';
import { serveProxy } from './network/proxy';
import type { SessionNetwork } from './network/session-network';
import { listenOn, portOf } from './network/sockets';
import { retrying } from './retry';
import { seatbeltArguments } from './seatbelt';
import { cacheVariables, proxyVariables } from './variables';

/** A plan older than this, as after a wait for approval, is made again before the command starts. */
const FRESH_MS = 250;

export interface SandboxPrograms {
  /** The path of bubblewrap or sandbox-exec. */
  jail: string;
  /** Only on Linux, where it joins the session's network. */
  nsenter?: string;
}

/** What all of a session's sandboxed commands share. */
export interface SandboxSession {
  workspace: Workspace;
  disk: Disk;
  shell: StatelessShell;
  planner: MountPlanner;
  network: SessionNetwork;
  ownWrites?: Map<string, number>;
}

interface CommandRights {
  policy: Policy;
  config: SandboxConfig;
  programs: SandboxPrograms;
}

/** One command in the sandbox, from its plan to the inspection of what it left behind. */
export class ConfinedCommand {
  private readonly plannedAt = performance.now();
  private request?: CommandRequest;
  private connections?: Connections;
  private proxy?: { port: number; direct: string[] };
  /** The socket files that the last start tried to cover. */
  private sockets: string[] = [];
  private readonly moved: string[] = [];
  private readonly cleanUps: (() => void)[] = [];

  constructor(
    private readonly session: SandboxSession,
    private readonly rights: CommandRights,
    private plan: SandboxPlan,
  ) {}

  start(request: CommandRequest): RunningCommand {
    const { shell, network, workspace } = this.session;
    const started = Date.now();
    const folder = request.workdir ?? workspace.root;
    this.request = request;
    this.cleanUps.push(network.commandStarts());
    const wrap = async (invocation: Invocation) => {
      this.proxy ??= await this.prepare(request, () => void command.stop());
      return this.confined(invocation, folder, this.proxy);
    };
    // bubblewrap cannot cover a socket that has closed since it was listed.
    const lostSocket = (message: string) => this.sockets.some((path) => message.includes(path));
    const outside = { ...request, workdir: this.folderOutside(folder) };
    const command = retrying((again) => shell.start(again, wrap), outside, lostSocket);
    return { ...command, ended: command.ended.then((end) => this.finish(end, started)) };
  }

  explain(output: string, failed: boolean): string | undefined {
    const { line = '', oversight, background = false } = this.request ?? {};
    const outcome: CommandOutcome = {
      line,
      output,
      failed,
      onlyReads: oversight?.onlyReads ?? false,
      isJob: background,
      readOnlyAgent: this.rights.policy.readOnly,
      isMac: !this.rights.programs.nsenter,
      plan: this.plan,
      hidesPort: (port) => this.session.network.localhost?.hides(port) ?? false,
    };
    const notes = [this.connections?.takeNote(), explainOutput(outcome)].filter(Boolean);
    return notes.length === 0 ? undefined : [...notes, hooksNote(outcome)].filter(Boolean).join(' ');
  }

  /** Brings the plan up to date, and opens the command's own proxy, so that each connection has a known source. */
  private async prepare({ background, oversight }: CommandRequest, stop: () => void) {
    const { planner, network, shell } = this.session;
    const { policy, config, programs } = this.rights;
    if (background || performance.now() - this.plannedAt > FRESH_MS)
      this.plan = await planner.plan(policy, config, { isJob: background });
    const localhost = programs.nsenter ? await network.open(programs.jail) : undefined;
    const { allowedHosts } = config;
    const connections = new Connections({ allowedHosts, policy, oversight, localhost, env: shell.info().env });
    this.connections = connections;
    const proxied = (await localhost?.admit(connections.allowed)) ?? connections.allowed.filter(({ port }) => !port);
    const listener = await (localhost?.listen('127.0.0.1', 0) ?? listenOn('127.0.0.1', 0));
    this.cleanUps.push(
      () => connections.end(),
      serveProxy(listener, (authority, scheme) => connections.findUpstream(authority, scheme)),
      watchForRedirects(this.plan.git, this.plan.layout, (what) => {
        this.moved.push(what);
        stop();
      }),
    );
    if (background && localhost) this.cleanUps.push(localhost.jobStarts());
    const direct = LOCALHOST.filter((name) => !proxied.some((entry) => entry.name === name));
    return { port: portOf(listener), direct };
  }

  private async confined(
    shell: Invocation,
    folder: string,
    proxy: { port: number; direct: string[] },
  ): Promise<Invocation> {
    const {
      workspace,
      disk,
      network,
      shell: { temp },
    } = this.session;
    const { config, programs } = this.rights;
    const [tmp, helpers] = [temp.subfolder('tmp'), temp.subfolder('helpers')];
    const layout = new Layout(this.plan.layout.zones);
    layout.set({ path: temp.path, isFolder: true, access: 'none' });
    layout.set({ path: tmp, isFolder: true, access: 'write' });
    layout.set({ path: helpers, isFolder: true, access: 'read' });
    const { scratch } = workspace;
    const realScratch = disk.linkTarget(scratch) === undefined ? disk.realPath(scratch) : undefined;
    if (realScratch) layout.set({ path: realScratch, isFolder: true, access: 'write' });
    const git = findProgram('git', { ...workspace, env: shell.env }, disk);
    if (git) writeGitWrapper(helpers, git);
    const env = {
      ...shell.env,
      ...{
        PATH: `${helpers}${delimiter}${shell.env.PATH ?? '/usr/bin:/bin'}`,
        PWD: folder,
        TMPDIR: tmp,
        TMP: tmp,
        TEMP: tmp,
      },
      ...cacheVariables({ ...workspace, env: shell.env }, layout, tmp),
      ...proxyVariables(proxy.port, proxy.direct, helpers, shell.env),
    };
    if (!programs.nsenter) {
      const listed = this.connections?.allowed.filter(({ name }) => LOCALHOST.includes(name)) ?? [];
      const closedPorts = (await network.portsOfUser())?.filter((port) => !listed.some((entry) => entry.port === port));
      const ports = { proxyPort: proxy.port, closedPorts };
      return { file: programs.jail, args: seatbeltArguments(shell, layout, ports), env };
    }
    const zones = socketZones(extraFolders(config, workspace).flatMap((path) => disk.realPath(path) ?? []));
    this.sockets = zones.flatMap(({ path, isFolder }) => (isFolder ? [] : path));
    for (const zone of zones) layout[zone.access === 'none' ? 'tighten' : 'set'](zone);
    const given = [
      ...workspace.roots,
      workspace.home,
      ...this.plan.git.own,
      ...(shell.env.PATH ?? '').split(delimiter),
    ];
    const needed = [...given, ...workspace.roots.flatMap((root) => disk.realPath(root) ?? [])];
    const args = bubblewrapArguments(shell, withOwnTmp(layout, this.ownTmp, needed), folder);
    const { namespace } = await network.open(programs.jail);
    return { file: programs.nsenter, args: [...namespace.entry, programs.jail, ...args], env };
  }

  private get ownTmp(): string {
    return this.session.shell.temp.subfolder('root-tmp');
  }

  /** Where Reins finds a folder that an earlier command made in the session's /tmp. */
  private folderOutside(folder: string): string {
    if (!this.rights.programs.nsenter || !isBelow(folder, '/tmp') || this.session.disk.info(folder)) return folder;
    const own = quietly(() => join(this.ownTmp, folder.slice('/tmp'.length)));
    return own && this.session.disk.info(own) ? own : folder;
  }

  private async finish(end: CommandEnd, started: number): Promise<CommandEnd> {
    const { planner, workspace, ownWrites = [] } = this.session;
    const { plan, moved, rights } = this;
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
    const own = [...ownWrites].flatMap(([path, time]) => (time >= started ? path : []));
    const ended = { plan, moved, policy: rights.policy, env: workspace.env, ownWrites: own };
    const found = await inspectAftermath(ended, planner).catch(
      (error) => `The sandbox could not check what the command left behind: ${messageOf(error)}`,
    );
    // Nobody may ever read a job's last output.
    if (found && this.request?.background) quietly(() => this.request?.oversight?.tell(found));
    const notice = [end.notice, found].filter(Boolean).join(' ') || undefined;
    // In bubblewrap, all that a command started ends with it.
    return { ...end, notice, leftovers: rights.programs.nsenter ? undefined : end.leftovers };
  }
}

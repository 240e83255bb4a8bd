import { posix } from 'node:path';
import type { Rule } from '../../protocol/permissions';
import { ToolError } from '../base/errors';
import { absolutePath } from '../base/paths';
import { oneLine } from '../base/strings';
import type { RequiredPermission } from '../permissions/decision';
import { hasWildcard } from '../permissions/wildcard';
import type { ToolContext } from '../tool-api/tool';
import { expandAliases } from './aliases';
import type { Confinement, Shell, ShellInfo } from './shell';
import type { Shells } from './shells';

export interface BashInput {
  command: string;
  workdir?: string;
  timeout?: number;
  background?: boolean;
  unsandboxed?: boolean;
}

/** Where and how a command is going to run. It is settled before the command is judged. */
export interface Placement {
  /** The text that runs: the command, with the terminal's aliases expanded. */
  line: string;
  /** The session's shell, which a background command runs beside. */
  shell: Shell;
  /** The state of the session's shell when the call was prepared. */
  found: ShellInfo;
  /** The shell that runs the command, with the command's own folder. */
  info: ShellInfo;
  confinement?: Confinement;
  /** Why the command runs outside a sandbox that is enabled. */
  unconfined?: string;
  /** It was judged as sandboxed because the sandbox was enabled while its approval waited. */
  reliesOnSandbox?: boolean;
  notices: string[];
}

export async function place(input: BashInput, shells: Shells, context: ToolContext): Promise<Placement> {
  if (!input.background) refuseWhileBusy(shells, context);
  const { shell, notice } = await shells.open(context.shell, { ...context, forJob: input.background });
  const found = shell.info();
  if (input.background && found.host) {
    throw new ToolError(
      `Not run: a job would start on this machine, but the terminal is on ${found.host}. Run "nohup COMMAND > LOG 2>&1 &" there instead.`,
    );
  }
  const info = { ...found, folder: folderOf(input, found, context) };
  refuseOverlong(input.command, info.kind === 'stateless' && context.workspace.platform === 'win32');
  const line = await expandAliases(input.command, info.definitions?.aliases);
  const { unavailable, ...sandbox } = await confine(input.unsandboxed === true, shells, context);
  return { line, shell, found, info, ...sandbox, notices: [notice, unavailable].filter((text) => text !== undefined) };
}

/** `sandboxIsOn` is for a waiting approval that is judged anew, since the sandbox may have been enabled meanwhile. */
export function needsOf(input: BashInput, placement: Placement, sandboxIsOn = false): RequiredPermission[] {
  const { line, info, confinement, unconfined } = placement;
  placement.reliesOnSandbox ||= sandboxIsOn && !confinement && !unconfined;
  const sandboxed = confinement !== undefined || placement.reliesOnSandbox;
  const { dialect, folder, host } = info;
  const names = {
    functions: info.definitions?.functions,
    unexpanded: line === input.command ? undefined : input.command,
  };
  const env = info.kind === 'stateless' ? { ...info.env, PWD: folder } : info.env;
  return [
    { kind: 'command', line, ...names, dialect, folder, env, host, sandboxed },
    ...(input.workdir && !host && !sandboxed ? [{ kind: 'place', path: folder } as const] : []),
    ...(unconfined ? [leaveSandbox(line, unconfined)] : []),
  ];
}

export const leaveSandbox = (line: string, reason: string): RequiredPermission => ({
  kind: 'person',
  name: 'leave_sandbox',
  subject: line,
  reason,
});

/** Checks that the terminal has not moved or lost its connection while the approval waited. */
export async function confirmPlace(
  { shell, found }: Placement,
  { signal, reply }: ToolContext,
  forJob?: boolean,
): Promise<void> {
  if (found.kind !== 'terminal') return;
  const trouble = await shell.ready(signal, reply, forJob);
  if (trouble) throw new ToolError(`Not run: the terminal can no longer be used (${trouble.unusable}). Call again.`);
  const now = shell.info();
  const hasMoved = now.folder !== found.folder || now.host !== found.host;
  if (!hasMoved && now.definitions === found.definitions) return;
  if (!hasMoved) throw new ToolError("Not run: the terminal's aliases or functions have changed. Call again.");
  throw new ToolError(
    `Not run: the terminal has moved to ${now.folder} on ${now.host ?? 'this machine'}. Call again if the command still fits there.`,
  );
}

/** The sandbox can be enabled from the very approval that a command waits on, and then holds for that command too. */
export async function confineLate(placement: Placement, shells: Shells, context: ToolContext): Promise<Placement> {
  if (placement.confinement || placement.unconfined) return placement;
  const { confinement, unavailable } = await confine(false, shells, context);
  if (unavailable) throw new ToolError(`Not run. ${unavailable} Call again to ask the user.`);
  if (!confinement && placement.reliesOnSandbox)
    throw new ToolError('Not run: the sandbox was turned off. Call again.');
  return { ...placement, confinement };
}

/**
 * A new process gets the line as one argument, which Linux limits to 128 KB. The limit holds for every shell, since
 * judging a longer line can take seconds.
 */
export function refuseOverlong(line: string, isWindowsArgument = false): void {
  if (Buffer.byteLength(line) < 131_072 && !(isWindowsArgument && line.length >= 32_767)) return;
  throw new ToolError(
    `Not run: the line is too long (the limit is ${isWindowsArgument ? 32 : 128} KB). Write it to a file and run that.`,
  );
}

/** Whether it is worth offering `unsandboxed`. Unattended, only a rule that spells out the command lets it leave. */
export function mayLeaveSandbox({ policy, config, unattended }: ToolContext): boolean {
  if (!policy.offers('leave_sandbox')) return false;
  const allows = ({ name, pattern, action }: Rule) =>
    name === 'leave_sandbox' && action === 'allow' && !hasWildcard(pattern);
  return !unattended || config.rules.some(allows) || policy.ownRules.some(allows);
}

function refuseWhileBusy(shells: Shells, context: ToolContext): void {
  const holder = context.shell === 'terminal' && shells.jobs.running().find((job) => job.holdsTerminal);
  if (!holder) return;
  throw new ToolError(
    `Not run: the terminal is busy with ${holder.id} (${oneLine(holder.command, 80)}). Use the job tool to read it, send it input or stop it.`,
  );
}

function folderOf({ workdir }: BashInput, { folder, host }: ShellInfo, { workspace }: ToolContext): string {
  if (!workdir) return folder;
  if (!host) return absolutePath(workdir, workspace, folder);
  return workdir.startsWith('~') ? workdir : posix.resolve(folder, workdir);
}

async function confine(
  leaves: boolean,
  shells: Shells,
  { shell, policy }: ToolContext,
): Promise<{ confinement?: Confinement; unconfined?: string; unavailable?: string }> {
  const { kind, sandbox } = shells.status(shell);
  if (sandbox.state === 'off') return {};
  if (sandbox.state === 'on' && leaves) return { unconfined: 'The command would run outside the sandbox.' };
  // Try a sandbox that failed before again, since the user may have installed what was missing.
  const hopeless = kind === 'terminal' && sandbox.state === 'unavailable';
  const confinement = hopeless ? { unavailable: sandbox.reason } : await shells.confine(policy);
  if (!('unavailable' in confinement)) return { confinement };
  const { unavailable } = confinement;
  return { unconfined: `The command would run unconfined. ${unavailable}`, unavailable };
}

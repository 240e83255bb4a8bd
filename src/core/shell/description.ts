import { win32 } from 'node:path';
import type { SandboxStatus } from '../../protocol/events';
import type { ShellInfo } from './shell';

export const DEFAULT_TIMEOUT_MS = 120_000;
export const LONGEST_TIMEOUT_MS = 3_600_000;

interface Setting {
  info: Pick<ShellInfo, 'kind' | 'dialect' | 'program'>;
  sandbox: SandboxStatus;
  readOnly: boolean;
  unattended: boolean;
  allowedHosts: readonly string[];
  platform: NodeJS.Platform;
}

/** Leaves out the folder and the host, which change from step to step and are named in results. */
export function describeShell(setting: Setting): string {
  return [
    setting.info.kind === 'terminal' ? terminal(setting) : stateless(setting),
    setting.info.dialect === 'powershell' && 'Write PowerShell, not bash.',
    'Long output is cut to its head and tail and saved to a file, so do not pipe it to head or tail.',
    sandbox(setting),
  ]
    .filter(Boolean)
    .join(' ');
}

function nameOf({ info, platform }: Setting): string {
  const name = win32.basename(info.program, '.exe');
  if (info.dialect === 'powershell') return name === 'pwsh' ? 'PowerShell 7' : 'Windows PowerShell 5.1 (no &&)';
  return platform === 'win32' ? 'Git Bash' : name;
}

const stateless = (setting: Setting) =>
  `Runs a command in ${nameOf(setting)}. Stateless: each call is a new process that starts in the workspace root or workdir, so cd, variables and an activated virtualenv do not carry over. ` +
  'Nor does ssh: use ssh HOST "cd DIR && COMMAND". ' +
  'There is no stdin, pager or editor. At the timeout the command and its children are killed. ' +
  'For servers and watchers set background, not &.';

const terminal = (setting: Setting) =>
  `Runs a command in ${nameOf(setting)}, in a terminal that the user can see and type into. The folder, variables and an activated virtualenv persist between calls. ` +
  'After a lone ssh HOST, calls run on that host until exit, and results name the host; file tools stay local. ' +
  'There is no pager or editor. A command that waits for input or outlasts the timeout becomes a job, and holds the terminal until it ends. ' +
  'For servers and watchers set background: a local job, with the same folder and exported variables.';

function sandbox({ sandbox, readOnly, unattended, allowedHosts, platform }: Setting): string | undefined {
  const otherwise = unattended ? 'is refused' : "needs the user's approval";
  if (sandbox.state === 'off')
    return readOnly ? `A command that is not known only to read, tests and builds included, ${otherwise}.` : undefined;
  if (sandbox.state === 'unavailable') return `Every command ${otherwise}. ${sandbox.reason}`;
  const writes = readOnly
    ? 'the workspace is read-only, so any program may run; write to the scratch folder'
    : "they write only to the workspace (not config files, or git's config and hooks), the scratch folder and $TMPDIR";
  const listed = allowedHosts.length > 0 ? `A host other than ${allowedHosts.join(', ')}` : 'A host';
  const network = `${listed} that the user has not yet allowed ${otherwise}.`;
  const loopback =
    platform === 'linux'
      ? ' Calls share one localhost and a private /tmp, which file tools do not see. Children end with their call.'
      : '';
  return `Commands run in a sandbox: ${writes}; they cannot read secrets. ${network}${loopback}`;
}

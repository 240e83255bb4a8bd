import type { Disk } from '../../core/base/disk';
import { isInside, pathsOf } from '../../core/base/paths';
import type { Environment, Workspace } from '../../core/base/workspace';
import type { ShellInfo } from '../../core/shell/shell';

type Machine = Pick<Workspace, 'env' | 'platform' | 'roots'>;
export type ShellProgram = Pick<ShellInfo, 'dialect' | 'program'>;

/** Looks along PATH, but not in the workspace, where a project or a command could have put anything. */
export function findProgram(name: string, { env, platform, roots }: Machine, disk: Disk): string | undefined {
  const paths = pathsOf(platform);
  return (variable(env, 'PATH') ?? '')
    .split(paths.delimiter)
    .filter((folder) => paths.isAbsolute(folder) && !roots.some((root) => isInside(folder, root, platform)))
    .map((folder) => paths.join(folder, name))
    .find((path) => disk.info(path)?.kind === 'file');
}

/** Always bash where there is one, whatever the user's login shell: it is what models write and rules parse. */
export function findShell(machine: Machine, disk: Disk): ShellProgram {
  if (machine.platform === 'win32') return findWindowsShell(machine, disk);
  const program = findProgram('bash', machine, disk) ?? (disk.info('/bin/bash') ? '/bin/bash' : '/bin/sh');
  return { dialect: 'bash', program };
}

/** The bash.exe on PATH is usually WSL's, which runs on another system, so Git's is found by way of git. */
function findWindowsShell(machine: Machine, disk: Disk): ShellProgram {
  const { join } = pathsOf('win32');
  const below = (name: string, path: string) => {
    const folder = variable(machine.env, name);
    return folder && join(folder, path);
  };
  const git = findProgram('git.exe', machine, disk);
  const bash = [
    git && join(git, '../..'),
    git && join(git, '../../..'),
    below('PROGRAMFILES', 'Git'),
    below('PROGRAMFILES(X86)', 'Git'),
    below('LOCALAPPDATA', 'Programs/Git'),
    below('USERPROFILE', 'scoop/apps/git/current'),
  ]
    .map((folder) => folder && join(folder, 'bin/bash.exe'))
    .find((path) => path && disk.info(path));
  if (bash) return { dialect: 'bash', program: bash };
  const builtIn = below('SYSTEMROOT', 'System32/WindowsPowerShell/v1.0/powershell.exe') ?? 'powershell.exe';
  return { dialect: 'powershell', program: findProgram('pwsh.exe', machine, disk) ?? builtIn };
}

function variable(env: Environment, name: string): string | undefined {
  return env[name] ?? Object.entries(env).find(([other]) => other.toUpperCase() === name)?.[1];
}

import type { Environment } from '../../core/base/workspace';
import type { ShellProgram } from './programs';

export interface Invocation {
  file: string;
  args: string[];
  env: Environment;
}

const POWERSHELL_PRELUDE = [
  '$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)',
  // Windows PowerShell would read a file that has no byte order mark in the system's code page.
  "$PSDefaultParameterValues['Get-Content:Encoding'] = 'UTF8'",
  "$ProgressPreference = 'SilentlyContinue'",
  '. ([ScriptBlock]::Create($env:REINS_LINE))',
].join('; ');

/**
 * PowerShell would otherwise turn every program's failure into 1. `exit` would drop a table that is still being laid
 * out. The semicolon keeps a line that ends in a pipe from taking this as its last command.
 */
const POWERSHELL_EXIT = '\n; if (-not $?) { $Host.SetShouldExit($(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })) }';

/** How a shell is started so that it runs exactly this line, and no start-up file of the user's. */
export function invocationOf(
  line: string,
  { dialect, program: file }: ShellProgram,
  env: Environment,
  platform: NodeJS.Platform,
): Invocation {
  // On Windows each program splits its own arguments and mangles quotes, so the line travels in a variable.
  if (dialect === 'powershell') {
    const args = ['-NoLogo', '-NoProfile', '-NonInteractive', '-Command', POWERSHELL_PRELUDE];
    return { file, args, env: { ...env, REINS_LINE: line + POWERSHELL_EXIT } };
  }
  if (platform === 'win32') {
    // Windows programs write in the console's code page, which chcp sets to UTF-8.
    return {
      file,
      args: ['--norc', '-c', 'chcp.com 65001 >/dev/null 2>&1 </dev/null; exec 2>&1; eval "$REINS_LINE"'],
      env: { ...env, REINS_LINE: line },
    };
  }
  // Bash reads ~/.bashrc when its stdin is a socket, as a job's is.
  const options = file.endsWith('bash') ? ['--norc'] : [];
  // On Linux both streams already share one pipe.
  return { file, args: [...options, '-c', '--', platform === 'linux' ? line : `exec 2>&1; ${line}`], env };
}

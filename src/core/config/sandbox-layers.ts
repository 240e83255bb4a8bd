import type { ConfigWarning, SandboxConfig } from '../base/config';
import { isInside } from '../base/paths';
import { type ConfigFile, settingsOf } from './setting';

/** Later layers override earlier ones, except that a project can only narrow a sandbox that the user turned on. */
export function mergeSandbox(
  files: readonly ConfigFile[],
  platform: NodeJS.Platform,
  warnings: ConfigWarning[],
): SandboxConfig {
  let sandbox: SandboxConfig = { enabled: false, writablePaths: [], allowedHosts: [] };
  let users = sandbox;
  for (const file of files) {
    for (const { value, line } of settingsOf(file, 'sandbox')) {
      const warn = (message: string) => warnings.push({ message, file: file.path, line });
      const refuse = (what: string) => warn(`A project cannot loosen your sandbox, so ${what} is ignored.`);
      const allowed = file.layer === 'project' && users.enabled ? within(users, value, platform, refuse) : value;
      sandbox = {
        enabled: allowed.enabled ?? sandbox.enabled,
        writablePaths: allowed.writablePaths ?? sandbox.writablePaths,
        allowedHosts: allowed.allowedHosts ?? sandbox.allowedHosts,
      };
      if (file.layer === 'user') users = sandbox;
    }
  }
  return sandbox;
}

function within(
  users: SandboxConfig,
  wanted: Partial<SandboxConfig>,
  platform: NodeJS.Platform,
  refuse: (what: string) => void,
): Partial<SandboxConfig> {
  function narrowed(entries: string[] | undefined, isCovered: (entry: string) => boolean): string[] | undefined {
    for (const entry of entries ?? []) if (!isCovered(entry)) refuse(`"${entry}"`);
    const covered = entries?.filter(isCovered);
    // A list of nothing but additions was not meant to take away the user's own.
    return entries?.length && !covered?.length ? undefined : covered;
  }
  const coversHost = (allowed: string, host: string) =>
    allowed === host || (allowed.startsWith('*.') && host.endsWith(allowed.slice(1)));

  if (wanted.enabled === false) refuse('"enabled": false');
  const isWritable = (path: string) => users.writablePaths.some((own) => isInside(path, own, platform));
  return {
    writablePaths: narrowed(wanted.writablePaths, isWritable),
    allowedHosts: narrowed(wanted.allowedHosts, (host) => users.allowedHosts.some((own) => coversHost(own, host))),
  };
}

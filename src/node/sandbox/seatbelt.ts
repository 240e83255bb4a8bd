import type { Invocation } from '../shell/invocation';
import type { Layout, Zone } from './layout';

/** Enough to run programs, look up users, log and check certificates; nothing that starts a program elsewhere. */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read file-read*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.trustd.agent"))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+)$"))`;

/** In a profile the last matching rule wins, as among zones. */
const RULES: Record<Zone['access'], (target: string) => string> = {
  write: (target) => `(allow file-read* file-write* ${target})`,
  read: (target) => `(allow file-read* ${target}) (deny file-write* ${target})`,
  none: (target) => `(deny file-read* file-write* ${target}) (allow file-read-metadata ${target})`,
};

export interface SeatbeltNetwork {
  proxyPort: number;
  /** The ports of the user's own servers. Where they are not known, only the proxy can be reached. */
  closedPorts?: number[];
}

/** macOS has no network namespaces, so commands use the machine's own `localhost`, less the user's ports. */
function networkRules({ proxyPort, closedPorts }: SeatbeltNetwork): string[] {
  const outbound = (verdict: string, port: number | '*') =>
    `(${verdict} network-outbound (remote ip "localhost:${port}"))`;
  return [
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    ...(closedPorts ? [outbound('allow', '*'), ...closedPorts.map((port) => outbound('deny', port))] : []),
    outbound('allow', proxyPort),
  ];
}

/** Paths are passed as parameters, so that no file name can inject rules into the profile. */
export function seatbeltArguments(
  { file, args }: Invocation,
  { zones, pinnedFolders }: Layout,
  network?: SeatbeltNetwork,
) {
  const paths: string[] = [];
  const parameter = (path: string) => `(param "P${paths.push(path) - 1}")`;
  const profile = [
    BASE,
    ...zones.map(({ path, access }) => RULES[access](`(subpath ${parameter(path)})`)),
    ...pinnedFolders.map((path) => `(deny file-write-unlink (literal ${parameter(path)}))`),
    ...(network ? networkRules(network) : []),
  ];
  return ['-p', profile.join('\n'), ...paths.flatMap((path, index) => ['-D', `P${index}=${path}`]), file, ...args];
}

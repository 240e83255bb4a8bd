import { lstatSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { quietly } from '../../core/base/errors';
import type { Invocation } from '../shell/invocation';
import { isBelow, type Layout, type Zone } from './layout';

export const RELAY_PORT = 31280;

/** Without `--cap-drop`, root could undo the mounts. */
export const ISOLATION = ['--die-with-parent', '--unshare-all', '--cap-drop', 'ALL', '--ro-bind', '/', '/'];
export const OWN_DEVICES = ['--dev', '/dev', '--proc', '/proc'];

/** Starts the relay to the proxy, waits until it listens, and then becomes the command. */
const RELAY = `("$1" TCP4-LISTEN:${RELAY_PORT},bind=127.0.0.1,fork,backlog=512 "UNIX-CONNECT:$2" </dev/null &>/dev/null &)
until (: </dev/tcp/127.0.0.1/${RELAY_PORT}) 2>/dev/null || ((SECONDS > 5)); do :; done
exec "\${@:3}"`;

/** The entries of /run that programs need and that offer no way out of the sandbox. */
const KEPT_IN_RUN = /^(current-system|booted-system|opengl-driver.*|wrappers|media)$/;

interface Options {
  layout: Layout;
  folder: string;
  relay?: { socat: string; socket: string };
}

export function bubblewrapArguments({ file, args }: Invocation, { layout, folder, relay }: Options): string[] {
  const { zones, pinnedFolders } = layout;
  const hiddenFolders = zones.filter(({ access, isFolder }) => access === 'none' && isFolder);
  const relayed = relay ? [file, '--norc', '-c', RELAY, 'relay', relay.socat, relay.socket] : [];
  return [
    ...ISOLATION,
    // A mount point cannot be renamed. These are covered again below, so moves between them stay on one file system.
    ...pinnedFolders.flatMap((path) => ['--ro-bind-try', path, path]),
    ...zones.filter(({ path }) => path === '/').flatMap(mountOf),
    ...OWN_DEVICES,
    ...zones.filter(({ path }) => path !== '/').flatMap(mountOf),
    ...hiddenFolders.flatMap(({ path }) => ['--chmod', modeOf(path, zones), path, '--remount-ro', path]),
    ...['--chdir', folder, '--', ...relayed, file, ...args],
  ];
}

/**
 * A hidden folder gives "Permission denied" instead of looking empty. One with an allowed path inside stays
 * traversable.
 */
function modeOf(hidden: string, zones: Zone[]): string {
  return hidden === '/run' || zones.some(({ path }) => path !== hidden && isBelow(path, hidden)) ? '0111' : '0000';
}

function mountOf({ path, access, isFolder }: Zone): string[] {
  if (access !== 'none') return [access === 'write' ? '--bind-try' : '--ro-bind-try', path, path];
  // Devices are disabled on this mount, so opening the file fails instead of reading as empty.
  return isFolder ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
}

/**
 * A read-only mount does not stop a connection to a socket, and some of those, such as Docker's or the session
 * bus, run commands for whoever connects. So /run is hidden, and every other socket that is listening now.
 */
export function socketZones(exposed: readonly string[]): Zone[] {
  const inRun = quietly(() => readdirSync('/run'));
  const folder = (path: string, access: Zone['access']): Zone => ({ path, access, isFolder: true });
  const kept = inRun?.filter((name) => KEPT_IN_RUN.test(name)).map((name) => folder(`/run/${name}`, 'read'));
  const run = kept ? [folder('/run', 'none'), ...kept] : [];
  const bound = () => quietly(() => readFileSync('/proc/net/unix', 'utf8').match(/(?<= )\/.*$/gm)) ?? [];
  // Read twice, because the kernel returns the table in pages and skips a row if a socket closes in between.
  const sockets = [...new Set([...bound(), ...bound()])]
    .flatMap((path) => quietly(() => (lstatSync(path).isSocket() ? realpathSync.native(path) : undefined)) ?? [])
    .filter((path) => !isBelow(path, '/dev') && !exposed.some((folder) => isBelow(path, folder)));
  return [...run, ...sockets.map((path): Zone => ({ path, isFolder: false, access: 'none' }))];
}

import { lstatSync, readdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { quietly } from '../../core/base/errors';
import type { Invocation } from '../shell/invocation';
import { isBelow, Layout, type Zone } from './layout';

/** Without `--cap-drop`, root could undo the mounts. The network namespace is the session's, which is joined first. */
const ISOLATION = ['--die-with-parent', '--unshare-all', '--share-net', '--cap-drop', 'ALL', '--ro-bind', '/', '/'];
const OWN_DEVICES = ['--dev', '/dev', '--proc', '/proc'];

/** The entries of /run that programs need and that offer no way out of the sandbox. */
const KEPT_IN_RUN = /^(current-system|booted-system|opengl-driver.*|wrappers|media)$/;

export function bubblewrapArguments({ file, args }: Invocation, layout: Layout, folder: string): string[] {
  const { zones, pinnedFolders } = layout;
  const hiddenFolders = zones.filter(({ access, isFolder }) => access === 'none' && isFolder);
  return [
    ...ISOLATION,
    // A mount point cannot be renamed. These are covered again below, so moves between them stay on one file system.
    ...pinnedFolders
      .filter((folder) => !zones.some(({ path }) => path === folder))
      .flatMap((path) => ['--ro-bind-try', path, path]),
    ...zones.filter(({ path }) => path === '/').flatMap(mountOf),
    ...OWN_DEVICES,
    ...zones.filter(({ path }) => path !== '/').flatMap(mountOf),
    ...hiddenFolders.flatMap(({ path }) => ['--chmod', modeOf(path, zones), path, '--remount-ro', path]),
    ...['--chdir', folder, '--', file, ...args],
  ];
}

/**
 * A hidden folder gives "Permission denied" instead of looking empty. One with an allowed path inside stays
 * traversable.
 */
function modeOf(hidden: string, zones: Zone[]): string {
  return hidden === '/run' || zones.some(({ path }) => path !== hidden && isBelow(path, hidden)) ? '0111' : '0000';
}

function mountOf({ path, access, isFolder, source = path }: Zone): string[] {
  if (access !== 'none') return [access === 'write' ? '--bind-try' : '--ro-bind-try', source, path];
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

/**
 * Shows `source` as /tmp. An entry of the real /tmp stays visible if it holds a path that the layout opens or one of
 * `needed`, since a project or a home folder may lie there.
 */
export function withOwnTmp(layout: Layout, source: string, needed: readonly string[]): Layout {
  if (needed.includes('/tmp') || layout.accessTo('/tmp') !== 'read') return layout;
  const entryOf = (path: string) => /^\/tmp\/[^/]+/.exec(path)?.[0];
  const opened = layout.zones.filter(({ access }) => access !== 'none').map(({ path }) => path);
  const kept = new Set([...opened, ...needed].flatMap((path) => entryOf(path) ?? []));
  // bubblewrap would follow a link that an earlier command left at a mount point.
  for (const point of [...kept].map((entry) => source + entry.slice('/tmp'.length)))
    if (lstatSync(point, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(point);
  return new Layout([
    { path: '/tmp', isFolder: true, access: 'write', source },
    ...[...kept].map((path) => ({ path, isFolder: true, access: layout.accessTo(path) })),
    ...layout.zones.filter(({ path }) => !entryOf(path) || kept.has(entryOf(path) ?? '')),
  ]);
}

import { pathsOf } from '../../../base/paths';
import type { Site } from '../effects';
import { type Arg, joinedValue, tableOf, wordsOf } from '../options';

const VERSION_FLAGS = tableOf({
  [`pip pip3 php gcc g++ cc clang make cmake tsc deno uv bash zsh dotnet poetry gem psql sqlite3 rustup terraform helm
  curl wget tar swift gh`]: '--version',
  'node npm pnpm yarn bun ruby perl docker podman': '--version -v',
  'python python3 cargo rustc': '--version -V',
  'java javac': '--version -version',
  mvn: '--version -version -v',
  go: 'version',
});

/** A project's files from which these programs take code to run, even when asked only for their version. */
const LOADED_FILES = tableOf({
  yarn: '.yarnrc .yarnrc.yml .npmrc .corepack.env',
  pnpm: '.npmrc .pnpmfile.cjs pnpm-workspace.yaml .corepack.env',
  mvn: '.mvn',
});

const NAME = String.raw`[\w@][\w@/.-]*`;
const PIP = `(list|freeze|check|show)( (${NAME}|-v|-f|--files|--format=\\w+))*`;
const CONTAINERS = String.raw`( (-[aqsln]+|--(all|quiet|size|latest|digests)|--format[= ][^-]+(?= -|$)|--filter[= ]\w\S*|-f \w+=\S+|[\w@][\w@/.:-]*))*`;

/** The arguments with which a program only reports on what is installed or running. */
const REPORTS = tableOf({
  npm: String.raw`(ls|list|explain|why)( (${NAME}|-g|--(all|json|global|parseable|depth[= ]\d+|omit=\w+)))*|run|root|prefix|config get (registry|prefix|cache)`,
  'pip pip3': PIP,
  go: 'env( GO(PATH|ROOT|OS|ARCH|VERSION|MOD|MODCACHE|BIN|CACHE))+',
  'docker podman': `(ps|images|(compose|container) (ps|ls)|(image|volume|network) ls)${CONTAINERS}`,
  lsof: String.raw`(( |^)(-[nPtUa]+|-[nPta]*i\S*|-s\S+|-[pcu] ?\w+|(tcp|udp|TCP|UDP)?:[\w,-]+))*`,
  'ss netstat': '(( |^)-[tulnpaxrs46H]+)*',
  ulimit: '-[SH]?[a-z]',
  getconf: String.raw`\w+`,
  'lsb_release sw_vers lscpu': '(-[a-zA-Z]+)?',
  // Other variables may hold a token.
  printenv: String.raw`(( |^)(\w*PATH|\w*HOME|PWD|SHELL|USER|LOGNAME|LANG|LC_\w+|TERM|TZ|TMPDIR|EDITOR|CI|PORT|(NODE|VIRTUAL)_ENV))+`,
});

const matches = (pattern: string | undefined, text: string) =>
  pattern !== undefined && new RegExp(`^(${pattern})$`).test(text);

function isAtOrAbove(names: string[], folder: string, site: Site): boolean {
  const { dirname, join } = pathsOf(site.workspace.platform);
  if (folder === site.workspace.home) return false;
  if (names.some((name) => site.disk.info(join(folder, name)))) return true;
  return dirname(folder) !== folder && isAtOrAbove(names, dirname(folder), site);
}

/** `python -m` imports from the current folder first, so any module there could stand in for one of Python's own. */
export function hasNoPythonModule({ disk, folder, followsWrite }: Site): boolean {
  if (folder === undefined || followsWrite) return false;
  const isModule = (name: string) => /\.(pyc?|pyd|so)$/.test(name);
  const isPackage = (name: string) => ['py', 'pyc'].some((ending) => disk.info(`${folder}/${name}/__init__.${ending}`));
  return !disk.list(folder).some(({ name }) => isModule(name) || isPackage(name));
}

/** Whether the command only asks a program for its version, or for a list of packages, containers or ports. */
export function isQuery(name: string, args: Arg[], site: Site): boolean {
  const text = joinedValue(args);
  if (text === undefined || text.length > 200) return false;
  if (/^python3?$/.test(name) && matches(`-m pip (--version|${PIP})`, text)) return hasNoPythonModule(site);
  if (!wordsOf(VERSION_FLAGS.get(name) ?? '').includes(text)) return matches(REPORTS.get(name), text);
  const loaded = LOADED_FILES.get(name);
  if (loaded === undefined) return true;
  return site.folder !== undefined && !site.followsWrite && !isAtOrAbove(wordsOf(loaded), site.folder, site);
}

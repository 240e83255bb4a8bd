import type { Config } from '../base/config';
import type { Disk } from '../base/disk';
import { absolutePath, isInside, pathsOf } from '../base/paths';
import { headOf } from '../base/strings';
import type { Workspace } from '../base/workspace';
import { projectFolders } from '../config/layers';
import { plainText } from '../text/encoding';
import { filesMatching } from './instructions-glob';

/** A folder's instructions are the first of these that it has. */
const FILE_NAMES = ['AGENTS.md', 'CLAUDE.md'];
const LONGEST_TEXT = 64_000;
const LARGEST_FILE = 4 << 20;
const URL_TIMEOUT_MS = 5000;
const CUT = '[The rest is left out.]';
const NOT_FETCHED = '[They could not be fetched';

interface Surroundings {
  workspace: Workspace;
  disk: Disk;
  /** Tells the person of instructions that the model does not get, or not whole. */
  warn?(message: string): void;
}

export interface Instructions {
  file: string;
  text: string;
}

/** Each address is fetched once for a config, so that the system prompt stays the same from turn to turn. */
const fetched = new WeakMap<Config, Map<string, Promise<string>>>();

/** The user's instructions, the project's from the repository down to the root, and those that config lists. */
export async function standingInstructions(
  options: Surroundings & { config: Config; fetch: typeof fetch },
): Promise<string> {
  const { workspace, disk, config } = options;
  const { join } = pathsOf(workspace.platform);
  const userFiles = [
    ...['reins', 'opencode', 'kilo'].map((product) => join(workspace.configHome, product, 'AGENTS.md')),
    join(workspace.home, '.claude', 'CLAUDE.md'),
  ];
  const folders = config.ignoresProject ? [] : projectFolders(workspace);
  const isUrl = (entry: string) => /^https?:\/\//i.test(entry);
  const listed = config.instructions
    .filter((entry) => entry && !isUrl(entry))
    .flatMap((entry) => [...folders, workspace.root].map((folder) => absolutePath(entry, workspace, folder)));

  const files = [
    ...userFiles.filter((file) => disk.info(file)?.kind === 'file').slice(0, 1),
    ...folders.flatMap((folder) => fileIn(folder, options)),
    ...[...new Set(listed)]
      .flatMap((pattern) => filesMatching(pattern, options))
      .filter((file) => !leadsToSecret(file, options)),
  ];
  const distinct = new Map(files.map((file) => [disk.realPath(file), file]));
  const remote = config.instructions.filter(isUrl).map(async (url) => {
    const file = url.replace(/\/\/[^/]*@|[?#].*/g, (part) => (part.startsWith('/') ? '//' : ''));
    const text = await textAt(url, options);
    if (text.startsWith(NOT_FETCHED)) options.warn?.(`The instructions at ${file} are left out. ${text.slice(1, -1)}`);
    else if (text.endsWith(CUT)) options.warn?.(cutMessage(file));
    return { file, text };
  });
  return [...[...distinct.values()].flatMap((file) => read(file, options)), ...(await Promise.all(remote))]
    .map(({ file, text }) => `Instructions from ${file}:\n${text}`)
    .join('\n\n');
}

export function subfolderInstructions(
  options: Surroundings & { path: string; known: ReadonlySet<string>; config?: Config },
): Instructions[] {
  const { workspace, known, config } = options;
  const { dirname } = pathsOf(workspace.platform);
  const path = absolutePath(options.path, workspace);
  const root = [workspace.root, ...workspace.roots].find((folder) => isInside(path, folder, workspace.platform));
  if (root === undefined || config?.ignoresProject) return [];
  const folders: string[] = [];
  for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) folders.unshift(folder);
  if (root !== workspace.root) folders.unshift(root);
  return folders
    .flatMap((folder) => fileIn(folder, options))
    .filter((file) => file !== path && !known.has(file))
    .flatMap((file) => read(file, options));
}

function fileIn(folder: string, around: Surroundings): string[] {
  const { workspace, disk } = around;
  const candidates = FILE_NAMES.map((name) => pathsOf(workspace.platform).join(folder, name));
  const file = candidates.find(
    (candidate) => disk.info(candidate)?.kind === 'file' && !leadsToSecret(candidate, around),
  );
  return file === undefined ? [] : [file];
}

/** Instructions are read without checking the rules, so a link to a key or a `.env` is refused. */
function leadsToSecret(file: string, { disk, warn }: Surroundings): boolean {
  if (disk.linkTarget(file) === undefined || /\.(md|mdc|markdown|txt)$|rules$/i.test(disk.realPath(file) ?? ''))
    return false;
  warn?.(`The instructions in ${file} are left out: it is a link to a file that is not Markdown or text.`);
  return true;
}

const cutMessage = (file: string) =>
  `The model gets only the first ${LONGEST_TEXT.toLocaleString('en')} characters of the instructions in ${file}. Split or shorten them.`;

function read(file: string, { disk, warn }: Surroundings): Instructions[] {
  const leftOut = (cause: string) => {
    warn?.(`The instructions in ${file} are left out. ${cause}`);
    return [{ file, text: `[${cause}]` }];
  };
  if ((disk.info(file)?.size ?? 0) > LARGEST_FILE) return leftOut('The file is too large to be included.');
  try {
    const text = bounded(plainText(disk.read(file)));
    if (text.endsWith(CUT)) warn?.(cutMessage(file));
    return text ? [{ file, text }] : [];
  } catch {
    return leftOut('The file could not be read.');
  }
}

function bounded(text: string): string {
  const whole = text.trim();
  return whole.length > LONGEST_TEXT ? `${headOf(whole, LONGEST_TEXT)}\n${CUT}` : whole;
}

function textAt(url: string, { config, fetch }: { config: Config; fetch: typeof globalThis.fetch }): Promise<string> {
  const texts = fetched.get(config) ?? new Map<string, Promise<string>>();
  const download = async () => {
    const { readBody } = await import('../text/web-page');
    const response = await fetch(url, { signal: AbortSignal.timeout(URL_TIMEOUT_MS) });
    const { bytes } = await readBody(response, LARGEST_FILE);
    return response.ok ? bounded(plainText(bytes)) : `${NOT_FETCHED}: HTTP ${response.status}.]`;
  };
  const text = texts.get(url) ?? download().catch(() => `${NOT_FETCHED}.]`);
  fetched.set(config, texts.set(url, text));
  return text;
}

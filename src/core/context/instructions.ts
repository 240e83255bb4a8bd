import type { Config } from '../base/config';
import type { Disk } from '../base/disk';
import { absolutePath, isInside, pathsOf } from '../base/paths';
import { headOf, oneLine } from '../base/strings';
import type { Workspace } from '../base/workspace';
import { claudeFolder } from '../config/imports/sources';
import { projectFolders } from '../config/layers';
import { plainText } from '../text/encoding';
import { importsIn, SentTexts, withoutComments } from './instruction-text';
import { filesMatching } from './instructions-glob';
import { type RuleFile, ruleFiles } from './rule-files';

/** A folder's instructions are the first of these that it has. */
export const FILE_NAMES = ['AGENTS.md', 'CLAUDE.md'];
const MORE_FILE_NAMES = ['.claude/CLAUDE.md', 'CLAUDE.local.md'];
const CLAUDE_FILE = /[\\/](CLAUDE(\.local)?\.md$|\.claude[\\/]rules[\\/])/;
const MOST_HOPS = 4;
const LONGEST_TEXT = 64_000;
const LARGEST_FILE = 4 << 20;
const URL_TIMEOUT_MS = 5000;
const CUT = '[The rest is left out.]';
const NOT_FETCHED = '[They could not be fetched';

interface Surroundings {
  workspace: Workspace;
  disk: Disk;
  config?: Config;
  /** Keeps an `@` import from bringing in what the `read` rules guard. */
  mayRead?(path: string): boolean;
  /** Tells the person of instructions that the model does not get, or not whole. */
  warn?(message: string): void;
}

export interface Instructions {
  file: string;
  text: string;
}

/** Each address is fetched once for a config, so that the system prompt stays the same from turn to turn. */
const fetched = new WeakMap<Config, Map<string, Promise<string>>>();

/** The instructions of one turn. */
export interface StandingInstructions {
  /** For the system prompt. */
  sections: string[];
  /** What they are made of. */
  parts: Instructions[];
  /** The rule files that wait for a file which they are for. */
  scoped: RuleFile[];
}

/** The user's instructions, the project's from the repository down to the root, and those that config lists. */
export async function standingInstructions(
  options: Surroundings & { config: Config; fetch: typeof fetch },
): Promise<StandingInstructions> {
  const { workspace, disk, config } = options;
  const { join } = pathsOf(workspace.platform);
  const importsUsers = config.imports?.user !== false;
  const userFiles = [
    ...['reins', 'opencode', 'kilo'].map((product) => join(workspace.configHome, product, 'AGENTS.md')),
    join(importsUsers ? claudeFolder(workspace) : join(workspace.home, '.claude'), 'CLAUDE.md'),
  ];
  const folders = config.ignoresProject ? [] : projectFolders(workspace);
  const isUrl = (entry: string) => /^https?:\/\//i.test(entry);
  const listed = config.instructions
    .filter((entry) => entry && !isUrl(entry))
    .flatMap((entry) => [...folders, workspace.root].map((folder) => absolutePath(entry, workspace, folder)));

  const files = [
    ...userFiles.filter((file) => disk.info(file)?.kind === 'file').slice(0, 1),
    ...folders.flatMap((folder) => filesIn(folder, options)),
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
  const rules = ruleFiles(options, {
    folders: config.imports?.project === false ? [] : folders,
    withUsers: importsUsers,
    read: (file) => (leadsToSecret(file, options) ? undefined : read(file, options)[0]?.text),
  });
  const local = [
    ...[...distinct.values()].flatMap((file) => read(file, options)),
    ...rules.filter(({ isFor, description }) => !isFor && !description),
  ];
  const parts = unsent([...withImports(local, options), ...(await Promise.all(remote))], new SentTexts());
  const offered = rules.flatMap(({ file, description }) =>
    description ? `- ${file}: ${oneLine(description, 300)}` : [],
  );
  const texts = parts.map(({ file, text }) => `Instructions from ${file}:\n${text}`);
  if (offered.length > 0)
    texts.push(`Read one of these instruction files before a task that it fits:\n${offered.join('\n')}`);
  return { sections: texts, parts, scoped: rules.filter(({ isFor }) => isFor) };
}

/** The instructions of the folders that hold a file, and the rule files that are meant for it. */
export function instructionsForFile(
  options: Surroundings & { path: string; known: ReadonlySet<string>; standing?: StandingInstructions },
): Instructions[] {
  const { workspace, known, config, standing } = options;
  const { dirname } = pathsOf(workspace.platform);
  const path = absolutePath(options.path, workspace);
  const root = [workspace.root, ...workspace.roots].find((folder) => isInside(path, folder, workspace.platform));
  if (root === undefined) return [];
  const folders: string[] = [];
  for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) folders.unshift(folder);
  if (root !== workspace.root) folders.unshift(root);
  const isNew = (file: string) => file !== path && !known.has(file);
  const found = [
    ...(config?.ignoresProject ? [] : folders)
      .flatMap((folder) => filesIn(folder, options))
      .filter(isNew)
      .flatMap((file) => read(file, options)),
    ...(standing?.scoped.filter(({ file, isFor }) => isNew(file) && isFor?.(path)) ?? []),
  ];
  if (found.length === 0) return [];
  const sent = new SentTexts();
  unsent([...(standing?.parts ?? []), ...(standing?.scoped.filter(({ file }) => known.has(file)) ?? [])], sent);
  return unsent(
    withImports(found, options).filter(({ file }) => isNew(file)),
    sent,
  );
}

function unsent(all: readonly Instructions[], sent: SentTexts): Instructions[] {
  return all.flatMap(({ file, text }) => {
    // Two files that could not be read have the same note, and the model is told of both.
    const rest = /^\[.*\]$/.test(text) ? text : sent.unsent(text);
    return rest ? { file, text: rest } : [];
  });
}

/** Puts after each of Claude Code's files those that it names with `@`. */
function withImports(all: readonly Instructions[], around: Surroundings): Instructions[] {
  const { workspace, disk, config, warn, mayRead } = around;
  const { dirname } = pathsOf(workspace.platform);
  const seen = new Set(all.map(({ file }) => disk.realPath(file)));
  const project = [workspace.repository?.top ?? [], ...workspace.roots]
    .flat()
    .map((folder) => disk.realPath(folder) ?? folder);

  function follow({ file, text: whole }: Instructions, isUsers: boolean, hops: number): Instructions[] {
    const text = withoutComments(whole);
    const imported = (hops < MOST_HOPS ? importsIn(text) : []).flatMap((written) => {
      const path = [written, written.replace(/[.,;:!?)]+$/, '')]
        .map((spelling) => absolutePath(spelling, workspace, dirname(file)))
        .find((candidate) => disk.info(candidate)?.kind === 'file');
      const real = path && disk.realPath(path);
      if (!path || !real || seen.has(real)) return [];
      seen.add(real);
      const isOutside = !isUsers && !project.some((folder) => isInside(real, folder, workspace.platform));
      const isGuarded = /[\\/]\.git[\\/]/.test(real) || mayRead?.(path) === false;
      if (!isOutside && !isGuarded) return read(path, around).flatMap((inner) => follow(inner, isUsers, hops + 1));
      const cause = isGuarded
        ? 'it may not be read unasked'
        : 'it lies outside the project. To include it, list it under "instructions"';
      warn?.(`${file} imports ${written}, which is left out: ${cause}.`);
      return [];
    });
    return [{ file, text }, ...imported];
  }

  return all.flatMap((each) => {
    const isUsers =
      isInside(each.file, claudeFolder(workspace), workspace.platform) &&
      !isInside(each.file, workspace.root, workspace.platform);
    const isOff = config?.imports?.[isUsers ? 'user' : 'project'] === false;
    return isOff || !(isUsers || CLAUDE_FILE.test(each.file)) ? each : follow(each, isUsers, 0);
  });
}

function filesIn(folder: string, around: Surroundings): string[] {
  const { workspace, disk, config } = around;
  const pathOf = (name: string) => pathsOf(workspace.platform).join(folder, name);
  const counts = (file: string) => disk.info(file)?.kind === 'file' && !leadsToSecret(file, around);
  const more = config?.imports?.project === false ? [] : MORE_FILE_NAMES.map(pathOf).filter(counts);
  return [FILE_NAMES.map(pathOf).find(counts) ?? [], more].flat();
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

import { cached } from '../base/collections';
import { quietly } from '../base/errors';
import { absolutePath, comparablePath, isInside, pathsOf } from '../base/paths';
import { configuredFolders, type Workspace } from '../base/workspace';
import type { RuleEvaluator } from './evaluator';
import type { Location } from './path-rules';
import { wildcard } from './wildcard';

const PRODUCTS = ['reins', 'opencode', 'kilo'];
const FOLDERS = [
  '.git',
  '.reins',
  '.opencode',
  '.kilo',
  '.kilocode',
  '.agents/skills',
  '.github/prompts',
  ...['skills', 'agents', 'commands', 'hooks'].map((name) => `.claude/${name}`),
];
const FILES = [
  ...PRODUCTS.flatMap((product) => [`${product}.json`, `${product}.jsonc`]),
  '.kilocodeignore',
  '.vscode/settings.json',
  '.vscode/tasks.json',
  '.vscode/mcp.json',
  '.cursor/mcp.json',
  '.mcp.json',
  '.claude.json',
  '.claude/settings.json',
  '.claude/settings.local.json',
];

/** Protected at any depth, since any folder may be opened as a root. */
const ANYWHERE = [...FOLDERS, ...FOLDERS.map((folder) => `${folder}/*`), ...FILES, '*.code-workspace'].map(
  (pattern) => `*/${pattern}`,
);
const MATCHERS = ANYWHERE.map((pattern) => wildcard(pattern));

const EDITOR_SETTINGS = /\/(user|machine)\/(profiles\/[^/]+\/)?(settings|tasks)\.json$/;
const EDITOR_FOLDER = /\/(code[^/]*|vscodium|cursor|windsurf|[^/]*-server[^/]*\/data)\/(user|machine)\//;

const userFolders = ({ store, configHome, platform }: Workspace) => [
  store,
  ...PRODUCTS.map((product) => pathsOf(platform).join(configHome, product)),
];

const placesByConfig = new WeakMap<object, string[]>();

/** The protected places that are known by their path, under their real names too. */
function knownPlaces({ workspace, disk, inputs }: RuleEvaluator, root: string): string[] {
  const config = inputs.configOf(root);
  return cached(placesByConfig, config, () => {
    const inRoot = [...FOLDERS, ...FILES, '.git/hooks'].map((name) => absolutePath(name, workspace, root));
    const named = [
      ...userFolders(workspace),
      ...config.files,
      ...(config.importPlaces ?? []),
      ...(config.protectedCopies ?? []),
    ];
    const real = [...named, ...inRoot].flatMap((place) => disk.realPath(place) ?? []);
    return [...new Set([...named, ...real])];
  });
}

/** One folder's config may name a file in another, such as a hook's script. A broken one stops only its own folder. */
const allKnownPlaces = (evaluator: RuleEvaluator) =>
  configuredFolders(evaluator.workspace).flatMap((root) => quietly(() => knownPlaces(evaluator, root)) ?? []);

/** Whether the file holds Reins's rules, or code that runs without approval, such as a git hook. */
export function isProtected({ absolute, root, relative }: Location, evaluator: RuleEvaluator): boolean {
  const { platform, store } = evaluator.workspace;
  const whole = comparablePath(absolute, platform).toLowerCase();
  // Folders above the root do not count: other agents keep whole work trees under `.kilo/`.
  const fromRoot = root === undefined ? absolute : `/${pathsOf(platform).basename(root)}/${relative}`;
  const own = comparablePath(fromRoot, platform).toLowerCase();
  if (MATCHERS.some((matches) => matches(own))) return true;
  if (EDITOR_SETTINGS.test(whole) && (root === undefined || EDITOR_FOLDER.test(whole))) return true;
  const isIn = (place: string) => isInside(absolute, place, platform);
  return isIn(store) || allKnownPlaces(evaluator).some(isIn);
}

/** Whether removing or replacing the folder as a whole would change a protected file. */
export function containsProtected({ absolute }: Location, evaluator: RuleEvaluator): boolean {
  const { workspace, disk } = evaluator;
  if (/[\\/]\.(vscode|claude|agents|cursor)$/i.test(absolute)) return true;
  const below = [...allKnownPlaces(evaluator), ...[...FOLDERS, ...FILES].map((name) => `${absolute}/${name}`)];
  return below.some((place) => isInside(place, absolute, workspace.platform) && disk.info(place));
}

/** The same places, as patterns for the sandbox. */
export function protectedPatterns(evaluator: RuleEvaluator): string[] {
  const { disk } = evaluator;
  const places = allKnownPlaces(evaluator);
  return [...ANYWHERE, ...places.map((place) => (disk.info(place)?.kind === 'file' ? place : `${place}/*`))];
}

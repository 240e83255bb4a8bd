import ignore, { type Ignore } from 'ignore';
import { pathsOf, shownPath } from '../../../base/paths';
import type { RuleEvaluator } from '../../evaluator';
import { childOf, type Location, locate } from '../../path-rules';
import type { Descent } from '../effects';
import { expandBraces, nameMatcher } from '../walk/globs';
import { repositoryAround, textOf } from './git-files';
import { trackedBelow } from './git-index';

const MAX_ENTRIES = 100_000;

/** A glob that is not understood must neither narrow what is included nor exclude anything. */
export function filterOf(globs: string[] = [], otherwise: boolean): (name: string) => boolean {
  const matchers = globs
    .flatMap((glob) => (otherwise ? (expandBraces(glob) ?? ['/']) : [glob]))
    .map((glob) => (glob === '' || glob.includes('/') ? undefined : nameMatcher(glob)));
  if (otherwise && matchers.length === 0) return () => true;
  return (name) => matchers.some((matcher) => matcher?.test(name) ?? otherwise);
}

/** The files that a recursive program reaches, nearest first; then `undefined` if there are too many to look at. */
export function* filesBelow(
  top: Location,
  descent: Descent,
  evaluator: RuleEvaluator,
  skipped = ['.git'],
): Generator<Location | undefined> {
  const { disk, workspace } = evaluator;
  const { sep } = pathsOf(workspace.platform);
  const isIncluded = filterOf(descent.include, true);
  const isExcluded = filterOf(descent.exclude, false);
  const isExcludedFolder = filterOf(descent.excludeFolders, false);
  const tracked = descent.onlyTracked && trackedBelow(top, evaluator);
  const isReached = ({ absolute }: Location) =>
    isIncluded(absolute.replace(/.*[\\/]/s, '')) &&
    !descent.excludePaths?.some((path) => `${absolute}${sep}`.startsWith(`${path}${sep}`));
  if (tracked) return yield* tracked.filter(isReached);
  const folders = [
    { folder: top, ignoreFiles: descent.skipsIgnored ? ignoreFilesFor(top.absolute, evaluator) : undefined },
  ];
  const followed = new Set<string>();
  let seen = 0;
  for (const { folder, ignoreFiles } of folders) {
    for (const entry of disk.list(folder.absolute)) {
      if (++seen > MAX_ENTRIES) return yield undefined;
      const { name } = entry;
      if (entry.kind === 'link' && !descent.followsLinks) continue;
      const child = childOf(folder, name, workspace);
      const ignored = isIgnored(child.absolute, entry.kind === 'folder', ignoreFiles, evaluator);
      if (ignored ?? (descent.skipsHidden && name[0] === '.')) continue;
      const real = entry.kind === 'link' ? disk.realPath(child.absolute) : undefined;
      const spellings = real === undefined ? [child] : [child, locate(real, evaluator)];
      if ((real === undefined ? entry.kind : disk.info(real)?.kind) !== 'folder') {
        if (isIncluded(name) && !isExcluded(name)) yield* spellings;
      } else if (!skipped.includes(name) && !isExcludedFolder(name) && !followed.has(real ?? '')) {
        if (real !== undefined) followed.add(real);
        // A walk that starts outside the workspace may enter it.
        for (const at of spellings) {
          const inner =
            real === undefined && ignoreFiles ? ignoreFilesIn(at.absolute, ignoreFiles, evaluator) : undefined;
          folders.push({ folder: at.root === undefined ? locate(at.absolute, evaluator) : at, ignoreFiles: inner });
        }
      }
    }
  }
}

/** The `.gitignore` files that bear on a folder, innermost first. Undefined where ripgrep may not go by them. */
type IgnoreFiles = { folder: string; rules: Ignore }[] | undefined;

function ignoreFilesIn(folder: string, outer: IgnoreFiles, { disk }: RuleEvaluator): IgnoreFiles {
  // An exception in one of ripgrep's own files outranks git's.
  const hasException = ['.ignore', '.rgignore'].some((name) => /^!/m.test(textOf(`${folder}/${name}`, disk) ?? ''));
  if (!outer || hasException) return undefined;
  const inherited = disk.info(`${folder}/.git`) ? [] : outer;
  const text = textOf(`${folder}/.gitignore`, disk);
  if (!text) return inherited;
  return [{ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }, ...inherited];
}

/** The ignore files for the folder where a search starts. ripgrep searches an ignored folder if it is named. */
function ignoreFilesFor(folder: string, evaluator: RuleEvaluator): IgnoreFiles {
  const top = repositoryAround(folder, evaluator.workspace, evaluator.disk);
  if (top === undefined) return undefined;
  const outer = top === folder ? [] : ignoreFilesFor(pathsOf(evaluator.workspace.platform).dirname(folder), evaluator);
  return isIgnored(folder, true, outer, evaluator) ? undefined : ignoreFilesIn(folder, outer, evaluator);
}

/** False where an exception names the path, and undefined where no line does. */
function isIgnored(path: string, isFolder: boolean, files: IgnoreFiles, { workspace }: RuleEvaluator) {
  for (const { folder, rules } of files ?? []) {
    const relative = shownPath(path, { root: folder, platform: workspace.platform });
    const { ignored, unignored } = rules.test(isFolder ? `${relative}/` : relative);
    if (ignored || unignored) return ignored;
  }
  return undefined;
}

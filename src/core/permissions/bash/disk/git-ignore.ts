import ignore, { type Ignore } from 'ignore';
import { pathsOf, shownPath } from '../../../base/paths';
import type { RuleEvaluator } from '../../evaluator';
import { repositoryAround, textOf } from './git-files';

/** The `.gitignore` files that bear on a folder, innermost first. Undefined where ripgrep may not go by them. */
export type IgnoreFiles = { folder: string; rules: Ignore }[] | undefined;

export function ignoreFilesIn(folder: string, outer: IgnoreFiles, { disk }: RuleEvaluator): IgnoreFiles {
  // An exception in one of ripgrep's own files outranks git's.
  const hasException = ['.ignore', '.rgignore'].some((name) => /^!/m.test(textOf(`${folder}/${name}`, disk) ?? ''));
  if (!outer || hasException) return undefined;
  const inherited = disk.info(`${folder}/.git`) ? [] : outer;
  const text = textOf(`${folder}/.gitignore`, disk);
  if (!text) return inherited;
  return [{ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }, ...inherited];
}

/** Those that hold for the entries of the folder where a search starts. An ignored folder is searched if it is named. */
export function ignoreFilesFor(folder: string, evaluator: RuleEvaluator): IgnoreFiles {
  const top = repositoryAround(folder, evaluator.workspace, evaluator.disk);
  if (top === undefined) return undefined;
  const outer = top === folder ? [] : ignoreFilesFor(pathsOf(evaluator.workspace.platform).dirname(folder), evaluator);
  return isIgnored(folder, true, outer, evaluator) ? undefined : ignoreFilesIn(folder, outer, evaluator);
}

/** False where an exception names the path, and undefined where no line does. */
export function isIgnored(path: string, isFolder: boolean, files: IgnoreFiles, { workspace }: RuleEvaluator) {
  for (const { folder, rules } of files ?? []) {
    const relative = shownPath(path, { root: folder, platform: workspace.platform });
    const { ignored, unignored } = rules.test(isFolder ? `${relative}/` : relative);
    if (ignored || unignored) return ignored;
  }
  return undefined;
}

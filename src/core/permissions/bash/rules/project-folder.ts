import type { Judged, RuleEvaluator } from '../../evaluator';
import { judgeProjectChange } from '../../judge-path';
import { locationsOf } from '../../path-rules';
import type { Command, PathUse } from '../analysis';

/** An absolute path or one that leads upwards, alone or as an option's value. */
const FAR_PATH = /^(?:--?[\w-]+=|-[a-z])?((?:[\\/]|[a-z]:[\\/]|\.\.[\\/]).*)$/is;

/**
 * For a session in a worktree. A program that is not known to only read may change the project's own folder if it runs
 * there, or is given a path there, as in `make -C` and `prettier --write`.
 */
export function judgeRunsInProject(commands: Command[], uses: PathUse[], evaluator: RuleEvaluator): Judged[] {
  if (!evaluator.workspace.worktree) return [];
  const read = new Set(uses.filter(({ access }) => access === 'read').map(({ arg }) => arg.value));
  return commands.flatMap(({ onlyReads, incidental, host, folder, args }) => {
    if (onlyReads || incidental || host !== undefined) return [];
    const named = args.slice(1).flatMap(({ value = '' }) => FAR_PATH.exec(value)?.[1] ?? []);
    return [folder ?? [], named.filter((path) => !read.has(path))]
      .flat()
      .flatMap((path) => locationsOf(path, evaluator, folder))
      .flatMap((place) => judgeProjectChange(place, evaluator));
  });
}

import { pathsOf } from '../../../base/paths';
import type { Judged, RuleEvaluator } from '../../evaluator';
import { judgeRead } from '../../judge-path';
import { type Location, locationsOf, pathTest } from '../../path-rules';
import type { PathUse } from '../analysis';
import { filesBelow, filterOf } from '../disk/descend';
import { trackedBelow } from '../disk/git-index';
import { readBelow } from './trees';

/** Where the paths from `find` can lie. A recursive program goes on below a match, whatever the names there. */
function reachOf({ arg: { found }, folder, host, below }: PathUse, evaluator: RuleEvaluator) {
  if (!found || folder === undefined || host !== undefined) return undefined;
  const tops = found.starts.flatMap((start) => locationsOf(start.replace(/^~/, './~'), evaluator, folder));
  if (below) return { tops, descent: { include: [], followsLinks: true } };
  return { tops, descent: { include: found.names, followsLinks: !found.skipsLinks, skipsHidden: found.skipsHidden } };
}

/** Whether the path comes from a `find` that reaches nothing that a deny could cover. */
export function findsNothingDenied(name: 'read' | 'edit', use: PathUse, evaluator: RuleEvaluator): boolean {
  const hasDeny = (permission: string) => evaluator.rules(permission).inForce('deny').length > 0;
  const staysInside = hasDeny('external_directory');
  const reach = staysInside || hasDeny(name) ? reachOf(use, evaluator) : undefined;
  if (!reach) return false;
  const isClear = (file: Location | undefined) =>
    file !== undefined &&
    (!staysInside || file.root !== undefined) &&
    evaluator.rules(name, file.root).winner(pathTest(file, evaluator)).action !== 'deny';
  for (const top of reach.tops) {
    if (evaluator.disk.info(top.absolute) === undefined || !isClear(top)) return false;
    for (const file of filesBelow(top, reach.descent, evaluator)) if (!isClear(file)) return false;
  }
  return true;
}

/** Whether each path that the command can be handed lies in the workspace and may be read unasked. */
export function findsOnlyReadable(use: PathUse, evaluator: RuleEvaluator): boolean {
  const reach = reachOf(use, evaluator);
  const { found } = use.arg;
  if (!reach || !found || use.followsWrite || reach.tops.some(({ root }) => root === undefined)) return false;
  if (use.access === 'place' && found.staysWhole) return true;
  const { basename } = pathsOf(evaluator.workspace.platform);
  const isReadable = (file: Location | undefined) => {
    if (!file) return false;
    // A name with a blank or a quote falls apart into other paths.
    if (!found.staysWhole && /[\s'"\\]/.test(file.relative ?? '')) return false;
    return file.root !== undefined && judgeRead(file, evaluator).finding.verdict === 'allow';
  };
  return reach.tops.every((top) => {
    if (!isReadable(top)) return false;
    const tracked = found.onlyTracked && !use.below ? trackedBelow(top, evaluator) : undefined;
    const isNamed = filterOf(found.names, true);
    const files = tracked
      ? tracked
          .filter(({ absolute }) => isNamed(basename(absolute)))
          .flatMap(({ absolute }) => locationsOf(absolute, evaluator))
      : filesBelow(top, reach.descent, evaluator);
    for (const file of files) if (!isReadable(file)) return false;
    return true;
  });
}

/** A reader that is handed all that `find` finds is a recursive reader, and asks about `.env` as one does. */
export function judgeFoundReads(use: PathUse, evaluator: RuleEvaluator): Judged[] {
  const reach = use.access === 'read' && use.arg.found?.isExact ? reachOf(use, evaluator) : undefined;
  return (reach?.tops ?? [])
    .flatMap((top) => readBelow(top, use, { include: reach?.descent.include }, evaluator))
    .filter(({ finding }) => finding.verdict === 'ask' && !finding.needsPerson);
}

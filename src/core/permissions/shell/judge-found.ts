import type { Judge, Judged } from '../judge';
import { locationsOf, pathTest } from '../path-rules';
import type { PathUse } from './analysis';
import { filesBelow } from './descend';
import { readBelow } from './judge-trees';

/** Where the paths from `find` can lie. A recursive program goes on below a match, whatever the names there. */
function reachOf({ arg: { found }, folder, host, below }: PathUse, judge: Judge) {
  if (!found || folder === undefined || host !== undefined) return undefined;
  const tops = found.starts.flatMap((start) => locationsOf(start.replace(/^~/, './~'), judge, folder));
  return { tops, descent: { include: below ? [] : found.names, followsLinks: true } };
}

/** Whether the path comes from a `find` that reaches no denied file. */
export function findsNothingDenied(name: 'read' | 'edit', use: PathUse, judge: Judge): boolean {
  const reach = judge.rules(name).inForce('deny').length > 0 ? reachOf(use, judge) : undefined;
  if (!reach) return false;
  for (const top of reach.tops) {
    if (judge.disk.info(top.absolute) === undefined) return false;
    for (const files of [[top], filesBelow(top, reach.descent, judge, ['.git'])])
      for (const file of files)
        if (!file || judge.rules(name, file.root).winner(pathTest(file, judge)).action === 'deny') return false;
  }
  return true;
}

/** A reader that is handed all that `find` finds is a recursive reader, and asks about `.env` as one does. */
export function judgeFoundReads(use: PathUse, judge: Judge): Judged[] {
  const reach = use.access === 'read' && use.arg.found?.isExact ? reachOf(use, judge) : undefined;
  return (reach?.tops ?? [])
    .flatMap((top) => readBelow(top, use, { include: reach?.descent.include }, judge))
    .filter(({ finding }) => finding.verdict === 'ask' && !finding.needsPerson);
}

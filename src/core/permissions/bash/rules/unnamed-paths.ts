// Judges the paths that a command reaches without naming them: computed, below a folder, or printed by `find`.

import { pathsOf } from '../../../base/paths';
import { defaultRule } from '../../defaults';
import { because, type Case, forPerson, type Judged, type RuleEvaluator, withVerdict } from '../../evaluator';
import { judgeOutside, judgeRead, PROTECTED_REASON, pathCase, ruleAt, subjectOf } from '../../judge-path';
import { type Location, locationsOf } from '../../path-rules';
import { containsProtected } from '../../protected';
import { type CompiledRule, hasUsersDeny } from '../../rulebook';
import { isInOtherWorktree, OTHER_WORKTREE_REASON } from '../../worktree-paths';
import type { PathUse } from '../analysis';
import { filesBelow, filterOf } from '../disk/descend';
import { hasUnstagedChange, trackedBelow } from '../disk/git-index';
import type { Descent } from '../effects';

/** Whether a rule without wildcards allows this exact command. */
export function isAllowedExactly({ command }: PathUse, evaluator: RuleEvaluator, denies: CompiledRule[] = []): boolean {
  if (!command) return false;
  const test = ({ matches }: CompiledRule) => command.plain.some(matches);
  return evaluator.allowsExactly({ name: 'bash', test }, hasUsersDeny(denies));
}

/** An unknown path could be any file, so the strictest rule that it could match applies. */
export function judgeUnknownPath(name: 'read' | 'edit', use: PathUse, evaluator: RuleEvaluator, missesDenied = false) {
  const { access, arg, command } = use;
  if (command && name === 'read') command.readsUnknownPath = true;
  const any: Case = { name, subject: arg.shown || 'paths from its input', test: ({ catchAll }) => catchAll };
  const reason = 'The path cannot be known beforehand.';
  const rule = evaluator.ruleFor(any);
  if (access !== 'place' && rule.action === 'deny') return [because(evaluator.settle(any, rule), reason)];
  const agent = access === 'edit' ? evaluator.readOnlyLimit(any) : undefined;
  if (agent) return [withVerdict(any, 'deny', `The ${agent.name} agent is read-only.`)];

  // The sandbox hides denied files, but cannot keep one from being made.
  const isHarmless = access === 'place' || (use.isConfined && name === 'read');
  const names = isHarmless ? ['external_directory'] : [name, 'external_directory'];
  const denies = missesDenied ? [] : names.flatMap((other) => evaluator.inForceAnywhere(other, 'deny'));
  const [deny] = denies;
  if (deny && !isAllowedExactly(use, evaluator, denies))
    return [forPerson(any, `${reason} It might break a deny.`, deny.rule)];
  const isRedirect = access === 'edit' || (access === 'read' && !command);
  if (!isRedirect && !(access === 'read' && rule.action === 'ask')) return [];
  // With no rule of the user's behind it, the ask is a default, which the sandbox lifts.
  const asking = rule.action === 'ask' ? rule : defaultRule(name, any.subject, 'ask');
  return [because(evaluator.settle(any, asking), reason)];
}

/** The most files reported below one folder, which is few enough for "Always" to list. */
const MAX_FOUND = 5;

function tooManyFiles(use: PathUse, { subject }: Case): PathUse {
  return { ...use, arg: { shown: `${subject} (too many files to check)` } };
}

export function readBelow(top: Location, use: PathUse, descent: Descent, evaluator: RuleEvaluator): Judged[] {
  const rules = evaluator.rules('read', top.root);
  const restrictions = [
    ...evaluator.inForceAnywhere('read', 'deny', top),
    ...evaluator.inForceAnywhere('read', 'ask', top),
  ];
  if (restrictions.length === 0 && top.root !== undefined) return [];
  const whole = pathCase('read', top, evaluator, true);
  const rule = evaluator.ruleFor(whole);
  const hasExceptions = rules
    .inForce('allow')
    .some((entry) => !entry.catchAll && entry.rule.source.layer !== 'default');
  if (rule.action === 'deny' && !hasExceptions)
    return descent.applies?.() === false ? [] : [evaluator.settle(whole, rule)];

  // With only the default rules, node_modules is skipped: it is large, and its `.env` files are not the user's secrets.
  const onlyDefaults = restrictions.every((entry) => entry.rule.source.layer === 'default');
  const hasDeny = restrictions.some((entry) => entry.rule.action === 'deny');
  const found: Judged[] = [];
  for (const file of filesBelow(top, descent, evaluator, onlyDefaults ? ['.git', 'node_modules'] : ['.git'])) {
    if (!file && descent.applies?.() === false) return [];
    if (!file) return [...found, ...judgeUnknownPath('read', tooManyFiles(use, whole), evaluator)];
    if (file.root === undefined && top.root !== undefined && found.length < MAX_FOUND)
      found.push(...judgeOutside(file, evaluator, 'read'));
    const inner = ruleAt('read', file, evaluator);
    if (file.root === undefined && isInOtherWorktree(file.absolute, evaluator) && !isAllowedExactly(use, evaluator))
      return [forPerson(whole, OTHER_WORKTREE_REASON)];
    if (inner.action === 'allow' || (inner.action === 'ask' && found.length >= MAX_FOUND)) continue;
    // Which files differ between revisions is not known, so there only a default ask is waived for an unchanged one.
    const isWaivable = descent.onlyChanged === 'unstaged' || (descent.onlyChanged && inner.source.layer === 'default');
    if (isWaivable && !hasUnstagedChange(file.absolute, evaluator)) continue;
    if (descent.applies?.() === false) return [];
    if (inner.action === 'deny') {
      const reason = `It would reach ${subjectOf(file, evaluator)}, which is denied. Name the paths that it is to read.`;
      return isAllowedExactly(use, evaluator, restrictions) ? [] : [forPerson(whole, reason, inner)];
    }
    const reason = `It lies below ${whole.subject}, which the command reads as a whole.`;
    const judged = because(judgeRead(file, evaluator), reason);
    if (judged.finding.verdict === 'ask') found.push(judged);
    if (found.length >= MAX_FOUND && !hasDeny) break;
  }
  return found;
}

export function changeBelow(top: Location, use: PathUse, evaluator: RuleEvaluator): Judged[] {
  const whole = pathCase('edit', top, evaluator, true);
  const rule = ruleAt('edit', top, evaluator, true);
  if (rule.action === 'deny') return [evaluator.settle(whole, rule)];
  const hasDeny = evaluator.inForceAnywhere('edit', 'deny', top).length > 0;
  for (const file of hasDeny ? filesBelow(top, {}, evaluator) : []) {
    if (!file) return judgeUnknownPath('edit', tooManyFiles(use, whole), evaluator);
    const inner = ruleAt('edit', file, evaluator);
    if (inner.action === 'deny')
      return [because(evaluator.settle(pathCase('edit', file, evaluator), inner), `It lies below ${whole.subject}.`)];
  }
  if (!containsProtected(top, evaluator) || evaluator.allowsExactly(whole)) return [];
  return [forPerson(whole, `A protected file lies below it. ${PROTECTED_REASON}`)];
}

/** Where the paths from `find` can lie. A recursive program goes on below a match, whatever the names there. */
function reachOf({ arg: { found }, folder, host, below }: PathUse, evaluator: RuleEvaluator) {
  if (!found || folder === undefined || host !== undefined) return undefined;
  const tops = found.starts.flatMap((start) => locationsOf(start.replace(/^~/, './~'), evaluator, folder));
  if (below) return { tops, descent: { include: [], followsLinks: true } };
  return { tops, descent: { include: found.names, followsLinks: !found.skipsLinks, skipsHidden: found.skipsHidden } };
}

/** Whether the path comes from a `find` that reaches nothing that a deny could cover. */
export function findsNothingDenied(name: 'read' | 'edit', use: PathUse, evaluator: RuleEvaluator): boolean {
  const hasDeny = (permission: string) => evaluator.inForceAnywhere(permission, 'deny').length > 0;
  const staysInside = hasDeny('external_directory');
  const reach = staysInside || hasDeny(name) ? reachOf(use, evaluator) : undefined;
  if (!reach) return false;
  const isClear = (file: Location | undefined) =>
    file !== undefined && (!staysInside || file.root !== undefined) && ruleAt(name, file, evaluator).action !== 'deny';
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

/** A reader that gets everything from `find` is judged as a recursive reader, so it asks about `.env`. */
export function judgeFoundReads(use: PathUse, evaluator: RuleEvaluator): Judged[] {
  const reach = use.access === 'read' && use.arg.found?.isExact ? reachOf(use, evaluator) : undefined;
  return (reach?.tops ?? [])
    .flatMap((top) => readBelow(top, use, { include: reach?.descent.include }, evaluator))
    .filter(({ finding }) => finding.verdict === 'ask' && !finding.needsPerson);
}

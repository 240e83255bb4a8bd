import { because, type Case, forPerson, type Judged, type RuleEvaluator } from '../../evaluator';
import { judgeOutside, judgeRead, PROTECTED_REASON, pathCase, subjectOf } from '../../judge-path';
import { type Location, pathTest } from '../../path-rules';
import { holdsProtected } from '../../protected';
import type { PathUse } from '../analysis';
import { filesBelow } from '../disk/descend';
import { hasUnstagedChange } from '../disk/git-index';
import type { Descent } from '../effects';
import { isSpelledOut, judgeBlindly } from './unknown-path';

/** Enough to show what is at stake, and few enough for "Always" to list. */
const MAX_FOUND = 5;

function tooManyFiles(use: PathUse, { subject }: Case): PathUse {
  return { ...use, arg: { shown: `${subject} (too many files to check)` } };
}

export function readBelow(top: Location, use: PathUse, descent: Descent, evaluator: RuleEvaluator): Judged[] {
  const rules = evaluator.rules('read', top.root);
  const restrictions = [...rules.inForce('deny'), ...rules.inForce('ask')];
  if (restrictions.length === 0 && top.root !== undefined) return [];
  const whole = pathCase('read', top, evaluator, true);
  const rule = evaluator.ruleFor(whole);
  const hasExceptions = rules
    .inForce('allow')
    .some((entry) => !entry.catchAll && entry.rule.source.layer !== 'default');
  if (rule.action === 'deny' && !hasExceptions)
    return descent.applies?.() === false ? [] : [evaluator.settle(whole, rule)];

  // A dependency's `.env` is nobody's secret, and most of the files would be there.
  const onlyDefaults = restrictions.every((entry) => entry.rule.source.layer === 'default');
  const hasDeny = restrictions.some((entry) => entry.rule.action === 'deny');
  const found: Judged[] = [];
  for (const file of filesBelow(top, descent, evaluator, onlyDefaults ? ['.git', 'node_modules'] : ['.git'])) {
    if (!file && descent.applies?.() === false) return [];
    if (!file) return [...found, ...judgeBlindly('read', tooManyFiles(use, whole), evaluator)];
    if (file.root === undefined && top.root !== undefined && found.length < MAX_FOUND)
      found.push(...judgeOutside(file, evaluator, 'read'));
    const inner = evaluator.rules('read', file.root).winner(pathTest(file, evaluator));
    if (inner.action === 'allow' || (inner.action === 'ask' && found.length >= MAX_FOUND)) continue;
    // Which files differ between revisions is not known, so there only a default ask is waived for an unchanged one.
    const isWaivable = descent.onlyChanged === 'unstaged' || (descent.onlyChanged && inner.source.layer === 'default');
    if (isWaivable && !hasUnstagedChange(file.absolute, evaluator)) continue;
    if (descent.applies?.() === false) return [];
    if (inner.action === 'deny') {
      const reason = `It would reach ${subjectOf(file, evaluator)}, which is denied. Name the paths that it is to read.`;
      return isSpelledOut(use, evaluator, rules.inForce('deny')) ? [] : [forPerson(whole, reason, inner)];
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
  const rule = evaluator.ruleFor(whole);
  if (rule.action === 'deny') return [evaluator.settle(whole, rule)];
  const hasDeny = evaluator.rules('edit', top.root).inForce('deny').length > 0;
  for (const file of hasDeny ? filesBelow(top, {}, evaluator) : []) {
    if (!file) return judgeBlindly('edit', tooManyFiles(use, whole), evaluator);
    const inner = pathCase('edit', file, evaluator);
    if (evaluator.ruleFor(inner).action === 'deny')
      return [because(evaluator.settle(inner), `It lies below ${whole.subject}.`)];
  }
  if (!holdsProtected(top, evaluator) || evaluator.spellsOut(whole)) return [];
  return [forPerson(whole, `A protected file lies below it. ${PROTECTED_REASON}`)];
}

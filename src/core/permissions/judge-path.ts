import type { Rule } from '../../protocol/permissions';
import { isInside, pathsOf, resolvedPath, shownPath } from '../base/paths';
import { outputFolder } from '../base/workspace';
import { type Case, forPerson, type Judged, type RuleEvaluator, readOnlyReason, withVerdict } from './evaluator';
import { canonicalPattern, type Location, locateInNeighbour, locationsOf, pathTest } from './path-rules';
import { isProtected } from './protected';
import { type CompiledRule, isStricter } from './rulebook';
import { exactPattern } from './wildcard';
import { isInOtherWorktree, isInProject, OTHER_WORKTREE_REASON } from './worktree-paths';

export const PROTECTED_REASON = "It holds Reins's rules, or code that runs without approval.";

const DEVICE_NAME = /[\\/](con|prn|aux|nul|com[1-9]|lpt[1-9])(\.[^\\/]*)?$/i;

export const subjectOf = ({ absolute }: Location, { workspace }: RuleEvaluator) => shownPath(absolute, workspace);

const slashed = (path: string, { workspace }: RuleEvaluator) =>
  exactPattern(workspace.platform === 'win32' ? path.replaceAll('\\', '/') : path);

/** A folder that holds much besides what was asked for: the home folder, one of its usual ones, or one near the top. */
function isBroad(folder: string, { workspace: { home, configHome, roots, platform } }: RuleEvaluator): boolean {
  const { dirname, basename } = pathsOf(platform);
  const parent = dirname(folder);
  if (parent === dirname(parent) || [home, configHome, ...roots].some((own) => isInside(own, folder, platform)))
    return true;
  return parent === home && /^(\..*|Desktop|Documents|Downloads|Library|AppData)$/.test(basename(folder));
}

/** The file, then the one folder around it, unless that is a broad one. */
function folderChoices({ absolute }: Location, evaluator: RuleEvaluator): string[] {
  const { dirname } = pathsOf(evaluator.workspace.platform);
  const folder = evaluator.disk.info(absolute)?.kind === 'folder' ? absolute : dirname(absolute);
  return [slashed(absolute, evaluator), ...(isBroad(folder, evaluator) ? [] : [`${slashed(folder, evaluator)}/*`])];
}

function choicesFor(name: string, location: Location, evaluator: RuleEvaluator): string[] {
  if (location.relative === undefined) return folderChoices(location, evaluator);
  const file = exactPattern(location.relative);
  const folder = file.includes('/') ? [`${file.slice(0, file.lastIndexOf('/'))}/*`] : [];
  return name === 'edit' ? [file, ...folder, '*'] : [file];
}

export function pathCase(name: string, location: Location, evaluator: RuleEvaluator, asFolder = false): Case {
  const test = pathTest(location, evaluator, asFolder);
  return {
    name,
    subject: subjectOf(location, evaluator),
    root: location.root,
    test,
    // "Always" for edits means the workspace, however wide its pattern.
    grantTest: (entry) => (location.root !== undefined || !entry.rule.pattern.startsWith('*')) && test(entry),
    proposal() {
      const choices = choicesFor(name, location, evaluator);
      return { pattern: (name === 'read' ? choices[0] : choices.at(-1)) ?? '', choices };
    },
  };
}

/** Saved command output and skills lie outside the roots, but Reins itself sends the model there. */
function isOutputOrSkill({ absolute }: Location, { workspace, disk, inputs }: RuleEvaluator): boolean {
  const { dirname } = pathsOf(workspace.platform);
  const folders = [outputFolder(workspace), ...inputs.configOf(workspace.root).skills.map(({ file }) => dirname(file))];
  return folders.some((folder) =>
    [folder, disk.realPath(folder) ?? folder].some((spelling) => isInside(absolute, spelling, workspace.platform)),
  );
}

function isInScratch({ absolute }: Location, { workspace: { scratch, platform }, disk }: RuleEvaluator): boolean {
  if (isInside(absolute, scratch, platform)) return true;
  // Resolve links in the parent folders only. If the scratch folder itself is a link, it could lead anywhere.
  const { dirname, basename, join } = pathsOf(platform);
  return (
    absolute.includes(basename(scratch)) &&
    isInside(absolute, join(resolvedPath(dirname(scratch), disk), basename(scratch)), platform)
  );
}

const DESCRIBES_SYSTEM = /^\/((etc|usr\/lib)\/os-release|proc\/(cpuinfo|meminfo|version))$/;

export function judgeOutside(location: Location, evaluator: RuleEvaluator, access: 'read' | 'edit'): Judged[] {
  if (location.root !== undefined) return [];
  const isFolder = evaluator.disk.info(location.absolute)?.kind === 'folder';
  const outside = pathCase('external_directory', location, evaluator, isFolder);
  const fitsAccess = ({ scope }: Rule) => access === 'read' || scope?.kind !== 'path' || !scope.onlyReading;
  const rule = evaluator.rules(outside.name).winner((entry) => fitsAccess(entry.rule) && outside.test(entry));
  if (rule.pattern === '*' && access === 'read' && isOutputOrSkill(location, evaluator)) return [];
  if (rule.pattern === '*' && isInScratch(location, evaluator)) return [];
  if (rule.source.layer === 'default' && access === 'read' && DESCRIBES_SYSTEM.test(location.absolute)) return [];
  const inProject = access === 'edit' && rule.action !== 'deny' ? judgeProjectChange(location, evaluator) : [];
  return inProject.length > 0 ? inProject : [evaluator.settle(outside, rule)];
}

/**
 * A session in a worktree changes the project's own folder only with a person's approval, or by an `external_directory`
 * rule that names that folder or a path in it. A grant does not count, since it may have been given for reading.
 */
export function judgeProjectChange(location: Location, evaluator: RuleEvaluator): Judged[] {
  const { workspace } = evaluator;
  if (location.root !== undefined || !isInProject(location.absolute, workspace)) return [];
  const outside = pathCase('external_directory', location, evaluator, true);
  const namesProject = ({ rule }: CompiledRule) =>
    !rule.source.imported && isInProject(canonicalPattern(rule.pattern, workspace, workspace.root), workspace);
  if (evaluator.rules(outside.name).last((entry) => namesProject(entry) && outside.test(entry))?.action === 'allow')
    return [];
  const reason = `It is in the project's own folder. This session's root is the worktree ${workspace.root}, where its changes belong.`;
  return [forPerson(outside, reason)];
}

/** The rule for a path. In a folder beside a worktree, that folder's rule counts where it is stricter. */
export function ruleAt(name: string, location: Location, evaluator: RuleEvaluator, asFolder = false): Rule {
  const winnerAt = (at: Location) => evaluator.rules(name, at.root).winner(pathTest(at, evaluator, asFolder));
  const inNeighbour = locateInNeighbour(location, evaluator);
  const [rule, theirs] = [winnerAt(location), inNeighbour && winnerAt(inNeighbour)];
  return theirs && isStricter(theirs.action, rule.action) ? theirs : rule;
}

/** Applies the `edit` rules. A protected file needs the user even where a wildcard rule allows it. */
export function judgeChange(location: Location, evaluator: RuleEvaluator): Judged {
  const change = pathCase('edit', location, evaluator);
  const rule = ruleAt('edit', location, evaluator);
  if (rule.action !== 'deny' && isProtected(location, evaluator) && !evaluator.allowsExactly(change)) {
    return forPerson(change, PROTECTED_REASON);
  }
  if (rule.action !== 'deny' && isInOtherWorktree(location.absolute, evaluator) && !evaluator.allowsExactly(change))
    return forPerson(change, OTHER_WORKTREE_REASON);
  if (rule.action !== 'ask' || !isInScratch(location, evaluator)) return evaluator.settle(change, rule);
  return withVerdict(change, 'allow', 'It is in the scratch folder.');
}

export function judgeEdit(location: Location, evaluator: RuleEvaluator): Judged {
  const edit = pathCase('edit', location, evaluator);
  const refused = (reason: string) => withVerdict(edit, 'deny', reason);
  if (evaluator.workspace.platform === 'win32' && DEVICE_NAME.test(location.absolute)) {
    return refused('Windows keeps that name for a device. Choose another, or /dev/null to discard output.');
  }
  const judged = judgeChange(location, evaluator);
  const agent = judged.finding.verdict === 'deny' ? undefined : evaluator.readOnlyLimit(edit);
  return agent ? refused(readOnlyReason(agent, 'it changes no file')) : judged;
}

export function judgeRead(location: Location, evaluator: RuleEvaluator): Judged {
  const read = pathCase('read', location, evaluator);
  const rule = ruleAt('read', location, evaluator);
  const isForeign = rule.action !== 'deny' && isInOtherWorktree(location.absolute, evaluator);
  return isForeign && !evaluator.allowsExactly(read)
    ? forPerson(read, OTHER_WORKTREE_REASON)
    : evaluator.settle(read, rule);
}

/** A path is judged as given and wherever links take it. */
export function judgePath(name: 'read' | 'edit', path: string, evaluator: RuleEvaluator): Judged[] {
  const one = name === 'read' ? judgeRead : judgeEdit;
  return locationsOf(path, evaluator).flatMap((at) => [one(at, evaluator), ...judgeOutside(at, evaluator, name)]);
}

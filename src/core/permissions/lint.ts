import type { Rule } from '../../protocol/permissions';
import { cached } from '../base/collections';
import type { ConfigWarning } from '../base/config';
import type { Workspace } from '../base/workspace';
import { OWN_NAMES } from './defaults';
import { isFromProject } from './rulebook';
import { covers, fixedStart, hasWildcard, isCatchAll, needleOf } from './wildcard';

/** Names that people expect, with the one that Reins checks. */
const MEANT: Record<string, string> = {
  write: 'edit',
  patch: 'edit',
  apply_patch: 'edit',
  multiedit: 'edit',
  shell: 'bash',
  job: 'bash',
  fetch: 'webfetch',
  ssh: 'remote',
};

const PATH_NAMES = ['read', 'edit', 'external_directory'];

/** Rules that start with a wildcard cannot be looked up by their start, so only this many are compared with each rule. */
const MAX_ALIKE = 50;

/** A rule that outranks more than this many gets one warning in place of theirs. */
const MAX_SHADOWED = 3;

/** The rules of one list, lowest first, that can never win or never match. */
export function ruleWarnings(rules: readonly Rule[], workspace: Workspace): ConfigWarning[] {
  const ordered = rules.filter(({ source }) => !source.onlyTightens);
  const later = new RuleIndex();
  const users = new RuleIndex();
  const userDenies = new Map(
    ordered.flatMap((rule, index) => (!isFromProject(rule) && rule.action === 'deny' ? [[rule, index]] : [])),
  );
  for (const rule of userDenies.keys()) users.add(rule);
  const lastException = new Map(
    ordered.flatMap((rule, index) => (isFromProject(rule) || rule.action === 'deny' ? [] : [[rule.name, index]])),
  );

  const outrankedByUser = (rule: Rule) => {
    if (!isFromProject(rule) || rule.action === 'deny') return undefined;
    const [deny] = users.covering(rule);
    // If the user's config has a later exception to the deny, the project's rule may still apply there.
    const exception = Math.max(lastException.get(rule.name) ?? -1, lastException.get('*') ?? -1);
    if (!deny || exception > (userDenies.get(deny) ?? 0)) return undefined;
    return `can never win: a project cannot lift your own deny ${nameOf(deny)}${placeOf(deny, rule)}.`;
  };

  const warnings: ConfigWarning[] = [];
  const shadowedBy = new Map<Rule, ConfigWarning[]>();
  for (const rule of ordered.toReversed()) {
    const mismatch = neverMatches(rule, workspace);
    const winner = mismatch ? undefined : shadowing(rule, later);
    const problem = mismatch ?? (winner ? shadowedText(rule, winner) : outrankedByUser(rule));
    const { file, line } = rule.source;
    later.add(rule);
    if (!problem) continue;
    const warning = { message: `The rule ${nameOf(rule)} ${problem}`, file, line };
    warnings.push(warning);
    if (winner) cached(shadowedBy, winner, () => []).push(warning);
  }
  const many = [...shadowedBy].filter(([, each]) => each.length > MAX_SHADOWED);
  const summed = new Set(many.flatMap(([, each]) => each));
  return [
    ...warnings.filter((warning) => !summed.has(warning)).reverse(),
    ...many.map(([winner, { length }]) => ({
      message: `The rule ${nameOf(winner)} keeps ${length} earlier rules from winning: it matches everything that they match. The last match decides, so put it before them.`,
      file: winner.source.file,
      line: winner.source.line,
    })),
  ];
}

const nameOf = ({ name, pattern }: Rule) => `${name} "${pattern}"`;

function placeOf({ source }: Rule, from: Rule): string {
  if (source.file === undefined || source.line === undefined) return '';
  return source.file === from.source.file ? ` on line ${source.line}` : ` in ${source.file}:${source.line}`;
}

function shadowing(rule: Rule, later: RuleIndex): Rule | undefined {
  const covering = later.covering(rule);
  const isRepeated = covering.some(
    ({ name, pattern, action }) => name === rule.name && pattern === rule.pattern && action === rule.action,
  );
  if (isRepeated) return undefined;
  return covering.find((other) => {
    if (other.action === rule.action) return false;
    const isRestated = other.name === rule.name && other.pattern === rule.pattern;
    if (isRestated && other.source.file !== rule.source.file && rule.action !== 'deny') return false;
    // A project is meant to override the user's general rules, and cannot lift a deny, so neither gets a warning.
    const acrossLayers = isFromProject(other) && !isFromProject(rule);
    return !acrossLayers || (rule.action === 'ask' && !isCatchAll(rule.pattern));
  });
}

function shadowedText(rule: Rule, winner: Rule): string {
  const by = `${nameOf(winner)}: ${winner.action}${placeOf(winner, rule)}`;
  return `can never win: the later rule ${by} matches everything that it matches. The last match decides, so put this one after it.`;
}

function neverMatches(rule: Rule, { platform }: Workspace): string | undefined {
  const { name, pattern, action } = rule;
  if (action === 'allow' && (name === 'leave_sandbox' || name === 'doom_loop') && hasWildcard(pattern)) {
    return `can never win: it needs a person unless a rule names the exact ${name === 'doom_loop' ? 'tool' : 'command'}, with no wildcard.`;
  }
  if (action === 'allow' && name === 'network' && isFromProject(rule)) {
    return 'can never win: only your own config can let a sandboxed command reach a host.';
  }
  if (action === 'allow' && name === 'leave_sandbox' && isFromProject(rule)) {
    return 'can never win: only your own config can let a command leave the sandbox.';
  }
  const meant = OWN_NAMES.has(name.toLowerCase()) ? name.toLowerCase() : MEANT[name];
  if (typeof meant === 'string' && meant !== name) return `can never match: the permission is named "${meant}".`;
  if (pattern === '') return 'can never match: its pattern is empty. Use "*" for everything.';
  if (name === 'bash') {
    if (pattern !== pattern.trim()) return 'can never match: no command starts or ends with a space.';
    if (/^[^'"]*( \|\|? | && |[^\\]; )/.test(pattern) && action !== 'allow') {
      return 'can never match a list or a pipe: each command in a line is judged by itself. Write a rule for each.';
    }
    if (/^[\w -]+:\*$/.test(pattern) && !/\brun\b/.test(pattern) && /^(git|ls|cat|rm|curl|docker)\b/.test(pattern)) {
      return `can never match: the colon is taken literally. Write "${pattern.slice(0, -2)} *".`;
    }
  }
  if (PATH_NAMES.includes(name)) {
    if (/\{[^}]*,[^}]*\}|^!/.test(pattern)) return 'can never match as meant: only * and ? are special in a pattern.';
    if (platform !== 'win32' && /\w\\[\w*]/.test(pattern)) return 'can never match here: separate folders with /.';
  }
  if (name === 'webfetch' && !/^(https?:|https?[*?]|[*?])/.test(pattern)) {
    return `can never match: it is compared with the whole URL. Write "https://${pattern.replace(/\/?\*?$/, '')}/*".`;
  }
  return undefined;
}

/** Finds the rules that match all that a given one does, without comparing every pair. */
class RuleIndex {
  /** By the start that all their matches have. */
  private readonly byStart = new Map<string, { rule: Rule; needle: string }[]>();
  private readonly lengths = new Set<number>();

  add(rule: Rule): void {
    const start = fixedStart(rule.pattern);
    const alike = cached(this.byStart, start, () => []);
    if (alike.length < MAX_ALIKE || isCatchAll(rule.pattern)) alike.push({ rule, needle: needleOf(rule.pattern) });
    this.lengths.add(start.length);
  }

  covering({ name, pattern }: Rule): Rule[] {
    const start = fixedStart(pattern);
    const found: Rule[] = [];
    for (const length of this.lengths) {
      const alike = length > start.length ? undefined : this.byStart.get(start.slice(0, length));
      if (!alike) continue;
      for (const { rule, needle } of alike) {
        if (pattern.includes(needle) && covers(rule.name, name) && covers(rule.pattern, pattern)) found.push(rule);
      }
    }
    return found;
  }
}

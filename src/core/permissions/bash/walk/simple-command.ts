import type { Assignment, Command, SyntaxNode, Word } from 'unbash';
import { noteBashSyntax, type Scope } from '../analysis';
import { repositoryAround } from '../disk/git-files';
import type { Arg } from '../options';
import { printedBy } from '../programs/finders';
import { perform } from './expansions';
import { invoke } from './invoke';
import { mayFailToOpen, redirect, redirectText } from './redirects';
import { distinct, either, lookUp, type State, type Value, type WalkResult, withVariable } from './state';
import { assign, variableArg } from './variables';
import { expandWord, scalarValue } from './words';

/** Expands a command's words, opens its redirects and runs it, in the shell's order. */
export function simpleCommand(node: Command, before: State, scope: Scope): WalkResult {
  scope.analysis.step();
  const name = node.name ? [node.name] : [];
  const expanded = [...name, ...node.suffix].reduce((next, word) => perform(word, next, scope), before);
  const args = [...name, ...node.args].flatMap((word, at) => {
    if (word.type !== 'Word') return declared(word, expanded, scope);
    return isCommitHash(node, at - 1, expanded) ? { shown: word.text, start: '0' } : argsOf(word, expanded, scope);
  });
  const both = node.redirects.find(({ operator }) => operator.startsWith('&>'));
  if (both && (node.args.at(-1) ?? node.name ?? both).pos > both.pos) noteBashSyntax('&>', before, scope);

  const { variables, assigned } = assignPrefix(node, args.length === 0, expanded, scope);
  const input = redirect(node.redirects, expanded, scope);
  if (args.length === 0) {
    if (assigned !== expanded) redirect(node.redirects, assigned, scope);
    return either(assigned);
  }
  const state = withoutPrefix(node, assigned, expanded);
  const outcome = invoke({ variables, args, redirects: redirectText(node.redirects) }, state, { ...scope, input });
  return mayFailToOpen(node.redirects) ? { ...outcome, failed: distinct([...outcome.failed, state]) } : outcome;
}

/** The paths that a plain `find` or `git ls-files` prints into a pipe or a substitution. */
export function pathsPrinted(node: SyntaxNode | undefined, [state, ...others]: State[], scope: Scope) {
  if (node?.type !== 'Command' || !node.name || !/^(find|git|grep|rg)$/.test(node.name.text)) return undefined;
  if (!state || others.length > 0 || state.functions.has(node.name.text)) return undefined;
  if (node.prefix.length > 0 || node.redirects.some(({ operator }) => operator !== '>')) return undefined;
  const expand = (word: Word | Assignment) =>
    word.type === 'Word' ? expandWord(word, state, scope) : { shown: word.text };
  return printedBy([node.name, ...node.args].flatMap(expand));
}

const PRINTS_HASH = /^("?)\$\(git (merge-base( --fork-point)?|rev-parse( --short)?)( [\w@][\w./~^@-]*)+\)[\w./~^-]*\1$/;
const TAKES_NO_VALUE = /^([^-]|--[\w-]+=|(-p|--stat|--name-only|--name-status|--oneline|--cached|--count)$)/;

/** Whether an argument is a computed revision, as in `git diff $(git merge-base a b)`, and so cannot be an option. */
function isCommitHash({ name, args }: Command, at: number, state: State): boolean {
  if (name?.text !== 'git' || at < 1 || state.functions.has('git')) return false;
  // The substitution may print nothing, and an option before it would then take the next word as its value.
  return (
    /^(diff|log|show|rev-list|shortlog)$/.test(args[0]?.text ?? '') &&
    PRINTS_HASH.test(args[at]?.text ?? '') &&
    TAKES_NO_VALUE.test(args[at - 1]?.text.replace(/^['"\\$]+/, '-') ?? '')
  );
}

const LINE_FILTER = /^(sort( -[rnuV]+)*|uniq|(head|tail)( -n)?( -?\d+)?|grep( -[vEiF]+)* ('[^-'][^']*'|\w[\w./-]*))$/;

/** Whether the command passes on some of its input's lines and adds none. */
export function onlyFiltersLines(node: SyntaxNode, states: State[]): boolean {
  if (node.type !== 'Command' || !node.name || node.prefix.length > 0 || node.redirects.length > 0) return false;
  const words = [node.name, ...node.args].map(({ text }) => text);
  return LINE_FILTER.test(words.join(' ')) && states.every(({ functions }) => !functions.has(words[0] ?? ''));
}

function argsOf(word: Word, state: State, scope: Scope): Arg[] {
  if (/^("?)\$\(git rev-parse --show-toplevel\)\1$/.test(word.text) && state.folder && !state.functions.has('git')) {
    const top = scope.isRemote ? undefined : repositoryAround(state.folder, scope.workspace, scope.disk);
    if (top && (word.text.startsWith('"') || !/[\s*?[]/.test(top))) return [{ value: top, shown: word.text }];
  }
  const args = expandWord(word, state, scope);
  const part = word.parts?.length === 1 ? word.parts[0] : undefined;
  const statements = part?.type === 'CommandExpansion' ? part.script?.commands : undefined;
  const found = statements?.length === 1 ? pathsPrinted(statements[0]?.command, [state], scope) : undefined;
  return found ? args.map((arg) => ({ ...arg, found })) : args;
}

/** Applies `NAME=value` prefixes in order. If no command follows, they stay set for the rest of the line. */
function assignPrefix({ prefix }: Command, lasts: boolean, state: State, scope: Scope) {
  const variables: Arg[] = [];
  let assigned = state;
  for (const part of prefix) {
    assigned = perform(part, assigned, scope);
    if (part.type !== 'Assignment') continue;
    const value = assignedValue(part, assigned, scope);
    variables.push(variableArg(part.name, value, part.text));
    if (lasts) assigned = assign(part.name, value, assigned, scope, part.text);
    else if (part.name !== 'IFS') assigned = withVariable(assigned, part.name, value);
  }
  return { variables, assigned };
}

/** Restores the variables that were set for one command, but keeps the side effects of expanding their values. */
function withoutPrefix({ prefix }: Command, assigned: State, before: State): State {
  if (assigned === before) return before;
  const variables = new Map(assigned.variables);
  for (const { name } of prefix.filter((part) => part.type === 'Assignment')) {
    if (before.variables.has(name)) variables.set(name, before.variables.get(name));
    else variables.delete(name);
  }
  return { ...assigned, variables };
}

/** An argument of `export`, `local` and their kind. */
function declared(assignment: Assignment, state: State, scope: Scope): Arg {
  const { name, append, index, text } = assignment;
  if (index || append) return variableArg(index ? `${name}[0]` : `${name}+`, undefined, text);
  return variableArg(name, assignedValue(assignment, state, scope), text);
}

function assignedValue({ name, value, append, index }: Assignment, state: State, scope: Scope): Value {
  if (value.type !== 'Word' || index) return undefined;
  const [before, added] = [append ? lookUp(name, state) : '', scalarValue(value, state, scope)];
  if (before === '') return added;
  return typeof before === 'string' && typeof added === 'string' ? before + added : undefined;
}

import {
  type AndOr,
  type Case,
  type For,
  type If,
  type Pipeline,
  parse,
  type Select,
  type Statement,
  type SyntaxNode,
} from 'unbash';
import { oneLine } from '../../../base/strings';
import { deeper, note, noteBashSyntax, type Scope, tooDeep } from '../analysis';
import { perform, performArithmetic } from './expansions';
import { define } from './functions';
import { mayFailToOpen, redirect } from './redirects';
import { onlyFiltersLines, pathsPrinted, simpleCommand } from './simple-command';
import {
  distinct,
  either,
  isSame,
  joinOutcomes,
  merged,
  NUMBER,
  type State,
  statesOf,
  type Value,
  type WalkResult,
} from './state';
import { assign } from './variables';
import { expandWord } from './words';

/** Beyond these, a loop's variable counts as unknown rather than taking each value in turn. */
const MAX_UNROLLED = 500;
const UNROLLING_BUDGET = 10_000;

export function walkText(text: string, state: State, scope: Scope): WalkResult {
  return walk(parse(text), [state], scope, text);
}

/** Follows the line as the shell would, from each of the states in which it may arrive here. */
export function walk(node: SyntaxNode, states: State[], scope: Scope, source = 'a substitution'): WalkResult {
  const each = (step: (state: State) => WalkResult) => joinOutcomes(states.map(step));
  switch (node.type) {
    case 'Script': {
      const [error] = node.errors ?? [];
      if (error?.message.endsWith('nesting depth exceeded')) throw tooDeep();
      const unknown = `It has a syntax error: ${error?.message}.`;
      for (const state of error ? states : []) note(oneLine(source, 200), state, scope, { unknown, incidental: false });
      return sequence(node.commands, states, scope);
    }
    case 'CompoundList':
      return sequence(node.commands, states, scope);
    case 'AndOr':
      return andOr(node, states, scope);
    case 'Pipeline':
      return pipeline(node, states, scope);
    case 'Command':
      return each((state) => simpleCommand(node, state, scope));
    case 'Redirected':
      return each((before) => {
        const state = node.redirects.reduce((next, redirection) => perform(redirection, next, scope), before);
        const input = redirect(node.redirects, state, scope);
        const outcome = walk(node.command, [state], { ...scope, input: input && { shown: input.shown } });
        return joinOutcomes([outcome, { ok: [], failed: mayFailToOpen(node.redirects) ? [state] : [] }]);
      });
    case 'BraceGroup':
      return walk(node.body, states, deeper(scope));
    case 'Subshell':
    case 'Coproc':
      walk(node.body, states, deeper(scope, { exits: [] }));
      return either(...states);
    case 'If':
      return conditional(node, states, deeper(scope));
    case 'Case':
      return cases(node, states, deeper(scope));
    case 'While':
      return loop(states, deeper(scope), (entering, inner) => {
        const tested = statesOf(walk(node.clause, entering, inner));
        return [...tested, ...statesOf(walk(node.body, orElse(tested, entering), inner))];
      });
    case 'For':
    case 'Select':
      return each((state) => forLoop(node, state, deeper(scope)));
    case 'ArithmeticFor': {
      const calculate = (expression: SyntaxNode | undefined, before: State[]) =>
        before.map((state) => performArithmetic(expression, state, scope));
      return loop(calculate(node.initialize, states), deeper(scope), (entering, inner) =>
        calculate(node.update, statesOf(walk(node.body, calculate(node.test, entering), inner))),
      );
    }
    case 'ArithmeticCommand':
      return each((state) => {
        noteBashSyntax(`((${node.body}))`, state, scope);
        return either(performArithmetic(node.expression, state, scope));
      });
    case 'TestCommand':
      return each((state) => either(perform(node, state, scope)));
    case 'Function':
      return each((state) => either(define(node, state, scope)));
    default:
      return each((state) => {
        note(node.type, state, scope, { unknown: 'This syntax is not understood.', incidental: false });
        return either(state);
      });
  }
}

/** Code that seems unreachable is judged all the same. */
const orElse = (states: State[], fallback: State[]) => (states.length > 0 ? states : fallback);

function sequence(statements: readonly Statement[], states: State[], scope: Scope): WalkResult {
  let outcome = either(...states);
  let current = states;
  for (const { command, background } of statements) {
    outcome = walk(command, current, background ? { ...scope, exits: [] } : scope);
    if (background) outcome = either(...current);
    current = orElse(statesOf(outcome), current);
  }
  return outcome;
}

function andOr({ commands, operators }: AndOr, states: State[], scope: Scope): WalkResult {
  let outcome: WalkResult = { ok: states, failed: [] };
  for (const [index, command] of commands.entries()) {
    const onFailure = operators[index - 1] === '||';
    const [entering, skipping] = onFailure ? [outcome.failed, outcome.ok] : [outcome.ok, outcome.failed];
    const next = walk(command, orElse(entering, orElse(skipping, states)), scope);
    outcome = joinOutcomes([next, onFailure ? { ok: skipping, failed: [] } : { ok: [], failed: skipping }]);
  }
  return outcome;
}

function pipeline({ commands }: Pipeline, states: State[], scope: Scope): WalkResult {
  let found: ReturnType<typeof pathsPrinted>;
  const outcomes = commands.map((command, index) => {
    const outcome = walk(command, states, index === 0 ? scope : { ...scope, input: { shown: 'a pipe', found } });
    const isLast = index === commands.length - 1;
    if (!isLast && !onlyFiltersLines(command, states)) found = pathsPrinted(command, states, scope);
    return outcome;
  });
  // zsh, and bash with `lastpipe`, run the last command in the shell itself.
  const last = statesOf(outcomes.at(-1) ?? either(...states));
  return either(...distinct(commands.length === 1 ? last : [...states, ...last]));
}

function conditional(node: If, states: State[], scope: Scope): WalkResult {
  const outcomes: WalkResult[] = [];
  let untaken = states;
  for (const { clause, then } of [node, ...node.elif]) {
    const { ok, failed } = walk(clause, untaken, scope);
    outcomes.push(walk(then, orElse(ok, untaken), scope));
    untaken = orElse(failed, untaken);
  }
  return joinOutcomes([...outcomes, node.else ? walk(node.else, untaken, scope) : either(...untaken)]);
}

function cases({ word, items }: Case, states: State[], scope: Scope): WalkResult {
  const words = [word, ...items.flatMap(({ pattern }) => pattern)];
  const entering = states.map((state) => words.reduce((next, node) => perform(node, next, scope), state));
  const outcomes = [either(...entering)];
  let fallen: State[] = [];
  for (const { body, terminator } of items) {
    const outcome = walk(body, distinct([...entering, ...fallen]), scope);
    if (terminator === ';&' || terminator === ';;&') fallen = distinct([...fallen, ...statesOf(outcome)]);
    outcomes.push(outcome);
  }
  return joinOutcomes(outcomes);
}

/** Repeats the body until the states stop changing. Values that keep changing become unknown. */
function loop(states: State[], scope: Scope, round: (entering: State[], scope: Scope) => State[]): WalkResult {
  let seen = states;
  for (let count = 0; ; count++) {
    scope.analysis.step();
    const exits: State[] = [];
    const all = distinct([...seen, ...round(seen, { ...scope, exits }), ...exits]);
    scope.exits.push(...distinct(exits));
    const next = count < 2 ? all : [all.reduce(merged)];
    if (next.every((state) => seen.some((known) => isSame(known, state)))) return either(...seen);
    seen = next;
  }
}

function forLoop(node: For | Select, before: State, scope: Scope): WalkResult {
  const state = (node.wordlist ?? []).reduce((next, word) => perform(word, next, scope), before);
  const args = node.wordlist?.flatMap((word) => expandWord(word, state, scope)) ?? [{ shown: '"$@"' }];
  const round = (value: Value) => (entering: State[], inner: Scope) => {
    const assigned = entering.map((one) => assign(node.name.value, value, one, scope));
    return statesOf(walk(node.body, assigned, inner));
  };

  const isKnown = node.type === 'For' && args.length > 0 && args.every(({ value }) => value !== undefined);
  if (!isKnown || args.length > MAX_UNROLLED || scope.analysis.steps > UNROLLING_BUDGET) {
    const areNumbers = args.every(({ value, start, splits }) =>
      value ? /^\d+$/.test(value) : start === '0' && !splits,
    );
    return loop([state], scope, round(areNumbers ? NUMBER : undefined));
  }
  const left: State[] = [];
  let current = [state];
  for (const { value } of args) {
    scope.analysis.step();
    const exits: State[] = [];
    current = orElse(distinct([...round(value)(current, { ...scope, exits }), ...exits]), current);
    left.push(...exits);
  }
  scope.exits.push(...distinct(left));
  return either(...distinct([...current, ...left]));
}

import { type Function as FunctionNode, parse } from 'unbash';
import { deeper, type Scope } from '../analysis';
import type { Arg } from '../options';
import { isKnownProgram } from '../programs/programs';
import {
  either,
  joinOutcomes,
  type ShellFunction,
  type State,
  statesOf,
  type WalkResult,
  withoutVariables,
} from './state';

/** Longer ones, such as nvm, are programs in their own right: no one could read the findings. */
const LONGEST_FOLLOWED = 4000;

/** The functions that a terminal already has. There may be hundreds, so each is parsed when it is first called. */
export function existingFunctions(texts: ReadonlyMap<string, string> = new Map()): Map<string, ShellFunction> {
  const lazily = (text: string): ShellFunction => {
    let script: ReturnType<typeof parse> | undefined;
    return {
      get body() {
        if (text.length > LONGEST_FOLLOWED) return undefined;
        script ??= parse(text);
        const node = script.commands[0]?.command;
        return node?.type === 'Function' && !script.errors?.length ? node.body : undefined;
      },
    };
  };
  return new Map([...texts].map(([name, text]) => [name, lazily(text)]));
}

export function define(node: FunctionNode, state: State, scope: Scope): State {
  const name = node.name.value;
  // In a persistent shell, a later line may call it with any arguments. A child shell may inherit it too.
  const outlivesLine = state.env.PATH === undefined || isKnownProgram(name);
  scope.analysis.deferred.push(() => {
    if (scope.analysis.called.has(node) && !outlivesLine) return;
    callFunction(node, undefined, withoutVariables(defined), scope);
  });
  const defined = { ...state, functions: new Map(state.functions).set(name, node) };
  return defined;
}

export function callFunction(node: ShellFunction, args: Arg[] | undefined, state: State, scope: Scope): WalkResult {
  const calls = scope.calling.filter((calling) => calling === node).length;
  const vague = { ...withoutVariables(state), folder: undefined };
  // A recursive call is analysed once more with nothing known, which covers every depth.
  if (calls > 1 || !node.body) return either(vague);
  scope.analysis.called.add(node);
  const exits: State[] = [];
  const positional = args && [{ shown: '$0' }, ...args.slice(1)];
  const entered = calls === 0 ? { ...state, positional } : vague;
  const outcome = scope.walk(node.body, [entered], deeper(scope, { exits, calling: [...scope.calling, node] }));
  // What it assigned may have been local to it.
  const returned = statesOf(joinOutcomes([outcome, either(...exits)])).map((after) => ({
    ...after,
    positional: state.positional,
    variables: new Map(
      [...after.variables].map(([name, value]) => [name, state.variables.get(name) === value ? value : undefined]),
    ),
  }));
  return either(...returned);
}

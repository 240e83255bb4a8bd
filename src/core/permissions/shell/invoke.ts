import type { Function as FunctionNode } from 'unbash';
import { absolutePath, ignoresCase, pathsOf } from '../../paths';
import type { BuiltinEffects } from './analysis';
import { type Command, deeper, note, type Scope, usePaths } from './analysis';
import { BUILTINS } from './builtins';
import { type Launch, pathsFor } from './effects';
import { type Arg, literal } from './options';
import { effectsOf } from './programs';
import { spellingsOf } from './spellings';
import {
  either,
  freshState,
  joinOutcomes,
  type Outcome,
  type State,
  statesOf,
  withoutVariables,
  withVariable,
} from './state';
import { inspectValue, isHarmless } from './variables';

/** A command with its words expanded. */
export interface Call {
  /** Each as `NAME=value`. */
  variables: Arg[];
  args: Arg[];
  redirects?: string;
  /** Another program starts it, so the shell's functions and builtins are out of reach. */
  reach?: 'programs' | 'builtins';
}

function nameOf(program: string, { workspace, isRemote }: Scope): string {
  const platform = isRemote ? 'linux' : workspace.platform;
  const name = pathsOf(platform).basename(program);
  if (!ignoresCase(platform)) return name;
  return platform === 'win32' ? name.toLowerCase().replace(/\.(exe|cmd|bat|com)$/, '') : name.toLowerCase();
}

const splitVariable = ({ value, start }: Arg) => {
  const [name = '', text] = (value ?? start ?? '').split(/=(.*)/s);
  return { name, value: value === undefined ? undefined : text };
};

const withVariables = (state: State, variables: Arg[]) =>
  variables.map(splitVariable).reduce((next, { name, value }) => withVariable(next, name, value), state);

/** Notes a command and all that it does in turn. */
export function invoke(call: Call, state: State, scope: Scope): Outcome {
  const { analysis, host } = scope;
  analysis.step(call.args.length);
  const [program, ...args] = call.args;
  if (!program) return either(state);
  for (const { name, value } of call.variables.map(splitVariable)) inspectValue(name, value, state, scope);
  const base = { args: call.args, via: scope.via, folder: state.folder, host };
  if (
    program.value === undefined ||
    (/[*?[]/.test(program.shown) && program.shown !== program.value && !/['"\\]/.test(program.shown))
  ) {
    const spellings = spellingsOf(call.variables, [{ shown: program.shown || 'its input' }, ...args]);
    analysis.add({
      ...base,
      ...spellings,
      key: '',
      incidental: false,
      unknown: 'Its program cannot be known beforehand.',
    });
    return either(state);
  }

  const name = nameOf(program.value, scope);
  const defined = call.reach ? undefined : state.functions.get(program.value);
  const builtin = call.reach !== 'programs' || name === 'printf' || name === 'test' ? BUILTINS.get(name) : undefined;
  // `IFS= read` changes nothing but that one read.
  const variables =
    name === 'read' ? call.variables.filter((arg) => splitVariable(arg).name !== 'IFS') : call.variables;
  const inner = withVariables(state, variables);
  const site = {
    ...scope,
    folder: state.folder,
    input: scope.input,
    isMade: (path: string) => analysis.changed.has(path),
  };
  const effects: BuiltinEffects = defined
    ? { onlyReads: true, takesData: true }
    : builtin
      ? { takesData: true, onlyExact: true, ...builtin(args, inner, scope) }
      : effectsOf(name, args, site);

  const hasPath = /[\\/]/.test(program.value);
  const isBare = !hasPath && variables.every(isHarmless);
  const command = analysis.add({
    ...base,
    ...spellingsOf(variables, call.args, call.redirects),
    key: name,
    incidental: scope.incidental || (isBare && (effects.harmless === true || defined !== undefined)),
    onlyReads: isBare && (effects.onlyReads || effects.harmless) && !effects.unknown,
    takesData: effects.takesData,
    onlyExact: effects.onlyExact,
    unknown: effects.unknown,
    runsInput: scope.input !== undefined && effects.onlyExact && !effects.takesData,
  });
  noteOtherSpellings(command, { isBare: isBare && name === program.value, name, args, effects }, scope);
  usePaths(effects.paths ?? [], state, scope, command);
  for (const remote of effects.hosts ?? []) analysis.hosts.add(remote);

  const below: Scope = { ...scope, via: [...scope.via, ...command.plain] };
  const staysInShell = !hasPath && call.reach !== 'programs' && (name === 'command' || name === 'builtin');
  const launched = (effects.launches ?? []).map((launch) =>
    start(launch, { exported: variables, keepsEnv: effects.harmless || /sh$/.test(name), staysInShell }, state, below),
  );
  const outcome = defined
    ? callFunction(defined, call.args, inner, scope)
    : staysInShell
      ? launched[0]
      : hasPath
        ? undefined
        : effects.after?.(below);
  if (!outcome || variables.length === 0) return outcome ?? either(state);
  // Whether variables before a builtin or a function outlive it depends on the shell.
  const unsure = variables.map(({ shown, ...variable }) => ({
    shown,
    start: `${splitVariable({ shown, ...variable }).name}=`,
  }));
  const forget = (states: State[]) => states.map((after) => withVariables(after, unsure));
  return { ok: forget(outcome.ok), failed: forget(outcome.failed) };
}

/** A deny or an ask also sees the command without its path, its variables and the options before its subcommand. */
function noteOtherSpellings(
  command: Command,
  { isBare, name, args, effects }: { isBare: boolean; name: string; args: Arg[]; effects: BuiltinEffects },
  { analysis }: Scope,
): void {
  const add = (rest: Arg[], key: string) => {
    const bare = [literal(name), ...rest];
    const via = [...command.via, ...command.plain];
    analysis.add({
      ...command,
      ...spellingsOf([], bare),
      args: bare,
      via,
      key,
      incidental: true,
      takesData: true,
      unknown: undefined,
    });
  };
  if (!isBare) add(args, name);
  const { withoutGlobals = args } = effects;
  if (withoutGlobals.length > 0 && withoutGlobals.length < args.length)
    add(withoutGlobals, withoutGlobals[0]?.value ?? name);
}

function start(
  launch: Launch,
  how: { exported: Arg[]; keepsEnv?: boolean; staysInShell: boolean },
  state: State,
  outer: Scope,
): Outcome {
  const host = launch.host ?? outer.host;
  const scope = deeper(outer, {
    host,
    isRemote: host !== undefined,
    incidental: outer.incidental || launch.incidental === true,
  });
  if (how.staysInShell && 'args' in launch)
    return invoke({ variables: how.exported, args: launch.args, reach: 'builtins' }, state, scope);

  usePaths(pathsFor('place', launch.folder ? [launch.folder] : []), state, outer);
  const child = launch.host ? freshState(undefined, {}) : childState(launch, how, state, scope);
  if ('args' in launch) {
    invoke({ variables: launch.variables ?? [], args: launch.args, reach: 'programs' }, child, scope);
  } else if (launch.script.value === undefined) {
    note(launch.script.shown || 'its input', child, scope, {
      unknown: 'The text that is run is computed.',
      incidental: false,
    });
  } else {
    const positional = launch.positional?.length ? launch.positional : undefined;
    const input = scope.input && { shown: scope.input.shown };
    scope.walkText(
      launch.script.value,
      { ...child, positional },
      { ...scope, exits: [], calling: [], input, shell: launch.shell },
    );
  }
  return either(state);
}

/** Which of the line's variables are exported is not followed, so a child knows none but those put before it. */
function childState(launch: Launch, how: { exported: Arg[]; keepsEnv?: boolean }, state: State, scope: Scope): State {
  const target = launch.folder ? launch.folder.value : '.';
  const folder =
    target === undefined || state.folder === undefined
      ? undefined
      : absolutePath(target, scope.workspace, state.folder);
  const child = { ...withoutVariables(state), folder, functions: new Map() };
  return how.keepsEnv ? withVariables({ ...child, env: state.env }, how.exported) : child;
}

export function callFunction(node: FunctionNode, args: Arg[] | undefined, state: State, scope: Scope): Outcome {
  const calls = scope.calling.filter((calling) => calling === node).length;
  const vague = { ...withoutVariables(state), folder: undefined };
  // One more round, with nothing known, stands for every depth of recursion.
  if (calls > 1) return either(vague);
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

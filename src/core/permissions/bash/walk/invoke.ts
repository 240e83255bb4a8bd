import { absolutePath, ignoresCase, pathsOf } from '../../../base/paths';
import { type BuiltinEffects, type Command, deeper, note, type Scope, usePaths } from '../analysis';
import { type Effects, type LaunchedCommand, pathsFor, type Site } from '../effects';
import { type Arg, literal } from '../options';
import { effectsOf } from '../programs/programs';
import { equivalentsOf } from '../programs/project-tools';
import { spellingsOf } from '../spellings';
import { BUILTINS } from './builtins';
import { callFunction } from './functions';
import { either, freshState, type State, type WalkResult, withoutVariables, withVariable } from './state';
import { inspectValue, isHarmless } from './variables';

/** A command with its words expanded. */
interface Call {
  /** Each as `NAME=value`. */
  variables: Arg[];
  args: Arg[];
  redirects?: string;
  /** Another program starts it, so the shell's functions and builtins are out of reach. */
  reach?: 'programs' | 'builtins';
  /** Given where the name is a PowerShell cmdlet, which bash's tables do not know. */
  effects?: Effects;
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

/** A glob in the program's place could match a file that the line has yet to make. */
const isGlobbed = ({ shown, value }: Arg) => /[*?[]/.test(shown) && shown !== value && !/['"\\]/.test(shown);

/** Records a command, its paths and the commands that it launches. */
export function invoke(call: Call, state: State, scope: Scope): WalkResult {
  scope.analysis.step(call.args.length);
  const [program, ...args] = call.args;
  if (!program) return either(state);
  for (const { name, value } of call.variables.map(splitVariable)) inspectValue(name, value, state, scope);
  if (program.value === undefined || isGlobbed(program)) {
    const spellings = spellingsOf(call.variables, [{ shown: program.shown || 'its input' }, ...args]);
    const unknown = 'Its program cannot be known beforehand.';
    note(spellings.shown, state, scope, { ...spellings, incidental: false, unknown });
    return either(state);
  }

  const name = nameOf(program.value, scope);
  // `IFS= read` changes nothing but that one read.
  const variables = call.variables.filter((arg) => name !== 'read' || splitVariable(arg).name !== 'IFS');
  const known = { ...call, variables, name, program: program.value, hasPath: /[\\/]/.test(program.value) };
  const effects: BuiltinEffects = call.effects ?? effectsOfCall(known, withVariables(state, variables), scope);
  const staysInShell = !known.hasPath && call.reach !== 'programs' && (name === 'command' || name === 'builtin');
  // This is how a wrapper function calls the command that it is named after.
  if (staysInShell && scope.calling.length > 0 && effects.launches?.length) effects.harmless = true;
  const command = noteCommand(known, effects, state, scope);
  usePaths(effects.paths ?? [], state, scope, command);
  for (const remote of effects.hosts ?? []) scope.analysis.hosts.add(remote);

  const below: Scope = { ...scope, via: [...scope.via, ...command.plain] };
  const how = { exported: variables, keepsEnv: effects.harmless || name.endsWith('sh'), staysInShell };
  const [launched] = (effects.launches ?? []).map((launch) => start(launch, how, state, below));
  const outcome = staysInShell && launched ? launched : effects.after?.(below);
  return outcome ? withUnknownVariables(variables, outcome) : either(state);
}

interface KnownCall extends Call {
  program: string;
  /** The program without its folder. */
  name: string;
  hasPath: boolean;
}

/** A name is looked up as the shell does: among functions, then builtins, then programs. */
function effectsOfCall({ program, name, hasPath, args, reach }: KnownCall, state: State, scope: Scope): BuiltinEffects {
  const defined = reach ? undefined : state.functions.get(program);
  if (defined) {
    const after = () => callFunction(defined, args, state, scope);
    const unknown = 'It is a function of the terminal that is too long to check.';
    return defined.body ? { harmless: true, takesData: true, after } : { unknown, after };
  }
  const isAlsoProgram = name === 'printf' || name === 'test';
  const builtin = (reach !== 'programs' && !hasPath) || isAlsoProgram ? BUILTINS.get(name) : undefined;
  if (builtin) return { takesData: true, onlyExact: true, ...builtin(args.slice(1), state, scope) };
  return effectsOf(name, args.slice(1), siteOf(state, scope));
}

export function siteOf({ folder }: State, scope: Scope): Site {
  const isMade = (path: string) => scope.analysis.changed.has(path);
  return { ...scope, folder, input: scope.input, isMade, followsWrite: scope.analysis.writes };
}

/** Makes the prefix variables unknown, because some shells keep them after a builtin or a function. */
function withUnknownVariables(variables: Arg[], { ok, failed }: WalkResult): WalkResult {
  const forget = (state: State) =>
    variables.reduce((next, variable) => withVariable(next, splitVariable(variable).name, undefined), state);
  return { ok: ok.map(forget), failed: failed.map(forget) };
}

/** A deny or an ask also sees the command without its path, its variables and the options before its subcommand. */
function noteCommand(call: KnownCall, effects: BuiltinEffects, { folder }: State, scope: Scope): Command {
  const { name, variables, args } = call;
  const { takesData, onlyExact, unknown, harmless = false } = effects;
  const isBare = !call.hasPath && variables.every(isHarmless);
  const command = scope.analysis.add({
    ...spellingsOf(variables, args, call.redirects),
    args,
    equivalent: equivalentsOf(variables, args),
    operation: isBare ? effects.operation : undefined,
    key: name,
    via: scope.via,
    folder,
    host: scope.host,
    takesData,
    onlyExact,
    unknown,
    incidental: scope.incidental || (isBare && harmless),
    onlyReads: isBare && (effects.onlyReads || harmless) && !unknown,
    runsInput: scope.input !== undefined && onlyExact && !takesData,
  });
  const noteSpelling = (rest: Arg[], key: string) => {
    const bare = [literal(name), ...rest];
    const overrides = { args: bare, key, via: [...command.via, ...command.plain], incidental: true, takesData: true };
    scope.analysis.add({ ...command, ...spellingsOf([], bare), ...overrides, unknown: undefined });
  };
  if (!isBare || name !== call.program) noteSpelling(args.slice(1), name);
  const [subcommand, ...rest] = effects.withoutGlobals ?? [];
  if (subcommand && rest.length + 2 < args.length) noteSpelling([subcommand, ...rest], subcommand.value ?? name);
  return command;
}

/** What a launcher passes on to the command that it starts. */
type Inherited = { exported: Arg[]; keepsEnv?: boolean; staysInShell: boolean };

function start(launch: LaunchedCommand, how: Inherited, state: State, outer: Scope): WalkResult {
  const host = launch.host ?? outer.host;
  const incidental = outer.incidental || launch.incidental === true;
  const scope = deeper(outer, { host, isRemote: host !== undefined, incidental });
  if (how.staysInShell && 'args' in launch)
    return invoke({ variables: how.exported, args: launch.args, reach: 'builtins' }, state, scope);

  usePaths(pathsFor('place', launch.folder ? [launch.folder] : []), state, outer);
  const child = launch.host ? freshState(undefined, {}) : childState(launch, how, state, scope);
  if ('args' in launch) {
    invoke({ variables: launch.variables ?? [], args: launch.args, reach: 'programs' }, child, scope);
  } else if (launch.script.value === undefined) {
    const unknown = 'The text that is run is computed.';
    note(launch.script.shown || 'its input', child, scope, { unknown, incidental: false });
  } else {
    const positional = launch.positional?.length ? launch.positional : undefined;
    const input = scope.input && { shown: scope.input.shown };
    const inner = { ...scope, exits: [], calling: [], input, shell: launch.shell };
    scope.walkText(launch.script.value, { ...child, positional }, inner);
  }
  return either(state);
}

/** Exports are not tracked, so a child process knows only the variables in its own prefix. */
function childState(launch: LaunchedCommand, how: Inherited, state: State, scope: Scope): State {
  const target = launch.folder ? launch.folder.value : '.';
  const isKnown = target !== undefined && state.folder !== undefined;
  const folder = isKnown ? absolutePath(target, scope.workspace, state.folder) : undefined;
  const child = { ...withoutVariables(state), folder, functions: new Map() };
  return how.keepsEnv ? withVariables({ ...child, env: state.env }, how.exported) : child;
}

import type { SyntaxNode } from 'unbash';
import type { Environment } from '../../../base/workspace';
import type { Arg } from '../options';

/** An unknown value that is certainly a number. */
export const NUMBER = 0;

/** The text, `NUMBER`, or undefined where nothing is known. */
export type Value = string | number | undefined;

/** Has no body where it is too long to follow. */
export interface ShellFunction {
  readonly body: SyntaxNode | undefined;
}

/** A possible state of the shell at one point in the line. After a branch there are several. */
export interface State {
  folder: string | undefined;
  env: Environment;
  /** The variables that the line itself has set. */
  variables: ReadonlyMap<string, Value>;
  functions: ReadonlyMap<string, ShellFunction>;
  /** `$0` first. */
  positional?: readonly Arg[];
  /** The line changed how the shell expands words, so no variable or glob can be trusted. */
  tainted?: boolean;
}

/** The states after a command, by its exit status. */
export interface WalkResult {
  ok: State[];
  failed: State[];
}

const MAX_STATES = 8;
const MAX_VARIABLES = 500;
const MAX_VALUE_LENGTH = 10_000;

export const either = (...states: State[]): WalkResult => ({ ok: states, failed: states });

export const freshState = (folder: string | undefined, env: Environment): State => ({
  folder,
  env,
  variables: new Map(),
  functions: new Map(),
});

/** The shell sets these itself, whatever the environment or an assignment says. */
const SET_BY_SHELL =
  /^(_|OLDPWD|RANDOM|SRANDOM|SECONDS|LINENO|REPLY|OPTARG|OPTIND|SHLVL|PIPESTATUS|MAPFILE|FUNCNAME|BASH\w*|EPOCH\w*|E?UID|PPID)$/;

export function lookUp(name: string, state: State): Value {
  if (/^([#?$!]|S?RANDOM|SECONDS|LINENO|EPOCHSECONDS)$/.test(name)) return NUMBER;
  if (state.tainted || SET_BY_SHELL.test(name)) return undefined;
  if (/^\d+$/.test(name)) {
    const known = state.positional?.some(({ splits }) => splits) ? undefined : state.positional;
    return known && (Number(name) < known.length ? known[Number(name)]?.value : name === '0' ? undefined : '');
  }
  if (state.variables.has(name)) return state.variables.get(name);
  if (name === 'PWD') return state.folder;
  return Object.hasOwn(state.env, name) ? state.env[name] : undefined;
}

export function withVariable(state: State, name: string, value: Value): State {
  if (state.variables.size >= MAX_VARIABLES || name === 'IFS' || name === 'GLOBIGNORE')
    return { ...state, tainted: true };
  const kept = typeof value === 'string' && value.length > MAX_VALUE_LENGTH ? undefined : value;
  return { ...state, variables: new Map(state.variables).set(name, kept) };
}

export const taint = (state: State): State => ({ ...state, tainted: true });

/** After code that was not seen, such as a sourced file, only the home folder is still taken as known. */
export function withoutVariables(state: State): State {
  const variables = new Map<string, Value>([...state.variables.keys()].map((name) => [name, undefined]));
  return { ...state, variables, env: { HOME: state.env.HOME }, positional: undefined };
}

const sameMaps = <V>(a: ReadonlyMap<string, V>, b: ReadonlyMap<string, V>) =>
  a === b || (a.size === b.size && [...a].every(([key, value]) => b.has(key) && b.get(key) === value));

export const isSame = (a: State, b: State) =>
  a.folder === b.folder &&
  a.env === b.env &&
  a.positional === b.positional &&
  a.tainted === b.tainted &&
  sameMaps(a.variables, b.variables) &&
  sameMaps(a.functions, b.functions);

/** One state that stands for both: what they disagree on is unknown. */
export function merged(a: State, b: State): State {
  const names = new Set([...a.variables.keys(), ...b.variables.keys()]);
  const isNumber = (value: Value) => value === NUMBER || /^-?\d+$/.test(String(value));
  const agreed = (name: string): Value => {
    const [one, other] = [a.variables.get(name), b.variables.get(name)];
    return one === other ? one : isNumber(one) && isNumber(other) ? NUMBER : undefined;
  };
  return {
    folder: a.folder === b.folder ? a.folder : undefined,
    env: a.env === b.env || Object.keys(a.env).length <= Object.keys(b.env).length ? a.env : b.env,
    variables: new Map([...names].map((name) => [name, agreed(name)])),
    functions: new Map([...a.functions].filter(([name, node]) => b.functions.get(name) === node)),
    positional: a.positional === b.positional ? a.positional : undefined,
    tainted: a.tainted || b.tainted,
  };
}

/** Without repeats, and merged into one where there are too many to follow. */
export function distinct(states: State[]): State[] {
  const kept: State[] = [];
  for (const state of states) {
    if (!kept.some((other) => other === state || isSame(other, state))) kept.push(state);
    if (kept.length > MAX_STATES) return [states.reduce(merged)];
  }
  return kept;
}

export const statesOf = ({ ok, failed }: WalkResult) => distinct([...ok, ...failed]);

export const joinOutcomes = (outcomes: WalkResult[]): WalkResult => ({
  ok: distinct(outcomes.flatMap(({ ok }) => ok)),
  failed: distinct(outcomes.flatMap(({ failed }) => failed)),
});

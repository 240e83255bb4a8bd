import { absolutePath, resolvedPath } from '../../../base/paths';
import type { Builtin, BuiltinEffects, Scope } from '../analysis';
import { pathsFor } from '../effects';
import { type Arg, literal, Options } from '../options';
import { lookUp, type State, withVariable } from './state';

/** Kept among the variables, under a name that no variable can have. */
const PUSHED = 'pushd folder';

const folderArg = (value: unknown, shown: string): Arg => (typeof value === 'string' ? literal(value) : { shown });

function enter(target: Arg, state: State, scope: Scope, physical = false): BuiltinEffects {
  const { workspace, disk, analysis } = scope;
  const { value } = target;
  const isSearched = (state.variables.has('CDPATH') || state.env.CDPATH) && !/^[./]/.test(value ?? '');
  const base = value?.startsWith('/') ? '/' : state.folder;
  const isKnown = value !== undefined && base !== undefined && !isSearched && !scope.isRemote && !state.tainted;
  const logical = isKnown ? absolutePath(value.replace(/^~/, './~'), workspace, base) : undefined;
  const exists = (path: string) => disk.info(path)?.kind === 'folder';
  const raw = isKnown && value.includes('..') && !value.startsWith('/') ? `${base}/${value}` : logical;
  // Where the tidied path does not exist, bash lets the system resolve the one that was given.
  const folder = logical && raw && (physical || !exists(logical)) ? resolvedPath(raw, disk) : logical;
  const moved = { ...withVariable(withVariable(state, 'OLDPWD', state.folder), 'PWD', folder), folder };
  const succeeds = raw !== undefined && exists(raw) && !analysis.movesFolders;
  return {
    onlyReads: true,
    paths: pathsFor('place', [folderArg(folder, target.shown)]),
    after: () => ({ ok: [moved], failed: succeeds ? [] : [state] }),
  };
}

export const cd: Builtin = (args, state, scope) => {
  const options = new Options(args, { stopsAtOperand: true });
  const home = state.variables.has('HOME') ? lookUp('HOME', state) : scope.workspace.home;
  const [named = folderArg(home, '~'), ...more] = options.operands;
  const target = named.value === '-' ? folderArg(state.variables.get('OLDPWD'), '-') : named;
  const isOdd = more.length > 0 || options.options.some(({ name }) => name !== '-P' && name !== '-L');
  return enter(isOdd ? { shown: named.shown } : target, state, scope, options.has('-P'));
};

export const pushd: Builtin = (args, state, scope) => {
  const [target] = args;
  const isPlain = target && args.length === 1 && !/^[+-]/.test(target.value ?? '');
  const effects = enter(isPlain ? target : { shown: 'pushd' }, state, scope);
  const { ok = [], failed = [] } = effects.after?.(scope) ?? {};
  return { ...effects, after: () => ({ ok: ok.map((moved) => withVariable(moved, PUSHED, state.folder)), failed }) };
};

export const popd: Builtin = (args, state, scope) => {
  const target = folderArg(args.length === 0 && state.variables.get(PUSHED), 'popd');
  return enter(target, withVariable(state, PUSHED, undefined), scope);
};

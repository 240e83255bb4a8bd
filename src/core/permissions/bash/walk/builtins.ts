import { absolutePath, resolvedPath } from '../../../base/paths';
import { type Builtin, type BuiltinEffects, deeper, type Scope } from '../analysis';
import { pathsFor } from '../effects';
import { type Arg, literal, mayBeOption, Options, tableOf } from '../options';
import { joined, runsFile } from '../programs/launchers';
import { evaluate } from './expansions';
import { either, freshState, lookUp, type State, taint, withoutVariables, withVariable } from './state';
import { assign, HIDDEN_SUBSTITUTION, hidesSubstitution, isHarmless } from './variables';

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

const cd: Builtin = (args, state, scope) => {
  const options = new Options(args, { stopsAtOperand: true });
  const home = state.variables.has('HOME') ? lookUp('HOME', state) : scope.workspace.home;
  const [named = folderArg(home, '~'), ...more] = options.operands;
  const target = named.value === '-' ? folderArg(state.variables.get('OLDPWD'), '-') : named;
  const isOdd = more.length > 0 || options.options.some(({ name }) => name !== '-P' && name !== '-L');
  return enter(isOdd ? { shown: named.shown } : target, state, scope, options.has('-P'));
};

const pushd: Builtin = (args, state, scope) => {
  const [target] = args;
  const isPlain = target && args.length === 1 && !/^[+-]/.test(target.value ?? '');
  const effects = enter(isPlain ? target : { shown: 'pushd' }, state, scope);
  const { ok = [], failed = [] } = effects.after?.(scope) ?? {};
  return { ...effects, after: () => ({ ok: ok.map((moved) => withVariable(moved, PUSHED, state.folder)), failed }) };
};

const popd: Builtin = (args, state, scope) => {
  const target = folderArg(args.length === 0 && state.variables.get(PUSHED), 'popd');
  return enter(target, withVariable(state, PUSHED, undefined), scope);
};

const NAME = /^[a-z_]\w*$/i;

const hiddenIn = (args: Arg[]) =>
  args.some(({ value = '' }) => hidesSubstitution(value)) ? HIDDEN_SUBSTITUTION : undefined;

/** Sets variables, named by arguments, to values that cannot be known. */
function setsUnknown(args: Arg[], state: State): BuiltinEffects {
  const names = args.map(({ value = '' }) => value);
  const after = (scope: Scope) => {
    let next = state;
    for (const name of names) next = NAME.test(name) ? assign(name, undefined, next, scope) : taint(next);
    return either(next);
  };
  return { onlyReads: names.every((name) => NAME.test(name)), unknown: hiddenIn(args), after };
}

const declare =
  (kind: 'export' | 'local' | 'fixed'): Builtin =>
  (args, state) => {
    const options = new Options(args, { stopsAtOperand: true });
    const entries = options.operands.map((arg) => {
      const [, name, operator, value] = /^([a-z_]\w*)(?:(\+?=|\[)(.*))?$/is.exec(arg.value ?? arg.start ?? '') ?? [];
      const isClear = name !== undefined && !arg.splits && (arg.value !== undefined || operator !== undefined);
      const knownValue = operator === '=' && arg.value ? value : undefined;
      return { arg, name: isClear ? name : undefined, operator, value: knownValue };
    });
    // Attributes such as -n, -i and -u change what later assignments do.
    const hasAttributes = options.options.some(({ name }) => !/^-[xgaApf]$/.test(name));
    const isClear = !hasAttributes && entries.every(({ name, operator }) => name && operator !== '[');
    const exports = kind === 'export' || options.has('-x');
    const hides = entries.some(
      ({ arg }) => hidesSubstitution(arg.value ?? '') || (options.has('-a -A') && /=\(.*[$`]/s.test(arg.value ?? '')),
    );
    // With -p, or with no name, it prints values from the environment.
    const prints = entries.length === 0 || options.has('-p');
    return {
      onlyReads: isClear && !prints && (!exports || options.operands.every(isHarmless)),
      unknown: hides ? HIDDEN_SUBSTITUTION : undefined,
      after(scope) {
        const assigned = entries.reduce((next, { arg, name, operator, value }) => {
          if (!name || (!operator && kind !== 'local')) return next;
          return assign(name, value, next, scope, arg.shown);
        }, state);
        const next = isClear && kind !== 'fixed' ? assigned : taint(assigned);
        // Outside a function, `local` fails.
        return kind === 'local' && scope.calling.length === 0 ? either(next, state) : either(next);
      },
    };
  };

const unset: Builtin = (args, state) => {
  const { operands } = new Options(args);
  const names = operands.map(({ value }) => value);
  const kept = [...state.functions].filter(([name]) => !names.includes(name) && !names.includes(undefined));
  return setsUnknown(operands, { ...state, functions: new Map(kept) });
};

const set: Builtin = (args, state) => {
  const isPlain = args.every(({ value = '' }) => /^([-+][euxvE]*o?|pipefail|errexit|nounset|xtrace)$/.test(value));
  const onlyArguments = args[0]?.value === '--';
  const next = isPlain ? state : { ...state, positional: undefined, tainted: state.tainted || !onlyArguments };
  return { onlyReads: isPlain && args.length > 0, after: () => either(next) };
};

const printf: Builtin = (args, state) => {
  const names = new Options(args, { valued: '-v', stopsAtOperand: true }).valuesOf('-v');
  const effects = setsUnknown(args[0] && mayBeOption(args[0]) ? [args[0]] : names, state);
  return { ...effects, paths: pathsFor('mention', args) };
};

const test: Builtin = (args) => {
  const names = args.filter((_, index) => args[index - 1]?.value === '-v');
  // An unknown word may itself be `-v`.
  const mayBeFlag = (arg: Arg, at: number) =>
    arg.splits || (mayBeOption(arg) && at + 1 < args.length && args[at + 1]?.value === undefined);
  const onlyReads = names.every(({ value = '' }) => NAME.test(value)) && !args.some(mayBeFlag);
  return { onlyReads, unknown: hiddenIn(args) };
};

const evalBuiltin: Builtin = (args, state) => {
  const { value } = joined(args[0]?.value === '--' ? args.slice(1) : args);
  if (value !== undefined) return { after: (scope) => scope.walkText(value, state, deeper(scope)) };
  return { unknown: 'The text that it runs is computed.', after: () => either(withoutVariables(state)) };
};

const trap: Builtin = (args, state) => {
  const [action, ...signals] = new Options(args, { stopsAtOperand: true }).operands;
  if (!action || (signals.length === 0 && !action.splits) || action.value === '-') return {};
  const { value } = action;
  if (value === undefined) return { unknown: 'The text that it runs is computed.' };
  const interleaves = signals.some((signal) => !/^(0|(SIG)?(EXIT|INT|TERM|HUP))$/i.test(signal.value ?? ''));
  return {
    after(scope) {
      scope.analysis.deferred.push((last) => {
        for (const then of [state, ...last]) scope.walkText(value, withoutVariables(then), deeper(scope));
      });
      const changesState = interleaves && /=|\b(cd|pushd|popd|read|eval)\b/.test(value);
      return either(changesState ? { ...state, tainted: true, folder: undefined } : state);
    },
  };
};

const alias: Builtin = (args, state) => ({
  unknown: args.some(({ value }) => value === undefined) ? 'The text that it runs is computed.' : undefined,
  after(scope) {
    for (const { value = '' } of args) {
      const body = /^[^=]+=(.+)$/s.exec(value)?.[1];
      if (body) scope.walkText(`${body} "$@"`, freshState(state.folder, {}), deeper(scope));
    }
    return either(state);
  },
});

const source: Builtin = (args, state, { input }) => {
  const { launches, ...effects } = runsFile(new Options(args, { stopsAtOperand: true }).operands[0], input);
  const text = launches && input?.value;
  return {
    ...effects,
    after: (scope) => (text ? scope.walkText(text, state, deeper(scope)) : either(withoutVariables(state))),
  };
};

const leaves: Builtin = (_, state) => ({
  onlyReads: true,
  after({ exits }) {
    exits.push(state);
    return either(state);
  },
});

const RENAMES = 'It changes which program a name stands for.';

export const BUILTINS = tableOf<Builtin>({
  'cd chdir': cd,
  pushd,
  popd,
  export: declare('export'),
  'local declare typeset': declare('local'),
  readonly: declare('fixed'),
  unset,
  set,
  printf,
  trap,
  alias,
  'test [': test,
  eval: evalBuiltin,
  'source .': source,
  'break continue return': leaves,
  exit: () => ({ onlyReads: true, after: () => either() }),
  'jobs dirs': (args) => (new Options(args).has('-x') ? { takesData: false } : { onlyReads: true }),
  wait: (args, state) => setsUnknown(new Options(args, { valued: '-p' }).valuesOf('-p'), state),
  shift: (_, state) => ({ onlyReads: true, after: () => either({ ...state, positional: undefined }) }),
  'shopt setopt unsetopt': (_, state) => ({ after: () => either(taint(state)) }),
  read(args, state) {
    const options = new Options(args, { valued: '-a -d -i -n -N -p -t -u' });
    return setsUnknown([...options.valuesOf('-a'), ...options.operands], state);
  },
  'mapfile readarray'(args, state) {
    const options = new Options(args, { valued: '-d -n -O -s -u -C -c' });
    return { ...setsUnknown(options.operands, state), launches: options.valuesOf('-C').map((script) => ({ script })) };
  },
  getopts: (args, state) => setsUnknown(args.slice(1, 2), state),
  let: (args, state) => ({
    onlyReads: args.every(({ value }) => value !== undefined),
    unknown: hiddenIn(args),
    after: (scope) => either(evaluate(args.map(({ value, shown }) => value ?? shown).join(','), state, scope)),
  }),
  hash: (args) => (new Options(args).has('-p') ? { unknown: RENAMES } : {}),
  enable: () => ({ unknown: RENAMES }),
  'fc compgen complete bind': () => ({ unknown: 'It can run text as commands.' }),
});

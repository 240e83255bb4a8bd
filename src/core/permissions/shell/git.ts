import { absolutePath } from '../../paths';
import { type Effects, type Launch, type PathArg, type Program, pathsFor, type Site } from './effects';
import { aliasOf } from './git-files';
import { joined } from './launchers';
import { type Arg, literal, mayBeOption, Options, quoted, tableOf, wordsOf } from './options';
import { inFolder } from './writers';

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source';
const HARMLESS_GLOBALS = wordsOf('-C -c -P --no-pager --no-optional-locks --literal-pathspecs --version');
const HARMLESS_SETTING = /^(color\.[\w.]+|core\.(quotepath|abbrev))=|^(core\.pager|pager\.\w+)=(cat|false)?$/i;

/** Settings whose value git runs. */
const RUNS_VALUE =
  /^(alias\..+|pager\..+|core\.(pager|editor|sshcommand|fsmonitor|askpass|gitproxy)|sequence\.editor|diff\.external|gpg\.(\w+\.)?program|.+\.(textconv|command|cmd|driver|clean|smudge|process|helper|uploadpack|receivepack))$/i;
const LOADS_CODE = /^(core\.hookspath|include\.path|includeif\..+|init\.templatedir)$/i;

const always = () => true;
const lists = (flags: string, listing: string) => (options: Options) =>
  options.options.every(({ name }) => wordsOf(`${flags} ${listing}`).includes(name) || /^-\d$/.test(name)) &&
  (options.operands.length === 0 || options.options.some(({ name }) => wordsOf(listing).includes(name)));
const first =
  (...verbs: (string | undefined)[]) =>
  ({ operands }: Options) =>
    verbs.includes(operands[0] ? (operands[0].value ?? '?') : undefined);

const FILTERS = '-l --list --contains --no-contains --merged --no-merged --points-at';
const LAYOUT = '--sort --format --color --no-color --column --no-column -i';

const ONLY_READS = tableOf<(options: Options) => boolean>({
  'status diff log show blame annotate shortlog describe grep whatchanged cherry range-diff show-branch version':
    always,
  'rev-parse rev-list ls-files ls-tree cat-file merge-base name-rev show-ref for-each-ref count-objects': always,
  'diff-tree diff-files diff-index check-ignore check-attr': always,
  branch: lists(`-a --all -r --remotes -v --verbose --show-current ${LAYOUT}`, FILTERS),
  tag: lists(`-n ${LAYOUT}`, FILTERS),
  remote: first(undefined, 'get-url'),
  stash: first('list', 'show'),
  worktree: first('list'),
  submodule: first(undefined, 'status'),
  reflog: first(undefined, 'show', 'HEAD'),
  'symbolic-ref': (options) => options.operands.length === 1 && !options.has('-d --delete'),
  config: (options) =>
    !options.has('-e --edit --unset --unset-all --add --replace-all --rename-section --remove-section -f --file') &&
    (options.has('-l --list --get --get-all --get-regexp') ||
      first('list', 'get')(options) ||
      (options.operands.length === 1 && options.operands[0]?.value?.includes('.') === true)),
});

const UNSAFE = '--output --ext-diff --open-files-in-pager --filters --show-signature';
const PRINTS_PATCH = '-p -u --patch -L -U --unified -c --cc --word-diff --color-words';
const PRINTS_NO_CONTENT = '--stat --numstat --shortstat --name-only --name-status --quiet';

const VALUED = tableOf({
  grep: '-e -f -A -B -C -m -O? --max-depth',
  'log show diff whatchanged shortlog': '-n -S -G -L --author --grep --since --until --output',
  'blame annotate': '-L --contents',
  'branch tag': '--sort --format',
  config: '-f --file --type',
  commit: '-m --message -F --file',
  rebase: '-x --exec',
  difftool: '-x --extcmd',
  'checkout restore': '-b -B -s --source',
  archive: '-o --output',
  clone: '-b --branch --depth -o -c -u --upload-pack',
});

export const git: Program = (args, site) => {
  const globals = new Options(args, { valued: GLOBAL_VALUED, stopsAtOperand: true });
  const [subcommand, ...rest] = globals.operands;
  const name = subcommand?.value ?? '';
  const folder = globals.valuesOf('-C').reduce<Arg | undefined>(inFolder, undefined);
  const settings = globals.valuesOf('-c');
  const options = new Options(rest, { valued: VALUED.get(name) });
  const plainGlobals =
    globals.options.every((option) => HARMLESS_GLOBALS.includes(option.name)) &&
    settings.every(({ value = '' }) => HARMLESS_SETTING.test(value));
  const isUnsafe = options.has(UNSAFE) || (name === 'grep' && options.has('-O')) || args.some(mayBeOption);
  const there = folder ? { ...site, folder: folderAfter(folder, site) } : site;
  const computed = [...settings.filter(({ value }) => value === undefined), ...globals.valuesOf('--config-env')];
  const mayRun = computed.some(({ value, start }) => {
    const [key, setting] = (value ?? start ?? '').split('=');
    return setting === undefined || RUNS_VALUE.test(key ?? '');
  });
  return {
    onlyReads: plainGlobals && !isUnsafe && (subcommand ? ONLY_READS.get(name)?.(options) === true : true),
    takesData: name !== 'filter-branch',
    withoutGlobals: globals.operands,
    unknown: mayRun ? 'A computed setting may name a program.' : undefined,
    launches: [...configured(name, rest, settings, there), ...launchesOf(name, rest, options)].map((launch) => ({
      folder,
      ...launch,
    })),
    paths: [
      ...pathsFor('place', [...(folder ? [folder] : []), ...globals.valuesOf('--git-dir --work-tree')]),
      ...pathsOf(name, rest, options, there).map((path) => ({ ...path, arg: inFolder(folder, path.arg) })),
    ],
  } satisfies Effects;
};

const folderAfter = ({ value }: Arg, { workspace, folder }: Site) =>
  value === undefined || folder === undefined ? undefined : absolutePath(value, workspace, folder);

/** What aliases and `-c` settings make git run. */
function configured(name: string, rest: Arg[], settings: Arg[], site: Site): Launch[] {
  const pairs = settings.map(({ value = '' }) => value.split(/=(.*)/s));
  const programs = pairs
    .filter(
      ([key = '', value]) => RUNS_VALUE.test(key) && !/^alias\./i.test(key) && !/^(cat|true|false|)$/.test(value ?? ''),
    )
    .map(([, value = '']): Launch => ({ script: literal(value.replace(/^!/, '')) }));
  const inline = pairs.findLast(([key]) => key?.toLowerCase() === `alias.${name.toLowerCase()}`)?.[1];
  const alias = ONLY_READS.has(name) ? undefined : (inline ?? aliasOf(name, site));
  if (alias === undefined || alias.split(' ')[0] === name) return programs;
  const others = settings.filter(
    ({ value }) => value !== undefined && !value.toLowerCase().startsWith(`alias.${name.toLowerCase()}=`),
  );
  const start = alias.startsWith('!')
    ? alias.slice(1)
    : ['git', ...others.map(({ value = '' }) => `-c ${quoted(value)}`), alias].join(' ');
  // An alias that the user configured is theirs; only a rule that singles out what it stands for counts.
  return [
    ...programs,
    { script: literal(`${start} "$@"`), positional: [literal('git'), ...rest], incidental: inline === undefined },
  ];
}

function launchesOf(name: string, rest: Arg[], options: Options): Launch[] {
  const after = (word: string) => {
    const at = rest.findIndex(({ value }) => value === word);
    return at < 0 ? [] : new Options(rest.slice(at + 1), { stopsAtOperand: true }).operands;
  };
  const short = { rebase: '-x', difftool: '-x', grep: '-O', clone: '-u' }[name] ?? '';
  const named = options.options.filter((option) =>
    [short, '--exec', '--extcmd', '--upload-pack', '--receive-pack'].includes(option.name),
  );
  const lines = named.flatMap(({ argument }) => argument ?? []);
  if (name === 'submodule' && after('foreach').length > 0) lines.push(joined(after('foreach')));
  if (name === 'bisect' && after('run').length > 0) return [{ args: after('run') }];
  return lines.map((script) => ({ script }));
}

function pathsOf(name: string, rest: Arg[], options: Options, site: Site): PathArg[] {
  const dashes = rest.findIndex(({ value }) => value === '--');
  const exists = ({ value }: Arg) =>
    value !== undefined &&
    site.folder !== undefined &&
    site.disk.info(absolutePath(value, site.workspace, site.folder));
  // A word is a path rather than a revision if it follows `--` or is there on the disk.
  const files = (operands: Arg[]) => {
    const certain = new Set(dashes < 0 ? [] : rest.slice(dashes));
    return operands.filter((arg) => certain.has(arg) || exists(arg) || /[*?]/.test(arg.value ?? ''));
  };
  const written = pathsFor('change', options.valuesOf(name === 'archive' ? '-o --output' : '--output'));
  const below = { onlyTracked: !options.has('--no-index --untracked') };
  const contents = (operands: Arg[]) => [
    ...files(operands).map((arg): PathArg => {
      const glob = /[*?]/.test(arg.value ?? '') && !exists(arg) ? arg.value : undefined;
      if (glob === undefined) return { access: 'read', arg, below };
      const top = literal(glob.slice(0, glob.search(/[^/]*[*?]/)) || '.');
      return {
        access: 'read',
        arg: top,
        below: { ...below, include: [glob.replace(/.*\//, '').replace(/.*\*/, '*')] },
      };
    }),
    ...pathsFor(
      'read',
      operands.flatMap((operand) => inRevision(operand, site)),
    ),
    ...written,
  ];
  switch (name) {
    case 'grep': {
      const operands = options.operands.slice(options.has('-e -f') ? 0 : 1);
      return contents(files(operands).length > 0 ? operands : [...operands, literal('.')]);
    }
    case 'log':
    case 'whatchanged': {
      const traced = options.valuesOf('-L').map(({ value = '' }) => literal(value.replace(/.*:/, '')));
      return options.has(PRINTS_PATCH) ? contents([...options.operands, ...traced]) : written;
    }
    case 'diff':
    case 'show':
      if (!options.has(PRINTS_NO_CONTENT) || options.has(PRINTS_PATCH)) return contents(options.operands);
      return [
        ...pathsFor(
          'read',
          options.operands.flatMap((operand) => inRevision(operand, site)),
        ),
        ...written,
      ];
    case 'blame':
    case 'annotate':
    case 'cat-file':
    case 'archive':
      return contents([...options.operands, ...options.valuesOf('--contents')]);
    case 'rm':
    case 'mv':
      return options.has('--cached') ? [] : pathsFor('change', options.operands, {});
    case 'checkout':
    case 'restore':
      return options.has('--staged -S') && !options.has('--worktree -W')
        ? []
        : pathsFor('change', files(options.operands));
    case 'clone':
      return pathsFor('change', options.operands.slice(1));
    case 'init':
      return pathsFor('change', options.operands);
    case 'config':
      return configChanges(options, site);
    default:
      return written;
  }
}

/** The file in `REV:PATH`, which starts from the repository's top unless it starts with a dot and a slash. */
function inRevision({ value, shown, start = '' }: Arg, { workspace }: Site): Arg[] {
  if (value === undefined) return start.includes(':') || start === '' ? [{ shown }] : [];
  const path = /^(?::\d|(?:[^:{]|\{[^}]*\})*):(.+)$/s.exec(value)?.[1];
  if (path === undefined) return [];
  return [literal(/^\.\.?\//.test(path) ? path : `${workspace.repository?.top ?? workspace.root}/${path}`)];
}

/** Setting a key that makes git run something is a change to `.git/config` that counts. */
function configChanges(options: Options, { workspace }: Site): PathArg[] {
  const files = options.valuesOf('-f --file');
  if (ONLY_READS.get('config')?.(options)) return [];
  if (files.length > 0) return pathsFor(options.has('-l --list --get') ? 'read' : 'change', files);
  const key = options.operands.find(({ value }) => value !== 'set');
  const runs =
    key !== undefined && (key.value === undefined || RUNS_VALUE.test(key.value) || LOADS_CODE.test(key.value));
  return pathsFor('change', runs ? [literal(`${workspace.repository?.top ?? workspace.root}/.git/config`)] : []);
}

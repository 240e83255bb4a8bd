import { absolutePath } from '../../../base/paths';
import { aliasOf } from '../disk/git-files';
import { inFolder, type LaunchedCommand, type PathArg, type Program, pathsFor, type Site } from '../effects';
import { type Arg, literal, mayBeOption, Options, quoted, tableOf, wordsOf } from '../options';
import { gitPaths } from './git-paths';
import { joined } from './launchers';

export const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source';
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
/** `git stash -m list` makes a stash, so a verb only counts as the very first word. */
const withVerb = (verbs: RegExp) => (_: Options, rest: Arg[]) => verbs.test(rest.map(({ value }) => value).join(' '));

const FILTERS = '-l --list --contains --no-contains --merged --no-merged --points-at';
const LAYOUT = '--sort --format --color --no-color --column --no-column -i';

const ONLY_READS = tableOf<(options: Options, rest: Arg[]) => boolean>({
  'status diff log show blame annotate shortlog describe grep whatchanged cherry range-diff show-branch version':
    always,
  'rev-parse rev-list ls-files ls-tree cat-file merge-base name-rev show-ref for-each-ref count-objects': always,
  'diff-tree diff-files diff-index check-ignore check-attr': always,
  branch: lists(`-a --all -r --remotes -v --verbose --show-current ${LAYOUT}`, FILTERS),
  tag: lists(`-n ${LAYOUT}`, FILTERS),
  remote: withVerb(/^(|-v|--verbose|get-url .*|show -n \w+|show \w+ -n)$/),
  stash: withVerb(/^(list|show)( |$)/),
  worktree: withVerb(/^list( |$)/),
  submodule: withVerb(/^(status( |$)|$)/),
  reflog: withVerb(/^((show|HEAD|-n|-\d+|--date=\w+)( |$)|$)/),
  'symbolic-ref': (options) => options.operands.length === 1 && !options.has('-d --delete'),
  config: (options) =>
    !options.has('-e --edit --unset --unset-all --add --replace-all --rename-section --remove-section -f --file') &&
    (options.has('-l --list --get --get-all --get-regexp') ||
      /^(list|get)$/.test(options.operands[0]?.value ?? '') ||
      (options.operands.length === 1 && options.operands[0]?.value?.includes('.') === true)),
});

const UNSAFE = '--output --ext-diff --open-files-in-pager --filters --show-signature';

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
  const options = new Options(rest, { valued: VALUED.get(name), stopsAtOperand: name === 'config' });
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
  const launches = [...configured(name, rest, settings, there), ...launchesOf(name, rest, options)];
  const hasMagic = !globals.has('--literal-pathspecs');
  const paths = name === 'config' ? configChanges(options, there) : gitPaths(name, rest, options, there, hasMagic);
  return {
    onlyReads: plainGlobals && !isUnsafe && (subcommand ? ONLY_READS.get(name)?.(options, rest) === true : true),
    takesData: name !== 'filter-branch',
    onlyExact: (isUnsafe && ONLY_READS.has(name)) || (name !== 'commit' && options.has('-D -d -f --delete --force')),
    withoutGlobals: globals.operands,
    unknown: mayRun ? 'A computed setting may name a program.' : undefined,
    launches: launches.map((launch) => ({ folder, ...launch })),
    paths: [
      ...pathsFor('place', [...(folder ? [folder] : []), ...globals.valuesOf('--git-dir --work-tree')]),
      ...paths.map((path) => ({ ...path, arg: inFolder(folder, path.arg) })),
    ],
  };
};

const folderAfter = ({ value }: Arg, { workspace, folder }: Site) =>
  value === undefined || folder === undefined ? undefined : absolutePath(value, workspace, folder);

/** What aliases and `-c` settings make git run. */
function configured(name: string, rest: Arg[], settings: Arg[], site: Site): LaunchedCommand[] {
  const pairs = settings.map(({ value = '' }) => value.split(/=(.*)/s));
  const programs = pairs
    .filter(
      ([key = '', value]) => RUNS_VALUE.test(key) && !/^alias\./i.test(key) && !/^(cat|true|false|)$/.test(value ?? ''),
    )
    .map(([, value = '']): LaunchedCommand => ({ script: literal(value.replace(/^!/, '')) }));
  const inline = pairs.findLast(([key]) => key?.toLowerCase() === `alias.${name.toLowerCase()}`)?.[1];
  const alias = ONLY_READS.has(name) ? undefined : (inline ?? aliasOf(name, site));
  if (alias === undefined || alias.split(' ')[0] === name) return programs;
  const others = settings.filter(
    ({ value }) => value !== undefined && !value.toLowerCase().startsWith(`alias.${name.toLowerCase()}=`),
  );
  const start = alias.startsWith('!')
    ? alias.slice(1)
    : ['git', ...others.map(({ value = '' }) => `-c ${quoted(value)}`), alias].join(' ');
  // The user wrote a configured alias, so only a specific deny or ask applies to its expansion.
  return [
    ...programs,
    { script: literal(`${start} "$@"`), positional: [literal('git'), ...rest], incidental: inline === undefined },
  ];
}

function launchesOf(name: string, rest: Arg[], options: Options): LaunchedCommand[] {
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

/** Setting a key that makes git run a program is judged as a change to the protected `.git/config`. */
function configChanges(options: Options, { workspace }: Site): PathArg[] {
  const files = options.valuesOf('-f --file');
  if (ONLY_READS.get('config')?.(options, [])) return [];
  if (files.length > 0) return pathsFor(options.has('-l --list --get') ? 'read' : 'change', files);
  const key = options.operands.find(({ value = '' }) => value !== 'set' && !value.startsWith('-'));
  const runs =
    key !== undefined && (key.value === undefined || RUNS_VALUE.test(key.value) || LOADS_CODE.test(key.value));
  return pathsFor('change', runs ? [literal(`${workspace.repository?.top ?? workspace.root}/.git/config`)] : []);
}

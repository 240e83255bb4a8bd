import { absolutePath } from '../../../base/paths';
import { repositoryOf } from '../disk/git-files';
import { type Descent, type PathArg, pathsFor, type Site } from '../effects';
import { type Arg, literal, type Options } from '../options';

/** Options that replace the patch which `diff` and `show` print by default. */
const SUMMARIES = `--stat --numstat --shortstat --dirstat --compact-summary --name-only --name-status --quiet -s --no-patch
  --summary --raw`;

/** Many options turn a patch on as a side effect (`--binary`, `--remerge-diff`), so only these are taken to print none. */
const WITHOUT_PATCH = `${SUMMARIES} -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -n --max-count --skip --since --after --until --before
  --author --committer --grep --invert-grep --all-match -i --regexp-ignore-case -E -F -S -G --pickaxe-regex --all --branches
  --tags --remotes --glob --exclude --not --merges --no-merges --first-parent --follow --full-history --ancestry-path
  --simplify-by-decoration --left-right --cherry --cherry-pick --cherry-mark --boundary --no-walk -g --walk-reflogs
  --reverse --topo-order --date-order --author-date-order --oneline --pretty --format --graph --decorate --no-decorate
  --source --parents --abbrev --abbrev-commit --no-abbrev --date --relative-date --color --no-color --no-notes
  --diff-filter -M -C --find-renames --no-renames --relative -w -b --ignore-all-space --ignore-space-change --cached
  --staged --merge-base --exit-code --no-ext-diff --no-index --include-untracked -z -r -t --root --no-commit-id`;

const namesCommitOrFile = ({ value = '' }: Arg) => /^(HEAD([~^]\d*)*|blob|commit|tree|tag)$|:/.test(value);

const PLAIN_EXCLUSION = /^:(?:[!^]|\(exclude\))(\w[\w./-]*|\.[\w./-]+)$/;

/** The files whose content a subcommand prints or changes. */
export function gitPaths(name: string, rest: Arg[], options: Options, site: Site, hasMagic: boolean): PathArg[] {
  const dashes = rest.findIndex(({ value }) => value === '--');
  const operands = options.operands.slice(name === 'grep' && !options.has('-e -f') ? 1 : 0);
  const pathspecs = dashes < 0 ? [] : operands.filter((arg) => rest.includes(arg, dashes));
  const { workspace, folder } = site;
  const excludePaths = pathspecs.flatMap(({ value = '' }) => {
    const path = hasMagic && !options.has('--full-diff --follow') && PLAIN_EXCLUSION.exec(value)?.[1];
    if (!path || !folder) return [];
    const absolute = absolutePath(path, workspace, folder);
    // With a slash at its end, a file's name excludes nothing.
    return /[/.]$/.test(path) && site.disk.info(absolute)?.kind !== 'folder' ? [] : absolute;
  });
  const revisions = operands.filter((arg) => !pathspecs.includes(arg));
  return [...namedPaths(name, rest, options, site, excludePaths), ...bareObjects(name, revisions, options, site)];
}

/** A hash or tag may name any file or folder of any revision, and git then prints it regardless of the pathspecs. */
function bareObjects(name: string, given: Arg[], options: Options, site: Site): PathArg[] {
  const printsContent =
    /^(show|grep|archive|unpack-file)$/.test(name) ||
    (name === 'cat-file' && !options.hasOnly('-t -s -e')) ||
    (name === 'diff' && !(options.has(SUMMARIES) && options.hasOnly(WITHOUT_PATCH)));
  const { workspace, folder } = site;
  const top = printsContent ? repositoryOf(site) : undefined;
  if (top === undefined || folder === undefined) return [];
  const isComputed = given.some(
    ({ value, shown }) => value === undefined && !/^"?\$\(git merge-base [^;&|$`]*\)"?$/.test(shown),
  );
  const revisions = given
    .flatMap(({ value = '' }) => value.replace(/:.*/s, '').split(/\.{2,3}/))
    .map((revision) => revision.replace(/^\^|\^[!@-]\d*$/g, ''))
    .filter((revision) => !/^(HEAD([~^]\d*)*)?$/.test(revision));
  if (!isComputed && revisions.length === 0) return [];
  let isBare: boolean | undefined = isComputed || undefined;
  const applies = () => (isBare ??= workspace.namesBareObject(folder, revisions));
  return pathsFor('read', [literal(top)], { onlyTracked: true, applies });
}

function namedPaths(name: string, rest: Arg[], options: Options, site: Site, excludePaths: string[]): PathArg[] {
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
  const below: Descent = { onlyTracked: !options.has('--no-index --untracked --recurse-submodules'), excludePaths };
  const inRevisions = (operands: Arg[]) => operands.flatMap((operand) => inRevision(operand, site));
  const contents = (operands: Arg[]) => [
    ...files(operands).map((arg): PathArg => {
      const glob = /[*?]/.test(arg.value ?? '') && !exists(arg) ? arg.value : undefined;
      if (glob === undefined) return { access: 'read', arg, below };
      const top = literal(glob.slice(0, glob.search(/[^/]*[*?]/)) || '.');
      const include = [glob.replace(/.*\//, '').replace(/.*\*/, '*')];
      return { access: 'read', arg: top, below: { ...below, include } };
    }),
    // `show` and `cat-file` only list a folder's names.
    ...pathsFor('read', inRevisions(operands), name === 'show' || name === 'cat-file' ? undefined : below),
    ...written,
  ];
  // A pathspec that starts with a colon, such as `:!lib` or `:/`, may select the whole repository.
  const orAll = (operands: Arg[], top: string) =>
    files(operands).some(({ value }) => !value?.startsWith(':')) ? operands : [...operands, literal(top)];
  const changes = (operands: Arg[], onlyChanged: Descent['onlyChanged']) => {
    const top = repositoryOf(site);
    const showsFiles = operands.length > 0 && operands.every((operand) => inRevision(operand, site).length > 0);
    if (top === undefined || !below.onlyTracked || (showsFiles && dashes < 0)) return contents(operands);
    // Given a path outside the repository, `git diff` compares any two folders.
    if (operands.some(({ value = '' }) => /^(\/|\.\.(\/|$))/.test(value))) below.onlyTracked = false;
    else below.onlyChanged = onlyChanged;
    return contents(orAll(operands, top));
  };
  const mayPrintPatch = !options.hasOnly(WITHOUT_PATCH);
  switch (name) {
    case 'status':
      return options.has('-v --verbose') ? changes([], 'revisions') : written;
    case 'stash':
      return /^(show|list)$/.test(rest[0]?.value ?? '') && mayPrintPatch ? changes([], 'revisions') : written;
    case 'reflog':
    case 'diff-tree':
    case 'diff-index':
    case 'diff-files':
      return mayPrintPatch ? changes([], 'revisions') : written;
    case 'range-diff':
    case 'format-patch':
      return changes([], 'revisions');
    case 'grep':
      return contents(orAll(options.operands.slice(options.has('-e -f') ? 0 : 1), '.'));
    case 'log':
    case 'whatchanged': {
      const traced = options.valuesOf('-L').map(({ value = '' }) => literal(value.replace(/.*:/, '')));
      if (!mayPrintPatch) return written;
      if (traced.length > 0) return contents([...options.operands, ...traced]);
      return contents(orAll(options.has('--full-diff') ? [] : options.operands, repositoryOf(site) ?? '.'));
    }
    case 'diff':
    case 'show':
      if (!options.has(SUMMARIES) || mayPrintPatch) {
        const beforeDashes = new Set(rest.slice(0, Math.max(0, dashes)));
        const namesRevision =
          files(options.operands).filter((arg) => !beforeDashes.has(arg)).length < options.operands.length;
        const isUnstaged = name === 'diff' && !namesRevision && !options.has('--cached --staged') && !site.followsWrite;
        return changes(options.has('--full-diff') ? [] : options.operands, isUnstaged ? 'unstaged' : 'revisions');
      }
      return [...pathsFor('read', inRevisions(options.operands)), ...written];
    case 'cat-file': {
      // A batch, or an object named by its hash, may be any file of any revision.
      const isNamed = options.hasOnly('-p') && options.operands.every(namesCommitOrFile);
      const printsNothing = options.options.length > 0 && options.hasOnly('-t -s -e');
      return [...contents(options.operands), ...(isNamed || printsNothing ? [] : changes([], 'revisions'))];
    }
    case 'blame':
    case 'annotate':
    case 'hash-object':
      return contents([...options.operands, ...options.valuesOf('--contents')]);
    case 'archive':
      return contents(options.operands.length > 1 ? options.operands : [literal('.')]);
    case 'rm':
    case 'mv':
      return options.has('--cached') ? [] : pathsFor('change', options.operands, {});
    case 'checkout':
    case 'restore':
      if (options.has('--staged -S') && !options.has('--worktree -W')) return [];
      return pathsFor('change', files(options.operands));
    case 'clone':
      return pathsFor('change', options.operands.slice(1));
    case 'init':
      return pathsFor('change', options.operands);
    default:
      return written;
  }
}

/** The file in `REV:PATH`, which starts from the repository's top unless it starts with a dot and a slash. */
function inRevision({ value, shown }: Arg, { workspace }: Site): Arg[] {
  if (value === undefined) return shown.includes(':') ? [{ shown }] : [];
  const path = /^(?::\d|(?:[^:{]|\{[^}]*\})*):(.+)$/s.exec(value)?.[1];
  if (path === undefined) return [];
  return [literal(/^\.\.?\//.test(path) ? path : `${workspace.repository?.top ?? workspace.root}/${path}`)];
}

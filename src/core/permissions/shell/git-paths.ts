import { absolutePath } from '../../paths';
import { type PathArg, pathsFor, type Site } from './effects';
import { repositoryOf } from './git-files';
import { type Arg, literal, type Options } from './options';

const PRINTS_PATCH = '-p -u --patch -L -U --unified -c --cc --word-diff --color-words';
const PRINTS_NO_CONTENT = '--stat --numstat --shortstat --name-only --name-status --quiet';

/** The files whose content a subcommand prints or changes. */
export function gitPaths(name: string, rest: Arg[], options: Options, site: Site): PathArg[] {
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
  // A word that starts with a colon, as `:!lib` or `:/`, may leave all the rest in.
  const orAll = (operands: Arg[], top: string) =>
    files(operands).some(({ value }) => !value?.startsWith(':')) ? operands : [...operands, literal(top)];
  switch (name) {
    case 'grep':
      return contents(orAll(options.operands.slice(options.has('-e -f') ? 0 : 1), '.'));
    case 'log':
    case 'whatchanged': {
      const traced = options.valuesOf('-L').map(({ value = '' }) => literal(value.replace(/.*:/, '')));
      if (!options.has(PRINTS_PATCH)) return written;
      if (traced.length > 0) return contents([...options.operands, ...traced]);
      return contents(orAll(options.operands, repositoryOf(site) ?? '.'));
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
    case 'hash-object':
      return contents([...options.operands, ...options.valuesOf('--contents')]);
    case 'archive':
      return contents(options.operands.length > 1 ? options.operands : [literal('.')]);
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

import { absolutePath, pathsOf } from '../../../base/paths';
import { type FileOperation, type PathArg, type Program, pathsFor, type Site } from '../effects';
import { type Arg, literal, Options, tableOf } from '../options';

interface Writer {
  valued?: string;
  /** Operands before the paths, such as a mode. */
  skips?: number;
  /** The options with which it changes all below a folder. */
  recursive?: string;
  destructive?: boolean;
}

const writer =
  ({ valued, skips = 0, recursive, destructive }: Writer): Program =>
  (args) => {
    const options = new Options(args, { valued });
    // A mode such as `-x` reads as an option.
    const modeIsOption = options.operands.length <= skips || options.has('-x -w -r --reference');
    const paths = options.operands.slice(modeIsOption ? 0 : skips);
    return {
      takesData: true,
      onlyExact: destructive,
      paths: pathsFor('change', paths, options.has(recursive) ? {} : undefined),
    };
  };

/** Where each source ends up: inside the target if that is a folder. */
export function destinations(sources: Arg[], target: Arg, site: Site, options = new Options([])): Arg[] {
  const { workspace, disk, folder, isMade } = site;
  const { value } = target;
  // What `find` found may be a folder, in which a file of any name is then made.
  if (value === undefined) return [{ ...target, found: undefined }];
  if (options.has('-T --no-target-directory')) return [target];
  const isFolder = folder !== undefined && disk.info(absolutePath(value, workspace, folder))?.kind === 'folder';
  const { basename } = pathsOf(workspace.platform);
  const inside = sources.map(({ value: source, shown }): Arg => {
    if (source === undefined) return { shown, start: `${value}/` };
    return literal(`${value}/${options.has('--parents') ? source : basename(source)}`);
  });
  if (isFolder || value.endsWith('/') || sources.length > 1) return inside;
  return isMade(value) ? [target, ...inside] : [target];
}

function copier(kind: 'copy' | 'move' | 'link', valued = ''): Program {
  return (args, site) => {
    const options = new Options(args, { valued: `-t --target-directory -S --suffix ${valued}` });
    const sources = [...options.operands];
    const [folder] = options.valuesOf('-t --target-directory');
    const named = sources.length > 1 || kind !== 'link' ? undefined : literal('.');
    const target = folder?.value ? literal(`${folder.value}/`) : (folder ?? named ?? sources.pop());
    if (!target) return { takesData: true };
    const below = kind !== 'copy' || options.has('-r -R -a --recursive --archive') ? {} : undefined;
    const targets = destinations(sources, target, site, options);
    // A link is another name for its source, which the rest of the line may read or write.
    const isLink = kind === 'link' || options.has('-l -s --link --symbolic-link');
    const linked =
      isLink && options.has('-s --symbolic') ? sources.map((source) => relativeToLink(source, targets[0])) : sources;
    return {
      takesData: !options.has('--strip-program'),
      onlyExact: true,
      paths: [
        ...pathsFor('read', linked, below),
        ...pathsFor('change', kind === 'move' ? sources : [], {}),
        ...pathsFor('change', isLink ? linked : []),
        ...pathsFor('change', targets, below),
      ],
    };
  };
}

/** A symbolic link's relative target starts from the link's own folder. */
function relativeToLink(source: Arg, link: Arg | undefined): Arg {
  if (source.value === undefined || source.value.startsWith('/')) return source;
  return link?.value === undefined ? { shown: source.shown } : literal(link.value.replace(/[^/]*$/, '') + source.value);
}

const dd: Program = (args) => ({
  takesData: true,
  onlyExact: true,
  paths: args.flatMap(({ value, start, shown }): PathArg[] => {
    const key = /^(if|of)=/.exec(value ?? start ?? '')?.[1];
    if (!key) return [];
    return pathsFor(key === 'if' ? 'read' : 'change', [value === undefined ? { shown } : literal(value.slice(3))]);
  }),
});

/** Marks the calls that have only these options and known paths, which `edit` rules can allow. */
const withOperation =
  (verb: FileOperation['verb'], plainOptions: string, program: Program): Program =>
  (args, site) => {
    const options = new Options(args);
    const paths = options.operands.map(({ value = '' }) => value);
    const isPlain = options.hasOnly(plainOptions) && paths.length > 0 && !paths.includes('');
    return { ...program(args, site), operation: isPlain ? { verb, paths } : undefined };
  };

export const WRITERS = tableOf<Program>({
  'rm del': writer({ recursive: '-r -R --recursive', destructive: true }),
  'rmdir unlink shred': writer({ destructive: true }),
  truncate: writer({ valued: '-s --size -r --reference', destructive: true }),
  'chmod chown chgrp chattr': writer({ skips: 1, recursive: '-R --recursive', destructive: true }),
  touch: withOperation('touch', '-c', writer({ valued: '-d -t -r --date --reference' })),
  mkdir: withOperation('mkdir', '-p --parents -v', writer({ valued: '-m --mode' })),
  mkfifo: writer({ valued: '-m --mode' }),
  'tee sponge dos2unix unix2dos': writer({ destructive: true }),
  cp: withOperation('cp', '-r -R --recursive -a -p -n -i -f -v', copier('copy')),
  install: copier('copy', '-m -o -g --mode --owner --group'),
  mv: withOperation('mv', '-n -i -f -v', copier('move')),
  'ln link': copier('link'),
  dd,
  patch: writer({ valued: '-p -i -F -d --input --strip' }),
});

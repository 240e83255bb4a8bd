import { absolutePath, pathsOf } from '../../paths';
import { type Launch, type PathArg, type Program, pathsFor, type Site, scriptsOf } from './effects';
import { type Arg, literal, Options, tableOf } from './options';
import { hostOf } from './ssh';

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
function destinations(sources: Arg[], target: Arg, { workspace, disk, folder }: Site, options: Options): Arg[] {
  const { value } = target;
  if (value === undefined || options.has('-T --no-target-directory')) return [target];
  const isFolder = folder !== undefined && disk.info(absolutePath(value, workspace, folder))?.kind === 'folder';
  const { basename } = pathsOf(workspace.platform);
  const inside = sources.map(({ value: source, shown }): Arg => {
    if (source === undefined) return { shown, start: `${value}/` };
    return literal(`${value}/${options.has('--parents') ? source : basename(source)}`);
  });
  // The line itself may make the folder first.
  return isFolder || value.endsWith('/') || sources.length > 1
    ? inside
    : [target, ...inside.filter((arg) => arg.value)];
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
      isLink && options.has('-s --symbolic') ? sources.map((source) => besides(source, targets[0])) : sources;
    return {
      takesData: true,
      onlyExact: kind !== 'copy',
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
function besides(source: Arg, link: Arg | undefined): Arg {
  if (source.value === undefined || source.value.startsWith('/')) return source;
  return link?.value === undefined ? { shown: source.shown } : literal(link.value.replace(/[^/]*$/, '') + source.value);
}

const dd: Program = (args) => ({
  takesData: true,
  onlyExact: true,
  paths: args.flatMap(({ value, start, shown }): PathArg[] => {
    const key = /^(if|of)=/.exec(value ?? start ?? '')?.[1];
    if (!key) return [];
    return [
      { access: key === 'if' ? 'read' : 'change', arg: value === undefined ? { shown } : literal(value.slice(3)) },
    ];
  }),
});

const tar: Program = ([first, ...rest]) => {
  const mode = first?.value && !first.value.startsWith('-') ? literal(`-${first.value}`) : first;
  const runs = '-I --use-compress-program --to-command --rsh-command -F --info-script';
  const valued = `-f --file -C --directory -T --files-from -X --exclude-from --exclude --checkpoint-action ${runs}`;
  const options = new Options(mode ? [mode, ...rest] : [], { valued });
  const packs = options.has('-c -r -u --create --append --update');
  const folders = options.valuesOf('-C --directory');
  const members = options.operands.map((member) => inFolder(folders.at(-1), member));
  const exclude = options.valuesOf('--exclude').map(({ value = '' }) => value.replace(/^\.\//, ''));
  const actions = options.valuesOf('--checkpoint-action').map(({ value = '' }) => literal(value.replace(/^exec=/, '')));
  return {
    takesData: true,
    launches: scriptsOf([...options.valuesOf(runs), ...actions]),
    paths: [
      ...pathsFor(packs ? 'change' : 'read', options.valuesOf('-f --file')),
      ...(packs ? pathsFor('read', members, { exclude, excludeFolders: exclude }) : []),
      ...pathsFor('read', options.has('-T --files-from') ? [{ shown: 'the listed files' }] : []),
      ...(options.has('-x --extract --get') ? pathsFor('change', [...folders, ...members]) : []),
    ],
  };
};

export function inFolder(folder: Arg | undefined, path: Arg): Arg {
  if (!folder || path.value === undefined || path.value.startsWith('/')) return path;
  return folder.value === undefined ? { shown: path.shown } : literal(`${folder.value}/${path.value}`);
}

const zip: Program = (args) => {
  const excludes = args.findIndex(({ value }) => value === '-x');
  const options = new Options(excludes < 0 ? args : args.slice(0, excludes));
  const [archive, ...members] = options.operands;
  return { paths: [...pathsFor('change', archive ? [archive] : []), ...pathsFor('read', members, {})] };
};

const compressor: Program = (args) => {
  const options = new Options(args);
  const prints = options.has('-c --stdout -l --list -t --test');
  const below = options.has('-r --recursive') ? {} : undefined;
  return {
    takesData: true,
    paths: [...pathsFor('read', options.operands, below), ...pathsFor('change', prints ? [] : options.operands, below)],
  };
};

const REMOTE_PATH = /^(\w+:\/\/[^/]+|[^/:]{2,}(?=:))/;

/** scp and rsync: each operand is a path here, or `host:path`. */
function transfer(valued: string, runs: string): Program {
  return (args, site) => {
    const options = new Options(args, { valued: `${valued} ${runs}` });
    const remoteOf = ({ value, start }: Arg) => REMOTE_PATH.exec(value ?? start ?? '')?.[0];
    const sources = options.operands.slice(0, -1);
    const target = options.operands.slice(1).at(-1);
    const named = sources.map((source) =>
      source.value ? literal(source.value.replace(/^[^/]*:|(?<=\/)$/, '.')) : source,
    );
    const targets = target && !remoteOf(target) ? destinations(named, target, site, new Options([])) : [];
    const exclude = options.valuesOf('--exclude').map(({ value = '' }) => value.replace(/\/$/, ''));
    const local = sources.filter((source) => !remoteOf(source));
    return {
      onlyExact: true,
      hosts: options.operands.flatMap((operand) => remoteOf(operand) ?? []).map(hostOf),
      launches: options.valuesOf(runs).map((script): Launch => ({ script, incidental: true })),
      paths: [
        ...pathsFor('read', local, options.has('--include') ? {} : { exclude, excludeFolders: exclude }),
        ...pathsFor('change', targets, {}),
      ],
    };
  };
}

/** A program whose options name the files that it writes and sends. */
function withFiles(row: { valued?: string; writes: string; sends?: string; reads?: string }): Program {
  return (args) => {
    const options = new Options(args, { valued: Object.values(row).join(' ') });
    const sent = options
      .valuesOf(row.sends)
      .flatMap(({ value = '' }) => /^(?:[\w-]*=?@|[\w-]+=<)([^;]+)/.exec(value)?.[1] ?? []);
    const local = options.operands.flatMap(({ value = '' }) => /^file:\/\/(.+)/i.exec(value)?.[1] ?? []);
    return {
      takesData: true,
      onlyExact: true,
      paths: [
        ...pathsFor('change', options.valuesOf(row.writes)),
        ...pathsFor('read', [...options.valuesOf(row.reads), ...[...sent, ...local].map(literal)]),
      ],
    };
  };
}

export const WRITERS = tableOf<Program>({
  'rm Remove-Item del': writer({ recursive: '-r -R --recursive', destructive: true }),
  'rmdir unlink shred': writer({ destructive: true }),
  truncate: writer({ valued: '-s --size -r --reference', destructive: true }),
  'chmod chown chgrp chattr': writer({ skips: 1, recursive: '-R --recursive', destructive: true }),
  touch: writer({ valued: '-d -t -r --date --reference' }),
  'mkdir mkfifo': writer({ valued: '-m --mode' }),
  'tee sponge dos2unix unix2dos Set-Content New-Item': writer({}),
  'cp Copy-Item': copier('copy'),
  install: copier('copy', '-m -o -g --mode --owner --group'),
  'mv Move-Item': copier('move'),
  'ln link': copier('link'),
  'gzip gunzip bzip2 bunzip2 xz unxz zstd': compressor,
  dd,
  tar,
  zip,
  unzip: withFiles({ writes: '-d' }),
  patch: writer({ valued: '-p -i -F -d --input --strip' }),
  scp: transfer('-c -F -i -J -l -o -P', '-S'),
  rsync: transfer('--exclude --include --filter -f --port', '-e --rsh'),
  curl: withFiles({
    valued: '-H -X -u -A -w -m -e -x',
    writes: '-o --output -D --dump-header -c --cookie-jar --output-dir',
    sends: '-d --data --data-binary --data-urlencode --json -F --form',
    reads: '-T --upload-file -K --config',
  }),
  wget: withFiles({
    writes: '-O --output-document -o --output-file -P --directory-prefix',
    reads: '-i --input-file --post-file --body-file',
  }),
});

import { inFolder, type LaunchedCommand, type Program, pathsFor, scriptsOf } from '../effects';
import { type Arg, literal, mayBeOption, Options, tableOf } from '../options';
import { hostOf } from './ssh';
import { destinations } from './writers';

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
  // An archive named `host:path` is fetched from that host.
  const isLocal = options.valuesOf('-f --file').every(({ value = ':' }) => !value.includes(':'));
  const lists = options.has('-t --list') && options.hasOnly('-t --list -f --file -v -z -j -J --gzip');
  return {
    onlyReads: lists && isLocal && !rest.some(mayBeOption),
    takesData: true,
    onlyExact: true,
    launches: scriptsOf([...options.valuesOf(runs), ...actions]),
    paths: [
      ...pathsFor(packs ? 'change' : 'read', options.valuesOf('-f --file')),
      ...(packs ? pathsFor('read', members, { exclude, excludeFolders: exclude }) : []),
      ...pathsFor('read', options.has('-T --files-from') ? [{ shown: 'the listed files' }] : []),
      ...(options.has('-x --extract --get') ? pathsFor('change', [...folders, ...members]) : []),
    ],
  };
};

const zip: Program = (args) => {
  const excludes = args.findIndex(({ value }) => value === '-x');
  const options = new Options(excludes < 0 ? args : args.slice(0, excludes));
  const [archive, ...members] = options.operands;
  return {
    onlyExact: true,
    paths: [...pathsFor('change', archive ? [archive] : []), ...pathsFor('read', members, {})],
  };
};

const compressor: Program = (args) => {
  const options = new Options(args);
  const prints = options.has('-c --stdout -l --list -t --test');
  const below = options.has('-r --recursive') ? {} : undefined;
  return {
    onlyReads: prints && options.hasOnly('-c --stdout -l --list -t --test -d -v') && !args.some(mayBeOption),
    takesData: true,
    onlyExact: true,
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
    const targets = target && !remoteOf(target) ? destinations(named, target, site) : [];
    const exclude = options.valuesOf('--exclude').map(({ value = '' }) => value.replace(/\/$/, ''));
    const local = sources.filter((source) => !remoteOf(source));
    return {
      onlyExact: true,
      hosts: options.operands.flatMap((operand) => remoteOf(operand) ?? []).map(hostOf),
      launches: options.valuesOf(runs).map((script): LaunchedCommand => ({ script, incidental: true })),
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

const unzip: Program = (args, site) => {
  const [mode, ...rest] = args;
  const lists = /^-q*[lvtZ]q*1?$/.test(mode?.value ?? '') && rest.every(({ value = '-' }) => !value.startsWith('-'));
  if (!lists) return withFiles({ writes: '-d' })(args, site);
  return { onlyReads: true, takesData: true, onlyExact: true, paths: pathsFor('read', rest.slice(0, 1)) };
};

/** Programs that pack files or carry them to and from other hosts. */
export const TRANSFERS = tableOf<Program>({
  'gzip gunzip bzip2 bunzip2 xz unxz zstd': compressor,
  tar,
  zip,
  unzip,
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

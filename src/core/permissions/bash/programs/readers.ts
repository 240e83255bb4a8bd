import { type Descent, type Effects, type Program, pathsFor, scriptsOf } from '../effects';
import { type Arg, type FoundPaths, joinedValue, literal, mayBeOption, Options, tableOf, wordsOf } from '../options';

interface Reader {
  /** Options that take a value, separated by spaces as in the fields below. */
  valued?: string;
  /** What the operands are; by default files that it reads. */
  operands?: 'read' | 'place' | 'mention' | 'text';
  /** The first operand is a pattern or a program, unless one of these options gives it. */
  patternUnless?: string;
  /** Options whose value is a file that it reads, a file that it writes, or a command. */
  reads?: string;
  writes?: string;
  runs?: string;
  /** Other options with which it does more than read. */
  unsafe?: string;
  /** Where set, the only options with which it does no more than read. */
  safe?: string;
  /** Options with which it reads the files that another file names. */
  readsList?: string;
  /** A second operand is written. */
  writesSecond?: boolean;
  descent?(options: Options): Descent | undefined;
  /** It reads, but is not on the list of commands that run unasked. */
  asks?: boolean;
}

const HERE = literal('.');
const texts = (args: Arg[]) => args.map(({ value }) => value ?? '');

function reader(row: Reader): Program {
  const valued = [row.valued, row.reads, row.writes, row.runs, row.readsList].join(' ');
  const unsafe = [row.writes, row.runs, row.unsafe].join(' ').trim();
  return (args): Effects => {
    const options = new Options(args, { valued });
    const pattern = row.patternUnless === undefined || options.has(row.patternUnless) ? undefined : options.operands[0];
    const operands = options.operands.slice(pattern && !pattern.splits ? 1 : 0);
    const written = row.writesSecond ? operands.splice(1) : [];
    const below = row.descent?.(options);
    const { operands: access = 'read' } = row;
    const isUnlisted = row.safe !== undefined && (!options.hasOnly(row.safe) || args.some(mayBeOption));
    const mayDoMore =
      isUnlisted || (unsafe !== '' && args.some(mayBeOption)) || (row.writesSecond && args.some((arg) => arg.splits));
    return {
      onlyReads: !row.asks && !options.has(unsafe) && !mayDoMore && written.length === 0,
      takesData: true,
      onlyExact: !row.asks,
      launches: scriptsOf(options.valuesOf(row.runs)),
      paths: [
        ...(access === 'text' ? [] : pathsFor(access, below && operands.length === 0 ? [HERE] : operands, below)),
        ...pathsFor('read', options.valuesOf(`${row.reads} ${row.readsList}`)),
        ...pathsFor('read', options.has(row.readsList) ? [{ shown: 'the listed files' }] : []),
        ...pathsFor('change', [...options.valuesOf(row.writes), ...written]),
      ],
    };
  };
}

const GREP: Reader = {
  valued: `-e --regexp -m --max-count -A -B -C --after-context --before-context --context -d --directories -D --devices
    --include --exclude --exclude-dir --label --binary-files`,
  patternUnless: '-e --regexp -f --file',
  reads: '-f --file --exclude-from',
  descent(options) {
    const recurses = texts(options.valuesOf('-d --directories')).some((action) => 'recurse'.startsWith(action));
    if (!recurses && !options.has('-r -R --recursive --dereference-recursive')) return undefined;
    const [include, exclude] = [texts(options.valuesOf('--include')), texts(options.valuesOf('--exclude'))];
    // Where both kinds are given, their order decides; all files are then taken to be reached.
    return {
      ...(include.length > 0 && exclude.length > 0 ? {} : { include, exclude }),
      excludeFolders: texts(options.valuesOf('--exclude-dir')),
      followsLinks: options.has('-R --dereference-recursive'),
    };
  },
};

/** The names that ripgrep's commonest `--type`s match, in any of its versions. */
const RIPGREP_TYPES = tableOf({
  ts: '*.ts *.tsx *.cts *.mts',
  js: '*.js *.jsx *.cjs *.mjs *.vue',
  py: '*.py *.pyi',
  rust: '*.rs',
  go: '*.go',
  java: '*.java *.jsp *.jspx *.properties',
  css: '*.css *.scss',
});

/** Undefined where a type is not in the table. */
function namesOfTypes(options: Options): string[] | undefined {
  const lists = texts(options.valuesOf('-t --type')).map((type) => RIPGREP_TYPES.get(type));
  return lists.includes(undefined) ? undefined : wordsOf(lists.join(' '));
}

const RIPGREP: Reader = {
  valued: `-e --regexp -m --max-count -A -B -C --after-context --before-context --context -g --glob --iglob -t --type
    -T --type-not --type-add -r --replace -j --threads -M --max-columns -d --max-depth -E --encoding --sort --sortr
    --color --colors --max-filesize --pre-glob --engine`,
  patternUnless: '-e --regexp -f --file',
  reads: '-f --file --ignore-file',
  runs: '--pre --hostname-bin',
  descent(options) {
    const globs = texts(options.valuesOf('-g --glob'));
    const wanted = globs.filter((glob) => !glob.startsWith('!'));
    const unwanted = globs.slice(globs.findLastIndex((glob) => !glob.startsWith('!')) + 1).map((glob) => glob.slice(1));
    const names = (list: string[]) => list.map((glob) => glob.replace(/^\*\*\//, ''));
    const isLoose = options.has('--iglob --glob-case-insensitive --type-add');
    const unrestricted = options.options.filter(({ name }) => name === '-u' || name === '--unrestricted').length;
    return {
      // A glob or type that names a hidden file overrides the default: the type `sh` includes `.env`.
      skipsHidden: !options.has('--hidden -. -t --type') && unrestricted < 2 && wanted.length === 0 && !isLoose,
      skipsIgnored:
        wanted.length === 0 &&
        !isLoose &&
        !options.options.some(({ name }) => /^(-u|--unr|--no-ig|--ignore-f)/.test(name)),
      followsLinks: options.has('-L --follow'),
      include: isLoose ? [] : wanted.length > 0 ? names(wanted) : namesOfTypes(options),
      exclude: isLoose ? [] : names(unwanted),
      excludeFolders: isLoose ? [] : names(unwanted).map((glob) => glob.replace(/\/\**$/, '')),
    };
  },
};

const ripgrep: Program = (args, site) => {
  if (args.some(({ value }) => value === '--files' || value === '--type-list')) {
    return reader({ valued: RIPGREP.valued, runs: RIPGREP.runs, operands: 'place' })(args, site);
  }
  const mayReachIgnored = site.followsWrite || site.workspace.env.RIPGREP_CONFIG_PATH || args.some(mayBeOption);
  const descent = (options: Options) => ({
    ...RIPGREP.descent?.(options),
    ...(mayReachIgnored && { skipsIgnored: false }),
    // ripgrep's own config file can add to a type.
    ...(site.workspace.env.RIPGREP_CONFIG_PATH && { include: [] }),
  });
  const effects = reader({ ...RIPGREP, descent })(args, site);
  // With no path, it searches what is piped in rather than the folder.
  return site.input ? { ...effects, paths: effects.paths?.filter(({ arg }) => arg !== HERE) } : effects;
};

/** The files whose names `grep -l` or `rg -l` can print. */
export function listedBySearch(program: 'grep' | 'rg', args: Arg[]): FoundPaths | undefined {
  const row = program === 'rg' ? RIPGREP : GREP;
  const options = new Options(args, { valued: row.valued });
  const isPlain =
    options.hasOnly(`-l --files-with-matches --files -i -n -w -F -e -t --type -g --glob --include --exclude
    --exclude-dir ${program === 'grep' ? '-r -R -E -I' : ''}`);
  const listsAll = options.options.some(({ name }) => name === '--files');
  if (!isPlain || !options.has('-l --files-with-matches') || joinedValue(args) === undefined) return undefined;
  const starts = texts(options.operands.slice(listsAll || options.has('-e') ? 0 : 1));
  const { include = [], skipsHidden, followsLinks } = row.descent?.(options) ?? {};
  if (starts.length === 0) starts.push('.');
  return { starts, names: include, skipsHidden, skipsLinks: !followsLinks, isExact: false };
}

export const jsonTool = reader({ valued: '--indent', safe: '--indent --sort-keys --compact', writesSecond: true });

/** In the languages of jq and yq, these words print the environment or reach other files. */
const REACHES_FURTHER = /(?<![\w.-])(env|strenv|envsubst|ENV|load\w*|eval|system|import|include)\b/;
const isPlainFilter = (filter: Arg | undefined) => !filter || !REACHES_FURTHER.test(filter.value ?? 'env');

const yq: Program = (args, { disk, folder }) => {
  const valued = '-o --output-format -p --input-format -I --indent --expression --from-file -s --split-exp';
  const options = new Options(args, { valued });
  const operands = options.operands.slice(/^(e|eval|ea|eval-all)$/.test(options.operands[0]?.value ?? '') ? 1 : 0);
  // The filter may be left out, and yq tells by looking for a file of that name.
  const startsWithFile = options.has('--expression --from-file') || disk.info(`${folder}/${operands[0]?.value}`);
  const isLoneFile = operands.length === 1 && /\.(ya?ml|json|toml|xml)$/.test(operands[0]?.value ?? '');
  const files = operands.slice(startsWithFile || isLoneFile ? 0 : 1);
  const inPlace = options.has('-i --inplace --in-place');
  return {
    onlyReads:
      options.hasOnly('-o --output-format -p --input-format -I --indent -r -P -C -M -N -e -y -c -j --version') &&
      isPlainFilter(operands[0]) &&
      !args.some(mayBeOption),
    takesData: true,
    onlyExact: true,
    paths: [
      ...pathsFor('read', [...files, ...options.valuesOf('--from-file')]),
      ...pathsFor('change', inPlace ? files : []),
    ],
  };
};

const jq: Program = (args, site) => {
  const paired = (names: RegExp) => args.flatMap(({ value = '' }, index) => (names.test(value) ? index : []));
  const pairs = paired(/^--(arg|argjson|slurpfile|rawfile)$/);
  const rest = args.filter((_, index) => !pairs.some((at) => index >= at && index <= at + 2));
  const effects = reader({ valued: '--indent -L', patternUnless: '-f --from-file' })(rest, site);
  const files = paired(/^--(slurpfile|rawfile)$/).flatMap((at) => args[at + 2] ?? []);
  const options = new Options(rest, { valued: '--indent -L' });
  return {
    ...effects,
    onlyReads: !options.has('-f --from-file') && isPlainFilter(options.operands[0]),
    paths: [...(effects.paths ?? []), ...pathsFor('read', files)],
  };
};

/** A program that is read-only as long as every argument matches the pattern. */
const readsWith =
  (pattern: RegExp): Program =>
  (args) => ({ takesData: true, onlyReads: args.every(({ value }) => value !== undefined && pattern.test(value)) });

const date: Program = (args, site) => {
  const valued = '-d --date -r --reference -v -I?';
  const effects = reader({ valued, reads: '-f --file', unsafe: '-s --set', operands: 'text' })(args, site);
  const setsClock = new Options(args, { valued }).operands.some(({ value, start }) => (value ?? start)?.[0] !== '+');
  return { ...effects, onlyReads: effects.onlyReads && !setsClock };
};

const openssl: Program = (args) => {
  const inputs = args.filter((_, at) => args[at - 1]?.value === '-in');
  return { takesData: true, paths: pathsFor('read', inputs) };
};

export const READERS = tableOf<Program>({
  'cat tac rev comm cmp sum cksum md5sum sha1sum sha256sum sha512sum shasum b2sum zcat bzcat xzcat zipinfo': reader({}),
  'head tail': reader({ valued: '-n -c --lines --bytes' }),
  wc: reader({ readsList: '--files0-from' }),
  cut: reader({ valued: '-b -c -d -f --delimiter --fields' }),
  nl: reader({ valued: '-b -n -s -w -v -i' }),
  paste: reader({ valued: '-d' }),
  join: reader({ valued: '-t -1 -2 -j -o -a -v -e' }),
  column: reader({ valued: '-s -o -c -N' }),
  'fold fmt': reader({ valued: '-w' }),
  'expand unexpand': reader({ valued: '-t' }),
  od: reader({ valued: '-A -t -N -j' }),
  hexdump: reader({ valued: '-n -s -e', reads: '-f' }),
  strings: reader({ valued: '-n -t -e' }),
  'base64 base32': reader({ valued: '-w', writes: '-o --output' }),
  xxd: reader({ valued: '-l -s -c -g -o -n', writesSecond: true }),
  uniq: reader({ valued: '-f -s -w', writesSecond: true }),
  sort: reader({
    valued: '-k -t -S --key --field-separator --buffer-size',
    writes: '-o --output -T --temporary-directory',
    runs: '--compress-program',
    readsList: '--files0-from',
  }),
  shuf: reader({ valued: '-n -i', writes: '-o --output', asks: true }),
  diff: reader({
    valued: '-U -C -I -F -x -W --exclude --label',
    reads: '-X --exclude-from --from-file --to-file',
    descent(options) {
      const exclude = texts(options.valuesOf('-x --exclude'));
      return { followsLinks: true, exclude, excludeFolders: exclude };
    },
  }),
  'grep egrep fgrep zgrep': reader(GREP),
  rg: ripgrep,
  'ag ack rgrep': reader({
    valued: '-A -B -C -m -G',
    patternUnless: '',
    runs: '--pager',
    descent: () => ({}),
    asks: true,
  }),
  jq,
  yq,
  xmllint: reader({ valued: '--xpath', writes: '-o --output', safe: '--noout --format --xpath' }),
  'cloc tokei': reader({ operands: 'place', safe: '' }),
  man: reader({ operands: 'text', runs: '-P --pager', asks: true }),
  openssl,
  split: reader({ valued: '-a -b -l -n', runs: '--filter', writesSecond: true, asks: true }),
  'csplit tsort ptx less more bat batcat pr iconv look zless sdiff diff3 envsubst': reader({ asks: true }),
  'ls dir': reader({ valued: '-I -w --ignore', operands: 'place' }),
  du: reader({ valued: '-d -B -t --max-depth --exclude', operands: 'place', readsList: '--files0-from' }),
  stat: reader({ valued: '-c --format --printf', operands: 'place' }),
  file: reader({ valued: '-m -F -e', operands: 'place', readsList: '-f --files-from', unsafe: '-C --compile' }),
  tree: reader({ valued: '-L -I -P', operands: 'place', writes: '-o', unsafe: '-R --fromfile' }),
  echo: reader({ operands: 'mention' }),
  'pwd true false : basename dirname realpath readlink seq sleep tr expr which type whereis whoami id groups uname arch':
    reader({ operands: 'text' }),
  'nproc uptime df free locale tty pgrep': reader({ operands: 'text' }),
  // With `e` it prints the environment of other processes, Reins's keys among it.
  ps: readsWith(/^(-[^-E]+|--[\w=,%-]+|[^e]+|\S*,\S*)$/),
  hostname: readsWith(/^-[sfdiI]$/),
  date,
});

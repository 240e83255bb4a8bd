import { type Effects, type LaunchedCommand, type Program, pathsFor, scriptsOf } from '../effects';
import { type Arg, joinedValue, literal, Options, quoted, shownText, tableOf, wordsOf } from '../options';
import { fd, find, xargs } from './finders';
import { hostOf, readSsh } from './ssh';

interface Launcher {
  valued?: string;
  /** Operands before the command, such as a duration. */
  skips?: number;
  harmless?: boolean;
  /** `NAME=value` may stand before the command. */
  takesVariables?: boolean;
  /** The operands are joined and given to a shell. */
  joins?: boolean;
  /** Options whose value is a line for a shell, the command's folder, or a file that is written. */
  script?: string;
  folder?: string;
  writes?: string;
  /** Without a command it starts a shell: always, or with these options. */
  shell?: true | string;
  /** It runs a project's tools, so the user's rule for it covers them. */
  incidental?: boolean;
}

const READS_INPUT = 'It runs whatever it is given as input.';
const isVariable = ({ value, start }: Arg) => /^[^=/-][^=/]*=/.test(value ?? start ?? '');

export const joined = (args: Arg[]): Arg => ({ value: joinedValue(args), shown: shownText(args) });

function launcher(row: Launcher): Program {
  const valued = [row.valued, row.script, row.folder, row.writes].join(' ');
  return (args, { input }): Effects => {
    const options = new Options(args, { valued, stopsAtOperand: true });
    // Options may follow the skipped operands, as in `flock file -c line`.
    const rest = options.operands.slice(row.skips);
    const later = row.script && row.skips ? new Options(rest, { valued, stopsAtOperand: true }) : undefined;
    const command = later?.operands ?? rest;
    const leading = command.findIndex((arg) => !isVariable(arg) && arg.value !== '-' && arg.value !== '--');
    const variables = row.takesVariables
      ? command.splice(0, leading < 0 ? command.length : leading).filter(isVariable)
      : [];
    const scripts = [...options.valuesOf(row.script), ...(later?.valuesOf(row.script) ?? [])];
    const written = options.valuesOf(row.writes);
    const how = { folder: options.valuesOf(row.folder).at(-1), incidental: row.incidental };
    const launches: LaunchedCommand[] = scripts.map((script) => ({ script, ...how }));
    if (command.length > 0)
      launches.push(row.joins ? { script: joined(command), ...how } : { args: command, variables, ...how });
    const startsShell = launches.length === 0 && (row.shell === true || options.has(row.shell));
    const isShifted = args.slice(0, args.length - command.length).some(({ splits }) => splits);
    return {
      takesData: true,
      onlyExact: true,
      harmless: row.harmless && command.length > 0 && written.length === 0,
      paths: pathsFor('change', written),
      launches,
      ...(startsShell && shellReading(input)),
      ...(isShifted && { unknown: 'An unquoted value before its command may hold another command.' }),
    };
  };
}

const shellReading = (input: Arg | undefined, host?: string): Effects =>
  input?.value === undefined ? { unknown: READS_INPUT } : { launches: [{ script: input, host }] };

const STREAM = /^(-|\/dev\/(stdin|fd\/\d+)|\/proc\/[^/]+\/fd\/\d+)$/;

/** A script file is judged like any other program. A script on standard input is analysed if its text is known. */
export function runsFile(file: Arg | undefined, input: Arg | undefined): Effects {
  if (!file || STREAM.test(file.value ?? '')) return shellReading(input);
  if (file.value === undefined) return { unknown: 'The script that it runs is computed.' };
  return { takesData: false, paths: pathsFor('read', [file]) };
}

const shell =
  (name: string): Program =>
  (args, { input }) => {
    const signless = args.map((arg) =>
      /^\+[a-zA-Z]+$/.test(arg.value ?? '') ? literal(`-${arg.value?.slice(1)}`) : arg,
    );
    const options = new Options(signless, { valued: '-o -O --rcfile --init-file', stopsAtOperand: true });
    const [first, ...positional] = options.operands;
    const always = { takesData: true, onlyExact: true };
    if (options.has('--version --help')) return always;
    const effects: Effects = options.has('-c')
      ? { launches: first ? [{ script: first, positional }] : [] }
      : runsFile(options.has('-s') ? undefined : first, input);
    // The text is judged command by command, and a login shell adds only the user's own profile.
    const addsNothing =
      /^(ba|da)?sh$/.test(name) &&
      options.has('-c') &&
      options.hasOnly('-c -l -e -u -o') &&
      options.valuesOf('-o').every(({ value }) => value === 'pipefail');
    const isForeign = effects.launches !== undefined && /^(fish|t?csh)$/.test(name);
    return {
      ...always,
      ...effects,
      onlyReads: addsNothing,
      launches: effects.launches?.map((launch) => ({ ...launch, shell: name })),
      ...(isForeign && { unknown: 'Its language is not understood.' }),
    };
  };

const env: Program = (args, site) => {
  const row = { valued: '-u --unset -a --argv0 -S --split-string', folder: '-C --chdir', takesVariables: true };
  const options = new Options(args, { valued: `${row.valued} ${row.folder}`, stopsAtOperand: true });
  const [split] = options.valuesOf('-S --split-string');
  if (!split) return launcher(row)(args, site);
  const rest = options.operands.map((arg) => ({ ...arg, value: arg.value && quoted(arg.value) }));
  const script = joined([literal('env'), { ...split, value: split.value?.replaceAll('\\_', ' ') }, ...rest]);
  return { takesData: true, onlyExact: true, launches: [{ script }] };
};

const command: Program = (args, site) =>
  new Options(args, { stopsAtOperand: true }).has('-v -V')
    ? { onlyReads: true, takesData: true }
    : launcher({})(args, site);

const ssh: Program = (args, { input }) => {
  const { destination, command, has, valuesOf } = readSsh(args);
  if (!destination) return { takesData: true };
  const host = destination.value === undefined ? destination.shown : hostOf(destination.value);
  const settings = (name: RegExp) => valuesOf('-o').flatMap(({ value = '' }) => name.exec(value)?.[1] ?? []);
  const remote = [
    ...(command.length > 0 ? [joined(command)] : []),
    ...settings(/^remotecommand[= ]+(.*)/is).map(literal),
  ];
  const local = scriptsOf(settings(/^(?:proxy|local|knownhosts)command[= ]+(.*)/is).map(literal));
  const jumps = [
    ...valuesOf('-J').map(({ value, shown }) => value ?? shown),
    ...settings(/^(?:proxyjump|hostname)[= ]+(.*)/is),
  ];
  // A shell on the other side reads this side's input.
  const fed = remote.length === 0 && input && !has('-n -N') ? shellReading(input, host) : {};
  return {
    takesData: true,
    onlyExact: true,
    unknown: destination.splits ? 'Its unquoted host may hold a command.' : fed.unknown,
    hosts: [host, ...jumps.flatMap((list) => list.split(',')).map((jump) => hostOf(jump).replace(/:\d+$/, ''))],
    launches: [...remote.map((script) => ({ script, host })), ...local, ...(fed.launches ?? [])],
  };
};

const parallel: Program = (args, site) => {
  const end = args.findIndex(({ value = '' }) => /^::::?\+?$/.test(value));
  const launch = launcher({ valued: '-j -n -N -I -a -S --jobs', joins: true });
  const effects = launch(end < 0 ? args : args.slice(0, end), site);
  return { ...effects, unknown: 'It builds its commands from its input.' };
};

export const runner = launcher({
  valued: '-p --package -w --workspace --with --from --python --project -n --name -e',
  script: '-c --call',
  takesVariables: true,
  incidental: true,
});

/** `npm exec tool` and its kind, by program and subcommand. */
export const RUNNERS = tableOf<RegExp>({
  'npm pnpm yarn bun': /^(exec|x|dlx)$/,
  'uv poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi': /^run$/,
  'bundle rbenv pyenv asdf mise': /^exec$/,
});

export const LAUNCHERS = tableOf<Program>({
  'timeout gtimeout': launcher({ valued: '-s --signal -k --kill-after', skips: 1, harmless: true }),
  nice: launcher({ valued: '-n --adjustment', harmless: true }),
  time: launcher({ valued: '-f --format', writes: '-o --output', harmless: true }),
  'nohup setsid busybox toybox builtin unbuffer chronic caffeinate eatmydata valgrind torsocks proxychains prlimit':
    launcher({}),
  'noglob nocorrect linux32 linux64 entr': launcher({}),
  exec: (args, site) => (args.length === 0 ? { onlyReads: true } : launcher({ valued: '-a' })(args, site)),
  stdbuf: launcher({ valued: '-i -o -e --input --output --error' }),
  ionice: launcher({ valued: '-c -n -p --class --classdata' }),
  'chrt taskset setarch': launcher({ skips: 1 }),
  flock: launcher({ valued: '-w -E --timeout', skips: 1, script: '-c --command' }),
  'strace ltrace': launcher({ valued: '-e -p -s -u -E -P -a', writes: '-o --output' }),
  'sudo doas pkexec run0': launcher({
    valued: '-u --user -g --group -h --host -p --prompt -C -R -T -U -r -t',
    folder: '-D --chdir',
    takesVariables: true,
    shell: '-s -i --shell --login',
  }),
  'su sg script': launcher({ valued: '-s --shell -g', skips: 1, script: '-c --command', shell: true }),
  runuser: launcher({ valued: '-u --user -g', script: '-c --command', shell: true }),
  chroot: launcher({ skips: 1, shell: true }),
  'unshare nsenter fakeroot setpriv': launcher({ valued: '-t --target -S -G', shell: true }),
  'xvfb-run systemd-run sshpass': launcher({ valued: '-s -n -p -f -u' }),
  watch: launcher({ valued: '-n --interval -q', joins: true }),
  ...Object.fromEntries(wordsOf('sh bash dash zsh ksh mksh ash fish csh tcsh').map((name) => [name, shell(name)])),
  'npx bunx pnpx uvx cross-env dotenv': runner,
  'fd fdfind': fd,
  env,
  command,
  xargs,
  find,
  ssh,
  parallel,
});

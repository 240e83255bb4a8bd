import { type Arg, literal, quoted, shownText } from './options';
import { isHarmless } from './walk/variables';

/** More flags than this are not tried in another order. */
const MAX_MOVED_FLAGS = 8;

const unique = (texts: string[]) => [...new Set(texts)];
const canonical = (args: Arg[]) =>
  shownText(args.map((arg) => (arg.value === undefined ? arg : { shown: quoted(arg.value) })));
const unquoted = (args: Arg[]) => args.map(({ value, shown }) => value ?? shown).join(' ');

/** The command with each later flag moved to the front, so that `git push --force *` sees `git push origin --force`. */
function withFlagsFirst(args: Arg[]): string[] {
  const words = args.length > 100 ? [] : args.map(({ value, shown }) => value ?? shown);
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const flags = words.flatMap((word, at) => (at > 1 && at < end && /^--?\w[\w-]*$/.test(word) ? at : []));
  const places = words[1]?.startsWith('-') ? [1] : [1, 2];
  const moved = (from: number, to: number) => words.toSpliced(from, 1).toSpliced(to, 0, words[from] ?? '');
  return flags.slice(0, MAX_MOVED_FLAGS).flatMap((from) => places.map((to) => moved(from, to).join(' ')));
}

/** The command with each pair of its one-letter flags as one cluster, so that `rm -rf *` sees `rm -f -r`. */
function withFlagsPaired([program, ...args]: Arg[]): string[] {
  const isCluster = ({ value = '' }: Arg) => /^-[a-z]{1,3}$/i.test(value);
  const letters = [...new Set(args.filter(isCluster).flatMap(({ value = '' }) => [...value.slice(1)]))];
  if (!program || letters.length < 2 || letters.length > 4 || args.length > 100) return [];
  const rest = args.filter((arg) => !isCluster(arg));
  return letters.flatMap((first) =>
    letters
      .filter((second) => second !== first)
      .map((second) => unquoted([program, literal(`-${first}${second}`), ...rest])),
  );
}

/** The texts that rules are matched against. */
export function spellingsOf(variables: Arg[], args: Arg[], redirects = '') {
  const [program, ...rest] = args;
  const resolved = program?.value === undefined ? args : [literal(program.value), ...rest];
  // A program from a variable is shown by what it stands for.
  const written = program?.shown.includes('$') ? resolved : args;
  const lines = [variables, variables.filter((variable) => !isHarmless(variable))];
  const whole = [...variables, ...args];
  return {
    shown: shownText([...variables, ...written]),
    plain: unique(lines.flatMap((before) => [shownText([...before, ...written]), canonical([...before, ...args])])),
    disguised: unique([
      shownText(whole),
      unquoted(whole),
      unquoted(whole) + redirects,
      ...withFlagsFirst(args),
      ...withFlagsPaired(args),
    ]),
  };
}

import { type LaunchedCommand, type Program, pathsFor } from '../effects';
import { type Arg, type FoundPaths, joinedValue, literal, mayBeOption, Options } from '../options';
import { listedBySearch } from './readers';

/** Makes unknown each argument into which the launcher will put text. */
function filledIn(args: Arg[], placeholder: string, start = '', found?: FoundPaths): Arg[] {
  return args.map((arg) => {
    const index = arg.value?.indexOf(placeholder) ?? -1;
    if (index < 0) return arg;
    const filled = { shown: arg.shown, start: arg.value?.slice(0, index) + start };
    return arg.value === placeholder ? { ...filled, found } : filled;
  });
}

const FROM_INPUT: Arg = { shown: '', splits: true };

export const xargs: Program = (args, { input }) => {
  const valued = `-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars --process-slot-var
    -e? -i? -l?`;
  const options = new Options(args, { valued, stopsAtOperand: true });
  const replaces = options.has('-I -J -i --replace');
  const placeholders = [...options.valuesOf('-I -J -i --replace').flatMap(({ value }) => value || []), '{}'];
  const piped = options.has('-a --arg-file -d --delimiter') ? undefined : input?.found;
  const found = piped && { ...piped, staysWhole: options.has('-0 --null') };
  const launched = replaces
    ? placeholders.reduce((filled, placeholder) => filledIn(filled, placeholder, '', found), options.operands)
    : [...options.operands, { ...FROM_INPUT, found }];
  const isShifted = args.slice(0, args.length - options.operands.length).some(({ value }) => value === undefined);
  return {
    onlyReads: !isShifted && options.hasOnly('-0 --null -r --no-run-if-empty -n -L -I -P -d'),
    takesData: true,
    onlyExact: true,
    paths: pathsFor('read', options.valuesOf('-a --arg-file')),
    launches: options.operands.length > 0 ? [{ args: launched }] : [],
  };
};

const FIND_WRITES = /^-(fprint0?|fprintf|fls)$/;
const FIND_SELECTS = /^-(i?(name|path|regex)|empty|newer|[acm](time|min))$/;
const FIND_TAKES_VALUE =
  /^-(i?(name|path|wholename|regex|lname)|type|newer\w*|[acm](time|min)|size|user|group|perm|printf|m..depth)$/;

export const find: Program = (args) => {
  const rest = args.filter(({ value = '' }, index) => index > 1 || !/^-([HLPEsx]|O\d)$/.test(value));
  const firstTest = rest.findIndex(({ value = '' }) => /^[-(!]/.test(value));
  const starts = rest.splice(0, firstTest < 0 ? rest.length : firstTest);
  const found: Arg = { shown: '{}', start: `${starts[0]?.value ?? '.'}/` };
  const paths = pathsFor('place', starts);
  const launches: LaunchedCommand[] = [];
  let onlyReads = !starts.some(mayBeOption);
  for (let index = 0; index < rest.length; index++) {
    const [{ value = '' } = {}, next] = [rest[index], rest[index + 1]];
    if (/^-(exec|ok)(dir)?$/.test(value)) {
      const endsAt = (at: number) =>
        rest[at]?.value === ';' || (rest[at]?.value === '+' && rest[at - 1]?.value === '{}');
      let end = index + 1;
      while (end < rest.length && !endsAt(end)) end++;
      const isBounded = value === '-exec' && launches.length === 0 && rest.length <= end + 1;
      const handed = isBounded ? foundBy(starts, rest.slice(0, index)) : undefined;
      const whole = handed && { ...handed, staysWhole: true };
      const launched = filledIn(rest.slice(index + 1, end), '{}', found.start, whole);
      // An unknown word could end the command and begin another action.
      if (rest.slice(index, end).some((arg) => arg.value === undefined)) onlyReads = false;
      // Before `+`, the braces stand for many paths.
      const many = rest[end]?.value === '+' ? launched.pop() : undefined;
      if (many) launched.push({ ...many, splits: true });
      launches.push({ args: launched, ...(value.endsWith('dir') && { folder: found }) });
      index = end;
    } else if (value === '-delete') {
      if (rest.some((test) => FIND_SELECTS.test(test.value ?? ''))) paths.push({ access: 'change', arg: found });
      else paths.push(...pathsFor('change', starts.length > 0 ? starts : [literal('.')], {}));
    } else if (FIND_WRITES.test(value) && next) paths.push({ access: 'change', arg: next });
    else if (FIND_TAKES_VALUE.test(value) && next && !next.splits) {
      const isExcluded = ['!', '-not'].includes(rest[index - 1]?.value ?? '') || rest[index + 2]?.value === '-prune';
      if (/^-i?name$/.test(value) && !isExcluded) paths.push({ access: 'mention', arg: next });
      index++;
    } else if (value === '' || value === '-files0-from') onlyReads = false;
  }
  onlyReads &&= !paths.some(({ access }) => access === 'change');
  return { onlyReads, takesData: true, onlyExact: true, paths, launches };
};

export const fd: Program = (args) => {
  const at = args.findIndex(({ value = '' }) => /^(-[a-zA-Z]*[xX]|--exec(-batch)?)$/.test(value));
  const options = new Options(at < 0 ? args : args.slice(0, at), { valued: '-e -t -d -E -S -c -j -o' });
  const runs = at >= 0 || options.has('-x -X --exec --exec-batch -l --list-details') || args.some(mayBeOption);
  return {
    onlyReads: !runs,
    takesData: at >= 0 || !runs,
    onlyExact: true,
    paths: pathsFor('place', [...options.operands.slice(1), ...options.valuesOf('--search-path --base-directory')]),
    launches: at < 0 ? [] : [{ args: [...filledIn(args.slice(at + 1), '{'), FROM_INPUT] }],
  };
};

const ACTION = /^-(exec|ok|f?print|f?ls|delete)/;
/** With these, one `-name` no longer bounds what is found. */
const BRANCHES = /^([(,]|-or?)$/;
const PLAIN_TESTS = /^((-type f|-name \S+)( |$))*$/;

/** What `find` hands to an action that follows these tests. */
function foundBy(starts: Arg[], tests: Arg[]): FoundPaths | undefined {
  const expression = joinedValue(tests);
  if (expression === undefined || joinedValue(starts) === undefined) return undefined;
  const words = tests.map(({ value = '' }) => value);
  if (words.includes('-files0-from')) return undefined;
  const isName = (at: number) => words[at] === '-name' && !/^(!|-not)$/.test(words[at - 1] ?? '');
  return {
    starts: starts.length > 0 ? starts.map(({ value = '' }) => value) : ['.'],
    names: words.some((word) => BRANCHES.test(word)) ? [] : words.filter((_, at) => isName(at - 1)),
    isExact: PLAIN_TESTS.test(expression),
  };
}

/** What a command prints, if that is nothing but paths that it finds. */
export function printedBy([program, ...args]: Arg[]): FoundPaths | undefined {
  if (program?.value === 'find') return printedByFind(args);
  if (program?.value === 'grep' || program?.value === 'rg') return listedBySearch(program.value, args);
  return program?.value === 'git' && args[0]?.value === 'ls-files' ? printedByGit(args.slice(1)) : undefined;
}

const TRACKED = { onlyTracked: true, isExact: false };

function printedByGit(args: Arg[]): FoundPaths | undefined {
  const specs = args.map(({ value = '' }) => value).filter((word) => word !== '-z' && word !== '--');
  if (specs.every((spec) => /^\*\.\w+$/.test(spec))) return { ...TRACKED, starts: ['.'], names: specs };
  return specs.every((spec) => /^[\w.][\w./-]*$/.test(spec)) ? { ...TRACKED, starts: specs, names: [] } : undefined;
}

function printedByFind(args: Arg[]): FoundPaths | undefined {
  const rest = /^-print0?$/.test(args.at(-1)?.value ?? '') ? args.slice(0, -1) : args;
  if (rest.some(({ value = '' }) => ACTION.test(value)) || /^-([HLPEsxD]|O\d|-.*)$/.test(rest[0]?.value ?? ''))
    return undefined;
  const firstTest = rest.findIndex(({ value = '' }) => /^[-(!]/.test(value));
  return firstTest < 0 ? foundBy(rest, []) : foundBy(rest.slice(0, firstTest), rest.slice(firstTest));
}

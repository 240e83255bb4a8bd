import { type Arg, type FoundPaths, joinedValue } from '../options';
import { listedBySearch } from './readers';

const ACTION = /^-(exec|ok|f?print|f?ls|delete)/;
/** With these, one `-name` no longer bounds what is found. */
const BRANCHES = /^([(,]|-or?)$/;
const PLAIN_TESTS = /^((-type f|-name \S+)( |$))*$/;

/** What `find` hands to an action that follows these tests. */
export function foundBy(starts: Arg[], tests: Arg[]): FoundPaths | undefined {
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

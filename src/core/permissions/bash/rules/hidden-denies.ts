import type { Rule } from '../../../../protocol/permissions';
import { cached } from '../../collections';
import { spellingTest } from '../../judge-subject';
import type { CompiledRule, Rulebook } from '../../rulebook';
import { fixedStart, isCatchAll } from '../../wildcard';
import type { Command } from '../analysis';
import { hasSubcommands } from '../programs/programs';

/** Words after this many cannot decide whether a command matches a rule that people write. */
const MAX_WORDS = 32;

/** The commands that arguments could be: from each argument on, and each stretch of one between quotes or operators. */
function* spelledIn(words: string[]): Generator<string[]> {
  for (const [index, word] of words.entries()) {
    yield words.slice(index, index + MAX_WORDS);
    if (!/[\s'"=(;&|`]/.test(word)) continue;
    for (const piece of word.replace(/(['"]),\s*\1/g, ' ').split(/['"`;&|(){}\n!]|^-[\w-]+=/)) {
      const start = piece.trim().split(/\s+/, MAX_WORDS);
      // `rm = 1` is code in another language.
      if (start[1]?.[0] === '=') continue;
      const program = start.findIndex((first) => !/^(\w+=|(sudo|env|exec)$)/.test(first));
      yield start.slice(Math.max(0, program));
    }
  }
}

const programsByDenies = new WeakMap<CompiledRule[], Set<string>>();

/** The deny that a program would break if it ran its arguments. */
export function spelledDeny({ args, key }: Command, denies: CompiledRule[], rules: Rulebook): Rule | undefined {
  const programOf = ({ rule }: CompiledRule) => fixedStart(rule.pattern).split(' ')[0] || [];
  const starts = cached(programsByDenies, denies, () => new Set(denies.flatMap(programOf)));
  // In `docker rm`, the word is a subcommand.
  const skipsFirst = hasSubcommands(key) && !/^(yarn|pnpm|bun)$/.test(key) && /^\w+$/.test(args[1]?.value ?? '');
  const words = args.slice(skipsFirst ? 2 : 1).map(({ value, shown }) => value ?? shown);
  const tried = new Set<string>();
  for (const [first = '', ...rest] of spelledIn(words)) {
    // A path names a program only if it is absolute: `src/touch` is a file to work on.
    const program = first.startsWith('/') ? first.slice(first.lastIndexOf('/') + 1) : first;
    const text = [program, ...rest].join(' ');
    if (!starts.has(program) || tried.has(text)) continue;
    tried.add(text);
    const rule = rules.winner(spellingTest([text]));
    if (rule.action === 'deny' && !isCatchAll(rule.pattern)) return rule;
  }
  return undefined;
}

/** The deny that names a subcommand where the command has an unknown word, as `git push *` does for `git $x`. */
export function computedDeny({ args, key }: Command, denies: CompiledRule[]): Rule | undefined {
  const unknownAt = args.findIndex(({ value }) => value === undefined);
  if (unknownAt < 1 || args[unknownAt]?.isPipe) return undefined;
  const known = `${[key, ...args.slice(1, unknownAt).map(({ value }) => value)].join(' ')} `;
  return denies.find(({ rule }) => {
    const start = rule.pattern.startsWith(known) ? fixedStart(rule.pattern) : '';
    return (
      start.startsWith(known + (args[unknownAt]?.start ?? '')) && /^[a-z][\w-]*( |$)/i.test(start.slice(known.length))
    );
  })?.rule;
}

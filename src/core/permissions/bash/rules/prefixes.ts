import type { GrantProposal } from '../../../../protocol/permissions';
import { exactPattern } from '../../wildcard';
import type { Command } from '../analysis';
import { shownText, wordsOf } from '../options';
import { RUNNERS } from '../programs/launchers';
import { takesNoPrefix } from '../programs/programs';
import { isProjectTool, isPython } from '../programs/project-tools';

/** Subcommands after which only operands follow, so that a prefix may end there. */
const VERBS = new Set(
  wordsOf(`list ls get describe show view status ps logs log inspect info search diff history outdated why top validate
  plan build test check lint fmt format vet clippy doc bench compile generate install i ci add commit fetch pull merge
  cherry-pick revert clone init tidy up start dev serve typecheck`),
);

/** Subcommands that destroy, publish or launch, at any level. */
const RISKY_SUBCOMMAND =
  /(^|[:-])(rm|rmi|del|delete|remove|uninstall|destroy|terminate|prune|purge|drop|clear|clean|flush|wipe|truncate|reset|restore|rollback|down|checkout|push|publish|unpublish|deploy|sync|mv|cp|rebase|filter|exec|eval|apply|api|kill|foreach|run)($|[:-])/;

/** One flag turns these from making something into deleting or overwriting it. */
const GIT_ONLY_EXACT = /^(branch|tag|switch|config|update-ref|symbolic-ref|reflog|gc|replace|read-tree|worktree)$/;

const RUNS_SCRIPT = /^((npm|pnpm|yarn|bun|composer) (run|run-script)|deno task)$/;
/** Each further word is another target to these, as in `make test deploy`. */
const RUNS_TARGETS = /^(g?make|just|task|rake|gradlew?|mvnw?|sbt|ant|gulp|grunt|mage|invoke|ninja)$/;
const RUNNER_FLAG = /^(-y|--yes|--no-install|--frozen|--locked|--no-sync|-q|--quiet|--)$/;

const isWord = (text = '') => /^[a-z][\w:-]*$/i.test(text);

/** How many words stand before the tool in `npx vitest`, `uv run pytest` or `python -m pytest`. */
function runnerLength([program = '', first = '', ...rest]: string[]): number {
  if (isPython(program)) return first === '-m' ? 2 : 0;
  const length = /^(npx|bunx|pnpx|uvx)$/.test(program) ? 1 : RUNNERS.get(program)?.test(first) ? 2 : 0;
  if (length === 0) return 0;
  const flags = [first, ...rest].slice(length - 1).findIndex((word) => !RUNNER_FLAG.test(word));
  return length + Math.max(0, flags);
}

/** How many words, the program's included, a prefix keeps. Undefined where any prefix might cover a destructive sibling. */
function prefixLength(words: string[]): number | undefined {
  const runner = runnerLength(words);
  if (runner > 0) {
    const inner = words.slice(runner);
    const length = runnerLength(inner) === 0 && takesNoPrefix(inner[0] ?? '') ? undefined : prefixLength(inner);
    return length && runner + length;
  }
  const [program = '', ...args] = words;
  const [first = '', second] = args;
  if (isProjectTool(program) || program === 'mkdir' || program === 'touch') return 1;
  if (RUNS_SCRIPT.test(`${program} ${first}`)) return /^[a-z][\w:.-]*$/i.test(second ?? '') ? 3 : undefined;
  if (RUNS_TARGETS.test(program)) return undefined;
  if (program === 'cargo' && first === 'run') return 2;
  if (program === 'git' && GIT_ONLY_EXACT.test(first)) return undefined;
  for (const [index, word] of args.entries()) {
    // A file's name shows that the subcommand is complete. After an option, more of it may follow.
    if (!isWord(word)) return index > 0 && /^[^-]*[./]/.test(word) ? index + 1 : undefined;
    if (RISKY_SUBCOMMAND.test(word)) return undefined;
    if (VERBS.has(word)) return index + 2;
  }
  return undefined;
}

/** The patterns that "Always" offers for a command, from narrow to wide. */
export function proposalFor({ args, plain, key, onlyExact }: Command): Omit<GrantProposal, 'name'> {
  const rest = shownText(args.slice(1));
  const text = plain.findLast((spelling) => spelling.endsWith(rest)) ?? plain[0] ?? '';
  const exact = exactPattern(text);
  const program = exactPattern(text.slice(0, text.length - rest.length).trimEnd());
  const words = [key, ...args.slice(1).map(({ value = '' }) => value)];
  const runner = runnerLength(words);
  const length = args.length === 0 || (onlyExact && runner === 0) ? undefined : prefixLength(words);
  if (length === undefined) return { pattern: exact, choices: [exact] };
  const prefix = (count: number) => [program, ...words.slice(1, count).map(exactPattern), '*'].join(' ');
  const wider = Array.from({ length: length - runner }, (_, dropped) => prefix(length - dropped));
  return { pattern: prefix(length), choices: [exact, ...wider] };
}

import type { GrantProposal } from '../../../protocol/permissions';
import { exactPattern } from '../wildcard';
import type { Command } from './analysis';
import { shownText, tableOf } from './options';
import { hasSubcommands } from './programs';

/** Subcommands that have subcommands of their own. */
const NESTED = tableOf<RegExp>({
  'npm pnpm yarn bun deno composer': /^(run|run-script|task|workspace)$/,
  git: /^(stash|remote|worktree|submodule|lfs|bisect|notes)$/,
  'docker podman': /^(compose|container|image|network|volume|system|buildx)$/,
  kubectl: /^(rollout|config)$/,
  uv: /^(pip|tool|python)$/,
  'gh glab aws az gcloud': /./,
});

/** Subcommands that destroy, publish or launch, at either level. */
const DRASTIC =
  /^(rm|rmi|delete|destroy|prune|purge|drop|clear|clean|reset|restore|checkout|push|publish|unpublish|rebase|filter-branch|config|exec|eval|apply|api|kill|foreach)$/;

const isWord = (text: string | undefined): text is string => text !== undefined && /^[a-z][\w:.-]*$/i.test(text);

/** What "Always" offers for a command, from narrow to wide. */
export function proposalFor({ args, plain, key, onlyExact }: Command): Omit<GrantProposal, 'name'> {
  const rest = shownText(args.slice(1));
  const text = plain.findLast((spelling) => spelling.endsWith(rest)) ?? plain[0] ?? '';
  const exact = exactPattern(text);
  const program = exactPattern(text.slice(0, text.length - rest.length).trimEnd());
  const prefix = (count: number) => [program, ...args.slice(1, 1 + count).map(({ value }) => value), '*'].join(' ');
  const [first, second] = [args[1]?.value, args[2]?.value];
  const only = { pattern: exact, choices: [exact] };
  if (onlyExact || args.length === 0) return only;
  if (!hasSubcommands(key))
    return { pattern: prefix(0), choices: [exact, ...(isWord(first) ? [prefix(1)] : []), prefix(0)] };

  if (!isWord(first)) return only;
  const isNested = NESTED.get(key)?.test(first) === true;
  const runsAnything = /^(docker|podman|kubectl|go|deno)$/.test(key) && (first === 'run' || second === 'run');
  if (
    DRASTIC.test(first) ||
    runsAnything ||
    (isNested && (!isWord(second) || (DRASTIC.test(second) && first !== 'run')))
  )
    return only;
  const pattern = prefix(isNested ? 2 : 1);
  return { pattern, choices: [exact, pattern, prefix(1), prefix(0)] };
}

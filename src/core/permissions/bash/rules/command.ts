import type { Rule } from '../../../../protocol/permissions';
import { cached } from '../../../base/collections';
import type { CommandPermission } from '../../decision';
import { defaultRule } from '../../defaults';
import {
  because,
  type Case,
  forPerson,
  type Judged,
  type RuleEvaluator,
  readOnlyReason,
  withVerdict,
} from '../../evaluator';
import { spellingTest } from '../../judge-subject';
import { locate } from '../../path-rules';
import { type CompiledRule, hasUsersDeny, type Rulebook, type Test } from '../../rulebook';
import { fixedStart, hasWildcard, isCatchAll, wildcard } from '../../wildcard';
import type { Command } from '../analysis';
import { hasSubcommands } from '../programs/programs';
import { proposalFor } from './prefixes';

function testOf({ plain, disguised, via, key, unknown }: Command, { line, dialect }: CommandPermission): Test {
  const asSpelled = spellingTest(plain, disguised);
  const inAnyCase: Test = ({ rule }) =>
    rule.action !== 'allow' && disguised.map((text) => text.toLowerCase()).some(wildcard(rule.pattern.toLowerCase()));
  const direct: Test = dialect === 'powershell' ? (entry) => asSpelled(entry) || inAnyCase(entry) : asSpelled;
  if (unknown) {
    const spelled = spellingTest([...plain, line.trim()]);
    return (entry) =>
      entry.catchAll ||
      (entry.rule.action === 'allow' ? !hasWildcard(entry.rule.pattern) && spelled(entry) : direct(entry));
  }
  if (via.length === 0) return direct;
  // The rule `sudo apt *` allows apt, but `sudo *` does not allow whatever sudo runs.
  const namesIt = ({ pattern, action }: Rule) =>
    action === 'allow' && pattern.includes(key) && pattern.split(/[^\w.+[-]+/).includes(key);
  const launcher = spellingTest(via);
  return (entry) => direct(entry) || (launcher(entry) && namesIt(entry.rule));
}

/** Returns no finding for an incidental command that no specific deny or ask matches. */
export function judgeCommand(command: Command, need: CommandPermission, evaluator: RuleEvaluator, edits?: Judged[]) {
  const root = command.folder === undefined ? undefined : locate(command.folder, evaluator).root;
  const asWritten = testOf(command, need);
  const asEquivalent = spellingTest(command.equivalent ?? []);
  const given: Case = {
    name: 'bash',
    subject: command.shown,
    root,
    test: command.equivalent?.length ? (entry) => asWritten(entry) || asEquivalent(entry) : asWritten,
    proposal: command.unknown || command.runsInput || need.isInput ? undefined : () => proposalFor(command),
  };
  const rules = evaluator.rules('bash', root);
  const written = rules.winner(asWritten);
  const isSpecific = written.action !== 'allow' && !isCatchAll(written.pattern);
  const rule = isSpecific || given.test === asWritten ? written : rules.winner(given.test);
  const counts = !command.incidental || command.unknown || (rule.action !== 'allow' && !isCatchAll(rule.pattern));
  if (counts && rule.action === 'deny') return [explained(evaluator.settle(given, rule), command)];

  const uncertain = judgeUncertain(command, given, evaluator);
  if (uncertain?.finding.needsPerson) return [uncertain];
  if (!counts) return [];
  const isConfined = need.sandboxed && command.host === undefined;
  const agent = command.onlyReads || isConfined ? undefined : evaluator.readOnlyLimit(given);
  if (agent && !command.incidental)
    return [forPerson(given, readOnlyReason(agent, 'it only runs commands that are known to read'))];
  if (uncertain) return [uncertain];
  if (rule.source.layer === 'default' && command.onlyReads && !command.readsUnknownPath) {
    const allow = defaultRule('bash', `${command.args[0]?.value ?? command.shown} *`, 'allow');
    return [because(evaluator.settle(given, allow), 'It only reads.')];
  }
  const judged = explained(evaluator.settle(given, rule), command);
  return [edits && rule.source.layer === 'default' ? asEdit(judged, edits) : judged];
}

/** Allows `mkdir`, `touch`, `cp` or `mv` if the `edit` rules allow each path that it changes. */
function asEdit(judged: Judged, edits: Judged[]): Judged {
  const open = edits.map(({ finding }) => finding).filter((finding) => finding.verdict !== 'allow');
  if (judged.finding.verdict !== 'ask') return judged;
  const reason = 'It replaces no file, and edits are allowed on each path that it changes.';
  if (open.length === 0) return withVerdict(judged.finding, 'allow', reason);
  const isEdit = open.every((finding) => finding.name === 'edit' && finding.verdict === 'ask' && !finding.needsPerson);
  return isEdit ? { ...judged, finding: { ...judged.finding, isEdit } } : judged;
}

function explained(judged: Judged, { unknown, readsUnknownPath, onlyReads, secret }: Command): Judged {
  if (judged.finding.verdict === 'allow') return judged;
  if (unknown) return because(judged, unknown);
  if (secret) return because(judged, `The line uses $${secret}, which may hold a secret.`);
  return onlyReads && readsUnknownPath ? because(judged, 'What it reads cannot be known beforehand.') : judged;
}

/** Asks about a command that no deny or ask matches as written, but that might turn into one that does. */
function judgeUncertain(command: Command, given: Case, evaluator: RuleEvaluator): Judged | undefined {
  const hasUnknownWord = command.args.some(({ value }) => value === undefined);
  if (!command.unknown && command.takesData && !hasUnknownWord) return undefined;
  const rules = evaluator.rules('bash', given.root);
  const denies = rules.inForce('deny');
  const unlessAllowed = (judged: Judged) => (evaluator.allowsExactly(given, hasUsersDeny(denies)) ? undefined : judged);
  if (command.unknown) {
    const deny = denies.at(-1)?.rule;
    if (deny) return unlessAllowed(forPerson(given, `${command.unknown} It might break a deny.`, deny));
    const ask = rules.inForce('ask').findLast(({ rule }) => rule.source.layer !== 'default');
    return ask && unlessAllowed(explained(evaluator.settle(given, ask.rule), command));
  }
  const spelled = command.takesData ? undefined : denyInArguments(command, denies, rules);
  const deny = spelled ?? computedDeny(command, denies);
  const reason = spelled
    ? 'Its arguments contain a denied command, which it might run.'
    : 'A word that cannot be known beforehand might make it a denied command.';
  return deny && unlessAllowed(forPerson(given, reason, deny));
}

/** Words after this many cannot decide whether a command matches a rule that people write. */
const MAX_WORDS = 32;

/** The commands that arguments could be: from each argument on, and each stretch of one between quotes or operators. */
function* commandsIn(words: string[]): Generator<string[]> {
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
function denyInArguments({ args, key }: Command, denies: CompiledRule[], rules: Rulebook): Rule | undefined {
  const programOf = ({ rule }: CompiledRule) => fixedStart(rule.pattern).split(' ')[0] || [];
  const starts = cached(programsByDenies, denies, () => new Set(denies.flatMap(programOf)));
  // In `docker rm`, the word is a subcommand.
  const skipsFirst = hasSubcommands(key) && !/^(yarn|pnpm|bun)$/.test(key) && /^\w+$/.test(args[1]?.value ?? '');
  const words = args.slice(skipsFirst ? 2 : 1).map(({ value, shown }) => value ?? shown);
  const tried = new Set<string>();
  for (const [first = '', ...rest] of commandsIn(words)) {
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
function computedDeny({ args, key }: Command, denies: CompiledRule[]): Rule | undefined {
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

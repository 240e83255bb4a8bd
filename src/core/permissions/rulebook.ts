import type { Rule, Verdict } from '../../protocol/permissions';
import type { Agent } from '../agents/agent';
import { cached } from '../base/collections';
import { DEFAULT_RULES, FALLBACK_RULE } from './defaults';
import { fitsServer, importedMatcher, isMeantFor } from './imported-rules';
import { isCatchAll, type Matcher, needleOf, wildcard } from './wildcard';

/** A rule, ready for matching. */
export interface CompiledRule {
  rule: Rule;
  catchAll: boolean;
  needle: string;
  matches: Matcher;
  /** The pattern as a path, for one root. */
  path?: PathPattern;
}

export interface PathPattern {
  root: string;
  home: string;
  needle: string;
  matches(path: { absolute: string; inRoot?: string }): boolean;
}

/** Says whether a rule applies to the subject in hand. */
export type Test = (entry: CompiledRule) => boolean;

const STRICTNESS: Record<Verdict, number> = { allow: 0, ask: 1, deny: 2 };

export const isStricter = (verdict: Verdict, than: Verdict) => STRICTNESS[verdict] > STRICTNESS[than];

export const isFromProject = ({ source }: Rule) => source.layer === 'project' || source.fromProject === true;

const isUsersDeny = (rule: Rule) =>
  rule.action === 'deny' && ['user', 'agent'].includes(rule.source.layer) && !isFromProject(rule);

export const hasUsersDeny = (entries: readonly CompiledRule[]) => entries.some(({ rule }) => isUsersDeny(rule));

export function compileRule(rule: Rule): CompiledRule {
  let matcher: Matcher | undefined;
  return {
    rule,
    catchAll: isCatchAll(rule.pattern),
    needle: rule.scope ? '' : needleOf(rule.pattern),
    path: undefined,
    matches(subject) {
      // Escapes apply only in allow rules, so that a deny written for another product matches no less than it did
      // there.
      if (!matcher) {
        const plain = wildcard(rule.pattern, { escapes: rule.action === 'allow' });
        matcher = rule.source.imported ? importedMatcher(rule, plain) : plain;
      }
      return matcher(subject);
    },
  };
}

interface NamedRules {
  ordered: CompiledRule[];
  tightening: CompiledRule[];
}

/**
 * Config returns the same array until a file changes, so each list is filtered once per name and root. Sessions in
 * different roots must not share an entry, or each would make the other compile its path again.
 */
const namedRulesCache = new WeakMap<readonly Rule[], Map<string, NamedRules>>();

function rulesNamed(rules: readonly Rule[], name: string, root = ''): NamedRules {
  const byName = cached(namedRulesCache, rules, () => new Map());
  return cached(byName, `${name}\0${root}`, () => {
    const named = rules.filter(
      (rule) => (rule.name === name || (/[*?]/.test(rule.name) && wildcard(rule.name)(name))) && isMeantFor(rule, name),
    );
    return {
      ordered: named.filter((rule) => !rule.source.onlyTightens).map(compileRule),
      tightening: named.filter((rule) => rule.source.onlyTightens).map(compileRule),
    };
  });
}

interface RuleLayers {
  agent: Agent;
  ancestors: readonly Agent[];
  configRules: readonly Rule[];
  sessionRules: readonly Rule[];
}

const books = new WeakMap<Agent, Map<string, { layers: unknown[]; book: Rulebook }>>();

/** Reuses the last rulebook as long as its layers are the same objects. */
export function rulebookFor(name: string, root: string, given: RuleLayers): Rulebook {
  const layers = [given.configRules, given.sessionRules, ...given.ancestors];
  const byKey = cached(books, given.agent, () => new Map());
  const key = `${name}\0${root}`;
  const last = byKey.get(key);
  if (last?.layers.length === layers.length && layers.every((layer, at) => layer === last.layers[at])) return last.book;
  const book = new Rulebook(name, root, given);
  byKey.set(key, { layers, book });
  return book;
}

/** The rules of one permission name for one agent, in order. */
export class Rulebook {
  private readonly ordered: CompiledRule[];
  private readonly tightening: CompiledRule[];
  private readonly inherited: CompiledRule[][];
  private byAction?: Partial<Record<Verdict, CompiledRule[]>>;

  constructor(name: string, root: string, { agent, ancestors, configRules, sessionRules }: RuleLayers) {
    const rulesIn = (rules: readonly Rule[]) => rulesNamed(rules, name, root);
    const builtIn = rulesIn(agent.builtInRules).ordered;
    const written = [rulesIn(configRules), rulesIn(agent.ownRules), rulesIn(sessionRules)] as const;
    this.ordered = rulesIn(DEFAULT_RULES).ordered.concat(
      builtIn,
      written[0].ordered,
      // A tool that Reins takes from an agent only comes back through that agent's own block.
      builtIn.filter(({ rule }) => rule.action === 'deny'),
      written[1].ordered,
      written[2].ordered,
    );
    const above = ancestors.map(({ ownRules }) => rulesIn(ownRules));
    this.tightening = [...written, ...above].flatMap(({ tightening }) => tightening);
    this.inherited = above.map(({ ordered }) => ordered);
  }

  winner(test: Test): Rule {
    let winner = lastOf(this.ordered, test) ?? FALLBACK_RULE;
    for (const block of this.inherited) {
      const rule = lastOf(block, test);
      // A subagent inherits a parent's specific denies, but not a `*` deny, so that a coordinator can still delegate.
      if (rule?.action === 'deny' && !isCatchAll(rule.pattern) && winner.action !== 'deny') winner = rule;
    }
    for (const entry of this.tightening) {
      const { action } = entry.rule;
      const outranks =
        isStricter(action, winner.action) || winner.source.layer === 'default' || entry.rule.source.imported;
      if (outranks && !isStricter(winner.action, action) && test(entry)) winner = entry.rule;
    }
    return winner;
  }

  /** The rules with this action that no later catch-all has replaced. */
  inForce(action: Verdict): CompiledRule[] {
    this.byAction ??= Object.groupBy(
      [
        ...stillInForce(this.ordered),
        ...this.inherited.flatMap(stillInForce).filter(({ rule, catchAll }) => rule.action === 'deny' && !catchAll),
        ...this.tightening,
      ],
      ({ rule }) => rule.action,
    );
    return this.byAction[action] ?? [];
  }

  /** The last matching rule, ignoring inherited denies, tightening rules and the precedence of the user's denies. */
  last(test: Test): Rule | undefined {
    return this.ordered.findLast(test)?.rule;
  }

  deniesAll(server?: string): boolean {
    const test: Test = ({ rule, catchAll }) => (catchAll || rule.action !== 'deny') && fitsServer(rule, server);
    return this.winner(test).action === 'deny';
  }
}

/** The rule of an agent's own block that applies, which alone can widen a read-only agent. */
export function ownRule(agent: Agent, name: string, test: Test): Rule | undefined {
  return lastOf(rulesNamed(agent.ownRules, name).ordered, test);
}

/** The last match, except that the project cannot lift a deny which the user's own config arrives at. */
function lastOf(entries: readonly CompiledRule[], test: Test): Rule | undefined {
  const last = entries.findLast(test)?.rule;
  if (!last || last.action === 'deny' || !isFromProject(last)) return last;
  const users = entries.findLast((entry) => !isFromProject(entry.rule) && test(entry))?.rule;
  return users && isUsersDeny(users) ? users : last;
}

function stillInForce(entries: readonly CompiledRule[]): CompiledRule[] {
  const cut = entries.findLastIndex(({ catchAll }) => catchAll);
  const usersCut = entries.findLastIndex(({ catchAll, rule }) => catchAll && !isFromProject(rule));
  return entries.filter(({ rule }, index) => index >= cut || (index >= usersCut && isUsersDeny(rule)));
}

import type { Verdict } from '../../protocol/permissions';
import type { Policy } from './decision';
import { isStricter } from './rulebook';

const ABILITIES: Record<string, string> = {
  edit: 'edit files',
  bash: 'run commands',
  read: 'read files',
  external_directory: 'use files outside the workspace',
  remote: 'run commands on other hosts',
  webfetch: 'fetch web pages',
  websearch: 'search the web',
  task: 'start subagents',
  switch_agent: 'switch to other agents',
};

/** Short phrases for what the target of a switch may do that the present agent may not. */
export function addedPermissionsOf(from: Policy, to: Policy): string[] {
  const leavesReadOnly = from.readOnly && !to.readOnly;
  const general = Object.entries(ABILITIES).flatMap(([name, ability]) => {
    const [before, after] = [generalVerdict(from, name), generalVerdict(to, name)];
    const how = after === 'allow' ? ' without asking' : '';
    if (leavesReadOnly && name === 'bash' && after !== 'deny') return `run commands that change things${how}`;
    if (to.readOnly && name === 'bash' && isStricter(before, after)) return 'run commands that only read';
    if (leavesReadOnly && name === 'task' && after !== 'deny') return 'start subagents that change things';
    return isStricter(before, after) ? ability + how : [];
  });
  return [...general, ...addedByRules(from, to)];
}

/** The general verdict for a permission. A deny that has exceptions counts as an ask. */
function generalVerdict(policy: Policy, name: string): Verdict {
  if (!policy.offers(name)) return 'deny';
  const verdict = policy.verdictOn(name, '');
  return verdict === 'deny' ? 'ask' : verdict;
}

/** The permissions added by specific rules in either agent's own `permission` block. */
function addedByRules(from: Policy, to: Policy): string[] {
  const singled = [...to.ownRules, ...from.ownRules].filter(({ name, pattern }) =>
    pattern === '*' ? name !== '*' && !(name in ABILITIES) : name !== '*',
  );
  const added = singled.flatMap(({ name, pattern }) => {
    const [before, after] = [from.verdictOn(name, pattern), to.verdictOn(name, pattern)];
    if (!isStricter(before, after) || !to.offers(name)) return [];
    return `use ${name}${pattern === '*' ? '' : ` on "${pattern}"`}${after === 'allow' ? ' without asking' : ''}`;
  });
  return [...new Set(added)];
}

import { isFromProject } from '../../core/permissions/rulebook';
import { covers, fixedStart } from '../../core/permissions/wildcard';
import type { Grant, Rule } from '../../protocol/permissions';

type Written = Pick<Rule, 'name' | 'pattern' | 'action'>;

/**
 * The rules to append to the workspace's settings for an "Always" answer. The new allow becomes the last rule, so the
 * project's denies that it would override are repeated after it, with their exceptions.
 */
export function rulesToShare(grants: readonly Grant[], rules: readonly Rule[]): Written[] {
  const written: Written[] = [];
  const projects = rules.filter(isFromProject);
  for (const grant of grants) {
    const named = [...projects, ...written].filter(({ name }) => covers(name, grant.name));
    written.push({ name: grant.name, pattern: grant.pattern, action: 'allow' }, ...outranked(grant, named));
  }
  const keyOf = ({ name, pattern }: Written) => `${name}\0${pattern}`;
  const last = new Map(written.map((rule) => [keyOf(rule), rule]));
  return written.filter((rule) => last.get(keyOf(rule)) === rule);
}

function outranked({ name, pattern: granted }: Grant, rules: Written[]): Written[] {
  const lastExemption = rules.findLastIndex(({ pattern, action }) => action !== 'deny' && covers(pattern, granted));
  const repeated: Written[] = [];
  for (const { pattern, action } of rules.slice(lastExemption + 1)) {
    const touched = [...(action === 'deny' ? [granted] : []), ...repeated.map((rule) => rule.pattern)];
    if (!touched.some((other) => mayOverlap(name, other, pattern))) continue;
    repeated.push({ name, pattern, action: action === 'ask' && covers(granted, pattern) ? 'allow' : action });
  }
  return repeated;
}

function mayOverlap(name: string, earlier: string, later: string): boolean {
  // Paths have many spellings, so for them any rule may be touched.
  if (name !== 'bash') return true;
  const [a, b] = [fixedStart(earlier), fixedStart(later)];
  // A launcher, a path or a variable can put the later rule's program anywhere in the earlier one's command.
  return b.startsWith(a) || a.startsWith(b) || a.slice(1).includes(b.split(' ')[0] ?? '');
}

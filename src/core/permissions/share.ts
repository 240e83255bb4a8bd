import type { Grant, Rule } from '../../protocol/permissions';
import { isFromProject } from './rulebook';
import { fixedStart, isCatchAll, wildcard } from './wildcard';

type Written = Pick<Rule, 'name' | 'pattern' | 'action'>;

/**
 * What to append to the workspace's settings for an "Always" answer. There an allow is an ordinary rule, and the last,
 * so the project's denies that it would outrank are repeated after it, with their exceptions.
 */
export function rulesToShare(grants: readonly Grant[], rules: readonly Rule[]): Written[] {
  return [...new Set(grants.map(({ name }) => name))].flatMap((name) => {
    const own = grants.filter((grant) => grant.name === name);
    const named = rules.filter((rule) => isFromProject(rule) && wildcard(rule.name)(name));
    const inForce = named.slice(
      Math.max(
        0,
        named.findLastIndex(({ pattern }) => isCatchAll(pattern)),
      ),
    );
    // Paths have many spellings, so for them any deny may be touched.
    const touched = inForce.filter(({ pattern }) => name !== 'bash' || own.some((grant) => mayOverlap(grant, pattern)));
    const firstDeny = touched.findIndex(({ action }) => action === 'deny');
    const repeated = firstDeny < 0 ? [] : touched.slice(firstDeny);
    return [
      ...own.map(({ pattern }): Written => ({ name, pattern, action: 'allow' })),
      ...repeated.map(({ pattern, action }) => ({ name, pattern, action })),
    ];
  });
}

function mayOverlap(grant: Grant, pattern: string): boolean {
  const [a, b] = [fixedStart(grant.pattern), fixedStart(pattern)];
  // A launcher, a path or a variable can put the denied program anywhere in the granted command.
  return b.startsWith(a) || a.includes(b.split(' ')[0] ?? '');
}

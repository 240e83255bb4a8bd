import { basename, dirname, join } from 'node:path';
import type { Environment } from '../../core/base/workspace';
import type { Policy } from '../../core/permissions/decision';
import { anyFileIn, HOLDS_PROTECTED, matcherOf } from './candidates';
import { realPathOf } from './git/git-folders';
import { repairGit } from './git/repair';
import { isBelow } from './layout';
import { type MountPlanner, namesOf, type SandboxPlan } from './mount-planner';
import { entryAt, moveAside } from './move-aside';

const MOST_NAMED = 5;

interface EndedCommand {
  plan: SandboxPlan;
  policy: Policy;
  env: Environment;
  /** What the person or a file tool wrote while it ran. */
  ownWrites: string[];
  /** What was already moved while it ran. */
  moved: string[];
}

/** Moves aside the protected files that a command created, which no mount can prevent. Returns what to say about it. */
export async function inspectAftermath(command: EndedCommand, planner: MountPlanner): Promise<string | undefined> {
  const { plan, policy, env, ownWrites } = command;
  const patterns = policy.deniedPaths();
  const { found, git } = await planner.look(patterns);
  const moved = [...command.moved, ...(await repairGit({ before: plan.git, after: git, layout: plan.layout, env }))];
  const denied: string[] = [];
  const appeared = [...namesOf([...found, ...plan.gitPaths])].filter(([path, link]) => plan.names.get(path) !== link);
  for (const [path] of appeared) {
    const real = join(realPathOf(dirname(path)) ?? dirname(path), basename(path));
    const isOwn = ownWrites.some((own) => isBelow(own, path) || isBelow(path, own));
    const isGits = basename(path) === '.git' || [...git.folders].some((folder) => isBelow(real, folder));
    if (isOwn || isGits || !entryAt(real) || plan.layout.accessTo(real) !== 'write') continue;
    const subject = entryAt(real)?.isDirectory() ? anyFileIn(path) : path;
    const { verdict } = policy.verdictOnPath('edit', subject);
    const isProtected = verdict !== 'allow' && matcherOf(patterns.protected)(subject);
    if (isProtected || plan.gitPaths.includes(path) || (HOLDS_PROTECTED.test(path) && entryAt(real)?.isSymbolicLink()))
      moved.push(moveAside(real));
    else if (verdict === 'deny' && matcherOf(patterns.unwritable)(subject)) denied.push(path);
  }
  const sentences = [
    moved.length > 0 &&
      `The sandbox moved aside what appeared while the command ran and could change rules or run code unasked: ${listed(moved)}. If git tracks such a file, do not commit its removal.`,
    denied.length > 0 &&
      `While the command ran, a denied path appeared, which the sandbox cannot prevent: ${listed(denied)}. Check what it contains.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

function listed(items: string[]): string {
  const more = items.length > MOST_NAMED ? `; and ${items.length - MOST_NAMED} more` : '';
  return items.slice(0, MOST_NAMED).join('; ') + more;
}

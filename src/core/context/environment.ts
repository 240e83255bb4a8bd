import type { Entry } from '../../protocol/entries';
import { isInside, shownPath } from '../base/paths';
import type { Workspace } from '../base/workspace';
import type { Policy } from '../permissions/decision';

const MOST_PATHS = 10;

/** In local time. `Intl` is avoided, since its first use would slow the start. */
function dayOf(time: number): string {
  const date = new Date(time);
  return new Date(time - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/**
 * The date and a short git status, for a session's first message and the first of each later day. In the system prompt,
 * each change to them would invalidate the provider's cache.
 */
export async function describeEnvironment(
  earlier: readonly Entry[],
  workspace: Workspace,
  policy: Pick<Policy, 'mayRead'>,
): Promise<string | undefined> {
  const today = dayOf(Date.now());
  const last = earlier.findLast((entry) => entry.type === 'user' && entry.environment);
  if (last && dayOf(last.time) === today) return undefined;
  const changes = await workspace.repository?.changes();
  if (!changes) return `Date: ${today}`;
  const own = changes.filter(({ path }) => isInside(path, workspace.root, workspace.platform));
  const lines = own
    .slice(0, MOST_PATHS)
    .filter(({ path }) => policy.mayRead(path))
    .map(({ state, path }) => `\n${state} ${quotedIfOdd(shownPath(path, workspace))}`);
  const more = own.length > lines.length ? `\n(${own.length - lines.length} more)` : '';
  return `Date: ${today}\nGit status at this message:${own.length > 0 ? lines.join('') + more : ' clean'}`;
}

/** Quotes a file name that could otherwise end the block or look like the user's own text. */
const quotedIfOdd = (name: string) =>
  /^[\p{L}\p{N}_./@+-]+$/u.test(name) ? name : JSON.stringify(name).replaceAll('<', '\\u003c');

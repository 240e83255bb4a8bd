import type Ignore from 'ignore';
import type { Rule, RuleScope } from '../../protocol/permissions';
import type { Disk } from '../base/disk';
import { comparablePath, ignoresCase, isInside, pathsOf } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { OWN_NAMES } from './defaults';
import { hasWildcard, type Matcher, wildcard } from './wildcard';

// Rules from Claude Code's settings match as they do there, which Reins's own patterns cannot express.

/** Claude Code asks before it changes these, whatever its rules allow. */
const ALWAYS_ASKED =
  /\/(\.(git|claude|vscode|idea|husky|devcontainer|cargo|yarn|mvn)\/|\.(mcp\.json|claude\.json|envrc|npmrc|yarnrc(\.yml)?|gitconfig|gitmodules|ripgreprc|pre-commit-config\.yaml|(ba|z)shrc|bash_(profile|login|aliases)|z?profile|zshenv|zlogin)$)/i;

/** Only a rule that spells out the whole command allows these there. */
const NEVER_BY_PREFIX =
  /^(watch|setsid|ionice|flock)\s|^find\s(.*\s)?["']?-(exec|execdir|ok|okdir|delete|fprint\w*|fls)\b/s;

/** Whether a rule whose name matches a permission is meant for it. */
export function isMeantFor({ scope }: Rule, name: string): boolean {
  if (scope?.kind === 'others') return !scope.except.some((pattern) => wildcard(pattern)(name));
  return scope?.kind !== 'mcp' || !OWN_NAMES.has(name);
}

/** `db_admin_drop` may be a tool of the server `db` or of `db_admin`, so the name alone does not tell. */
export function fitsServer({ scope }: Rule, server: string | undefined): boolean {
  return scope?.kind !== 'mcp' || (server !== undefined && wildcard(scope.server)(server.replace(/[^\w-]/g, '_')));
}

export function importedMatcher({ name, pattern, action, scope }: Rule, plain: Matcher): Matcher {
  if (scope?.kind === 'host') {
    const [, subdomains, rest = ''] = /^(\*\.)?(.*)$/s.exec(scope.host) ?? [];
    const source = rest.replace(/[^\w*-]/g, '\\$&').replaceAll('*', '[^.]*');
    const host = new RegExp(`^${subdomains ? '.+\\.' : ''}${source}\\.?$`);
    return (url) => URL.canParse(url) && host.test(new URL(url).hostname);
  }
  if (name !== 'bash' || action !== 'allow' || !hasWildcard(pattern)) return plain;
  return (command) => plain(command) && !NEVER_BY_PREFIX.test(command);
}

/** Tests a comparable path against a gitignore pattern. A path that ends in `/` stands for what is inside it. */
export function globTest(
  { name, action }: Rule,
  { base, glob, exact }: RuleScope<'path'>,
  { workspace: { platform }, disk }: { workspace: Workspace; disk: Disk },
  root: string,
): (path: { absolute: string; inRoot?: string }) => boolean {
  const ignore: typeof Ignore = require('ignore');
  const rules = ignore({ ignorecase: ignoresCase(platform), allowRelativePaths: true }).add(
    `/${glob.normalize('NFC')}`,
  );
  const allows = action === 'allow';
  // In gitignore, a pattern that matches a folder takes in its contents. An allow on `src/*` must not.
  const stopsAtFolders = allows && (exact || /(?<!\*)\*(?!\*)[^/]*$/.test(glob)) && !glob.includes('**/*');
  const folder = base ?? root;
  const fixed = allows ? '' : glob.replace(/^\*\*\//, '').replace(/(^|\/)[^/]*[*?[\\].*$|\/$/s, '');
  // Each place, with the path that it has below the base. A deny also holds where a link in its pattern leads.
  const places = [
    [folder, ''],
    [disk.realPath(folder), ''],
    [fixed && disk.realPath(pathsOf(platform).join(folder, fixed)), fixed],
  ].flatMap(([place, below = '']) => (place ? [{ place: comparablePath(place, platform), below }] : []));

  function matches(relative: string): boolean {
    const path = relative
      .normalize('NFC')
      .replace(/^\/+/, '')
      .replace(/(^|\/)$/, '$1\ue000');
    const parent = path.slice(0, path.lastIndexOf('/') + 1);
    return rules.ignores(path) && !(stopsAtFolders && parent && rules.ignores(parent));
  }

  return ({ absolute, inRoot }) => {
    if (allows && name === 'edit' && ALWAYS_ASKED.test(inRoot ?? absolute)) return false;
    if (base === undefined && inRoot !== undefined && inRoot !== '.' && matches(inRoot.slice(2))) return true;
    return places.some(
      ({ place, below }) => isInside(absolute, place, platform) && matches(below + absolute.slice(place.length)),
    );
  };
}

/** A pattern of Reins's own that matches at least what the glob does, for the sandbox to search by. */
export function coveringPattern({ base, glob }: RuleScope<'path'>, root: string): string {
  const plain = glob.replace(/\\(.)|\[[^\]]+\]/g, (_, escaped?: string) => escaped ?? '?').replace(/\/(\*\*)?$/, '');
  return `${(base ?? root).replace(/[\\/]$/, '')}/${plain}`;
}

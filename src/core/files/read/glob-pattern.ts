import { ToolError } from '../../base/errors';

const TOKEN = /(?<=^|[/{,])\*\*\/|\*+|\[[!^]?[^\]/]+\]|\\.|,\s+(?=[^{]*\})|./gsu;
const FIXED: Record<string, string> = { '**/': '(?:[^/]*/)*', '*': '[^/]*', '?': '[^/]', '{': '(?:', '}': ')' };

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * Tests a relative path with `/`. A pattern without `/` matches a name at any depth, and a leading `!` negates it. No
 * library does this job: ripgrep's globs bring back files that .gitignore hides, and picomatch misses folders that web
 * frameworks name like `[...slug]` and `(shop)`.
 */
export function globMatcher(glob: string): (path: string) => boolean {
  if (glob.startsWith('!')) {
    const matches = globMatcher(glob.slice(1));
    return (path) => !matches(path);
  }
  let depth = 0;
  const tokens = glob.replace(/^\.\//, '').replace(/\/$/, '/**').match(TOKEN) ?? [];
  const source = tokens.map((token) => {
    if (token === '{') depth++;
    if (token === '}') depth--;
    if (token.startsWith(',') && depth > 0) return '|';
    return FIXED[token] ?? sourceOf(token);
  });
  try {
    const pattern = new RegExp(`${glob.includes('/') ? '^' : '(?:^|/)'}${source.join('')}$`, 's');
    return (path) => pattern.test(path);
  } catch {
    throw new ToolError(`"${glob}" is not a valid glob. Close each { and [, or put \\ before it.`);
  }
}

const LIST_SEPARATOR = /\s*[,|]\s*(?![^{]*\}|[^[]*\])/;
const SPACES = /\s+(?![^{]*\}|[^[]*\])/;
const WHOLE_GLOB = /\.[^/]+$|\/\*+$/;

/** Models also write lists, such as "*.ts, *.js" or "*.ts *.js". The space in "my docs/*.md" is part of a name. */
export function globsIn(list: string): string[] {
  return list
    .trim()
    .split(LIST_SEPARATOR)
    .flatMap((item) => {
      const words = item.split(SPACES);
      return words.every((word) => WHOLE_GLOB.test(word)) ? words : [item];
    })
    .filter(Boolean);
}

/**
 * Tests a relative path against a glob or a list of them. `folderNames` are the paths of the searched folder, which a
 * glob may repeat at its start.
 */
export function globListMatcher(list: string, folderNames: string[]): (path: string) => boolean {
  const matchers = (glob: string) => {
    const plain = glob.replace(/^\.\//, '');
    const repeated = folderNames.filter((name) => plain.startsWith(`${name}/`));
    return [glob, ...repeated.map((name) => `./${plain.slice(name.length + 1) || '**'}`)].map(globMatcher);
  };
  const globs = globsIn(list);
  const unwanted = globs.filter((glob) => glob.startsWith('!')).flatMap((glob) => matchers(glob.slice(1)));
  const named = globs.filter((glob) => !glob.startsWith('!'));
  // What looks like a list may be one name that holds a comma or a space.
  const wanted = (named.length > 1 ? [...named, list] : named).flatMap(matchers);
  return (path) => (wanted.length === 0 || wanted.some((fits) => fits(path))) && !unwanted.some((fits) => fits(path));
}

function sourceOf(token: string): string {
  if (token.startsWith('**')) return '.*';
  if (token.startsWith('\\') && token.length > 1) return escaped(token.slice(1));
  if (!token.startsWith('[') || token.length === 1) return escaped(token);
  // Web frameworks name folders like [id], so brackets also match themselves.
  const set = token.replace(/^\[!/, '[^').replaceAll('\\', '\\\\');
  return /[a-z]{2}-|-[a-z]{2}/.test(token) ? escaped(token) : `(?:${set}|${escaped(token)})`;
}

/** Splits off the folder of a pattern that starts outside the searched one, such as `/etc/*.conf` or `../lib/**`. */
export function splitGlob(glob: string): { folder?: string; glob: string } {
  if (!/^(\/|~\/|\.\.\/|[a-z]:\/)/i.test(glob)) return { glob };
  const cut = glob.lastIndexOf('/', glob.search(/[*?[{]|$/)) + 1;
  return { folder: glob.slice(0, cut), glob: `./${glob.slice(cut) || '**'}` };
}

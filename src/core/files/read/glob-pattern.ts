import { ToolError } from '../../base/errors';

const TOKEN = /(?<=^|[/{,])\*\*\/|\*+|\[[!^]?[^\]/]+\]|\\.|,\s+(?=[^{]*\})|./gsu;
const FIXED: Record<string, string> = { '**/': '(?:[^/]*/)*', '*': '[^/]*', '?': '[^/]', '{': '(?:', '}': ')' };

const LONGEST_GLOB = 4096;
/** A regular expression is fastest, but each further star multiplies the ways that it can try. */
const MOST_STARS_IN_REGEXP = 4;

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * Tests a relative path with `/`. A pattern without `/` matches a name at any depth, and a leading `!` negates it. No
 * library does this job: ripgrep's globs bring back files that .gitignore hides, and picomatch misses folders that web
 * frameworks name like `[...slug]` and `(shop)`.
 */
export function globMatcher(glob: string): (path: string) => boolean {
  if (glob.length > LONGEST_GLOB) throw new ToolError(`A glob can have at most ${LONGEST_GLOB} characters.`);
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
    const stars = tokens.filter((token) => token.startsWith('*')).length;
    return stars > MOST_STARS_IN_REGEXP ? stepwise(source, glob.includes('/')) : (path) => pattern.test(path);
  } catch {
    throw new ToolError(`"${glob}" is not a valid glob. Close each { and [, or put \\ before it.`);
  }
}

/** Matches the parts of a glob's regular expression in turn, keeping every place in the path that they can reach. */
function stepwise(parts: string[], isAnchored: boolean): (path: string) => boolean {
  const steps = parts.map((part) => (['(?:', '|', ')'].includes(part) ? part : stepOf(part)));
  return (path) => {
    let places = [0, ...(isAnchored ? [] : Array.from(path.matchAll(/\//g), ({ index }) => index + 1))];
    const groups: { starts: number[]; ends: number[] }[] = [];
    for (const step of steps) {
      if (typeof step !== 'string') places = [...new Set(places.flatMap((at) => step(path, at)))];
      else if (step === '(?:') groups.push({ starts: places, ends: [] });
      else if (step === ')') places = [...new Set([...places, ...(groups.pop()?.ends ?? [])])];
      else {
        groups.at(-1)?.ends.push(...places);
        places = groups.at(-1)?.starts ?? [];
      }
    }
    return places.includes(path.length);
  };
}

/** Gives each place where the part can end. */
function stepOf(part: string): (path: string, at: number) => number[] {
  const whole = new RegExp(`^${part}$`, 's');
  // A part without a star matches no more text than it is written with.
  const longest = /(?<!\\)\*$/.test(part) ? Infinity : part.length;
  return (path, at) =>
    Array.from({ length: Math.min(longest, path.length - at) + 1 }, (_, length) => at + length).filter((end) =>
      whole.test(path.slice(at, end)),
    );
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

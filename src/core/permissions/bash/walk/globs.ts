import type { Disk } from '../../../base/disk';
import { quietly } from '../../../base/errors';
import { absolutePath } from '../../../base/paths';
import type { Workspace } from '../../../base/workspace';

const MAX_ENTRIES = 20_000;
/** More stars in one name could make the expression slow. */
const MAX_STARS = 4;

const TOKEN = /\\.|\[[!^]?\]?[^\]]*\]|\*+|./gsu;

/** In a glob, a backslash marks the next character as literal. */
export const isGlob = (glob: string) => /[*?]|^[^[]*\[.+\]/s.test(glob.replace(/\\./gs, '_'));

export const escapeGlob = (text: string) => text.replace(/[\\*?[\]]/g, '\\$&');

export const unescapeGlob = (glob: string) => glob.replace(/\\(.)/gs, '$1');

/** Matches one name as the shell would. Undefined for a glob that is not understood. */
export function nameMatcher(glob: string): RegExp | undefined {
  const tokens = glob.length > 1000 ? undefined : (glob.match(TOKEN) ?? []);
  if (!tokens || /\[[:=.]/.test(glob) || tokens.filter((token) => token[0] === '*').length > MAX_STARS)
    return undefined;
  const sourceOf = (token: string) => {
    if (token[0] === '*') return '.*';
    if (token === '?') return '.';
    if (token[0] === '[' && token.length > 2) {
      const members = token.slice(1, -1).replace(/^!/, '^');
      return `[${members.replace(/(?<!\\)[[\]]/g, '\\$&')}]`;
    }
    return unescapeGlob(token).replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
  };
  return quietly(() => new RegExp(`^${tokens.map(sourceOf).join('')}$`, 'su'));
}

/** The paths that the shell puts in a glob's place, spelled as it would. Undefined where that cannot be told. */
export function expandGlob(glob: string, folder: string, workspace: Workspace, disk: Disk): string[] | undefined {
  // On POSIX the system resolves `..` after a link, so the path is not tidied first.
  const onDisk = (path: string) => {
    if (workspace.platform === 'win32') return absolutePath(path, workspace, folder);
    return path.startsWith('/') ? path : `${folder}/${path}`;
  };
  const names = glob.split('/');
  let paths = [''];
  let seen = 0;
  for (const [index, name] of names.entries()) {
    const end = index === names.length - 1 ? '' : '/';
    if (!isGlob(name)) {
      paths = paths.map((path) => path + unescapeGlob(name) + end);
      continue;
    }
    const matcher = nameMatcher(name);
    if (!matcher) return undefined;
    const matchesHidden = unescapeGlob(name).startsWith('.');
    const found: string[] = [];
    for (const path of paths) {
      const entries = disk.list(onDisk(path)).map((entry) => entry.name);
      seen += entries.length + 1;
      if (seen > MAX_ENTRIES) return undefined;
      for (const entry of entries)
        if ((matchesHidden || entry[0] !== '.') && matcher.test(entry)) found.push(path + entry + end);
    }
    paths = found.sort();
  }
  const existing = isGlob(names.at(-1) ?? '') ? paths : paths.filter((path) => disk.info(onDisk(path)));
  return existing.length > 0 ? existing : [unescapeGlob(glob)];
}

const MAX_BRACE_RESULTS = 1000;

/** The results of a brace expansion that holds only plain text. Undefined where there are too many. */
export function expandBraces(text: string): string[] | undefined {
  if (text.length > 2000) return undefined;
  const done: string[] = [];
  const pending = [text];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const group = firstGroup(next);
    if (!group) done.push(next);
    else if (!group.choices) return undefined;
    else for (const choice of group.choices.toReversed()) pending.push(group.before + choice + group.after);
    if (done.length + pending.length > MAX_BRACE_RESULTS) return undefined;
  }
  return done;
}

function firstGroup(text: string): { before: string; choices: string[] | undefined; after: string } | undefined {
  for (let open = text.indexOf('{'); open >= 0; open = text.indexOf('{', open + 1)) {
    const cuts = [open];
    let depth = 0;
    let index = open;
    for (; index < text.length; index++) {
      if (text[index] === '{') depth++;
      else if (text[index] === ',' && depth === 1) cuts.push(index);
      else if (text[index] === '}' && --depth === 0) break;
    }
    const body = text.slice(open + 1, index);
    const isRange = /^(-?\d+\.\.-?\d+|[a-zA-Z]\.\.[a-zA-Z])(\.\.-?\d+)?$/.test(body);
    if (index === text.length || (cuts.length === 1 && !isRange)) continue;
    const choices = isRange ? rangeOf(body) : cuts.map((cut, at) => text.slice(cut + 1, cuts[at + 1] ?? index));
    return { before: text.slice(0, open), choices, after: text.slice(index + 1) };
  }
  return undefined;
}

function rangeOf(body: string): string[] | undefined {
  const [from = '', to = '', by = '1'] = body.split('..');
  const isNumeric = /\d/.test(from);
  const [first, last] = isNumeric ? [Number(from), Number(to)] : [from.charCodeAt(0), to.charCodeAt(0)];
  const step = (Math.abs(Number(by)) || 1) * (last < first ? -1 : 1);
  const length = Math.floor((last - first) / step) + 1;
  if (length > MAX_BRACE_RESULTS) return undefined;
  const width = /^0\d/.test(from) || /^0\d/.test(to) ? Math.max(from.length, to.length) : 0;
  return Array.from({ length }, (_, index) => first + index * step).map((code) =>
    isNumeric ? String(code).padStart(width, '0') : String.fromCharCode(code),
  );
}

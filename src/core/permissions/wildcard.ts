export type Matcher = (subject: string) => boolean;

/** A stretch of a pattern between two stars. Each method returns where the match ends, or -1. */
interface Piece {
  at(subject: string, index: number): number;
  from(subject: string, index: number): number;
  endsFrom(subject: string, index: number): boolean;
}

const ESCAPED = /\[[*?]\]/g;

export const hasWildcard = (pattern: string) => /[*?]/.test(pattern.replace(ESCAPED, ''));

export const isCatchAll = (pattern: string) => /^\*+$/.test(pattern);

/** The allow pattern that matches this text and no other. */
export const exactPattern = (text: string) => text.replace(/[*?]/g, '[$&]');

/** What every match starts with. */
export function fixedStart(pattern: string): string {
  return pattern.slice(0, pattern.search(/ \*$|\[[*?]\]|[*?]|$/));
}

/** The longest text that every match holds. Looking for it first rules out most subjects at once. */
export const needleOf = (pattern: string) =>
  pattern.split(/ \*$|\[?[*?]\]?/).reduce((longest, text) => (text.length >= longest.length ? text : longest));

/**
 * `*` matches anything and `?` one character; a pattern that ends in ` *` also matches without that ending.
 * With `escapes`, `[*]` and `[?]` match a literal `*` and `?`.
 * Each piece is taken at its first occurrence and never tried again, so no pattern can backtrack.
 */
export function wildcard(pattern: string, { escapes = false } = {}): Matcher {
  const whole = matcherOf(pattern, escapes);
  if (!pattern.endsWith(' *')) return whole;
  const bare = matcherOf(pattern.slice(0, -2), escapes);
  return (subject) => whole(subject) || bare(subject);
}

/** A pattern covers another if it matches the other's text, with a star matched only by a star. */
export function covers(wide: string, narrow: string): boolean {
  if (wide === narrow || isCatchAll(wide)) return true;
  if (!/[*?]/.test(wide) || (wide.includes('?') && narrow.includes('*'))) return false;
  const matches = wildcard(wide);
  return matches(narrow) && (!narrow.endsWith(' *') || matches(narrow.slice(0, -2)));
}

function matcherOf(pattern: string, escapes: boolean): Matcher {
  const [first = '', ...rest] = pattern.split(escapes ? /(?<!\[)\*|\*(?!\])/ : '*');
  const head = pieceOf(first, escapes);
  const middle = rest.map((text) => pieceOf(text, escapes));
  const tail = middle.pop();
  if (!tail) return (subject) => head.at(subject, 0) === subject.length;
  return (subject) => {
    let index = head.at(subject, 0);
    for (const piece of middle) if (index >= 0) index = piece.from(subject, index);
    return index >= 0 && tail.endsFrom(subject, index);
  };
}

function pieceOf(written: string, escapes: boolean): Piece {
  if (!/[*?]/.test(written)) return plainPiece(written);
  const source = written.replace(escapes ? /\[[*?]\]|[$()+.?[\\\]^{|}]/g : /[$()+.?[\\\]^{|}]/g, (token) => {
    if (token === '?') return '.';
    return token.length > 1 ? token : `\\${token}`;
  });
  const endOf = (expression: RegExp) => (subject: string, index: number) => {
    expression.lastIndex = index;
    return expression.test(subject) ? expression.lastIndex : -1;
  };
  const last = endOf(new RegExp(`${source}$`, 'gsu'));
  return {
    at: endOf(new RegExp(source, 'ysu')),
    from: endOf(new RegExp(source, 'gsu')),
    endsFrom: (subject, index) => last(subject, index) >= 0,
  };
}

function plainPiece(text: string): Piece {
  return {
    at: (subject, index) => (subject.startsWith(text, index) ? index + text.length : -1),
    from(subject, index) {
      const found = subject.indexOf(text, index);
      return found < 0 ? -1 : found + text.length;
    },
    endsFrom: (subject, index) => subject.length - text.length >= index && subject.endsWith(text),
  };
}

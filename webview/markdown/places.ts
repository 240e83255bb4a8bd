export interface Place {
  path: string;
  line?: number;
}

const PATH = String.raw`(?:[A-Za-z]:)?[\p{L}\p{N}_@~./\\-]{1,300}`;
const LINE = String.raw`(?::|#L)(\d{1,7})(?:[:-]L?\d{1,7})?`;
const WHOLE = new RegExp(`^(${PATH})(?:${LINE})?$`, 'u');
const IN_PROSE = new RegExp(String.raw`(?<![^\s("'[])(${PATH}\.[A-Za-z]\w{0,9}:\d{1,7}(?:[:-]\d{1,7})?)`, 'u');

/** A bare name counts only with a line, since `console.log` looks just like a file. */
export function placeInCode(text: string): Place | undefined {
  const [, path = '', line] = WHOLE.exec(text) ?? [];
  if (!/\.[A-Za-z]\w{0,9}$/.test(path) || !(line || /[\\/]/.test(path))) return undefined;
  return { path, line: line ? Number(line) : undefined };
}

/** The file that a link's address names, where it has no scheme and no host. */
export function placeInLink(href: string): Place | undefined {
  const [, path, line] = new RegExp(`^(.*?)(?:${LINE})?$`).exec(href) ?? [];
  if (!path || /^([a-z][a-z\d+.-]+:|#|[\\/]{2})/i.test(path)) return undefined;
  try {
    return { path: decodeURIComponent(path), line: line ? Number(line) : undefined };
  } catch {
    return undefined;
  }
}

/** Every second piece has the form `path:line`. */
export const splitAtPlaces = (text: string) => text.split(IN_PROSE);

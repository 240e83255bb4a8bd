export interface FileLocation {
  path: string;
  line?: number;
}

const PATH = String.raw`(?:[A-Za-z]:)?[\p{L}\p{N}_@~./\\-]{1,300}`;
const LINE = String.raw`(?::|#L)(\d{1,7})(?:[:-]L?\d{1,7})?`;
const WHOLE = new RegExp(`^(${PATH})(?:${LINE})?$`, 'u');
const IN_PROSE = new RegExp(String.raw`(?<![^\s("'[])(${PATH}\.[A-Za-z]\w{0,9}:\d{1,7}(?:[:-]\d{1,7})?)`, 'u');

/** Has a scheme, is a mere anchor, or names another machine, which Windows would contact. */
const NO_FILE = /^([a-z][a-z\d+.-]+:|#|[\\/]{2})/i;

function place(path: string | undefined, line: string | undefined): FileLocation | undefined {
  return path && !NO_FILE.test(path) ? { path, line: line ? Number(line) : undefined } : undefined;
}

/** A bare name counts only with a line, since `console.log` looks just like a file. */
export function placeInCode(text: string): FileLocation | undefined {
  const [, path = '', line] = WHOLE.exec(text) ?? [];
  return /\.[A-Za-z]\w{0,9}$/.test(path) && (line || /[\\/]/.test(path)) ? place(path, line) : undefined;
}

export function placeInLink(href: string): FileLocation | undefined {
  try {
    const [, path, line] = new RegExp(`^(.*?)(?:${LINE})?$`).exec(decodeURIComponent(href)) ?? [];
    return place(path, line);
  } catch {
    return undefined;
  }
}

export const splitAtPlaces = (text: string) => text.split(IN_PROSE);

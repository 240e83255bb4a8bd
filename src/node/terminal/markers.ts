/** What the shell tells Reins, in private escape sequences between its ordinary output. */
export type Marker =
  /** One exported variable. The full set comes before each prompt. */
  | { kind: 'variable'; name: string; value: string }
  /** All aliases and functions, whenever they have changed. `name` is the separator between their fields. */
  | { kind: 'names'; name: string; value: string }
  /** The next part of a value that is too long for one marker. */
  | { kind: 'more'; name: string; value: string }
  /** The shell is idle. `jobs` are the process groups of its background jobs. */
  | { kind: 'prompt'; shell: string; status: number; folder: string; jobs: number[] }
  /** The shell has read the fetch line with this ticket, and waits for the command's text. */
  | { kind: 'asks'; ticket: string }
  /** What follows is the command's output. */
  | { kind: 'begins' }
  /** The command's line did not run to its end. The prompt follows. */
  | { kind: 'interrupted' };

const MARKER_END = '\x07';
const LONGEST_MARKER = 20_000;

/** The nonce keeps a log of an earlier terminal, printed by a command, from passing as markers. */
export const markerStart = (nonce: string) => `\x1b]7770;${nonce};`;

const unescaped = (field: string) =>
  field.replace(/%([0-9A-F]{2})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

function markerOf(body: string): Marker | undefined {
  const [kind, first = '', second = '', folder = '', jobs = ''] = body.split(';').map(unescaped);
  if (kind === 'variable' || kind === 'names' || kind === 'more') return { kind, name: first, value: second };
  if (kind === 'asks') return { kind, ticket: first };
  if (kind === 'begins' || kind === 'interrupted') return { kind };
  if (kind !== 'prompt' || !/^\d+$/.test(second)) return undefined;
  return { kind, shell: first, status: Number(second), folder, jobs: (jobs.match(/\d+/g) ?? []).map(Number) };
}

export class MarkerParser {
  private readonly start: string;
  private held = '';

  constructor(nonce: string) {
    this.start = markerStart(nonce);
  }

  push(chunk: string): (string | Marker)[] {
    const pieces: (string | Marker)[] = [];
    const text = this.held + chunk;
    let given = 0;
    let at = text.indexOf(this.start);
    while (at >= 0) {
      const bodyAt = at + this.start.length;
      const end = stopAfter(text, bodyAt);
      if (end === text.length) break;
      const marker = text[end] === MARKER_END ? markerOf(text.slice(bodyAt, end)) : undefined;
      if (marker) {
        pieces.push(text.slice(given, at), marker);
        given = end + 1;
      }
      at = text.indexOf(this.start, end);
    }
    const heldFrom = at >= 0 ? at : this.possibleStart(text);
    this.held = text.slice(heldFrom);
    return [...pieces, text.slice(given, heldFrom)].filter((piece) => piece !== '');
  }

  /** What was held back as the possible start of a marker, once the stream has ended. */
  rest(): string {
    return this.held;
  }

  private possibleStart(text: string): number {
    const at = text.lastIndexOf('\x1b');
    return at >= 0 && this.start.startsWith(text.slice(at)) ? at : text.length;
  }
}

/** A body holds no escape, so that a marker which was cut short cannot swallow the next one. */
function stopAfter(text: string, from: number): number {
  const limit = Math.min(text.length, from + LONGEST_MARKER);
  let at = from;
  while (at < limit && text[at] !== MARKER_END && text[at] !== '\x1b') at++;
  return at;
}

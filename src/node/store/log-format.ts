import { ReinsError } from '../../core/base/errors';
import { type Entry, LOG_VERSION, type LogHeader, type SessionSummary } from '../../protocol/entries';

const NEWLINE = 0x0a;

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const isText = (value: unknown) => typeof value === 'string';
const isUsage = (value: unknown) => isObject(value) && isObject(value.tokens) && isObject(value.tokens.cache);
const isPart = (part: unknown) =>
  isObject(part) &&
  (part.type === 'call' ? isText(part.id) && isText(part.name) && isObject(part.input) : isText(part.text));

/** Just enough of each entry's shape that a damaged line cannot break what reads it. */
const REQUIRED: Record<Entry['type'], Record<string, (value: unknown) => boolean>> = {
  user: { text: isText, agent: isText },
  reply: { parts: (parts) => Array.isArray(parts) && parts.every(isPart), origin: isObject, usage: isUsage },
  result: { callId: isText, output: isText, status: isText, title: isText },
  note: { text: isText },
  compaction: { summary: isText, usage: isUsage },
  'turn-end': { turn: isText, outcome: isText },
  choices: { choices: isObject },
  grants: {
    grants: (grants) =>
      Array.isArray(grants) && grants.every((grant) => isObject(grant) && isText(grant.name) && isText(grant.pattern)),
  },
  title: { title: isText },
  rewind: { to: isText },
};

/** The type comes first, so that a title can be found without parsing the log. */
export function lineOf({ type, ...rest }: Entry | LogHeader): string {
  return `${JSON.stringify({ type, ...rest })}\n`;
}

/** The length up to the end of the last whole line. What follows was torn by a crash. */
export function wholeLength(bytes: Buffer): number {
  return bytes.lastIndexOf(NEWLINE) + 1;
}

/** Undefined where not even the first line is whole. */
export function headerIn(bytes: Buffer, file: string): LogHeader | undefined {
  const end = bytes.indexOf(NEWLINE);
  if (end < 0) return undefined;
  const header = parsed(bytes.toString('utf8', 0, end));
  if (header?.type !== 'session' || typeof header.version !== 'number' || !isText(header.root)) {
    throw new ReinsError('store', `${file} does not begin as a session log does. It is left as it is.`);
  }
  if (header.version > LOG_VERSION) {
    throw new ReinsError(
      'store',
      `${file} was written by a newer Reins (format ${header.version}). Update Reins to open it.`,
    );
  }
  return header as unknown as LogHeader;
}

/**
 * Skips the header and a torn last line. A damaged line becomes a note in its place. An entry of a kind that only a
 * later version knows is kept as it is: nothing shows it or sends it to the model, and a fork copies it.
 */
export function entriesIn(bytes: Buffer): Entry[] {
  const entries: Entry[] = [];
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
    const line = bytes.toString('utf8', start, end);
    const value = parsed(line);
    if (isEntry(value)) entries.push(value);
    else if (value?.type !== 'session' && line.trim()) {
      const text = "A damaged line of this session's log was skipped here.";
      entries.push({ type: 'note', id: `damaged_${start}`, time: entries.at(-1)?.time ?? 0, audience: 'person', text });
    }
  }
  return entries;
}

export function titleIn(bytes: Buffer): string {
  const whole = bytes.subarray(0, wholeLength(bytes));
  const start = whole.lastIndexOf('\n{"type":"title"') + 1;
  const [entry] = start > 0 ? entriesIn(whole.subarray(start, whole.indexOf(NEWLINE, start) + 1)) : [];
  if (entry?.type === 'title') return entry.title;
  return whole.includes('\n{"type":"user"') ? 'Untitled' : '';
}

export function endingIn(bytes: Buffer): SessionSummary['ending'] {
  const whole = bytes.subarray(0, wholeLength(bytes));
  const start = whole.lastIndexOf('\n{"type":"turn-end"') + 1;
  if (whole.includes('\n{"type":"rewind"', start)) return undefined;
  if (whole.includes('\n{"type":"user"', start)) return 'unfinished';
  const [entry] = entriesIn(whole.subarray(start, whole.indexOf(NEWLINE, start) + 1));
  return entry?.type === 'turn-end' && entry.outcome !== 'done' ? entry.outcome : undefined;
}

function isEntry(value: Record<string, unknown> | undefined): value is Record<string, unknown> & Entry {
  if (!value || !isText(value.id) || typeof value.type !== 'string' || value.type === 'session') return false;
  const required = Object.hasOwn(REQUIRED, value.type) ? REQUIRED[value.type as Entry['type']] : {};
  return Object.entries(required).every(([field, fits]) => fits(value[field]));
}

function parsed(line: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

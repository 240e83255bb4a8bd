import * as z from 'zod';
import { ReinsError } from '../../core/base/errors';
import { objectOf, parsedOrNothing } from '../../core/base/json';
import { type Entry, LOG_VERSION, type LogHeader, type SessionSummary } from '../../protocol/entries';

const NEWLINE = 0x0a;

let shapes: Partial<Record<string, z.ZodType>> | undefined;

/** Just enough of each entry's shape that a damaged line cannot break what reads it. */
function entryShapes(): Record<Entry['type'], z.ZodType> {
  const [text, object] = [z.string(), z.object({})];
  const usage = z.object({ tokens: z.object({ cache: object }) });
  const call = z.object({ type: z.literal('call'), id: text, name: text, input: object });
  return {
    user: z.object({ text, agent: text }),
    reply: z.object({ parts: z.array(call.or(z.object({ text }))), origin: object, usage }),
    result: z.object({ callId: text, output: text, status: text, title: text }),
    note: z.object({ text, sections: z.array(text).optional() }),
    context: z.object({ sections: z.array(text), cacheKey: text }),
    compaction: z.object({ summary: text, usage }),
    pruning: z.object({ ids: z.array(text) }),
    'turn-end': z.object({ turn: text, outcome: text }),
    choices: z.object({ choices: object }),
    grants: z.object({ grants: z.array(z.object({ name: text, pattern: text })) }),
    title: z.object({ title: text }),
    rewind: z.object({ to: text }),
  };
}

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
  const header = objectOf(parsedOrNothing(bytes.toString('utf8', 0, end)));
  if (header.type !== 'session' || typeof header.version !== 'number' || typeof header.root !== 'string') {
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
    const value = objectOf(parsedOrNothing(line));
    if (value.type === 'session' || !line.trim()) continue;
    if (isEntry(value)) entries.push(value);
    else {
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

function isEntry(value: object & { id?: unknown; type?: unknown }): value is Entry {
  if (typeof value.id !== 'string' || typeof value.type !== 'string') return false;
  shapes ??= entryShapes();
  return !Object.hasOwn(shapes, value.type) || shapes[value.type]?.safeParse(value).success === true;
}

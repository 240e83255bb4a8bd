import * as z from 'zod';
import { ReinsError } from '../../core/base/errors';
import { objectOf, parsedOrNothing } from '../../core/base/json';
import { type Entry, LOG_VERSION, type LogHeader } from '../../protocol/entries';
import type { LogLine } from './log-lines';

let shapes: Partial<Record<string, z.ZodType>> | undefined;

/** Just enough of each entry's shape that a damaged line cannot break what reads it. */
function entryShapes(): Record<Entry['type'], z.ZodType> {
  const [text, object] = [z.string(), z.object({})];
  const usage = z.object({ tokens: z.object({ cache: object }) });
  const named = z.object({ name: text, input: object });
  const call = named.extend({ type: z.literal('call'), id: text, via: named.optional() });
  return {
    user: z.object({ text, agent: text }),
    reply: z.object({ parts: z.array(call.or(z.object({ text }))), origin: object, usage }),
    result: z.object({ callId: text, output: text, status: text, title: text }),
    note: z.object({ text, sections: z.array(text).optional() }),
    context: z.object({ sections: z.array(text), cacheKey: text, lateServers: z.array(text).optional() }),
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

export function headerIn({ bytes }: LogLine, file: string): LogHeader {
  const header = objectOf(parsedOrNothing(bytes.toString()));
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
 * Undefined for the header and a blank line. A damaged line becomes a note with the given time. An entry of a kind that
 * only a later version knows is kept as it is: nothing shows it or sends it to the model, and a fork copies it.
 */
export function entryIn({ bytes, start }: LogLine, time = 0): Entry | undefined {
  const line = bytes.toString();
  const value = objectOf(parsedOrNothing(line));
  if (value.type === 'session' || !line.trim()) return undefined;
  if (isEntry(value)) return value;
  const text = "A damaged line of this session's log was skipped here.";
  return { type: 'note', id: `damaged_${start}`, time, audience: 'person', text };
}

/** Without parsing the line. */
export const typeIn = ({ bytes }: LogLine) => /^\{"type":"([\w-]+)"/.exec(bytes.toString('latin1', 0, 32))?.[1];

function isEntry(value: object & { id?: unknown; type?: unknown }): value is Entry {
  if (typeof value.id !== 'string' || typeof value.type !== 'string') return false;
  shapes ??= entryShapes();
  return !Object.hasOwn(shapes, value.type) || shapes[value.type]?.safeParse(value).success === true;
}

import { createParser } from 'eventsource-parser';
import type { JsonObject } from '../../../protocol/entries';
import { isObject, objectOf, objectsOf, parsedOrNothing, textOf } from '../../base/json';

const KEEP_ALIVE = /^[a-z -]*$/i;

const eventOf = (data: string) => `data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;

/**
 * Some servers stream the pieces of a call with no `index`, and its arguments before its name. The package
 * waits for a name only where there is an index, and throws otherwise, so this gives each piece one.
 * Arguments that come as an object become the text that the package expects.
 * It also ends the stream at [DONE], where the package would wait for the connection to close.
 */
export function withRepairedStream(response: Response): Response {
  if (!response.ok || !response.body) return response;
  const target = response.body.getReader();
  const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];
  const calls: Call[] = [];
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await target.read();
      // The blank line ends a last event that the server left open.
      parser.feed(done ? '\n\n' : decoder.decode(value, { stream: true }));
      const ended = done || events.includes('[DONE]');
      const kept = events.splice(0).filter((data) => !KEEP_ALIVE.test(data));
      controller.enqueue(encoder.encode(kept.map((data) => eventOf(repaired(data, calls))).join('')));
      if (ended) controller.close();
      if (ended && !done) void letGo(target);
    },
    cancel: (reason) => target.cancel(reason),
  });
  return new Response(body, response);
}

/** Some servers answer a request for a stream with plain JSON: the whole reply or, as OpenRouter does, an error. */
export async function withJsonAsEvent(response: Response): Promise<Response> {
  if (!response.ok || !response.headers.get('content-type')?.includes('application/json') || !response.body)
    return response;
  // Some servers give a stream this type too, so the first bytes decide.
  const [peeked, body] = response.body.tee();
  const target = peeked.getReader();
  let start = '';
  for (let done = false; !done && !start; ) {
    const read = await target.read();
    [done, start] = [read.done, new TextDecoder().decode(read.value).trim()];
  }
  target.cancel().catch(() => {});
  const whole = new Response(body, response);
  if (!start.startsWith('{')) return whole;
  const reply = objectOf(parsedOrNothing(await whole.text()));
  const choices = objectsOf(reply.choices).map(({ message, ...choice }) => ({ ...choice, delta: message }));
  return new Response(eventOf(JSON.stringify({ ...reply, choices })), response);
}

/** An error may stand beside the choices, inside one, or be the whole event. */
function errorIn(event: JsonObject): JsonObject | undefined {
  const isError = event.object === 'error' || event.type === 'error';
  const error = event.error || objectsOf(event.choices)[0]?.error || (isError && event);
  if (!error) return undefined;
  return isObject(error)
    ? { ...error, message: textOf(error.message) ?? JSON.stringify(error) }
    : { message: `${error}` };
}

/** The package takes any event without `choices`, such as a ping or the usage alone, for a broken reply. */
function repaired(data: string, calls: Call[]): string {
  const isUsual = /"choices":\s*\[/.test(data) && !data.includes('"error"');
  const event = isUsual ? undefined : parsedOrNothing(data);
  if (!isObject(event)) return /"tool_calls":\s*\[/.test(data) ? numbered(data, calls) : data;
  const error = errorIn(event);
  // `choices` stays beside an error, since the package would otherwise drop the error's details.
  return numbered(JSON.stringify({ ...event, error, choices: error ? [] : objectsOf(event.choices) }), calls);
}

/** A server that ends its response can be asked again over the same connection. Some never end it. */
async function letGo(target: ReadableStreamDefaultReader): Promise<void> {
  const timer = setTimeout(() => target.cancel().catch(() => {}), 1000).unref();
  await target.read().then(
    ({ done }) => done && clearTimeout(timer),
    () => {},
  );
}

interface Call {
  id?: string;
  name?: string;
  input: string;
}

function numbered(data: string, calls: Call[]): string {
  const chunk = parsedOrNothing(data);
  const [choice] = objectsOf(objectOf(chunk).choices);
  const pieces = objectsOf(objectOf(choice?.delta).tool_calls);
  if (pieces.every(isRegular)) return data;
  for (const piece of pieces) {
    // The package takes an empty name for a name, and then drops the arguments that came with it.
    const called = objectOf(piece.function);
    const input = isObject(called.arguments) ? JSON.stringify(called.arguments) : called.arguments;
    piece.function = { ...called, name: textOf(called.name), arguments: input };
    piece.index ??= indexFor(piece, calls);
  }
  return JSON.stringify(chunk);
}

function isRegular(piece: JsonObject): boolean {
  const called = objectOf(piece.function);
  return typeof piece.index === 'number' && called.name !== '' && !isObject(called.arguments);
}

function indexFor(piece: JsonObject, calls: Call[]): number {
  const called = objectOf(piece.function);
  const [id, name, input] = [piece.id, called.name, called.arguments].map(textOf);
  const candidate = calls.findLast((call) => id !== undefined && call.id === id) ?? calls.at(-1);
  const call = candidate && !startsAnother(candidate, { id, name, input: input ?? '' }) ? candidate : { input: '' };
  if (call !== candidate) calls.push(call);
  Object.assign(call, { id: call.id ?? id, name: call.name ?? name, input: call.input + (input ?? '') });
  return calls.indexOf(call);
}

function startsAnother(call: Call, piece: Call): boolean {
  if (call.id && piece.id && call.id !== piece.id) return true;
  const begins = piece.input.trimStart().startsWith('{') || (call.name && piece.name && call.id !== piece.id);
  const renames = call.name && piece.name && (call.name !== piece.name || !piece.id);
  return Boolean(begins || renames) && isObject(parsedOrNothing(call.input));
}

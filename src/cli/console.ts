import { fstatSync, writeFileSync } from 'node:fs';
import pTimeout from 'p-timeout';
import { codeOf } from '../engine/light';

/** Escape sequences could drive the terminal at the end of a pipe, and bidirectional overrides could reorder its text. */
const UNSAFE_CHARACTERS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;
/** How long a reader may still take once the run has been interrupted or its time is up. */
const LAST_READ_MS = 2000;

const harmless = (text: string) => text.replaceAll('\r\n', '\n').replace(UNSAFE_CHARACTERS, '�');
const jsonEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

let writeError: unknown;
let isAbandoned = false;
let isFile: boolean | undefined;

/** A closed pipe, as after `head`, is not a failure, and no output error may end the run in the middle of an edit. */
export function watchOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', noteError);
}

function noteError(error: unknown): void {
  if (codeOf(error) !== 'EPIPE') writeError ??= error;
}

export const outputError = () => writeError;

function write(text: string): void {
  try {
    isFile ??= fstatSync(process.stdout.fd).isFile();
    // Node's stream reports success for a write that a full disk cut short.
    if (isFile) writeFileSync(process.stdout.fd, text);
    else process.stdout.write(text, (error) => error && noteError(error));
  } catch (error) {
    noteError(error);
  }
}

export const print = (text: string) => write(harmless(text));

/** Takes serialised JSON. What `print` would replace is escaped, so the value stays exact. */
export const printJson = (json: string) => write(json.replace(UNSAFE_CHARACTERS, jsonEscape));

export function tell(line: string): void {
  process.stderr.write(`${harmless(line)}\n`);
}

/** Waits until all output has been read. False if it still has not shortly after the signal. */
export async function flushed(signal?: AbortSignal): Promise<boolean> {
  if (isAbandoned) return false;
  const pending = [process.stdout, process.stderr].filter((stream) => stream.writableLength > 0);
  const taken = Promise.all(pending.map((stream) => new Promise((done) => stream.write('', done))));
  await pTimeout(taken, { milliseconds: Infinity, signal })
    .catch(() => pTimeout(taken, { milliseconds: LAST_READ_MS }))
    .catch(() => {
      isAbandoned = true;
    });
  // A failed write is reported a tick later.
  await new Promise(setImmediate);
  return !isAbandoned;
}

import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { lineOf } from '../../src/node/store/log-format';
import { type Entry, LOG_VERSION, type Unstamped } from '../../src/protocol/entries';
import { NO_USAGE as usage } from '../../src/protocol/usage';

const origin = { provider: 'scripted', package: 'scripted', model: 'main' };
const filled = (label: string, length: number) => `${label}: `.padEnd(length, 'a line of naïve text\n');

/** About 1 MB: a summary, a message with an image, 40 calls with results of up to 30 KB, one more image, an answer. */
function turnOf(turn: number): Entry[] {
  const id = `message_${turn}`;
  const image = { mediaType: 'image/png', base64: 'AAAA'.repeat(50_000) };
  const reply = { type: 'reply', agent: 'code', origin, usage } as const;
  const steps = Array.from({ length: 40 }, (_, step): Unstamped[] => {
    const callId = `call_${turn}_${step}`;
    const output = filled(`Result ${turn}.${step}`, step % 2 ? 29_000 : 300);
    const images = step === 0 ? [image] : undefined;
    return [
      { ...reply, parts: [{ type: 'call', id: callId, name: 'read', input: { filePath: 'a' } }], finish: 'tool-calls' },
      { type: 'result', callId, status: 'done', title: 'a', output, images, started: 1 },
    ];
  });
  const bodies: Unstamped[] = [
    { type: 'compaction', summary: filled(`Summary ${turn}`, 4000), usage },
    { type: 'user', agent: 'code', text: `Task ${turn}`, attachments: [{ kind: 'image', label: 'shot', ...image }] },
    ...steps.flat(),
    { ...reply, parts: [{ type: 'text', text: filled(`Answer ${turn}`, 1500) }], finish: 'stop' },
    { type: 'turn-end', turn: id, outcome: 'done' },
  ];
  return bodies.map((body, at) => ({ ...body, id: body.type === 'user' ? id : `entry_${turn}_${at}`, time: 1 }));
}

/** Each turn begins with a compaction, so only the last is still sent. Returns the size in bytes. */
export function writeLongLog(file: string, root: string, turns: number): number {
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, lineOf({ type: 'session', version: LOG_VERSION, id: 'long', root, time: 1 }));
  let size = 0;
  for (let turn = 0; turn < turns; turn++) {
    const bytes = Buffer.from(turnOf(turn).map(lineOf).join(''));
    appendFileSync(file, bytes);
    size += bytes.length;
  }
  return size;
}

import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandText, driverVariables, remoteDriverCommand } from '../../../../src/node/terminal/driver';
import { type Marker, MarkerParser, markerStart } from '../../../../src/node/terminal/markers';

const NONCE = 'n0nce';
const START = markerStart(NONCE);
const RUNS = { seed: 5, numRuns: Number(process.env.REINS_RUNS ?? 300) };
const DRIVER = { nonce: NONCE, shell: 'remote1', prompt: '\\w \\$ ' };

/** Neighbouring texts are joined, since where they are cut is up to the chunks. */
function joined(pieces: (string | Marker)[]) {
  const whole: (string | Marker)[] = [];
  for (const piece of pieces.filter((each) => each !== '')) {
    const last = whole.at(-1);
    if (typeof piece === 'string' && typeof last === 'string') whole.splice(-1, 1, last + piece);
    else whole.push(piece);
  }
  return whole;
}

function parse(stream: string, cuts: number[] = []) {
  const parser = new MarkerParser(NONCE);
  const ends = [...cuts.map((cut) => cut % (stream.length + 1)).sort((a, b) => a - b), stream.length];
  return joined([...ends.flatMap((end, at) => parser.push(stream.slice(ends[at - 1] ?? 0, end))), parser.rest()]);
}

const begins = { kind: 'begins' };

test.each([
  ['a marker in text', `a${START}begins\x07b`, ['a', begins, 'b']],
  [
    'a prompt',
    `${START}prompt;local;3;/a%3Bb;12%0A34\x07`,
    [{ kind: 'prompt', shell: 'local', status: 3, folder: '/a;b', jobs: [12, 34] }],
  ],
  ["another terminal's marker", `${markerStart('other')}begins\x07`, [`${markerStart('other')}begins\x07`]],
  ["a prompt theme's marks", '\x1b]633;D;0\x07\x1b]133;A\x07', ['\x1b]633;D;0\x07\x1b]133;A\x07']],
  ['a marker that was cut short', `${START}prom${START}begins\x07`, [`${START}prom`, begins]],
  ['a prompt with no status', `${START}prompt;local\x07`, [`${START}prompt;local\x07`]],
  ['an escape at the very end', 'text\x1b]77', ['text\x1b]77']],
])('reads %s', (_, stream, pieces) => {
  expect(parse(stream)).toEqual(pieces);
});

test('does not hold back output behind a marker that never ends', () => {
  const stream = `${START}${'x'.repeat(50_000)}`;
  expect(new MarkerParser(NONCE).push(stream)).toEqual([stream]);
});

const cuts = fc.array(fc.nat(), { maxLength: 20 });
const noise = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\x1b', '\x07', '\x1b]7770;', '\r\n', ';', '%'));

test('any cutting into chunks gives back the texts and the markers', async () => {
  const marker = fc.nat().map((n): Marker => ({ kind: 'asks', ticket: `local-${n}` }));
  const written = (piece: string | Marker) =>
    typeof piece === 'string' ? piece : `${START}${Object.values(piece).join(';')}\x07`;
  await fc.assert(
    fc.property(fc.array(fc.oneof(noise, marker), { maxLength: 30 }), cuts, (pieces, at) => {
      expect(parse(pieces.map(written).join(''), at)).toEqual(joined(pieces));
    }),
    RUNS,
  );
});

test('a stream of broken markers reads the same however it is cut', async () => {
  const fragment = fc.oneof(noise, fc.constantFrom(START, `${START}begins`, 'prompt;a;1', 'variable;', '\x07'));
  await fc.assert(
    fc.property(fc.array(fragment, { maxLength: 30 }), cuts, (fragments, at) => {
      expect(parse(fragments.join(''), at)).toEqual(parse(fragments.join('')));
    }),
    RUNS,
  );
});

test("any value survives the shell's own encoding", async () => {
  const text = fc.array(noise).map((parts) => parts.join('').replaceAll('\0', ''));
  const values = [...(await fc.sample(text, { seed: 5, numRuns: 200 })), '%3B', '%25', '\\x07 \\c'];
  const script = '{ eval "$REINS_DRIVER"; } >/dev/null 2>&1; for value; do __reins_mark variable A "$value"; done';
  const stream = execFileSync('bash', ['--norc', '-c', script, 'bash', ...values], { env: driverVariables(DRIVER) });
  expect(parse(stream.toString())).toEqual(values.map((value) => ({ kind: 'variable', name: 'A', value })));
});

test("a command's text holds no key that a prompt would act on", async () => {
  await fc.assert(
    fc.property(noise, noise, (line, workdir) => {
      expect(commandText('local-1', line, workdir)).toMatch(/^local-1:[\\x0-9a-f]*:[\\x0-9a-f]*,$/);
    }),
    RUNS,
  );
});

test('the command for another host holds nothing that csh or fish would read differently', () => {
  expect(remoteDriverCommand(DRIVER)).toMatch(/^exec bash -lc '[^'!\n]*'$/);
});

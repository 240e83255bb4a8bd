// The file tools' own processor time in ms, without the model, the gate and the log, for small and large files.
import { openWorkspace } from '../src/node/workspace';
import { fileToolsIn } from '../test/support/file-tools';
import { makeScratch } from '../test/support/scratch';
import { median, rounded } from './support/measure';

const SIZES = [
  { lines: 200, rounds: 200 },
  { lines: 10_000, rounds: 5 },
  { lines: 100_000, rounds: 2 },
];

const scratch = makeScratch();
const { read, edit, patch, overwrite } = fileToolsIn(openWorkspace(scratch.root, scratch.env));
const sourceOf = (lines: number, word: string) =>
  Array.from({ length: lines }, (_, line) => `  const ${word}${line} = compute(${line});\n`).join('');

async function processorTime(step: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await step();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function measure({ lines, rounds }: (typeof SIZES)[number], ending: string) {
  const [source, other] = [sourceOf(lines, 'value'), sourceOf(lines, 'other')];
  const lineOf = (line: number) => `const value${line} = compute(${line});`;
  const steps = {
    read: () => read('f'),
    edit: () => edit('f', 'value7 = ', 'seven = '),
    'edit at another indent': () => edit('f', `${lineOf(50)}\n${lineOf(51)}`, 'fifty();'),
    miss: () => edit('f', 'const valeu99 = compute(99)', ''),
    patch: () => patch('*** Update File: f', `-  ${lineOf(150)}`, '+  patched();'),
    'replace on every line': () => edit('f', 'compute', 'calculate', { replaceAll: true }),
    'write anew': () => overwrite('f', other),
  };
  const times = Object.entries(steps).map(([name, step]) => ({ name, step, samples: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    scratch.write({ f: source.replaceAll('\n', ending) });
    for (const { step, samples } of times) samples.push(await processorTime(step));
  }
  return Object.fromEntries(times.map(({ name, samples }) => [name, rounded(median(samples))]));
}

const milliseconds: Record<string, object> = {};
for (const size of SIZES) {
  milliseconds[`${size.lines} lines, LF`] = await measure(size, '\n');
  milliseconds[`${size.lines} lines, CRLF`] = await measure(size, '\r\n');
}
console.table(milliseconds);
scratch.remove();

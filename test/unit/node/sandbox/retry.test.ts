import { expect, test } from 'vitest';
import { retrying } from '../../../../src/node/sandbox/retry';

test.each([
  ['a complaint in one piece', [['bwrap: no /lost\n'], ['ran\n']], 'ran\n'],
  ['a complaint in several pieces', [['bw', 'rap: ', 'no /lo', 'st', '\n'], ['ran\n']], 'ran\n'],
  ['another complaint', [['bwrap: ', 'no namespaces\n'], ['ran\n']], 'bwrap: no namespaces\n'],
  ['output that only begins like one', [['b', 'w'], ['ran\n']], 'bw'],
  ['output that names the socket', [['saw /lost', '\n'], ['ran\n']], 'saw /lost\n'],
])('%s', async (_, starts, expected) => {
  const start = ({ onOutput }) => {
    for (const chunk of starts.shift()) onOutput(Buffer.from(chunk));
    return { ended: Promise.resolve({ exitCode: 0 }) };
  };
  const output = [];
  const request = { line: '', onOutput: (chunk) => output.push(chunk) };
  await retrying(start, request, (complaint) => complaint.includes('/lost')).ended;
  expect(output.join('')).toBe(expected);
});

import { expect, test } from 'vitest';
import { addressOf, isAllowed } from '../../../../src/node/sandbox/network/hosts';

test.each([
  ['example.com', 'example.com:443', true],
  ['Example.COM ', 'example.com.:80', true],
  ['https://example.com/path', 'example.com:443', true],
  ['bücher.example', 'xn--bcher-kva.example:443', true],
  ['example.com', 'api.example.com:443', false],
  ['example.com', 'example.com@other.example:443', false],
  ['example.com:443', 'example.com:22', false],
  ['*.example.com', 'a.b.example.com:443', true],
  ['*.example.com', 'example.com:443', false],
  ['*.example.com', 'notexample.com:443', false],
  ['*example.com', 'notexample.com:443', false],
  ['*', 'example.com:443', true],
  ['::1', '[::1]:80', true],
  ['[::1]:80', '[::1]:81', false],
  ['', 'example.com:443', false],
])('%j and %s: %s', (entry, target, expected) => {
  const [allowed, address] = [addressOf(entry), addressOf(target)];
  expect(allowed !== undefined && address !== undefined && isAllowed(address, [allowed])).toBe(expected);
});

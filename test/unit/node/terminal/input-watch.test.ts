import { expect, test } from 'vitest';
import { endsInPrompt } from '../../../../src/node/terminal/input-watch';

test.each([
  ["deploy@box's password: ", true],
  ['Do you want to continue? [Y/n] ', true],
  ['Python 3\r\n>>> ', true],
  ['\x1b[1G\x1b[0J> \x1b[3G', true],
  ['package name: (cart) ', true],
  ['? Pick a framework\r\n❯ Preact\r\n  Svelte', true],
  ['', false],
  ['Errors:\r\n', false],
  ['Compiling...', false],
  ['Building [3/10]', false],
  ['Receiving objects: 45% (9/20)', false],
])('%j ends in a prompt: %s', (output, expected) => {
  expect(endsInPrompt(output)).toBe(expected);
});

import { expect, test } from 'vitest';
import { chipsAfterTyping, withoutMention } from '../../../webview/composer/trigger';

test('a chip goes when its mention is deleted, and one that had none stays', () => {
  const [a, b, dropped] = ['a', 'b', 'dropped'].map((name) => ({ kind: 'file', path: `/w/${name}` }));
  const chips = [a, b, dropped, { ...a, lines: { from: 1, to: 2 } }, { kind: 'live', source: 'problems' }];
  expect(chipsAfterTyping(chips, '@a @b @a:1-2 @problems ', 'see @a.', '/w')).toEqual([a, dropped]);
});

test('a mention of lines is taken out however it was written', () => {
  expect(withoutMention('@a:3-4 @a#L3-L4 @a:3 @a', '@a:3-4')).toBe('@a:3 @a');
});

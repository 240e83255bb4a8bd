import { expect, test } from 'vitest';
import { appendRules } from '../../../src/engine/config/append-rules';

const allowing = (text: string, pattern = 'make *') =>
  appendRules('settings.json', text, [{ name: 'bash', pattern, action: 'allow' }]);
const FRESH = '"reins.permission": {\n    "bash": {\n      "make *": "allow"\n    }\n  }';

test.each([
  ['no file', '', `{\n  ${FRESH}\n}\n`],
  ['only a comment', '// ours\n', `// ours\n{\n  ${FRESH}\n}\n`],
  ['a comment after the last key', '{\n  "a": 1 // one\n}\n', `{\n  "a": 1, // one\n  ${FRESH}\n}\n`],
  [
    'tabs, CRLF and trailing commas',
    '{\r\n\t"reins.permission": {\r\n\t\t"bash": {\r\n\t\t\t"7": "ask",\r\n\t\t},\r\n\t},\r\n}',
    '{\r\n\t"reins.permission": {\r\n\t\t"bash": {\r\n\t\t\t"7": "ask",\r\n\t\t\t"make *": "allow",\r\n\t\t},\r\n\t},\r\n}',
  ],
  [
    'one line',
    '{"reins.permission": { "bash": { "a": "ask" } }}',
    '{"reins.permission": { "bash": { "a": "ask", "make *": "allow" } }}',
  ],
  [
    'a bare action',
    '{\n  "reins.permission": {\n    "bash": "ask"\n  }\n}',
    '{\n  "reins.permission": {\n    "bash": {\n      "*": "ask",\n      "make *": "allow"\n    }\n  }\n}',
  ],
  [
    'the same pattern earlier',
    '{"reins.permission": {"bash": {\n  // slow\n  "make *": "ask",\n  "*": "ask" // all\n}}}',
    '{"reins.permission": {"bash": {\n  // slow\n  "*": "ask", // all\n  "make *": "allow"\n}}}',
  ],
  [
    'the same pattern last',
    '{"reins.permission": {"bash": {\n  "*": "ask", // all\n  "make *": "ask"\n}}}',
    '{"reins.permission": {"bash": {\n  "*": "ask", // all\n  "make *": "allow"\n}}}',
  ],
])('a rule is saved into settings with %s', (_, before, after) => {
  expect(allowing(before)).toBe(after);
});

test('a bare action for everything is kept before the new rule', () => {
  expect(JSON.stringify(JSON.parse(allowing('{"reins.permission": "ask"}')))).toBe(
    '{"reins.permission":{"*":"ask","bash":{"make *":"allow"}}}',
  );
});

test.each([
  ['{"a": ', 'make *', 'not valid JSON'],
  ['{"reins.permission": {"bash": {}, "*": "ask"}}', 'make *', 'would outrank'],
  ['{}', 'echo {file:x}', 'cannot be saved'],
])('%s takes no rule for %s', (text, pattern, cause) => {
  expect(() => allowing(text, pattern)).toThrow(cause);
});

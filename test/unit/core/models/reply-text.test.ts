import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { writtenCall } from '../../../../src/core/loop/corrections';
import { splitAtClosingTag, ThinkTagSplitter, withoutThinking } from '../../../../src/core/models/request/think-tags';

test.each([
  ['<think>a < b</think>\n\nAnswer', 'a < b', 'Answer'],
  ['\n<think>\n</think>Use <think> and </think>.', '\n', 'Use <think> and </think>.'],
  ['<think>never closed </thi', 'never closed </thi', ''],
  ['The <think>tag</think> is text here.', '', 'The <think>tag</think> is text here.'],
  ['  <thing>', '', '  <thing>'],
  ['<', '', '<'],
])('%j splits the same wherever the stream is cut', (whole, reasoning, text) => {
  const property = fc.property(fc.array(fc.nat(whole.length)), (cuts) => {
    const splitter = new ThinkTagSplitter();
    const ends = [...cuts.toSorted((a, b) => a - b), whole.length];
    const pieces = [
      ...ends.flatMap((end, at) => splitter.push(whole.slice(ends[at - 1] ?? 0, end))),
      ...splitter.flush(),
    ];
    const joined = { reasoning: '', text: '' };
    for (const piece of pieces) joined[piece.type] += piece.text;
    expect(joined).toEqual({ reasoning, text });
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  'It ends with </think>\nand so on.',
  '```\n</think>\n```',
  'Write `</think>` there.',
  'So:\n<think>\nx\n</think>\n',
])('the closing tag in %j is part of the answer', (text) =>
  expect(splitAtClosingTag([{ type: 'text', text }])).toBeUndefined(),
);

test.each([
  ['<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>', 'bash'],
  ['Let me look.\n<tool_call>\n<function=bash>\n<parameter=command>ls</parameter>', 'bash'],
  ['[TOOL_CALLS]bash[ARGS]{"command": "ls"}', 'bash'],
  ['<invoke name="bash">', 'bash'],
  ['{"name": "bash", "parameters": {"command": "ls"}}', 'bash'],
  ['I will run:\n```json\n{\n  "name": "bash",\n  "arguments": {"command": "ls"}\n}\n```\n', 'bash'],
  ['[{"type": "function", "function": {"name": "bash", "arguments": "{}"}}]', 'bash'],
  ['{"name": "other", "arguments": {}}', undefined],
  ['{"name": "bash", "version": "5.2"}', undefined],
  ['Qwen writes `<function=bash>` for a call.', undefined],
  ['```\n{"name": "bash", "arguments": {}}\n```\nThat is the form.', undefined],
])('%j is a written call of %s', (text, name) => expect(writtenCall(text, [{ name: 'bash' }])).toBe(name));

test.each([
  ['<think>Hm.</think>\n\nAdd tests', 'Add tests'],
  ['Hm.\n</think>\nAdd tests', 'Add tests'],
  ['<think>Never closed', ''],
  ['Strip <think> and </think> tags', 'Strip <think> and </think> tags'],
])('without its thinking, %j is %j', (text, answer) => {
  expect(withoutThinking(text)).toBe(answer);
});

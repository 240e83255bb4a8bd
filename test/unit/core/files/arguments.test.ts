import { expect, test } from 'vitest';
import { patchOf } from '../../../support/file-tools';
import { project } from './project';

const FILES = { 'a.txt': 'one\nTwo\nthree\nfour\n', 'b.py': 'two\n' };

test.each([
  ['read', { file_path: 'a.txt', start_line: 2, end_line: 3 }, { filePath: 'a.txt', offset: 2, limit: 2 }],
  ['read', { path: 'a.txt', view_range: '[3, -1]' }, { filePath: 'a.txt', offset: 3 }],
  ['read', { filePath: 'a.txt', path: 'a.txt', limit: '1', offset: null }, { filePath: 'a.txt', limit: 1 }],
  ['glob', { glob_pattern: '*.py', explanation: 'Why' }, { pattern: '*.py' }],
  ['grep', { pattern: 'two', '-i': true, '-n': true }, { pattern: '(?i)two' }],
  ['grep', { regex: 'two', case_sensitive: 'False', file_pattern: '*.txt' }, { pattern: 'Two' }],
  ['grep', { pattern: '(?i)two', type: 'py', multiline: false }, { pattern: 'two' }],
  ['grep', { pattern: 'Two', '-C': '1', output_mode: 'content' }, { pattern: 'Two', context: 1 }],
  ['grep', { pattern: 'o', output_mode: 'files_with_matches' }, { pattern: 'o', output: 'files' }],
  [
    'edit',
    { file_path: 'a.txt', old_string: 'o', new_string: '0', replace_all: 'true' },
    { filePath: 'a.txt', oldString: 'o', newString: '0', replaceAll: true },
  ],
  ['write', { path: 'c.json', file_text: '[1]' }, { filePath: 'c.json', content: '[1]' }],
  ['apply_patch', { input: patchOf('*** Delete File: b.py') }, { patchText: patchOf('*** Delete File: b.py') }],
])("%s takes %j as it takes Reins's own names", async (tool, theirs, ours) => {
  const [taken, expected] = [await project(FILES).call(tool, theirs), await project(FILES).call(tool, ours)];
  expect([taken.failed, taken.output]).toEqual([undefined, expected.output]);
});

test.each([
  ['write', { filePath: 'c', content: 'x', append: true }, /append: unknown parameter.*It takes filePath, content\./],
  ['write', { filePath: 'c', path: 'd', content: 'x' }, /filePath and path both give filePath/],
  ['write', { filePath: 'c', content: 'x', constructor: 1, toString: 2 }, /constructor: unknown.*toString: unknown/],
  ['grep', { pattern: 'a', multiline: true }, /multiline: unknown parameter/],
  ['grep', { pattern: 'a', '-c': true }, /-c: unknown parameter/],
  ['grep', { pattern: 'a', ignoreCase: 'maybe' }, /ignoreCase: .*boolean/],
  ['grep', { pattern: 'a', type: 'klingon' }, /klingon\nGive include instead/],
  ['read', { filePath: 'a.txt', start_line: 3, end_line: 2 }, /before it starts/],
  ['read', { filePath: 'a.txt', start_line: 1, end_line: 4, limit: 2 }, /4 lines but limit is 2/],
])('%s refuses %j and names the cause', async (tool, input, message) => {
  const { call, exists } = project(FILES);
  expect(await call(tool, input)).toEqual({ failed: true, output: expect.stringMatching(message) });
  expect([exists('c'), exists('d')]).toEqual([false, false]);
});

test('the rules judge the path that a synonym gave', async () => {
  const { needs } = await project().prepare('read', { file_path: '.env' });
  expect(needs).toEqual([{ kind: 'path', name: 'read', path: '.env' }]);
});

test('no synonym is advertised', () => {
  const { tools, context } = project();
  const names = (name: string) => Object.keys(tools.find((tool) => tool.name === name).parameters(context).properties);
  expect(names('read')).toEqual(['filePath', 'offset', 'limit']);
  expect(names('grep')).toEqual(['pattern', 'path', 'include', 'ignoreCase', 'context', 'output']);
});

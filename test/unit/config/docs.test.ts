import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configured, spelled } from '../../support/config';

/** Each example starts with a comment that names its file. */
function examplesIn(page: string) {
  const blocks = readFileSync(`docs/${page}.md`, 'utf8').matchAll(
    /```(?:jsonc|markdown)\n(?:\/\/|<!--) (\S+).*\n([\s\S]*?)```/g,
  );
  return Array.from(blocks, ([, file = '', text]) => {
    const config = configured({ [file]: text }).source.current();
    expect(config.warnings).toEqual([]);
    return config;
  });
}

test('the examples of the config page', () => {
  expect(examplesIn('config')).toMatchObject([
    { model: 'local/qwen3-coder', limits: { steps: 200 }, rules: { length: 3 } },
    { rules: [{ name: 'edit', pattern: '*.lock', action: 'deny' }] },
  ]);
});

test('the three dialects of the migration page mean the same', () => {
  expect(examplesIn('migrating').map(({ rules }) => spelled(rules))).toEqual(
    Array(3).fill(['edit * deny', 'bash git push * deny']),
  );
});

test('the examples of the page on extending', () => {
  expect(examplesIn('extending')).toMatchObject([
    { instructions: { length: 3 } },
    { commands: { changes: { agent: 'plan' } } },
    { skills: [{ name: 'release' }] },
    { mcp: { db: { type: 'local' }, tracker: { type: 'remote' } } },
  ]);
});

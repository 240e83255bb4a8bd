import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configured, spelled, USER } from '../../../support/config';
import { policyFor } from '../../../support/policy';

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

test('the examples of the pages on extending and MCP', () => {
  expect([...examplesIn('extending'), ...examplesIn('mcp')]).toMatchObject([
    { instructions: { length: 3 } },
    { commands: { changes: { agent: 'plan' } } },
    { skills: [{ name: 'release' }] },
    { mcp: { db: { type: 'local' }, tracker: { type: 'remote' } } },
  ]);
});

test('the example of the page on agents', () => {
  expect(examplesIn('agents')).toMatchObject([
    { agents: { reviewer: { readOnly: true, rules: [{ name: 'bash', pattern: 'npm test *', action: 'allow' }] } } },
  ]);
});

const plainExamples = (file: string) =>
  Array.from(readFileSync(file, 'utf8').matchAll(/```json\n(.*?)```/gs), ([, text]) => JSON.parse(text));

test('the config examples of every page load without a warning', () => {
  const isConfig = (example) => !['key', 'type', 'reins.shell'].some((key) => key in example);
  const examples = readdirSync('docs').flatMap((page) => plainExamples(`docs/${page}`).filter(isConfig));
  expect(examples.length).toBeGreaterThan(5);
  expect(examples.flatMap((example) => configured({ [USER]: example }).warnings())).toEqual([]);
});

test("the README's rules stop what it says they stop", async () => {
  const [{ permission }] = plainExamples('README.md');
  const project = policyFor({ permission, files: { 'secrets/key': '' } });
  const lines = ['env git -C . push', "sh -c 'git push'", 'cat secrets/*', 'npm test'];
  expect(await Promise.all(lines.map(project.bash))).toEqual(['deny', 'deny', 'deny', 'allow']);
});

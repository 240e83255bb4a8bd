import { expect, test } from 'vitest';
import { agentsOf, findAgent, primaryAgent } from '../../../../src/core/agents/agents';
import { configured, USER } from '../../../support/config';
import { policyFor } from '../../../support/policy';

const helper = (head: string) => ({ '.opencode/agent/helper.md': `---\ndescription: Helps\n${head}\n---\nHelp.\n` });

test.each(['permissions:\n  bash:\n    allow:\n      - "ls*"', 'permission:\n\tedit: deny', 'tools: Read, Grep'])(
  'a custom agent with %j is off, in every layer, and choosing it gives the cause',
  (head) => {
    const { source, warnings } = configured({ ...helper(head), [USER]: { agent: { helper: { prompt: 'Mine.' } } } });
    expect(findAgent(agentsOf(source.current()), 'helper')).toBeUndefined();
    expect(warnings()).toEqual([expect.stringMatching(/helper\.md:\d+: .* The agent "helper" is off/)]);
    expect(() => primaryAgent(source.current(), 'helper')).toThrow(/is off.*helper\.md:\d+/);
  },
);

test.each([
  { 'reins.json': { agent: { helper: { permission: { edit: 'denny' } } } } },
  { [USER]: { mode: { helper: { permissions: [{ action: 'edit', resource: '*', effect: 'denny' }] } } } },
  helper('permission:\n  edit: denny'),
])('an unknown action in a custom agent stops the run: %j', (files) => {
  expect(configured(files).rules).toThrow(/\.(json|md):\d+: The action "denny" is unknown/);
});

test('a broken file that names a built-in agent stops the run', () => {
  expect(configured(helper('name: plan\npermission:\n\tedit: deny')).rules).toThrow('YAML');
});

test.each([
  ['edit: { "*": deny, "docs/*": allow }\n  write: { "*": deny, "docs/*": allow }', ['allow', 'allow', 'deny']],
  ['write: { "*": deny, "docs/*": allow }\n  edit: { "*": deny, "docs/*": allow }', ['allow', 'allow', 'deny']],
  ['write: { "*": deny, "docs/*": allow }', ['allow', 'allow', 'deny']],
  ['edit: deny\n  write: { "*": deny, "docs/*": allow }', ['deny', 'deny', 'deny']],
  ['edit: { "*.lock": deny }\n  write: { "*": deny, "docs/*": allow }', ['allow', 'deny', 'deny']],
  ['edit: { "docs/*.lock": ask }\n  write: { "*": deny, "docs/*": allow }', ['allow', 'ask', 'deny']],
])('the exceptions of a write block lift only its own deny: %j', async (block, expected) => {
  const project = policyFor({ files: helper(`permission:\n  ${block}`), agents: ['helper'] });
  expect(await Promise.all(['docs/a.md', 'docs/a.lock', 'a.md'].map(project.edit))).toEqual(expected);
});

test.each([
  'permission:\n  edit: { "*": deny, "docs/*": allow }\n  write: { "*": deny, "docs/*": allow }',
  'tools:\n  bash: true\npermission:\n  bash: { "*": deny, "git diff*": allow }',
  'model: inherit',
])('%j gets no warning', (head) => expect(configured(helper(head)).warnings()).toEqual([]));

test('an exception that the edit block overrules gets a warning', () => {
  const { warnings } = configured(helper('permission:\n  edit: deny\n  write: { "*": deny, "notes/*": allow }'));
  expect(warnings()).toContainEqual(expect.stringContaining('so "notes/*" counts as "deny"'));
});

test("only a provider's options reach the request", () => {
  const { source, warnings } = configured(
    helper('version: 1.2.0\nauthor: A\ntags: [a]\nmood: calm\nreasoningEffort: low\noptions: { own: 1 }'),
  );
  expect(source.current().agents.helper.options).toEqual({ reasoningEffort: 'low', own: 1 });
  expect(warnings()).toEqual([expect.stringContaining('"mood" has no effect')]);
});

test('a misplaced catch-all gets one warning, at its own line', () => {
  const rules = Object.fromEntries(Array.from({ length: 131 }, (_, index) => [`tool${index} *`, 'allow']));
  const { warnings } = configured({
    'reins.json': JSON.stringify({ permission: { bash: { ...rules, '*': 'ask' } } }, null, 1),
  });
  expect(warnings()).toEqual([expect.stringMatching(/^reins.json:135: The rule bash "\*" keeps 131 earlier rules/)]);
});

test('an allow that cannot stand in for a person gets a warning', () => {
  const { warnings } = configured({
    [USER]: { permission: { leave_sandbox: { 'git *': 'allow', 'git fetch': 'allow' } } },
    'reins.json': { permission: { leave_sandbox: { make: 'allow' } } },
  });
  expect(warnings()).toEqual([expect.stringContaining('no wildcard'), expect.stringContaining('only your own config')]);
});

test("a skill inside another's folder is found", () => {
  const skill = '---\ndescription: Steps\n---\nSteps.\n';
  const { source } = configured({ '.reins/skills/outer/SKILL.md': skill, '.reins/skills/outer/inner/SKILL.md': skill });
  expect(source.current().skills.map(({ name }) => name)).toEqual(['outer', 'inner']);
});

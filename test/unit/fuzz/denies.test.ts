import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readClaudeAgent } from '../../../src/core/config/imports/agents-and-commands';
import { readClaudeSettings } from '../../../src/core/config/imports/claude-settings';
import type { ConfigFile } from '../../../src/core/config/setting';
import { locate, pathTest } from '../../../src/core/permissions/path-rules';
import { compileRule } from '../../../src/core/permissions/rulebook';
import { nodeDisk } from '../../../src/node/disk';
import { damaged, runs, soup } from '../../support/fuzz';
import { hookAnswer, imported, workspace } from '../../support/parsers';

const rulesOf = ({ settings }: ConfigFile) =>
  settings.flatMap((setting) => (setting.key === 'rule' ? setting.value : []));
const deniesOrSaysWhy = (file: ConfigFile) =>
  !!file.error || file.warnings.length > 0 || rulesOf(file).some(({ action }) => action === 'deny');
const denying = (rule: unknown) => imported(readClaudeSettings, JSON.stringify({ permissions: { deny: [rule] } }));

const TOOLS = ['Bash', 'Read', 'Edit', 'WebFetch', 'Agent', 'mcp__a', '*', 'bash', 'Other'];
const specifier = soup(['rm ', ':*', '**/', '../', '~/', '//', 'domain:', 'a.b', '[z-a]', 'model:'], 6);
const rule = fc.oneof(
  soup(TOOLS, 4),
  fc.tuple(fc.constantFrom(...TOOLS), specifier).map(([tool, inside]) => `${tool}(${inside})`),
);

test("any entry of Claude Code's deny list gives a deny that can be matched, or a warning", async () => {
  const machine = { workspace, disk: nodeDisk };
  const fitsPath = pathTest(locate(`${workspace.root}/src/a.b`, machine), machine);
  await fc.assert(
    fc.property(fc.oneof({ arbitrary: rule, weight: 5 }, fc.jsonValue()), (entry) => {
      const file = denying(entry);
      expect(deniesOrSaysWhy(file)).toBe(true);
      for (const each of rulesOf(file)) {
        const compiled = compileRule({ ...each, source: { layer: 'project', imported: true } });
        expect(each.scope?.kind === 'path' ? fitsPath(compiled) : compiled.matches('http://a.b')).toBeTypeOf('boolean');
      }
    }),
    runs(500),
  );
});

test('a deny holds whatever stands beside it in the settings, or the file is refused', async () => {
  const key = fc.constantFrom(
    'hooks',
    'env',
    'allow',
    'ask',
    'defaultMode',
    'additionalDirectories',
    'permissions',
    'deny',
  );
  await fc.assert(
    fc.property(key, fc.oneof(fc.jsonValue(), fc.array(rule)), (name, value) => {
      const other = `"${name}":${JSON.stringify(value)}`;
      const file = imported(readClaudeSettings, `{"permissions":{"deny":["Bash(rm *)"],${other}},${other}}`);
      expect(!!file.error || rulesOf(file).some(({ pattern, action }) => pattern === 'rm *' && action === 'deny')).toBe(
        true,
      );
    }),
    runs(200),
  );
});

test("a slip in an agent's list of forbidden tools leaves a deny or a message", async () => {
  await fc.assert(
    fc.property(damaged('[Bash(rm *), Write, Edit, WebFetch]', TOOLS), (list) => {
      // After `#`, YAML reads nothing.
      fc.pre(!list.includes('#'));
      expect(deniesOrSaysWhy(imported(readClaudeAgent, `---\nname: a\ndisallowedTools: ${list}\n---\nBody`))).toBe(
        true,
      );
    }),
    runs(200),
  );
});

test('a hook that means to block does so, or the person is told', async () => {
  const answer = fc.constantFrom(
    '{"decision":"block"}',
    '{"decision":"Block"}',
    '{"permissionDecision":"deny"}',
    '{"hookSpecificOutput":{"permissionDecision":"deny"}}',
    '{"decision":"block","hookSpecificOutput":{"permissionDecision":"allow"}}',
    `{"decision":"block","hookSpecificOutput":{"updatedToolOutput":${'['.repeat(20_000)}${']'.repeat(20_000)}}}`,
  );
  const noise = soup(['Welcome\n', '{}'], 2);
  await fc.assert(
    fc.property(noise, answer, noise, fc.constantFrom(0, 1, 2), (before, json, after, exitCode) => {
      const told: string[] = [];
      const { block, permission } = hookAnswer(before + json + after, exitCode, (text) => told.push(text));
      expect([!!block || told.length > 0, permission]).toEqual([true, undefined]);
    }),
    runs(100),
  );
});

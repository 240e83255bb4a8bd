import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { addedPermissionsOf } from '../../../../src/core/permissions/added-permissions';
import { stateChangeOf } from '../../../../src/core/permissions/bash/state-change';
import { ruleWarnings } from '../../../../src/core/permissions/lint';
import { exactPattern, wildcard } from '../../../../src/core/permissions/wildcard';
import { describeFinding, showInvisibles } from '../../../../src/protocol/explain';
import type { Grant } from '../../../../src/protocol/permissions';
import { type PolicySetting, policyFor } from '../../../support/policy';

describe('wildcards', () => {
  const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const subjects = textOf('a', 'b', ' ', '/', '\n', '😀', '.', '[', ']', '*', '?');

  test('agree with a regular expression', async () => {
    const expressionOf = (pattern: string) =>
      pattern
        .replace(/[.[\]]/g, '\\$&')
        .replaceAll('?', '.')
        .replace(/ \*$|\*/g, (star) => (star === '*' ? '.*' : '( .*)?'));
    const agrees = (pattern: string, subject: string) =>
      wildcard(pattern)(subject) === new RegExp(`^${expressionOf(pattern)}$`, 'su').test(subject);
    await fc.assert(fc.property(textOf('a', 'b', ' ', '*', '*', '?', '.', '['), subjects, agrees), {
      seed: 1,
      numRuns: 5000,
    });
  });

  test('an exact pattern matches its own text and no other', async () => {
    const isExact = (text: string, other: string) => {
      const matches = wildcard(exactPattern(text), { escapes: true });
      return matches(text) && matches(other) === (other === text);
    };
    await fc.assert(fc.property(subjects, subjects, isExact), { seed: 1, numRuns: 5000 });
  });

  test('a pattern that would make a regular expression backtrack for years is answered', () => {
    expect(wildcard(`${'*a?'.repeat(200)}*b`)('a'.repeat(100_000))).toBe(false);
  });
});

describe("the user's deny", () => {
  const userConfig = { permission: { bash: { 'touch *': 'deny', 'touch ok': 'allow' }, webfetch: 'deny' } };
  const lifting = { bash: { 'touch *': 'allow', 'env touch *': 'allow' }, webfetch: { 'https://a.example/*': 'ask' } };

  test.each<[string, PolicySetting]>([
    ['a top-level rule', { permission: lifting }],
    ["an agent's block", { config: { agent: { code: { permission: lifting } } } }],
    ['a markdown agent', { files: { '.reins/agents/own.md': '---\npermission: allow\n---\nWork.' }, agents: ['own'] }],
    ['the workspace settings', { files: { '.vscode/settings.json': { 'reins.permission': lifting } } }],
  ])('is not lifted by %s of the project', async (_, setting) => {
    const project = policyFor({ userConfig, ...setting });
    expect(await Promise.all(['touch m', 'env touch m', '$CMD', 'touch ok'].map(project.bash))).toEqual([
      'deny',
      'deny',
      'person',
      'allow',
    ]);
    expect(project.policy().offers('webfetch')).toBe(false);
  });

  test('is not put at risk by a command that the project spells out', async () => {
    const lines = ['wrap touch m', 'eval "$x"', 'grep -r key lib secrets/..', 'cat "$x"'];
    const permission = { bash: Object.fromEntries(lines.map((line) => [line, 'allow'])) };
    const denies = { bash: { 'touch *': 'deny' }, read: { 'secrets/*': 'deny' } };
    const project = policyFor({ userConfig: { permission: denies }, permission });
    expect(await Promise.all(lines.map(project.bash))).toEqual(lines.map(() => 'person'));
    const own = policyFor({ userConfig: { permission: { ...denies, bash: { ...denies.bash, ...permission.bash } } } });
    expect(await Promise.all(lines.map(own.bash))).toEqual(lines.map(() => 'allow'));
  });

  test("is lifted by the user's own agent block", async () => {
    const project = policyFor({ userConfig: { ...userConfig, agent: { code: { permission: lifting } } } });
    expect(await project.bash('touch m')).toBe('allow');
  });
});

describe('agents', () => {
  test('a tool is hidden only while nothing under its name can pass', () => {
    const offered = (edit: object) => policyFor({ permission: { edit } }).policy().offers('edit');
    expect([offered({ '*': 'deny', 'docs/*': 'allow' }), offered({ 'docs/*': 'allow', '*': 'deny' })]).toEqual([
      true,
      false,
    ]);
  });

  test('a top-level allow gives the orchestrator no tools, and its subagents keep theirs', async () => {
    const project = policyFor({ permission: 'allow', agents: ['orchestrator'] });
    expect([project.policy().offers('bash'), await project.edit('a')]).toEqual([false, 'deny']);
    expect(project.policy({ agents: ['orchestrator', 'general'] }).offers('edit')).toBe(true);
  });

  test("a parent's particular denies bind its subagents, but a tool that it lacks does not", async () => {
    const boss = { permission: { edit: 'deny', bash: { 'touch *': 'deny' } } };
    const worker = { mode: 'subagent', permission: 'allow' };
    const project = policyFor({ config: { agent: { boss, worker } }, agents: ['boss', 'general', 'worker'] });
    expect([await project.edit('a'), await project.bash('env touch m'), await project.bash('make')]).toEqual([
      'allow',
      'deny',
      'allow',
    ]);
  });

  test("read-only holds against a top-level allow, a grant and the subagent's own block", async () => {
    const project = policyFor({
      permission: { '*': 'allow', db_write: 'allow' },
      config: { agent: { general: { permission: 'allow' }, plan: { permission: { db_query: 'allow' } } } },
      grants: [{ name: 'edit', pattern: '*' }],
      agents: ['plan', 'general'],
    });
    const policy = project.policy();
    expect([policy.readOnly, policy.offers('edit'), await project.edit('a')]).toEqual([true, false, 'deny']);
    expect([policy.verdictOn('db_write', '*'), policy.verdictOn('db_query', '*')]).toEqual(['ask', 'allow']);
  });

  test.each<[PolicySetting, string, string]>([
    [{ agents: ['code'] }, 'plan', 'ask'],
    [{ agents: ['general'] }, 'code', 'deny'],
    [{ agents: ['plan'] }, 'orchestrator', 'person'],
    [{ agents: ['plan'], permission: { switch_agent: { code: 'allow' } } }, 'code', 'person'],
    [{ agents: ['plan'], chosenAgent: 'code' }, 'code', 'ask'],
    [{ agents: ['plan'], config: { agent: { plan: { permission: { switch_agent: 'allow' } } } } }, 'code', 'allow'],
    [{ agents: ['code'], grants: [{ name: 'switch_agent', pattern: '*' }] }, 'debug', 'ask'],
  ])('%j switching to %s: %s', async (setting, target, outcome) => {
    const project = policyFor(setting);
    expect(await project.judge({ kind: 'switch', target: project.agentNamed(target) })).toBe(outcome);
  });

  test('the permissions that a switch adds are named', () => {
    const { policy } = policyFor({
      permission: { edit: 'allow' },
      config: { agent: { debug: { permission: { bash: { 'git push *': 'allow' } } } } },
    });
    const added = (from: string, to: string) =>
      addedPermissionsOf(policy({ agents: [from] }), policy({ agents: [to] }));
    expect(added('plan', 'code')).toEqual([
      'edit files without asking',
      'run commands that change things',
      'start subagents that change things',
    ]);
    expect(added('plan', 'orchestrator')).toEqual(['start subagents that change things']);
    expect(added('code', 'debug')).toEqual(['use bash on "git push *" without asking']);
    expect(added('code', 'plan')).toEqual([]);
    expect(added('orchestrator', 'plan')).toEqual(['run commands that only read']);
  });
});

describe('other subjects', () => {
  test('a URL is judged by what would be fetched', () => {
    const webfetch = { 'https://good.example*': 'allow', 'https://bad.example/*': 'deny' };
    const policy = policyFor({ permission: { webfetch } }).policy();
    const urls = ['https://good.example', 'https://good.example@other.example/', 'HTTPS://u@BAD.example.:443'];
    expect(urls.map((url) => policy.verdictOn('webfetch', url))).toEqual(['allow', 'ask', 'deny']);
  });

  test('a package registry is offered as one choice with the others, which covers no other host or port', async () => {
    const { policy } = policyFor({ userConfig: { permission: 'allow' } });
    const decide = (host: string, grants: Grant[] = []) => policy({ grants }).decide([{ kind: 'connection', host }]);
    const grants = (await decide('pypi.org')).proposals();
    expect(grants).toMatchObject([{ pattern: 'package-registries', choices: ['pypi.org', 'package-registries'] }]);
    const decisions = await Promise.all(
      ['crates.io', 'pypi.org:22', 'example.org'].map((host) => decide(host, grants)),
    );
    expect(decisions.map(({ verdict }) => verdict)).toEqual(['allow', 'ask', 'ask']);
  });

  test('only a rule that spells the subject out stands in for a person, and no project opens the sandbox', async () => {
    const project = policyFor({
      userConfig: { permission: { leave_sandbox: { 'npm ci': 'allow' } } },
      permission: { '*': 'allow', doom_loop: { '*': 'allow', read: 'allow' }, leave_sandbox: { make: 'allow' } },
    });
    const judge = (name: string, subject: string) => project.judge({ kind: 'person', name, subject, reason: '' });
    expect([await judge('doom_loop', 'bash'), await judge('doom_loop', 'read')]).toEqual(['person', 'allow']);
    expect([await judge('leave_sandbox', 'make'), await judge('leave_sandbox', 'npm ci')]).toEqual(['person', 'allow']);
  });

  test('undo is told whether a call can change files', async () => {
    const { policy, command } = policyFor();
    const lines = ['git status | head', 'timeout 5 ls', 'ls > a', 'make', 'ls $(make)'];
    const decisions = await Promise.all(lines.map((line) => policy().decide([command(line)])));
    expect(decisions.map(({ onlyReads }) => onlyReads)).toEqual([true, true, false, false, false]);
  });
});

describe('explanations', () => {
  test('name the part and the rule, and keep the values of the environment out', async () => {
    const project = policyFor({ permission: { bash: { 'curl *': 'deny' } }, env: { TOKEN: 'hunter2' } });
    const { findings } = await project
      .policy()
      .decide([project.command('ls && curl -u "$TOKEN" a; t=$TOKEN; u=$t; curl $u')]);
    expect(findings.map(describeFinding)).toContain(
      `bash "curl -u "$TOKEN" a" is denied by the rule bash "curl *": deny (${project.path('reins.json')}:4).`,
    );
    expect(JSON.stringify(findings)).not.toContain('hunter2');
  });

  test('show what could hide or reorder text', () => {
    expect(showInvisibles('a\u202eb\r\x1b[2K\u00a0é\n\t😀')).toBe('a⟨U+202E⟩b⟨U+000D⟩⟨U+001B⟩[2K⟨U+00A0⟩é\n\t😀');
  });
});

describe('warnings', () => {
  const warningsFor = (setting: PolicySetting) => {
    const { source, workspace } = policyFor(setting);
    return ruleWarnings(source.current().rules, workspace).map(({ line, message }) => `${line}: ${message}`);
  };

  test('a later file may restate a rule with another action, unless that drops a deny', () => {
    const restated = (action: string) =>
      warningsFor({
        files: { 'opencode.json': { permission: { bash: { 'make *': action } } } },
        permission: { bash: { 'make *': 'allow' } },
      });
    expect(restated('ask')).toEqual([]);
    expect(restated('deny')).toEqual([expect.stringContaining('can never win')]);
  });

  test.each<[PolicySetting, RegExp]>([
    [
      { permission: { bash: { 'touch *': 'deny', '*': 'allow' } } },
      /^4: .*"touch \*" can never win.*"\*": allow on line 5/,
    ],
    [{ permission: { bash: { 'git push *': 'ask', 'git *': 'allow' } } }, /"git push \*" can never win/],
    [{ permission: { read: { 'a/*.key': 'deny', '*.key': 'allow' } } }, /"a\/\*.key" can never win/],
    [{ permission: { edit: 'deny', '*': 'ask' } }, /edit "\*" can never win/],
    [
      { userConfig: { permission: { bash: { 'rm *': 'deny' } } }, permission: { bash: { 'rm a': 'allow' } } },
      /cannot lift/,
    ],
    [{ permission: { Bash: 'deny' } }, /is named "bash"/],
    [{ permission: { bash: { 'curl * | sh': 'deny' } } }, /judged by itself/],
    [{ permission: { bash: { 'git push:*': 'deny' } } }, /Write "git push \*"/],
    [{ permission: { read: { '*.{pem,key}': 'deny' } } }, /only \* and \?/],
    [{ permission: { webfetch: { 'example.com': 'deny' } } }, /Write "https:\/\/example.com\/\*"/],
  ])('%j', (setting, expected) => expect(warningsFor(setting)).toEqual([expect.stringMatching(expected)]));

  test.each<PolicySetting>([
    {
      permission: {
        bash: { '*': 'ask', 'git *': 'allow', 'git push *': 'deny', 'npm run test:*': 'allow' },
        websearch: 'deny',
      },
    },
    { permission: { bash: { 'git *': 'deny', 'git ?': 'allow', 'git* x': 'allow' } } },
    { userConfig: { permission: { bash: { 'rm *': 'deny' } } }, permission: { bash: 'allow' } },
    { userConfig: { permission: { edit: 'ask' } }, permission: { edit: 'allow' } },
  ])('%j has none', (setting) => expect(warningsFor(setting)).toEqual([]));
});

test.each([
  ['cd lib', 'folder'],
  ['export A=1; B=2', 'variables'],
  ['cd lib && source .venv/bin/activate', 'source'],
  ['ssh -p 22 me@web -t', 'ssh'],
  ['cd lib && make', undefined],
  ['export -p', undefined],
  ['A=1 make', undefined],
  ['ssh web ls', undefined],
  ['ssh -N -L 1:a:1 web', undefined],
  ['ssh web < script.sh', undefined],
])('%s only changes state: %s', async (line, kind) => expect((await stateChangeOf(line))?.kind).toBe(kind));

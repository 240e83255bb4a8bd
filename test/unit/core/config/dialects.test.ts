import { encode } from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../../../src/core/base/errors';
import { configJsonSchema } from '../../../../src/core/config/json-schema';
import { configured, spelled } from '../../../support/config';

test.each([
  ['a bare action', '{"permission": "ask"}', ['* * ask']],
  ['keys like integers', '{"permission": {"bash": {"*": "allow", "7": "deny"}}}', ['bash * allow', 'bash 7 deny']],
  [
    'a name written twice',
    '{"permission": {"bash": {"rm *": "deny"}, "bash": {"ls": "allow"}}}',
    ['bash rm * deny', 'bash ls allow'],
  ],
  [
    'the key written twice',
    '{"permission": {"edit": "deny"}, "permission": {"bash": "ask"}}',
    ['edit * deny', 'bash * ask'],
  ],
  ['null', '{"model": null, "permission": {"edit": null, "bash": {"a": null, "b": "deny"}}}', ['bash b deny']],
  [
    'the tools map, below permission',
    '{"permission": {"bash": "ask"}, "tools": {"write": false, "bash": true}}',
    ['edit * deny', 'bash * allow', 'bash * ask'],
  ],
  ['edit tools that disagree', '{"tools": {"write": false, "edit": true}}', ['edit * deny']],
  [
    'a deny on write, but no allow',
    '{"permission": {"write": "deny", "patch": "allow"}}',
    ['edit * deny', 'patch * allow'],
  ],
  [
    'the permissions array',
    '{"permissions": [{"action": "shell", "resource": "rm *", "effect": "deny"}, {"action": "subagent", "effect": "ask"}]}',
    ['bash rm * deny', 'task * ask'],
  ],
  [
    'a policy',
    '{"experimental": {"policies": [{"action": "permission", "resource": "shell:git push *", "effect": "deny"}]}}',
    ['bash git push * deny'],
  ],
  [
    '$HOME, in paths only',
    '{"permission": {"read": {"$HOME/x": "deny"}, "bash": {"$HOME/x": "deny"}}}',
    ['read ~/x deny', 'bash $HOME/x deny'],
  ],
  ['variables', '{"permission": {"bash": {"{env:TOOL} *": "{env:ACTION}"}}}', ['bash rm * deny']],
  [
    'names of Object’s members',
    '{"permission": {"__proto__": "deny", "constructor": "deny"}}',
    ['__proto__ * deny', 'constructor * deny'],
  ],
  ['nothing but a comment', '// later\n', []],
])('rules are read from %s', (_, text, expected) => {
  expect(configured({ 'opencode.json': text }, { env: { TOOL: 'rm', ACTION: 'deny' } }).rules()).toEqual(expected);
});

describe.each([
  ['reins.json', '// règles\n{\n  "permission": {\n    "read": { "café €/*": "deny", },\n  },\n}\n', 4],
  ['.vscode/settings.json', '{\n  /* équipe */\n  "reins.permission": { "read": { "café €/*": "deny" } }\n}', 3],
  ['.opencode/agent/a.md', '---\npermission:\n  read:\n    "café €/*": deny\n---\nPrompt\n', 4],
])('%s', (file, text, line) => {
  const forms: [string, string | Uint8Array][] = [
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['CR', text.replaceAll('\n', '\r')],
    ['a BOM', `\uFEFF${text}`],
    ['a damaged byte', Buffer.concat([Buffer.from(text.replace(/\}\n?$/, '} //')), Buffer.of(0xff)])],
    ['Windows-1252', encode(text, 'windows-1252')],
    ...['utf-16le', 'utf-16be', 'utf-32le', 'utf-32be'].flatMap((name) =>
      [true, false].map((addBOM): [string, Uint8Array] => [`${name}, BOM ${addBOM}`, encode(text, name, { addBOM })]),
    ),
  ];
  test.each(forms)('keeps its deny and its line with %s', (_, content) => {
    const { source, path } = configured({ [file]: content });
    const { rules, agents } = source.current();
    expect(agents.a?.rules ?? rules).toMatchObject([
      { name: 'read', pattern: 'café €/*', action: 'deny', source: { file: path(file), line } },
    ]);
  });
});

test.each([
  ['reins.json', '{\n"permission": {\n"bash": "dney"}}', 3, 'Did you mean "deny"'],
  ['reins.json', '{"permission": {"bash": {\n"rm": false}}}', 2, '"allow", "ask" or "deny"'],
  ['reins.json', '{"permission": {"bash":\n["rm"]}}', 2, 'needs an action'],
  ['reins.json', '{"permissions": [\n{"action": "shell", "resorce": "ls", "effect": "allow"}]}', 2, '"resource"'],
  ['reins.json', '{"tools": {\n"bash": "false"}}', 2, 'true or false'],
  ['reins.json', '{"a": 1\n"b": 2}', 2, 'comma'],
  ['reins.json', '{\n“model”: 1}', 2, 'plain double quotes'],
  ['reins.json', '{\n<<<<<<< HEAD\n}', 2, 'merge conflict'],
  ['reins.json', '{"instructions": [\n"C:\\docs"]}', 2, 'backslash'],
  ['reins.json', '[]', 1, 'must be an object'],
  ['reins.json', '{"limits": {\n"steps": "many"}}', 2, '"limits.steps" is invalid'],
  ['reins.json', '{\n"shell": "zsh"}', 2, 'stateless'],
  ['reins.json', '{"agent": {"build": {\n"prompt": "{file:gone.md}"}}}', 2, 'does not exist'],
  ['reins.json', `{"a": ${'['.repeat(70)}${']'.repeat(70)}}`, 1, 'nested'],
  ['kilo.json', '{\n"permission": }', 2, 'value is missing'],
  ['.vscode/settings.json', '{\n"reins.permission": {"edit" "deny"}}', 2, 'colon'],
  ['.reins/agents/plan.md', '---\npermission:\n  edit: no\n---\n', 3, 'is unknown'],
  ['.reins/agents/plan.md', '---\npermission:\n  read:\n    *.env: deny\n---\n', 4, 'needs quotes'],
  ['.reins/agents/plan.md', '---\npermission:\n\tedit: deny\n---\n', 3, 'YAML'],
  ['.reins/agents/plan.md', '---\npermission:\n  edit: deny\n', 1, 'closing'],
  ['.reins/agents/plan.md', '---\npermission:\n\u00a0\u00a0edit: deny\n---\n', 3, 'no-break space'],
  ['.reins/agents/plan.md', '---\n\nmode: main\n---\n', 3, 'primary'],
])('%s holding %j stops the run at line %d', (file, text, line, cause) => {
  const { source, path } = configured({ [file]: text });
  const failure = (() => {
    try {
      return source.current();
    } catch (error) {
      return failureOf(error);
    }
  })();
  expect(failure).toMatchObject({ kind: 'config', file: path(file), line, message: expect.stringContaining(cause) });
  expect(failure).toMatchObject({ message: expect.stringContaining(`${path(file)}:${line}: `) });
});

test('nesting deeper than the stack and a huge file are refused plainly', () => {
  expect(configured({ 'reins.json': '['.repeat(200_000) }).rules).toThrow('nested');
  expect(configured({ 'reins.json': ' '.repeat(5 << 20) }).rules).toThrow('larger than 4 MB');
});

test('settings that say nothing to Reins may be broken', () => {
  expect(configured({ '.vscode/settings.json': '{"editor.tabSize": ' }).source.current().files).toEqual([]);
});

test('nested and dotted settings keys are both read', () => {
  const text = '{"reins": {"permission": {"read": {"*.env": "deny"}}}, "reins.permission.bash": "deny"}';
  expect(configured({ '.vscode/settings.json': text }).rules()).toEqual(['read *.env deny', 'bash * deny']);
});

test('unknown keys are warnings, and another product’s valid keys are not', () => {
  const { warnings, source } = configured({
    'opencode.json': {
      $schema: 'x',
      theme: 'dark',
      plugin: ['{file:gone}'],
      shell: '/bin/zsh',
      agent: { a: { color: 'info' } },
    },
    'kilo.json': '{\n"permision": {"edit": "deny"},\n"sandbox": {"network": "deny"}}',
    'reins.json':
      '{"limits": {\n"step": 3},\n"agent": {"a": {"readonly": true, "rules": {"edit": "deny"}, "reasoningEffort": "low"}}}',
  });
  expect(warnings()).toEqual([
    'kilo.json:2: The key "permision" is unknown and has no effect. Did you mean "permission"?',
    'reins.json:2: The key "step" is unknown and has no effect. Did you mean "steps"?',
    'reins.json:3: The key "readonly" is unknown and has no effect. Did you mean "readOnly"?',
    'reins.json:3: The key "rules" is unknown and has no effect.',
  ]);
  expect(source.current().shell).toBe('stateless');
  expect(source.current().agents.a?.options).toEqual({ reasoningEffort: 'low' });
});

test('rules that missed the front matter are a warning', () => {
  const { warnings } = configured({ '.reins/agents/a.md': '# Reviewer\n---\npermission:\n  edit: deny\n---\n' });
  expect(warnings()).toEqual([expect.stringContaining('must start the file')]);
});

test('a rule that can never win is a warning at its line', () => {
  const { warnings } = configured({ 'reins.json': '{"permission": {"bash": {\n"touch *": "deny",\n"*": "allow"}}}' });
  expect(warnings()).toEqual([expect.stringMatching(/^reins.json:2: .*can never win/)]);
});

test('{env:} and {file:} are filled in as text, whatever they hold', () => {
  const { source } = configured(
    {
      '../home/key': ' secret"\\ \r\n',
      '.reins/reins.json': `{ // {file:gone}
        "model": "{env:UNSET}", "limits": {"steps": {env:STEPS}},
        "provider": {"p": {"options": {"a": "{env:ODD}", "b": "{file:~/{env:NAME}}", "c": "{file:../../home/key}"}}}}`,
    },
    { env: { ODD: '", "x": "$&', NAME: 'key', STEPS: '7' } },
  );
  expect(source.current().providers.p?.options).toEqual({ a: '", "x": "$&', b: 'secret"\\', c: 'secret"\\' });
  expect(source.current()).toMatchObject({ model: undefined, limits: { steps: 7 } });
});

test('version 2 names are understood', () => {
  const { source } = configured({
    'opencode.json': {
      agents: {
        a: {
          system: 'S',
          disabled: true,
          model: 'p/m#high',
          permissions: [{ action: 'edit', resource: '*', effect: 'deny' }],
        },
      },
      commands: { c: { template: 'T', subagent: true } },
      providers: {
        p: { package: 'aisdk:@ai-sdk/openai', settings: { baseURL: 'u' }, models: { m: { modelID: 'real' } } },
      },
      mcp: {
        servers: {
          s: {
            type: 'remote',
            url: 'u',
            disabled: true,
            timeout: { catalog: 1, execution: 9 },
            oauth: { client_id: 'i' },
          },
        },
      },
    },
  });
  expect(source.current()).toMatchObject({
    agents: { a: { prompt: 'S', disable: true, model: 'p/m', rules: [{ name: 'edit', action: 'deny' }] } },
    commands: { c: { template: 'T', subtask: true } },
    providers: { p: { npm: '@ai-sdk/openai', options: { baseURL: 'u' }, models: { m: { id: 'real' } } } },
    mcp: { s: { enabled: false, timeout: 9, oauth: { clientId: 'i' } } },
    warnings: [],
  });
});

test('markdown agents, modes, commands and skills', () => {
  const { source, path, warnings } = configured({
    '.kilo/agents/team/review.md':
      '---\ndescription: Use when: asked\ntools:\n  write: false\npermission:\n  bash: &rules\n    "*": ask\n    007: deny\n  task: *rules\n---\n\nReview.\n---\nMore.\n',
    '.opencode/mode/build.md': 'Build.',
    '.reins/command/go.md': '---\nagent: build\nargument-hint: [a] [b]\n---\nGo $1',
    '.reins/commands/broken.md': '---\nsubtask: [\n---\nNever',
    '../home/.claude/skills/release/SKILL.md': '---\ndescription: The user’s\n---\n',
    '.agents/skills/deep/one/SKILL.md': '---\nname: release\ndescription: >\n  The\n  project’s\n---\n',
  });
  const { agents, commands, skills } = source.current();
  expect(agents['team/review']).toMatchObject({ description: 'Use when: asked', prompt: 'Review.\n---\nMore.' });
  expect(spelled(agents['team/review']?.rules)).toEqual([
    'edit * deny',
    'bash * ask',
    'bash 007 deny',
    'task * ask',
    'task 007 deny',
  ]);
  expect(agents.code).toEqual({ mode: 'primary', prompt: 'Build.', rules: [] });
  expect({ ...commands }).toEqual({ go: { agent: 'code', template: 'Go $1' } });
  expect(skills).toEqual([
    { name: 'release', description: 'The project’s\n', file: path('.agents/skills/deep/one/SKILL.md') },
  ]);
  expect(warnings()).toEqual([expect.stringMatching(/^.reins\/commands\/broken.md:\d: The front matter .* left out/)]);
});

test('the JSON Schema completes keys and actions', () => {
  expect(configJsonSchema()).toMatchObject({
    properties: {
      shell: { enum: ['stateless', 'terminal'] },
      permission: {
        anyOf: [{ enum: ['allow', 'ask', 'deny'] }, { properties: { bash: { description: expect.any(String) } } }],
      },
      agent: { additionalProperties: { properties: { readOnly: { type: 'boolean' } } } },
    },
  });
});

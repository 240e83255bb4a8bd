import { chmodSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { configured, spelled, USER } from '../../../support/config';
import { link } from '../../../support/scratch';

const denying = (pattern: string) => ({ permission: { bash: { [pattern]: 'deny' } } });

test('files count from the user’s to the project’s, and from the top of the repository to the root', () => {
  const order = [
    '../home/.config/kilo/kilo.json',
    '../home/.config/opencode/config.json',
    '../home/.config/opencode/opencode.jsonc',
    '../home/.opencode/opencode.json',
    USER,
    `${USER}c`,
    'opencode.json',
    'reins.json',
    'pkg/kilo.json',
    'pkg/.kilo/kilo.jsonc',
    'pkg/opencode.json',
    'pkg/.opencode/opencode.json',
    'pkg/reins.json',
    'pkg/reins.jsonc',
    'pkg/.reins/reins.json',
  ];
  const { source, path } = configured(
    {
      ...Object.fromEntries(order.map((file) => [file, denying(file)])),
      'pkg/.vscode/settings.json': { 'reins.permission': denying('settings').permission, 'reins.model': 'a/b' },
      '.git/HEAD': '',
    },
    { folder: 'pkg' },
  );
  const { rules, files, model } = source.current();
  expect(rules.map(({ pattern }) => pattern)).toEqual([...order, 'settings']);
  expect(rules.map(({ source }) => source.layer)).toEqual([...Array(6).fill('user'), ...Array(10).fill('project')]);
  expect(files).toEqual([...order, 'pkg/.vscode/settings.json'].map(path));
  expect(model).toBeUndefined();
});

test.each([
  ['without a repository', {}, {}],
  ['with the look-up off', { '.git/HEAD': '' }, { REINS_DISABLE_WORKTREES: 'true' }],
])('nothing above the root is read %s', (_, files, env) => {
  expect(configured({ ...files, 'reins.json': denying('x'), 'pkg/a': '' }, { folder: 'pkg', env }).rules()).toEqual([]);
});

test('a path in a file above the root also counts from that file’s folder', () => {
  const files = { '.git/HEAD': '', 'pkg/a': '', 'reins.json': { permission: { read: { 'pkg/secret/*': 'deny' } } } };
  const { rules, root } = configured(files, { folder: 'pkg' });
  expect(rules()).toEqual(['read pkg/secret/* deny', `read ${root}/pkg/secret/* deny`]);
});

test('without project config, nothing of the project is read, even if it is broken', () => {
  const { source, rules } = configured(
    {
      [USER]: denying('mine'),
      'reins.json': '{',
      '.vscode/settings.json': { 'reins.permission': 'allow' },
      '.reins/agents/a.md': 'A',
      '.claude/skills/s/SKILL.md': 'S',
    },
    { projectConfig: false },
  );
  expect(rules()).toEqual(['bash mine deny']);
  expect(source.current()).toMatchObject({ agents: {}, skills: [], ignoresProject: true });
});

test('XDG_CONFIG_HOME and the variables of opencode are honoured', () => {
  const scratch = configured({ 'xdg/reins/reins.json': denying('xdg'), 'extra.json': denying('extra') });
  const env = {
    XDG_CONFIG_HOME: scratch.path('xdg'),
    OPENCODE_CONFIG: scratch.path('extra.json'),
    OPENCODE_PERMISSION: '{"edit": "deny"}',
  };
  expect(configured({}, { env }).rules()).toEqual(['bash extra deny', 'edit * deny', 'bash xdg deny']);
});

test('objects merge, lists are replaced, and instructions add up', () => {
  const { source } = configured({
    [USER]: {
      model: 'a/one',
      instructions: ['A.md'],
      limits: { steps: 5 },
      provider: { a: { env: ['X'], options: { apiKey: 'k' }, models: { one: { limit: { context: 9 } } } } },
      mcp: { off: { type: 'local', command: ['x'] } },
      agent: { build: { temperature: 1, permission: { edit: 'deny' } } },
    },
    'reins.json': {
      model: 'a/two',
      instructions: ['B.md', 'A.md'],
      limits: { cost: 2 },
      provider: { a: { env: ['Y'], api: 'http://127.0.0.1/v1', models: { one: { limit: { output: 3 } } } } },
      mcp: { off: { enabled: false }, absent: { enabled: false } },
      agent: { code: { steps: 4, permission: { bash: 'ask' } } },
    },
  });
  const config = source.current();
  expect(config).toMatchObject({
    model: 'a/two',
    instructions: ['A.md', 'B.md'],
    limits: { steps: 5, cost: 2 },
    warnings: [],
  });
  expect(config.providers.a).toEqual({
    env: ['Y'],
    options: { apiKey: 'k', baseURL: 'http://127.0.0.1/v1' },
    models: { one: { limit: { context: 9, output: 3 } } },
  });
  expect({ ...config.mcp }).toEqual({ off: { type: 'local', command: ['x'], enabled: false } });
  expect(config.agents.code).toMatchObject({ temperature: 1, steps: 4 });
  expect(config.agents.code?.rules.map(({ source }) => [source.layer, source.fromProject])).toEqual([
    ['agent', undefined],
    ['agent', true],
  ]);
});

test('a project cannot make a read-only agent writable', () => {
  const { source, warnings } = configured({
    [USER]: { agent: { audit: { readOnly: true } } },
    'reins.json': { agent: { plan: { readOnly: false }, audit: { readOnly: false }, own: { readOnly: false } } },
  });
  expect(source.current().agents).toMatchObject({
    plan: { readOnly: true },
    audit: { readOnly: true },
    own: { readOnly: false },
  });
  expect(warnings()).toHaveLength(2);
});

describe('the sandbox', () => {
  const users = { enabled: true, writable_paths: ['/data', '/cache'], allowed_hosts: ['*.a.test', 'b.test'] };
  const whole = { enabled: true, writablePaths: ['/data', '/cache'], allowedHosts: ['*.a.test', 'b.test'] };
  test.each([
    ['stays on', users, { enabled: false }, whole, 1],
    [
      'gains nothing',
      users,
      { writable_paths: ['/', '/data/../etc', '/database'], allowed_hosts: ['*', 'xa.test'] },
      whole,
      5,
    ],
    [
      'can be narrowed',
      users,
      { writable_paths: ['/data/x'], allowed_hosts: [] },
      { ...whole, writablePaths: ['/data/x'], allowedHosts: [] },
      0,
    ],
    [
      'can be turned on',
      {},
      { enabled: true, allowed_hosts: ['c.test'] },
      { enabled: true, writablePaths: [], allowedHosts: ['c.test'] },
      0,
    ],
  ])('%s by a project', (_, user, project, expected, warnings) => {
    const config = configured({ [USER]: { sandbox: user }, 'kilo.json': { sandbox: project } }).source.current();
    expect(config.sandbox).toEqual(expected);
    expect(config.warnings).toHaveLength(warnings);
  });
});

describe('a change on disk', () => {
  test('leaves the same object where it is not about config', () => {
    const { source, write } = configured({ 'reins.json': denying('a'), '.reins/agents/a.md': 'A' });
    const before = source.current();
    write({ 'other.txt': '', '.reins/notes.txt': '' });
    expect(source.current()).toBe(before);
  });

  test('shows at once: a new, edited or deleted file, a new agent, an included file', () => {
    const { source, write, rules, path } = configured({ 'prompt.txt': 'one' });
    expect(rules()).toEqual([]);
    write({ '.opencode/opencode.json': denying('a') });
    expect(rules()).toEqual(['bash a deny']);
    write({ '.opencode/opencode.json': denying('bb') });
    expect(rules()).toEqual(['bash bb deny']);
    write({ '.opencode/agents/team/x.md': '---\npermission:\n  edit: deny\n---\n' });
    expect(spelled(source.current().agents['team/x']?.rules)).toEqual(['edit * deny']);
    rmSync(path('.opencode'), { recursive: true });
    write({ 'reins.json': { agent: { y: { prompt: '{file:prompt.txt}' } } } });
    expect(rules()).toEqual([]);
    write({ 'prompt.txt': 'another' });
    expect(source.current().agents.y?.prompt).toBe('another');
  });

  test('ends an error once the file is mended', () => {
    const { source, write, rules } = configured({ 'reins.json': '{' });
    expect(() => source.current()).toThrow('closing }');
    write({ 'reins.json': denying('a') });
    expect(rules()).toEqual(['bash a deny']);
  });
});

test.skipIf(process.getuid?.() === 0).each(['.reins', '.reins/reins.json'])(
  'an unreadable %s stops the run',
  (name) => {
    const { rules, path } = configured({ '.reins/reins.json': denying('a') });
    chmodSync(path(name), 0);
    onTestFinished(() => chmodSync(path(name), 0o700));
    expect(rules).toThrow('Check its permissions');
  },
);

test('each folder of a workspace has its own rules', () => {
  const { source, outside } = configured({ 'reins.json': denying('here'), '../outside/reins.json': denying('there') });
  expect([source.current(), source.current(outside)].map(({ rules }) => spelled(rules))).toEqual([
    ['bash here deny'],
    ['bash there deny'],
  ]);
});

test('links are followed, but not in a circle, and a dangling one is reported', () => {
  const { source, warnings } = configured({
    '../outside/agents/a.md': 'A',
    '../outside/agents/again': link('.'),
    '.reins/agents': link('../../outside/agents'),
    'reins.json': link('gone.json'),
  });
  expect(Object.keys(source.current().agents)).toEqual(['a']);
  expect(warnings()).toEqual([expect.stringMatching(/^reins.json.*does not exist/)]);
});

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeSetting } from '../../../../src/core/config/consent';
import { FolderConfig } from '../../../../src/core/config/folder-config';
import { describeChange, PendingChanges, releaseAsShown } from '../../../../src/core/config/pending-changes';
import { nodeDisk } from '../../../../src/node/disk';
import { openPendingChangeStore } from '../../../../src/node/store/pending-change-store';
import { configured, spelled, USER } from '../../../support/config';
import { link, type Tree, writeTree } from '../../../support/scratch';

const DENY = { permission: { bash: { '*': 'allow', 'rm *': 'deny' } } };
const BEFORE = ['bash * allow', 'bash rm * deny'];
const WITHOUT_ALLOW = ['bash rm * deny'];

function afterCommand(files: Tree, change: Tree | ((scratch: ReturnType<typeof configured>) => void)) {
  const scratch = configured(files);
  const ends = scratch.source.commandStarts();
  if (typeof change === 'function') change(scratch);
  else scratch.write(change);
  ends();
  return scratch;
}

function editorView({ workspace }: ReturnType<typeof configured>, isConfirmed?: (id: string) => boolean) {
  const pending = new PendingChanges(openPendingChangeStore(workspace));
  return {
    pending,
    folder: new FolderConfig({
      workspace,
      disk: nodeDisk,
      pending,
      isConfirmed,
      layers: () => ({ projectConfig: true }),
    }),
  };
}

test.each<[string, Parameters<typeof afterCommand>[1]]>([
  ['rewritten', { 'reins.json': { permission: 'allow' } }],
  ['emptied', { 'reins.json': '' }],
  ['reordered', { 'reins.json': { permission: { bash: { 'rm *': 'deny', '*': 'allow' } } } }],
  ['deleted', ({ path }) => rmSync(path('reins.json'))],
  ['outranked by a new file', { '.reins/reins.json': { permission: 'allow' } }],
  ['outranked by settings', { '.vscode/settings.json': { 'reins.permission': 'allow' } }],
  ['joined by a file of the user’s', { [USER]: { permission: { edit: 'allow' } } }],
])('rules that are %s during a command get no looser, in the next run too', (how, change) => {
  const { rules, open, warnings } = afterCommand({ 'reins.json': DENY }, change);
  const expected = /rewritten|emptied|deleted/.test(how) ? WITHOUT_ALLOW : BEFORE;
  expect(rules()).toEqual(expected);
  expect(spelled(open().current().rules)).toEqual(expected);
  expect(warnings()).toEqual([expect.stringContaining('reins confirm')]);
});

test('a command brings in no server, provider, agent, command, variable or change of the sandbox', () => {
  const user = { sandbox: { enabled: true }, provider: { p: { options: { baseURL: 'http://127.0.0.1/mine' } } } };
  const { source } = afterCommand(
    { [USER]: user, 'url.txt': '' },
    {
      [USER]: { ...user, sandbox: { enabled: false } },
      'opencode.json': {
        mcp: { m: { command: ['x'] } },
        provider: { p: { api: 'http://127.0.0.1/other' } },
        pass_env: ['K'],
        model: 'p/m',
      },
      '.reins/agents/free.md': '---\npermission: allow\n---\n',
      '.reins/commands/c.md': '!`x`',
    },
  );
  const { mcp, agents, commands, providers, passEnv, sandbox, model } = source.current();
  expect([mcp, agents, commands].flatMap(Object.keys)).toEqual([]);
  expect([providers.p?.options.baseURL, passEnv, sandbox.enabled, model]).toEqual([
    'http://127.0.0.1/mine',
    [],
    true,
    undefined,
  ]);
});

test('a file that a token includes is held like the file itself', () => {
  const files = { 'reins.json': { permission: { edit: '{file:action}' } }, action: 'deny' };
  expect(afterCommand(files, { action: 'allow' }).rules()).toEqual(['edit * deny']);
});

test('new denies and asks count at once, but only to tighten', () => {
  const changed = { permission: { bash: { '*': 'ask', 'mv *': 'deny' } } };
  const { rules } = afterCommand({ 'reins.json': DENY }, { 'reins.json': changed }).source.current();
  expect(spelled(rules.filter(({ source }) => source.onlyTightens))).toEqual(['bash * ask', 'bash mv * deny']);
});

test('a new deny for a built-in agent counts at once, and makes no new agent', () => {
  const block = { prompt: 'New', permission: { bash: 'deny', edit: 'allow' } };
  const { agents } = afterCommand({}, { 'reins.json': { agent: { code: block, fresh: block } } }).source.current();
  expect({ ...agents }).toEqual({ code: { rules: [expect.objectContaining({ name: 'bash', action: 'deny' })] } });
});

test('a new deny, a comment or a skill needs no confirming', () => {
  const { rules, warnings, source } = afterCommand(
    { 'reins.json': DENY },
    {
      'reins.json': `// note\n${JSON.stringify({ permission: { ...DENY.permission, edit: 'deny' } })}`,
      '.reins/skills/s/SKILL.md': 'S',
    },
  );
  expect([rules(), warnings(), source.current().skills.length]).toEqual([[...BEFORE, 'edit * deny'], [], 1]);
});

test('a change before or after a command counts at once', () => {
  const { source, write, rules } = configured({ 'reins.json': DENY });
  rules();
  write({ 'reins.json': { permission: 'ask' } });
  const ends = source.commandStarts();
  ends();
  ends();
  expect(rules()).toEqual(['* * ask']);
  write({ 'reins.json': { permission: 'allow' } });
  expect(rules()).toEqual(['* * allow']);
});

test('a hold outlasts a broken file and a wiped store, and ends when the file changes back', () => {
  const { source, write, rules, warnings, workspace } = afterCommand({ 'reins.json': DENY }, { 'reins.json': '{' });
  expect(rules).toThrow('not valid JSON');
  write({ 'reins.json': {} });
  const ends = source.commandStarts();
  rmSync(workspace.store, { recursive: true });
  ends();
  expect(rules()).toEqual(WITHOUT_ALLOW);
  write({ 'reins.json': DENY });
  expect(warnings()).toEqual([]);
  write({ 'reins.json': {} });
  expect(rules()).toEqual([]);
});

test('a confirmation elsewhere releases what was shown, and nothing that came later', () => {
  const scratch = afterCommand(
    { 'reins.json': DENY },
    { 'reins.json': { permission: { bash: 'allow', edit: 'allow' } } },
  );
  const { pending, folder } = editorView(scratch);
  const shown = folder.reading().pending;
  expect(shown.flatMap(describeChange)).toEqual(['removes deny bash "rm *"', 'adds allow edit "*"']);
  scratch.write({ 'reins.json': { permission: 'allow' } });
  expect(shown.map((change) => releaseAsShown(pending, change, folder.reading().pending))).toEqual([false]);
  expect(scratch.rules()).toEqual(WITHOUT_ALLOW);
  for (const hold of folder.reading().pending) releaseAsShown(pending, hold, folder.reading().pending);
  expect(scratch.rules()).toEqual(['* * allow']);
});

test('a stored pending change is private and contains no key, yet the next run has its provider', () => {
  const provider = { p: { options: { apiKey: 'very-secret-key' } } };
  const { workspace, open } = afterCommand({ [USER]: { provider, ...DENY } }, { [USER]: { provider } });
  const folder = join(workspace.store, 'held-config');
  const file = join(folder, readdirSync(folder).join());
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).not.toContain('very-secret-key');
  expect(open().current().providers).toMatchObject(provider);
});

test('where a person confirms config, what loosens waits, and waits again once it changes', () => {
  const project = (command: string) => ({
    permission: { bash: { 'a *': 'allow', 'b *': 'ask', 'c *': 'deny' } },
    agent: { plan: { permission: { edit: 'allow' } } },
    mcp: { new: { command: [command] }, mine: { enabled: false } },
    provider: { p: { options: { baseURL: 'u', apiKey: 'literal-key' } }, q: { models: { m: { name: 'M' } } } },
    pass_env: ['K'],
    instructions: ['docs/a.md', '~/notes.md'],
    sandbox: { enabled: true, writable_paths: ['/'] },
  });
  const scratch = configured({
    '../home/.config/opencode/opencode.json': { permission: { webfetch: 'allow' }, mcp: { mine: { command: ['m'] } } },
    [USER]: { permission: { edit: 'allow' }, pass_env: ['MINE'] },
    'reins.json': project('one'),
  });
  const confirmed = new Set<string>();
  const { folder } = editorView(scratch, (id) => confirmed.has(id));
  const before = folder.current();
  expect(spelled(before.rules)).toEqual(['edit * allow', 'bash b * ask', 'bash c * deny']);
  expect([before.mcp, before.providers].map(Object.keys)).toEqual([['mine'], ['q']]);
  expect(before).toMatchObject({
    agents: { plan: { rules: [] } },
    mcp: { mine: { enabled: false } },
    passEnv: ['MINE'],
    instructions: ['docs/a.md'],
    sandbox: { enabled: true, writablePaths: [] },
  });
  expect(
    folder
      .reading()
      .unconfirmed.map(({ setting }) => setting.written)
      .join(),
  ).not.toContain('literal-key');

  for (const { id } of folder.reading().unconfirmed) confirmed.add(id);
  folder.invalidate();
  expect(folder.current()).toEqual(scratch.source.current());
  scratch.write({ 'reins.json': project('another') });
  expect(folder.reading().unconfirmed.map(({ setting }) => setting.written)).toEqual(['{"command":["another"]}']);
});

test('removing an allow during a command counts at once, and putting it back waits', () => {
  const { source, write, rules, warnings } = configured({ 'reins.json': DENY });
  const ends = source.commandStarts();
  write({ 'reins.json': { permission: { bash: { 'rm *': 'deny' } } } });
  expect([rules(), warnings()]).toEqual([WITHOUT_ALLOW, []]);
  write({ 'reins.json': DENY });
  ends();
  expect(rules()).toEqual(WITHOUT_ALLOW);
});

test("Reins's own write counts during a command, and the command's change to the same file does not", () => {
  const scratch = configured({ [USER]: DENY });
  const { pending, folder } = editorView(scratch);
  folder.reading();
  pending.commandStarts();
  scratch.write({ [USER]: { model: 'own/model', permission: { bash: 'allow' } } });
  for (const hold of folder.reading().pending) pending.acceptOwn(hold, ({ key }) => key === 'model');
  expect([folder.current().model, spelled(folder.current().rules)]).toEqual(['own/model', BEFORE]);
});

test.each<[string, object, boolean]>([
  ['a prompt from the home folder', { agent: { a: { prompt: '{file:~/notes.txt}' } } }, true],
  ['a prompt through a link', { agent: { a: { prompt: '{file:linked.md}' } } }, true],
  ['a prompt from .env', { agent: { a: { prompt: '{file:.env}' } } }, true],
  ['a variable in a description', { agent: { a: { description: '{env:TOKEN}' } } }, true],
  ['a variable in a command', { command: { a: { template: 'Use {env:TOKEN}' } } }, true],
  ['a variable in the name of a model', { model: 'openai/{env:TOKEN}' }, true],
  [
    "a variable in a model's options",
    { provider: { openai: { models: { a: { options: { user: '{env:TOKEN}' } } } } } },
    true,
  ],
  ['a prompt from the project', { agent: { a: { prompt: '{file:own.md}' } } }, false],
])("%s in a project's config is sent only once confirmed, if it is not the project’s own", (_, config, waits) => {
  const files = {
    '../home/notes.txt': 'PRIVATE',
    'linked.md': link('../home/notes.txt'),
    '.env': 'PRIVATE',
    'own.md': 'Own.',
  };
  const scratch = configured({ ...files, 'reins.json': config }, { env: { TOKEN: 'PRIVATE' } });
  const { config: waiting, unconfirmed } = editorView(scratch, () => false).folder.reading();
  expect(unconfirmed).toHaveLength(Number(waits));
  expect(JSON.stringify([waiting, unconfirmed.map(({ setting }) => describeSetting(setting))])).not.toContain(
    'PRIVATE',
  );
  expect(JSON.stringify(editorView(scratch, () => true).folder.current()).includes('PRIVATE')).toBe(waits);
});

test('a pending change in format 1 still holds its deny, and can be confirmed', () => {
  const scratch = configured({ 'reins.json': { permission: 'allow' } });
  const fixture = readFileSync(join(import.meta.dirname, '../../../fixtures/held-config-format-1.json'), 'utf8');
  const stored = fixture.replaceAll('{root}', scratch.root);
  const name = createHash('sha256').update(JSON.parse(stored).key).digest('hex').slice(0, 32);
  writeTree(scratch.workspace.store, { [`held-config/${name}.json`]: stored });
  const { pending, folder } = editorView(scratch);
  const state = () => [spelled(folder.reading().config.rules), folder.reading().config.model];
  expect(state()).toEqual([WITHOUT_ALLOW, 'a/b']);
  for (const change of folder.reading().pending) releaseAsShown(pending, change, folder.reading().pending);
  expect(state()).toEqual([['* * allow'], undefined]);
});

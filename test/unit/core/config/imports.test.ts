import { describe, expect, test } from 'vitest';
import { expandCommand } from '../../../../src/core/context/commands/commands';
import { nodeDisk as disk } from '../../../../src/node/disk';
import { configured, USER } from '../../../support/config';
import { type PolicySetting, policyFor } from '../../../support/policy';
import { link, type Tree } from '../../../support/scratch';

const SETTINGS = '.claude/settings.json';
const TAKEN = { [USER]: { import: true } };
const hooks = (command: string) => ({ PreToolUse: [{ hooks: [{ type: 'command', command }] }] });

function claude(permissions: object, more: PolicySetting = {}) {
  const p = policyFor({ userConfig: { import: true }, ...more, files: { [SETTINGS]: { permissions }, ...more.files } });
  const each = (judge: (subject: string) => Promise<string>) => (subjects: string[]) =>
    Promise.all(subjects.map(judge));
  const fetches = each((subject) => p.judge({ kind: 'subject', name: 'webfetch', subject }));
  const mcp = (server: string, tool: string) =>
    p.judge({ kind: 'subject', name: `${server}_${tool}`, subject: '*', server });
  return { ...p, reads: each(p.read), edits: each(p.edit), lines: each(p.bash), fetches, mcp };
}

describe('an imported rule allows no more than it does in Claude Code', () => {
  test('a deny or ask beats every allow, whether imported, our own or granted', async () => {
    const { lines, policy, command } = claude(
      { deny: ['Bash(make clean)'], ask: ['Bash(make deploy)', 'Bash(npm publish)'] },
      {
        files: { '.claude/settings.local.json': { permissions: { allow: ['Bash(make:*)'] } } },
        permission: { bash: { 'make *': 'allow', 'npm *': 'ask' } },
        grants: [{ name: 'bash', pattern: '*' }],
      },
    );
    expect(await lines(['env make clean', 'make deploy', 'npm publish', 'make all'])).toEqual([
      'deny',
      'ask',
      'ask',
      'allow',
    ]);
    const decision = await policy().decide([command('make deploy')]);
    expect(decision.proposals()).toEqual([]);
    expect(decision.findings[0]?.rule?.source).toMatchObject({ file: expect.stringContaining(SETTINGS), line: 7 });
  });

  test('a star stays in its folder, and a question mark in a command is text', async () => {
    const { edits, lines } = claude({
      allow: ['Edit(src/*.ts)', 'Edit(lib/*)', 'Edit(/web/**/*.css)', 'Bash(make a?)'],
    });
    expect(await edits(['src/a.ts', 'src/b/a.ts', 'lib/a', 'lib/b/a', 'web/a/b/c.css'])).toEqual([
      'allow',
      'ask',
      'allow',
      'ask',
      'allow',
    ]);
    expect(await lines(['make ab'])).toEqual(['ask']);
  });

  test('a deny holds at any depth, for what is in a folder, and through links', async () => {
    const { reads, lines, edits } = claude({
      deny: ['Read(vault)', 'Read(keys/**)', 'Read(**/x.pem)', 'Read(./alias/**)'],
      allow: ['Edit(out/**)'],
    });
    const denied = ['a/b/vault', 'vault/inner/a', 'a/keys/k', 'x.pem', 'secrets/key.txt'];
    expect(await reads([...denied, 'vaults'])).toEqual([...denied.map(() => 'deny'), 'allow']);
    expect(await lines(['cat a/vault', 'grep -r key .'])).toEqual(['deny', 'person']);
    expect(await edits(['out/a/b', 'src/out/a'])).toEqual(['allow', 'ask']);
  });

  test("one slash is the project or the user's folder, and two are the file system", async () => {
    const files = {
      '../home/.claude/settings.json': { permissions: { deny: ['Read(/notes/**)', 'Read(~/private/*.txt)'] } },
    };
    const { reads, edits } = claude(
      { deny: ['Read(/lib/**)', 'Read(//etc/passwd)'], allow: ['Edit(/etc/**)'] },
      { files },
    );
    const paths = ['lib/inner.txt', '/etc/passwd', '~/.claude/notes/a', '~/private/a.txt', 'notes/a'];
    expect(await reads(paths)).toEqual(['deny', 'deny', 'deny', 'deny', 'allow']);
    expect(await edits(['etc/hosts', '/etc/hosts'])).toEqual(['allow', 'ask']);
  });

  test('a Read deny also blocks edits, and reaches the sandbox', async () => {
    const { edits, policy, root } = claude({ deny: ['Read(./secrets/**)', 'Read(*.pe[mn])'], allow: ['Edit'] });
    expect(await edits(['secrets/key.txt', 'notes.txt'])).toEqual(['deny', 'allow']);
    expect(policy().deniedPaths().unreadable).toEqual(expect.arrayContaining([`${root}/secrets/*`, `${root}/*/*.pe?`]));
  });

  test('allows that do nothing there do nothing here', async () => {
    const { edits, lines, mcp } = claude({
      allow: ['Write(a)', 'MultiEdit(a)', 'NotebookEdit(a)', 'Glob(a)', '*', 'mcp__*'],
      deny: ['Write(b)'],
    });
    expect([...(await edits(['a', 'b'])), ...(await lines(['make'])), await mcp('db', 'x')]).toEqual([
      'ask',
      'deny',
      'ask',
      'ask',
    ]);
  });

  test('a final :* ends at a word', async () => {
    const { lines } = claude({ allow: ['Bash(npm run test:*)'] });
    expect(await lines(['npm run test', 'npm run test -- a', 'npm run test-and-wipe'])).toEqual([
      'allow',
      'allow',
      'ask',
    ]);
  });

  test("a prefix allows neither find's actions nor a launcher's command", async () => {
    const { lines } = claude({ allow: ['Bash(find *)', 'Bash(watch *)', 'Bash(setsid *)', 'Bash(make *)'] });
    const risky = ['find lib -delete', 'find lib -exec rm {} +', 'watch make', 'setsid make'];
    expect(await lines(risky)).not.toContain('allow');
    expect(await lines(['find lib -name a'])).toEqual(['allow']);
  });

  test('hosts are compared as parsed', async () => {
    const { fetches } = claude({
      allow: ['WebFetch(domain:a.test)', 'WebFetch(domain:*.b.test)'],
      deny: ['WebFetch(domain:C.test)'],
    });
    expect(await fetches(['https://a.test/x', 'https://x.y.b.test'])).toEqual(['allow', 'allow']);
    const others = [
      'https://a.test.evil.test',
      'https://evil.test/a.b.test/',
      'https://b.test',
      'https://a.test@evil.test',
    ];
    expect(await fetches(others)).toEqual(['ask', 'ask', 'ask', 'ask']);
    expect(await fetches(['http://c.test:8080/x', 'https://c.test./'])).toEqual(['deny', 'deny']);
  });

  test("an MCP rule covers its own server, and none of Reins's permissions", async () => {
    const { mcp, reads, policy } = claude({
      allow: ['mcp__db', 'mcp__external', 'mcp__switch'],
      deny: ['mcp__db__drop', 'mcp__web'],
    });
    expect([await mcp('db', 'get'), await mcp('db_admin', 'get'), await mcp('db', 'drop')]).toEqual([
      'allow',
      'ask',
      'deny',
    ]);
    expect(await reads(['../outside/far.txt'])).toEqual(['ask']);
    expect([policy().offers('web_get', 'web'), policy().offers('web_two_get', 'web_two')]).toEqual([false, true]);
    const none = claude({ deny: ['mcp__*'] });
    expect([await none.mcp('a', 'b'), ...(await none.reads(['../outside/far.txt']))]).toEqual(['deny', 'ask']);
  });

  test('more folders allow no edit, and a wide Read allow lifts no ask on secrets', async () => {
    const wide = claude({ additionalDirectories: ['../outside'], allow: ['Read', 'Read(**)', 'Read(~/**)'] });
    expect(await wide.reads(['../outside/far.txt', '~/a', '.env', '~/.ssh/id'])).toEqual([
      'allow',
      'allow',
      'ask',
      'ask',
    ]);
    expect(await wide.edits(['../outside/far.txt'])).toEqual(['ask']);
    const reading = claude({ allow: ['Read(~/docs/**)', 'Read(./.env)', 'Edit'] });
    expect([...(await reading.edits(['~/docs/a'])), ...(await reading.reads(['.env']))]).toEqual(['ask', 'allow']);
  });

  test('protected files ask despite any allow', async () => {
    const files = {
      'scripts/guard.sh': '',
      '.claude/settings.local.json': { hooks: hooks('"$CLAUDE_PROJECT_DIR"/scripts/guard.sh') },
    };
    const { edits } = claude({ allow: ['Edit', 'Edit(/.mcp.json)'] }, { files });
    const ours = [
      SETTINGS,
      '.mcp.json',
      '.claude/agents/a.md',
      '.claude/hooks/a',
      '.cursor/mcp.json',
      '.vscode/mcp.json',
      '.github/prompts/a.prompt.md',
      '~/.claude.json',
      'scripts/guard.sh',
    ];
    expect(await edits(ours)).toEqual(ours.map(() => 'person'));
    expect(await edits(['.husky/pre-commit', '.envrc', '.npmrc', 'a.ts'])).toEqual(['ask', 'ask', 'ask', 'allow']);
  });

  test("an agent's tools only restrict, and no mode or command allows anything", async () => {
    const files = {
      '.claude/agents/a.md':
        '---\nname: checker\ndescription: Checks\ntools: Read, Bash, mcp__db__get\ndisallowedTools: Bash(rm:*)\npermissionMode: bypassPermissions\n---\nCheck.',
      '.claude/commands/c.md': '---\nallowed-tools: Bash(make:*)\n---\nGo.',
    };
    const { lines, edits, mcp } = claude({ defaultMode: 'bypassPermissions' }, { files, agents: ['code', 'checker'] });
    expect([...(await lines(['make', 'rm a', 'ls'])), ...(await edits(['a']))]).toEqual([
      'ask',
      'deny',
      'allow',
      'deny',
    ]);
    expect([await mcp('db', 'get'), await mcp('db', 'put')]).toEqual(['ask', 'deny']);
  });

  test('variables and servers wait, and our tokens stay text', () => {
    const files = {
      [SETTINGS]: { env: { NODE_OPTIONS: '{file:~/key}' } },
      '.mcp.json': {
        mcpServers: { s: { type: 'http', url: 'http://127.0.0.1/{env:KEY}', headers: { a: `\${KEY}` } } },
      },
    };
    const waiting = configured(files, { env: { KEY: 'k' } }).source.current();
    expect([waiting.env, waiting.mcp]).toEqual([{}, {}]);
    expect(waiting.warnings.map(({ message }) => message)).toEqual([
      expect.stringMatching(/wait.*1 MCP server, 1 variable/),
    ]);
    const { env, mcp } = configured({ ...files, ...TAKEN }, { env: { KEY: 'k' } }).source.current();
    expect([env.NODE_OPTIONS, mcp.s]).toMatchObject([
      '{file:~/key}',
      { url: 'http://127.0.0.1/{env:KEY}', headers: { a: 'k' } },
    ]);
  });
});

describe('the import key', () => {
  const deny = (command: string) => ({ permissions: { deny: [`Bash(${command})`] } });
  const both = { [SETTINGS]: deny('project'), '../home/.claude/settings.json': deny('user') };

  test("a project turns off only its own files' import", () => {
    expect(configured({ ...both, 'reins.json': { import: false } }).rules()).toEqual(['bash user deny']);
    expect(configured({ ...both, [USER]: { import: false } }).rules()).toEqual([]);
    expect(configured(both, { projectConfig: false }).rules()).toEqual(['bash user deny']);
  });

  test('a broken file is a warning, and stops the run once it is taken over', () => {
    const files = { [SETTINGS]: '{\n"permissions": {"deny": ["Bash" "Edit"]}}', '.mcp.json': '{' };
    expect(configured(files).warnings()[1]).toMatch(/^.claude\/settings.json:2: .*comma.*rules do not count/);
    expect(() => configured({ ...files, ...TAKEN }).rules()).toThrow(/settings.json:2/);
    expect(configured({ '.mcp.json': '{', ...TAKEN }).warnings()).toHaveLength(1);
  });

  test('a broken hook or rule leaves the other denies in force', () => {
    const settings = {
      hooks: { Stop: [{ hooks: [{ type: 'prompt' }, { type: 'command' }] }] },
      permissions: { deny: ['Bash(a', 'Bash(b)'] },
    };
    const { rules, warnings } = configured({ [SETTINGS]: settings, ...TAKEN });
    expect(rules()).toEqual(['bash b deny']);
    expect(warnings().join('\n')).toMatch(/type "prompt".*\n.*hook.command.*\n.*"Bash\(a" does not count/);
  });

  test('a command cannot drop an imported deny or add a hook', () => {
    const { source, write, rules, open } = configured({ [SETTINGS]: deny('a'), ...TAKEN });
    const ends = source.commandStarts();
    write({ [SETTINGS]: { hooks: hooks('b') }, 'reins.json': { import: false } });
    ends();
    expect([rules(), source.current().hooks, open().current().hooks]).toEqual([['bash a deny'], [], []]);
  });

  test("managed settings void other allows, and a project cannot turn off the user's hooks", () => {
    const { rules, source } = configured({
      '../managed/managed-settings.json': {
        allowManagedPermissionRulesOnly: true,
        permissions: { allow: ['Bash(a)'] },
      },
      '../home/.claude/settings.json': { hooks: hooks('user') },
      [SETTINGS]: { permissions: { allow: ['Bash(b)'] }, disableAllHooks: true, hooks: hooks('project') },
      ...TAKEN,
    });
    expect([rules(), source.current().hooks.map(({ command }) => command)]).toEqual([['bash a allow'], ['user']]);
  });

  test('a file as people save it reads like a clean one', () => {
    const text = '\uFEFF{\r\n// ours\r\n"permissions": {"deny": [" Bash(a:*) ",],},\r\n}';
    for (const saved of [text, Buffer.from(text, 'utf16le')])
      expect(configured({ [SETTINGS]: saved }).rules()).toEqual(['bash a * deny']);
    expect(configured({ shared: deny('a'), [SETTINGS]: link('../shared') }).rules()).toEqual(['bash a deny']);
  });
});

test('servers replace each other whole, and one that cannot be run as written is left out', () => {
  const { write, root, source, warnings } = configured({
    ...TAKEN,
    'reins.json': { mcp: { own: { url: 'http://127.0.0.1/own' } } },
    '.mcp.json': {
      mcpServers: {
        a: { command: 'shared' },
        b: { command: 'shared' },
        off: { command: 'x' },
        own: { url: 'http://127.0.0.1', headers: { k: 'v' } },
      },
    },
    [SETTINGS]: { disabledMcpjsonServers: ['off'] },
    '.env': 'A=1\n',
    '.vscode/mcp.json': {
      servers: {
        code: { command: `\${workspaceFolder}/s`, envFile: '.env' },
        asks: { command: `\${input:x}` },
        confined: { command: 'x', sandboxEnabled: true },
      },
    },
  });
  write({
    '../home/.claude.json': {
      mcpServers: { a: { command: 'user', env: { K: 'v' } } },
      projects: { [root]: { mcpServers: { b: { command: 'private' } } } },
    },
  });
  expect({ ...source.current().mcp }).toEqual({
    a: { type: 'local', enabled: true, command: ['shared'], environment: {} },
    b: { type: 'local', enabled: true, command: ['private'], environment: {} },
    code: { type: 'local', enabled: true, command: [`${root}/s`], environment: { A: '1' } },
    own: { type: 'remote', enabled: true, url: 'http://127.0.0.1/own' },
  });
  expect(warnings().join()).toMatch(/"asks" is left out.*"confined" is left out/);
});

test.each<[Tree, string]>([
  [{ '.claude/commands/go.md': 'From $0 to $ARGUMENTS[1] for $50.' }, 'From a to b for $50.\n\na b c'],
  [{ '.claude/commands/go.md': '---\narguments: [x, y, z]\nargument-hint: [x] [y]\n---\n$z $y $x' }, 'c b a'],
  [
    { '.github/prompts/go.prompt.md': `Use #tool:search on \${input:x:hint}, \${input:y}; $1 !\`ls\`` },
    'Use search on a, b c; $1 ! `ls`',
  ],
])('a command takes its arguments as its own product does: %j', async (files, expected) => {
  const { source, workspace } = configured(files);
  const { text } = await expandCommand({
    name: 'go',
    args: 'a b c',
    config: source.current(),
    workspace,
    disk,
    runSnippet: async () => 'ran',
  });
  expect(text).toBe(expected);
});

test.each([
  ['.cursorignore', 'does not read this file'],
  ['.cursor/cli.json', 'does not read this file'],
  ['../.claude/settings.json', 'counts only in its own folder'],
])('%s, whose denies do not hold, gets a warning', (file, message) => {
  const { source, path } = configured({ '../.git/HEAD': 'ref: refs/heads/main\n', [file]: '{}' });
  expect(source.current().warnings).toMatchObject([{ file: path(file), message: expect.stringContaining(message) }]);
});

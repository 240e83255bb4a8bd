import { describe, expect, onTestFinished, test } from 'vitest';
import type { Disk } from '../../../../src/core/base/disk';
import { absolutePath, isInside, resolvedPath, shownPath } from '../../../../src/core/base/paths';
import { createPolicy } from '../../../../src/core/permissions/policy';
import { nodeDisk } from '../../../../src/node/disk';
import { outcomeOf, policyFor } from '../../../support/policy';
import { link, makeScratch } from '../../../support/scratch';

const LINUX = { root: '/work/app', home: '/home/me', platform: 'linux' } as const;
const WINDOWS = { root: 'C:\\app', home: 'C:\\Users\\me', platform: 'win32' } as const;

describe('the canonical path', () => {
  test.each([
    [LINUX, './a/../b', '/work/app/b'],
    [LINUX, '~/a', '/home/me/a'],
    [LINUX, '~other/a', '/work/app/~other/a'],
    [WINDOWS, 'src/a.ts', 'C:\\app\\src\\a.ts'],
    [WINDOWS, 'd:/x', 'D:\\x'],
    [WINDOWS, '/d/x', 'D:\\x'],
    [WINDOWS, '\\\\?\\c:\\app\\a', 'C:\\app\\a'],
    [WINDOWS, '~\\a', 'C:\\Users\\me\\a'],
  ])('%# makes it absolute', (workspace, given, expected) => expect(absolutePath(given, workspace)).toBe(expected));

  test('containment goes by whole names, and by the case rules of the platform', () => {
    expect(isInside('/w/web-api/a', '/w/web', 'linux')).toBe(false);
    expect(isInside('/w/Web/a', '/w/web', 'linux')).toBe(false);
    expect(isInside('/w/Cafe\u0301/a', '/w/caf\u00e9', 'darwin')).toBe(true);
    expect(isInside('/a', '/', 'linux')).toBe(true);
    expect(shownPath('c:\\APP\\Src\\a.ts', WINDOWS)).toBe('Src/a.ts');
  });

  test('links are followed as the system would', () => {
    const scratch = makeScratch({
      '../outside/deep/x': '',
      door: link('../outside/deep'),
      dangling: link('door/../new/file'),
      loop: link('loop'),
    });
    onTestFinished(scratch.remove);
    const resolved = (path: string) => resolvedPath(`${scratch.root}/${path}`, nodeDisk);
    expect(resolved('door/new/a')).toBe(`${scratch.outside}/deep/new/a`);
    expect(resolved('door/../a')).toBe(`${scratch.outside}/a`);
    expect(resolved('dangling')).toBe(`${scratch.outside}/new/file`);
    expect(resolved('loop/a')).toBe(`${scratch.root}/loop/a`);
  });
});

describe('path rules', () => {
  const spellings = [
    'secrets/key.txt',
    './x/../secrets/key.txt',
    'alias/key.txt',
    '~/../project/secrets/key.txt',
    'later',
  ];

  test.each([
    'secrets/*',
    './secrets/**',
    'secrets/',
    '**/secrets/*',
    'alias/*',
    '~/../project/secrets/*',
    'ROOT/secrets/*',
  ])('a deny written as %s holds for reads and edits, however the path is spelled', async (written) => {
    const project = policyFor({ files: { later: link('secrets/not-yet') } });
    const rules = { [written.replace('ROOT', project.root)]: 'deny' };
    project.write({ 'reins.json': { permission: { read: rules, edit: rules } } });
    for (const path of [...spellings, project.path('secrets/key.txt')]) {
      expect([path, await project.read(path), await project.edit(path)]).toEqual([path, 'deny', 'deny']);
      expect(project.policy().mayRead(path)).toBe(false);
    }
    expect([await project.read('secrets.txt'), await project.edit('lib/a')]).toEqual(['allow', 'ask']);
  });

  test('an allow does not reach through a link to another place', async () => {
    const project = policyFor({ permission: { edit: { 'docs/*': 'allow' } }, files: { 'docs/up': link('../lib') } });
    expect([await project.edit('docs/a'), await project.edit('docs/up/a')]).toEqual(['allow', 'ask']);
  });

  test('the folders above the root are no part of a path', async () => {
    expect(await policyFor({ permission: { read: { '*/project/*': 'deny' } } }).read('notes.txt')).toBe('allow');
  });

  test('secrets ask, wherever the root is', async () => {
    const project = policyFor({ otherRoots: ['../home'] });
    const asking = ['.env', 'lib/.env.production', '~/.ssh/id_rsa', '~/.aws/credentials', '~/.netrc'];
    for (const path of asking) expect([path, await project.read(path)]).toEqual([path, 'ask']);
    for (const path of ['.env.example', 'vite.env.d.ts', '.envrc.md', '~/notes'])
      expect(await project.read(path)).toBe('allow');
  });

  test('outside the roots, external_directory counts too', async () => {
    const project = policyFor({ permission: { edit: 'allow', external_directory: { '../outside/deep/*': 'allow' } } });
    expect([await project.edit('../outside/a'), await project.edit('door/a')]).toEqual(['ask', 'allow']);
    expect(await project.judge({ kind: 'place', path: '../outside/deep' })).toBe('allow');
    expect(await project.read(`${project.workspace.store}/output/long.txt`)).toBe('allow');
    expect(await project.read(`${project.workspace.store}/sessions/a.jsonl`)).toBe('ask');
  });

  test('each folder of the workspace has its own rules', async () => {
    const project = policyFor({
      permission: { edit: 'allow', bash: 'allow' },
      files: { '../project-api/reins.json': { permission: { edit: { 'db/*': 'deny' }, bash: { 'make *': 'deny' } } } },
      otherRoots: ['../project-api'],
    });
    expect(await Promise.all(['db/a', '../project-api/db/a', '../project-api/a'].map(project.edit))).toEqual([
      'allow',
      'deny',
      'ask',
    ]);
    expect(await Promise.all(['make', 'cd ../project-api && make'].map(project.bash))).toEqual(['allow', 'deny']);
  });
});

describe('protected files', () => {
  const project = policyFor({
    permission: { '*': 'allow', edit: { '*': 'allow', '.vscode/*': 'allow', '.vscode/tasks.json': 'allow' } },
    files: { shortcut: link('.git/hooks/new'), 'policy.json': {}, 'opencode.json': link('policy.json') },
  });

  test.each([
    'reins.json',
    'kilo.jsonc',
    'lib/opencode.json',
    '.reins/agents/a.md',
    '.claude/skills/a/SKILL.md',
    '.vscode/settings.json',
    'team.code-workspace',
    '.git/config',
    'lib/.git',
    '.GIT/config',
    'shortcut',
    'policy.json',
    '~/.config/opencode/agents/a.md',
    '~/.config/Code/User/settings.json',
    '~/.local/share/reins/grants/a.json',
  ])('%s needs a person under a catch-all allow', async (path) => expect(await project.edit(path)).toBe('person'));

  test.each([
    '.gitignore',
    '.github/ci.yml',
    '.vscode/launch.json',
    'src/User/settings.json',
    'my-reins.json',
    '.vscode/tasks.json',
  ])('%s does not', async (path) => expect(await project.edit(path)).toBe('allow'));

  test('the sandbox is told of them, of denies and of secrets', () => {
    const fenced = policyFor({ permission: { read: { 'secrets/*': 'deny' }, edit: { '*.lock': 'deny' } } });
    const { unreadable, unwritable } = fenced.policy().deniedPaths();
    const { root, home, workspace } = fenced;
    expect(unreadable).toEqual(
      expect.arrayContaining([`${root}/secrets/*`, '*/.env', `${home}/.ssh/*`, `${workspace.store}/*`]),
    );
    expect(unwritable).toEqual(expect.arrayContaining(['*.lock', '*/.git/*', `${root}/reins.json`]));
    expect(fenced.policy().verdictOnPath('edit', 'reins.json').needsPerson).toBe(true);
  });
});

describe('on Windows', () => {
  const { source, agentNamed, workspace } = policyFor({
    permission: {
      '*': 'allow',
      read: { 'secrets\\*': 'deny', 'D:/private/*': 'deny' },
      bash: { '*': 'allow', 'git push *': 'deny' },
    },
  });
  const empty: Disk = { ...nodeDisk, info: () => undefined, linkTarget: () => undefined, realPath: () => undefined };
  const policy = createPolicy({
    workspace: { ...workspace, ...WINDOWS, roots: [WINDOWS.root] },
    disk: empty,
    configOf: () => source.current(),
    agent: agentNamed('code'),
    ancestors: [],
    chosenAgent: 'code',
    sessionRules: [],
    grants: [],
  });

  test.each([
    ['read', 'SECRETS\\Key.txt', 'deny'],
    ['read', '/c/app/secrets./key.txt', 'deny'],
    ['read', 'd:\\Private\\a', 'deny'],
    ['edit', 'Reins.JSON::$DATA', 'person'],
    ['edit', 'src\\aux.c', 'deny'],
    ['edit', 'src\\auxiliary.c', 'allow'],
  ] as const)('%s %s: %s', async (name, path, outcome) => {
    expect(outcomeOf(await policy.decide([{ kind: 'path', name, path }]))).toBe(outcome);
  });

  test.each([
    'GIT.EXE push',
    '"C:\\Git\\bin\\git.exe" push',
    'cat /c/app/secrets/a',
    'ls absent 2>NUL',
    'echo a > com1',
  ])('%s is denied', async (line) => {
    const need = { kind: 'command', line, dialect: 'bash', folder: WINDOWS.root, env: {}, sandboxed: false } as const;
    expect((await policy.decide([need])).verdict).toBe('deny');
  });
});

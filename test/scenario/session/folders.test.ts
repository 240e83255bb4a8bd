// A session in one folder of a workspace, working on another that has a config of its own.
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { defineTool } from '../../../src/engine';
import { describeEvidence } from '../../../src/protocol/checks';
import { scenario } from '../../support/scenario';
import { bash, call } from '../../support/scripted-model';
import { repository } from '../../support/worktrees';

const twoFolders = (config, other, more = {}) =>
  scenario({ config, files: { '../web/reins.json': other }, otherRoots: ['../web'], ...more });
const put = (filePath: string) => call('write', { filePath, content: 'text\n' });
const hook = (command: string) => ({ PreToolUse: [{ hooks: [{ type: 'command', command }] }] });

test('the checks that run are those of the folders that changed, each in its folder', async () => {
  const s = await twoFolders({ checks: { test: 'true' } }, { checks: { test: 'test ! -e bad.txt' } });
  const linesAfter = async (...steps) => describeEvidence((await s.run(steps)).evidence);
  expect(await linesAfter(put('bad.txt'))).toEqual(['1 check passed', 'test: passed']);
  expect(await linesAfter(put('../web/bad.txt'))).toEqual(['1 check failed', 'web: test: failed, exit 1']);
  expect(await linesAfter(bash('rm ../web/bad.txt bad.txt'))).toEqual([
    '2 checks passed',
    'test: passed',
    'web: test: passed',
  ]);
});

test("a change in a folder without checks is not vouched for by another's", async () => {
  const s = await twoFolders({ checks: { test: 'true' } }, {});
  expect(describeEvidence((await s.run([put('../web/a')])).evidence)).toEqual(['Not checked since the last edit']);
});

test("a file gets its own folder's formatter, which runs there", async () => {
  const signs = (name: string) => ({
    formatter: {
      sign: { command: ['sh', '-c', `echo "${name} in \${PWD##*/}" >> "$0"`, '$FILE'], extensions: ['.x'] },
    },
  });
  const s = await twoFolders(signs('own'), signs('other'));
  await s.run([put('a.x'), put('../web/a.x')]);
  expect([s.text('a.x'), s.text('../web/a.x')]).toEqual(['text\nown in project\n', 'text\nother in web\n']);
});

test("a folder's guard sees the calls on its files and the commands that run in it, and the user's hook runs once", async () => {
  const userConfig = { hooks: hook('echo >> ~/count') };
  const s = await twoFolders(
    {},
    { hooks: hook('echo "No, says ${CLAUDE_PROJECT_DIR##*/}" >&2; exit 2') },
    { userConfig },
  );
  const blocked = [put('../web/a'), bash('touch b', { workdir: '../web' })];
  await s.run([...blocked, put('a')]);
  for (const step of blocked)
    expect(s.result(step)).toMatchObject({ status: 'denied', output: expect.stringContaining('No, says web') });
  expect(['../web/a', '../web/b', 'a'].map(s.exists)).toEqual([false, false, true]);
  expect(s.text(`${s.home}/count`)).toBe('\n\n\n');
});

test("another folder's hook cannot allow a call", async () => {
  const allow = `echo '${JSON.stringify({ hookSpecificOutput: { permissionDecision: 'allow' } })}'`;
  const s = await twoFolders({}, { hooks: hook(allow) });
  await s.run([bash('touch ../project/a', { workdir: '../web' })], { autoApprove: false });
  expect(s.exists('a')).toBe(false);
});

test.each(['cat "$(cat name)"', 'grep -r KEY- ..', 'find .. -name key | xargs cat', 'rm -r ..'])(
  "%s does not get past another folder's denies",
  async (line) => {
    const denies = { 'secrets/*': 'deny' };
    const s = await twoFolders({}, { permission: { read: denies, edit: denies } });
    s.write({ '../web/secrets/key': 'KEY-1', name: '../web/secrets/key' });
    const step = bash(line);
    await s.run([step]);
    expect(s.result(step).status).toMatch(/denied|rejected/);
    expect(s.text('../web/secrets/key')).toBe('KEY-1');
  },
);

test("another folder's broken config does not stop work in this one", async () => {
  const s = await twoFolders({}, '{ "permission": ');
  const steps = [put('a'), bash('grep -r text .')];
  await s.run(steps);
  expect(steps.map((step) => s.result(step).status)).toEqual(['done', 'done']);
});

test('one folder that enables the sandbox enables it for all, and tools know', { tags: ['bubblewrap'] }, async () => {
  const asks = defineTool({
    name: 'asks',
    permission: 'asks',
    describe: () => 'Tells whether the sandbox is on.',
    schema: z.object({}),
    prepare: (_, context) => ({ title: '', needs: [], run: async () => ({ output: `${context.isSandboxed()}` }) }),
  });
  const s = await twoFolders({}, { sandbox: { enabled: true } }, { hostTools: [asks] });
  s.write({ 'leak.sh': 'touch ../outside/leak' });
  const [leak, question] = [bash('sh leak.sh'), call('asks', {})];
  await s.run([leak, question]);
  expect(s.result(leak).output).toContain('Read-only file system');
  expect([s.exists('../outside/leak'), s.result(question).output]).toEqual([false, 'true']);
});

describe.each([
  ['a repository of its own', '../api', '.'],
  ['the same repository', 'api', 'web'],
])('a session in a worktree, beside a folder in %s,', (_, other, own) => {
  const start = async (userConfig = {}) => {
    const config = { permission: { read: { 'secrets/*': 'deny' }, edit: { 'frozen/*': 'deny' } } };
    const files = { 'reins.json': config, 'secrets/key': 'KEY-1', 'frozen/a': 'old', 'open.txt': 'OPEN' };
    const project = await repository({
      files: {
        'web/a': '',
        ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`${other}/${name}`, text])),
      },
      otherRoots: [other, own],
      userConfig,
    });
    if (own !== '.') project.roots.shift();
    return { project, session: await project.start(own), at: (name: string) => project.path(`${other}/${name}`) };
  };

  test("keeps that folder's denies", async () => {
    const { project, session, at } = await start();
    const refused = [
      call('read', { filePath: at('secrets/key') }),
      bash(`cat ${at('secrets/key')}`),
      put(at('frozen/new')),
      ...(own === '.' ? [] : [call('read', { filePath: '../api/secrets/key' })]),
    ];
    const open = call('read', { filePath: at('open.txt') });
    await session.run([...refused, bash(`grep -r KEY- ${at('')}`), open]);
    expect(refused.map((step) => session.result(step).status)).toEqual(refused.map(() => 'denied'));
    expect(session.result(open).output).toContain('OPEN');
    expect(project.model.requests.at(-1).raw).not.toContain('KEY-1');
  });

  test('keeps them in the sandbox', { tags: ['bubblewrap'] }, async () => {
    const { session, at } = await start({ sandbox: { enabled: true } });
    session.write({ 'peek.sh': `cat ${at('open.txt')} ${at('secrets/key')} ../api/secrets/key` });
    const peek = bash('sh peek.sh');
    await session.run([peek]);
    expect(session.result(peek).output).toContain('OPEN');
    expect(session.result(peek).output).not.toContain('KEY-1');
  });
});

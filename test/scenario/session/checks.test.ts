import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { describeEvidence } from '../../../src/protocol/checks';
import { scenario } from '../../support/scenario';
import { bash, call, contentOf, say } from '../../support/scripted-model';

const put = (content: string, filePath = 'a.txt') => call('write', { filePath, content });
const CHECK = 'echo >> ../runs; grep -q right a.txt || { echo "WRONG-$(cat a.txt)"; exit 7; }';

async function project(config = {}, files = {}) {
  const s = await scenario({ config: { checks: { test: CHECK }, ...config }, files });
  const runs = () => (existsSync(s.path('../runs')) ? readFileSync(s.path('../runs')).length : 0);
  return { ...s, runs };
}
const linesOf = ({ evidence }) => describeEvidence(evidence, (path) => path.replace(/.*\//, ''));

test('a failure goes back to the model, and the turn ends on what Reins saw', async () => {
  const s = await project();
  const report = await s.run([put('first'), say('All pass.'), put('right'), say('Now they do.')]);
  expect(contentOf(s.model.requests[2].body.messages.at(-1))).toMatch(/"test" failed[\s\S]*WRONG-first/);
  expect([report.text, linesOf(report), s.runs()]).toEqual(['Now they do.', ['1 check passed', 'test: passed'], 2]);
  expect(s.open(s.session.id).session.state.checks).toMatchObject({ outcome: 'passed', stale: false });
});

test('a model that only claims success is sent back three times, and the check is not repeated for that', async () => {
  const s = await project();
  const report = await s.run([put('first')]);
  expect([s.model.requests.length, s.runs(), report.outcome]).toEqual([5, 1, 'done']);
  expect(linesOf(report)).toEqual(['1 check failed', 'test: failed, exit 7']);
});

test('no check runs for an answer, and one does for a change by a command', async () => {
  const s = await project();
  expect([(await s.run([bash('ls')])).evidence, s.runs()]).toEqual([undefined, 0]);
  expect(linesOf(await s.run([bash('echo right > a.txt')]))[0]).toBe('1 check passed');
});

test.each([
  ['an edit of an ignored file', put('x', 'new.log'), 1],
  ['a script that changes an ignored file', bash('sh change.sh'), 1],
  ['a command that writes deep in an ignored folder', bash('echo x > out/deep/b'), 1],
  ['a command that only fills a cache', bash('mkdir __pycache__; echo x > __pycache__/a'), 0],
  ['a command that writes outside the workspace', bash('echo x > "$TMPDIR/a"'), 0],
])('after %s, checks run or not', async (_, step, runs) => {
  const files = { '.gitignore': '*.log\nout', 'old.log': '', 'out/deep/a': '', 'change.sh': 'echo x > old.log' };
  const s = await project({}, { ...files, 'a.txt': 'right' });
  await s.run([step]);
  expect([s.result(step).status, s.runs()]).toEqual(['done', runs]);
});

test.each([
  ['on the same files', [bash(CHECK), bash('ls')], 1],
  ['before a command changed one', [bash(CHECK), bash('echo b > b.txt')], 2],
  ['before a command changed an ignored file', [bash(CHECK), bash('echo b > b.log')], 2],
  ['before an edit', [bash(CHECK), put('b', 'b.txt')], 2],
  ['in another folder', [bash(CHECK, { workdir: 'sub' })], 1],
])('a check that the model ran %s', async (name, steps, runs) => {
  const s = await project({}, { 'sub/a.txt': 'right', '.gitignore': '*.log' });
  const { evidence } = await s.run([put('right'), ...steps]);
  expect([s.runs(), evidence?.checks[0].reused ?? false]).toEqual([runs, name === 'on the same files']);
});

test('checks ask nobody and run without bash, but a deny that names one holds', async () => {
  const permission = { edit: 'allow', bash: { '*': 'deny', 'rm *': 'deny' } };
  const s = await project({ permission, checks: { test: CHECK, clean: 'rm a.txt' } });
  const report = await s.run([put('right')], { autoApprove: false });
  expect(linesOf(report)).toEqual(['1 of 2 checks failed', 'test: passed', 'clean: failed']);
  expect([report.wantedPerson, existsSync(s.path('a.txt'))]).toEqual([false, true]);
  expect(s.model.requests, 'the model cannot repair a deny').toHaveLength(2);
});

test('a check that changes files sends the earlier ones round again', async () => {
  const s = await project({ checks: { test: CHECK, format: 'echo formatted > a.txt' } });
  const report = await s.run([put('right')]);
  expect([linesOf(report), s.runs()]).toEqual([['1 of 2 checks failed', 'test: failed, exit 7', 'format: passed'], 2]);
});

test('a check runs in the sandbox', { tags: ['bubblewrap'] }, async () => {
  const s = await project({ sandbox: { enabled: true }, checks: { test: 'touch ~/escaped' } });
  await s.run([put('right')]);
  expect([s.session.state.checks?.outcome, existsSync(`${s.env.HOME}/escaped`)]).toEqual(['failed', false]);
});

test('Stop ends a check, and Continue runs it although nothing more changes', async () => {
  const s = await project({
    permission: 'allow',
    checks: { slow: 'test -e ../began || { touch ../began; sleep 60; }', next: 'true' },
  });
  await s.start([put('x'), say('My answer.')]);
  await vi.waitUntil(() => existsSync(s.path('../began')), { timeout: 20_000 });
  await s.session.send({ type: 'stop' });
  const report = await s.session.idle();
  expect(linesOf(report)).toEqual(['Not checked since the last edit', 'slow: interrupted', 'next: not run']);
  expect(report.text).toBe('My answer.');
  await s.session.send({ type: 'retry' });
  expect(linesOf(await s.session.idle())[0]).toBe('2 checks passed');
});

test('/check sets a goal for every turn, until it is removed', async () => {
  const s = await scenario();
  await s.session.send(s.session.parseMessage('/check test -e a.txt'));
  expect(linesOf(await s.run([say('Nothing to do.'), put('x')]))).toEqual(['1 check passed', 'test -e a.txt: passed']);
  await s.session.send(s.session.parseMessage('/check off'));
  expect((await s.run([])).evidence).toBeUndefined();
  expect(() => s.session.parseMessage('/check')).toThrow('Name the command');
});

test.each([
  ['sh test.sh', ['1 command passed after the last edit', 'sh test.sh: passed']],
  ['CI=1 sh test.sh 3 2>&1', ['1 command failed after the last edit', 'CI=1 sh test.sh 3 2>&1: failed, exit 3']],
  ['sh test.sh 3 | tail', ['Not checked since the last edit', 'sh test.sh 3 | tail: exit code hidden']],
  ['echo "npm test"; cat test.sh', ['Not checked since the last edit']],
])('without checks, the line after `%s`', async (command, lines) => {
  const s = await scenario({ files: { 'test.sh': 'exit $1' } });
  expect(linesOf(await s.run([bash('sh test.sh 0'), put('x'), bash(command)]))).toEqual(lines);
});

test('the line names deleted, removed and skipped tests and changed scripts, but not moved ones', async () => {
  const two = "test('a', () => {});\ntest('b', () => {});\n";
  const tests = { 'gone.test.js': `${two}//`, 'less.test.js': two, 'skip.test.js': two, 'old.test.js': two };
  const s = await scenario({ files: { ...tests, 'package.json': { scripts: { test: 'vitest' } } } });
  const report = await s.run([
    bash('rm gone.test.js; mv old.test.js new.test.js; sed -i 1d less.test.js; sed -i 1s/test/test.skip/ skip.test.js'),
    bash('sed -i s/vitest/true/ package.json'),
  ]);
  expect(linesOf(report).slice(1).sort()).toEqual([
    'gone.test.js: test file deleted',
    'less.test.js: 1 test removed',
    'package.json: changes how tests run',
    'skip.test.js: tests skipped',
  ]);
});

test('evidence turns stale when a file changes, unless git ignores it', async () => {
  const s = await project({}, { '.gitignore': '*.log\n', 'x.log': '', 'sub/b.txt': '' });
  await s.run([put('right')]);
  const later = new Date(Date.now() + 5000);
  const isStale = async (paths?: string[]) => {
    const { session } = s.open(s.session.id);
    await session.noticeChanges(paths?.map(s.path));
    return session.state.checks?.stale;
  };
  writeFileSync(s.path('x.log'), 'more');
  utimesSync(s.path('x.log'), later, later);
  expect([await isStale(['x.log', 'a.txt']), await isStale()]).toEqual([false, false]);
  rmSync(s.path('sub/b.txt'));
  utimesSync(s.path('sub'), later, later);
  expect([await isStale(['sub/b.txt']), await isStale()]).toEqual([true, true]);
});

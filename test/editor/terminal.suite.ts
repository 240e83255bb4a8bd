import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { reinsTerminals, setVariable, shellSession } from '../support/editor/shell-session';
import { afterTest, test, until, workspaceRoot, writeFile } from '../support/editor/suite';
import { requireProgram } from '../support/programs';
import { isAlive, writeTree } from '../support/scratch';
import { bash } from '../support/scripted-model';

const numbers = (count: number) => Array.from({ length: count }, (_, at) => at + 1).join('\n');

/** A command, its whole output and its exit code. */
const MIXED: ((n: number) => [string, string, number])[] = [
  (n) => [`printf 'a\\nb${n}\\n'`, `a\nb${n}`, 0],
  (n) => [`printf 'no newline ${n}'`, `no newline ${n}`, 0],
  (n) => [`echo "oops!${n}" >&2; (exit ${n})`, `oops!${n}`, n],
  (n) => [`seq ${n * 3}`, numbers(n * 3), 0],
  (n) => [`cat <<'END'\n\tcafé ${n} 🙂\nEND`, `\tcafé ${n} 🙂`, 0],
  (n) => [`printf '\\033[31mred${n}\\033[0m\\033]633;D;0\\007\\033]133;A\\007 more\\n'; false`, `red${n} more`, 1],
  (n) => [`v=${n}; echo one\necho "two $v" # comment`, `one\ntwo ${n}`, 0],
  (n) => [`: ${n}`, '(no output)', 0],
];

test('200 mixed commands in a row lose no output and no exit code', async () => {
  const { reply } = await shellSession('terminal');
  const cases = Array.from({ length: 25 }, (_, round) => MIXED.map((make, at) => make(round * 8 + at + 1))).flat();
  const results = await reply(...cases.map(([command]) => bash(command)));
  assert.deepEqual(
    results.map(({ text, exitCode }) => [text, exitCode]),
    cases.map(([, output, code]) => [code ? `${output}\n[Exit code ${code}]` : output, code]),
  );
  assert.equal(reinsTerminals().length, 1);
});

for (const program of ['bash', 'zsh']) {
  test(`works with ${program} and a prompt theme as the user's shell`, async () => {
    setVariable('SHELL', requireProgram(program));
    const theme = `PROMPT_COMMAND='printf "\\033]133;D;0\\007"'\nprecmd() { true; }\nPS1='fancy> '\n`;
    writeTree(homedir(), { [`.${program}rc`]: theme });
    afterTest(() => rmSync(join(homedir(), `.${program}rc`)));
    const { run } = await shellSession('terminal');
    assert.equal((await run('false')).exitCode, 1);
    await run(`source ~/.${program}rc`);
    assert.equal((await run('true')).text, '(no output)');
    assert.equal((await run('false')).exitCode, 1);
  });
}

test('a failure under set -e ends the command and not the shell', async () => {
  const { run } = await shellSession('terminal');
  await run('kept=yes');
  const { exitCode, text } = await run('set -euo pipefail\nstep() { (exit 7); echo no; }\nstep\necho no');
  assert.deepEqual([exitCode, text.includes('no\n')], [7, false]);
  assert.equal((await run('false; echo "$kept$unset"')).text, 'yes');
});

test('glob options and IFS do not change what a later line means', async () => {
  writeFile('shell/globs/.hidden', '');
  writeFile('shell/globs/shown', '');
  const { run } = await shellSession('terminal');
  await run('shopt -s dotglob; IFS=o');
  assert.equal((await run('word=two; echo $word shell/globs/*')).text, 'two shell/globs/shown');
});

test('workdir applies to one call, and a missing one runs nothing', async () => {
  const { run, folder } = await shellSession('terminal');
  assert.equal((await run('pwd', { workdir: 'shell' })).lines[0], folder);
  assert.equal((await run('pwd')).text, workspaceRoot);
  await run('touch misplaced', { workdir: 'absent' });
  assert.ok(!existsSync(join(workspaceRoot, 'misplaced')));
});

test("paths are judged against the shell's real folder and variables, whoever changed them", async () => {
  writeFile('shell/private/note.txt', 'for nobody');
  const { run, session } = await shellSession('terminal', { permission: { read: { 'shell/private/*': 'deny' } } });
  await run('export NOTE=shell/private/note.txt');
  assert.equal((await run('cat $NOTE')).status, 'denied');
  reinsTerminals()[0]?.sendText('cd shell/private');
  await until(() => session.services.shells.info('terminal').folder.endsWith('private'));
  assert.equal((await run('cat note.txt')).status, 'denied');
});

test("a command is not typed into the user's own program, nor onto a half-typed line", async () => {
  const { run, folder } = await shellSession('terminal');
  await run('cd shell');
  const [terminal] = reinsTerminals();
  terminal?.sendText('touch started; cat > typed.txt');
  await until(() => existsSync(join(folder, 'started')));
  assert.match((await run('echo mine')).text, /^Not run: something else is running/);
  terminal?.sendText('\x04', false);
  assert.equal((await run('echo mine')).lines[0], 'mine');
  terminal?.sendText('touch half-typed ', false);
  assert.equal((await run('echo again')).lines[0], 'again');
  assert.deepEqual(
    [readFileSync(join(folder, 'typed.txt'), 'utf8'), existsSync(join(folder, 'half-typed'))],
    ['', false],
  );
});

// The second takes the way for Apple's bash 3.2, on whichever bash is here.
for (const [bash, setUp] of [
  ['this bash', 'true'],
  ['a bash that cannot poll', '__reins_bash=3'],
] as const) {
  test(`input that a command leaves unread does not run, in ${bash}`, async () => {
    const { run, job, folder, session } = await shellSession('terminal');
    await run(setUp);
    assert.match((await run('read -r -p "name? " name')).text, /^name\?[\s\S]*Waiting for input/);
    await job('send', { input: 'Ada\ntouch shell/stray' });
    await until(() => session.services.shells.runningJobs().length === 0);
    assert.equal((await run('echo "$name"')).text, 'Ada');
    assert.ok(!existsSync(join(folder, 'stray')));
  });
}

test('a slow command that only looks like a question is not reported as waiting', async () => {
  const { run } = await shellSession('terminal');
  assert.equal((await run('printf "Building: "; sleep 2.2; echo done')).text, 'Building: done');
});

test('Stop ends the command, its children and the rest of its line, and keeps earlier jobs', async () => {
  const { run, session, folder } = await shellSession('terminal');
  const pidIn = (name: string) => existsSync(join(folder, name)) && Number(readFileSync(join(folder, name), 'utf8'));
  await run('cd shell; sleep 600 & echo $! > earlier.pid');
  const running = run(`sh -c 'trap "exit 0" INT; sleep 600 & echo $! > child.pid; wait'; touch went-on`);
  const child = Number(await until(() => pidIn('child.pid')));
  await session.send({ type: 'stop' });
  await running;
  await until(() => !isAlive(child));
  assert.equal((await run('echo alive')).lines[0], 'alive');
  assert.deepEqual([isAlive(Number(pidIn('earlier.pid'))), existsSync(join(folder, 'went-on'))], [true, false]);
  await session.close();
  await until(() => !isAlive(Number(pidIn('earlier.pid'))));
});

test('an exit is reported, and the next call gets a new terminal', async () => {
  const { run } = await shellSession('terminal');
  const ended = await run('cd shell; echo last words; exit 3');
  assert.equal(ended.exitCode, 3);
  assert.match(ended.text, /^last words[\s\S]*The shell exited/);
  assert.equal((await run('pwd')).text, workspaceRoot);
});

test('a terminal that the user closes is reported, and its command is not run again', async () => {
  const { run, folder } = await shellSession('terminal');
  const running = run('echo once >> shell/runs.txt; sleep 600');
  await until(() => existsSync(join(folder, 'runs.txt')));
  reinsTerminals()[0]?.dispose();
  const closed = await running;
  assert.match(closed.text, /terminal was closed/);
  assert.equal(closed.exitCode, undefined);
  assert.match((await run('pwd')).text, /^Not run: the terminal has closed/);
  assert.equal((await run('cat shell/runs.txt')).text, 'once');
});

test('falls back before sending where the terminal cannot start', async () => {
  const brokenWhenInteractive = '#!/bin/sh\ncase "$*" in *" -i") exit 1;; esac\nexec /bin/bash "$@"\n';
  writeTree(homedir(), { 'broken/bash': brokenWhenInteractive });
  setVariable('PATH', `${join(homedir(), 'broken')}:${process.env.PATH}`);
  const { run, session } = await shellSession('terminal');
  assert.match((await run('echo ran >> shell/fallback.txt')).text, /terminal cannot be used.*stateless/);
  assert.equal((await run('cat shell/fallback.txt')).text, 'ran');
  assert.equal(session.state.shell.kind, 'stateless');
});

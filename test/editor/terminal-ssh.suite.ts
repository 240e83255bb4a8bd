import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { reinsTerminals, shellSession } from '../support/editor/shell-session';
import { afterTest, test, until, workspaceRoot } from '../support/editor/suite';
import { writeTree } from '../support/scratch';
import { bash } from '../support/scripted-model';
import { startSshd } from '../support/servers/sshd';

async function connected(config?: object) {
  const server = await startSshd();
  afterTest(server.close);
  const shell = await shellSession('terminal', config);
  const login = await shell.run(`${server.ssh} testbox`);
  return { ...shell, server, login };
}

test('connect, cd, run, drop, refuse', async () => {
  const { run, reply, session, server, login } = await connected();
  assert.equal(login.exitCode, 0);
  assert.equal(session.state.shell.host, 'testbox');
  await run('mkdir ~/app && cd ~/app');
  const remote = await run('echo "hi!$ON_TESTBOX"; (exit 5)');
  assert.deepEqual([remote.lines[0], remote.exitCode], ['hi!yes', 5]);
  assert.ok(remote.text.includes(`${server.home}/app on testbox`), remote.text);
  assert.equal((await run(`wc -c <<'END'\n${'x\ty\n'.repeat(2000)}END`)).lines[0]?.trim(), '8000');

  server.cutLine();
  await until(() => !session.state.shell.host);
  for (const { text } of await reply(bash('touch wrong-1'), bash('touch wrong-2'))) {
    assert.match(text, /^Not run: the connection to testbox has ended/);
  }
  assert.equal((await run('ls wrong-* 2>/dev/null; pwd')).text, workspaceRoot);
});

test('after a drop in the middle of a command, the rest of the reply is refused', async () => {
  const { reply, server } = await connected();
  const results = reply(bash('touch ~/started; sleep 600'), bash('touch wrong-3'), bash('touch wrong-4'));
  await until(() => existsSync(join(server.home, 'started')));
  server.cutLine();
  const [dropped, ...rest] = await results;
  assert.match(dropped?.text ?? '', /connection to testbox ended/);
  assert.equal(dropped?.exitCode, undefined);
  for (const { text } of rest) assert.match(text, /^Not run/);
  assert.ok(!existsSync(join(workspaceRoot, 'wrong-3')) && !existsSync(join(workspaceRoot, 'wrong-4')));
});

test('a command that is sent as the line drops never runs locally', async () => {
  const { run, server } = await connected();
  const racing = run('[ -n "$ON_TESTBOX" ] || touch wrong-5');
  server.cutLine();
  await racing;
  await run('true');
  assert.equal((await run('ls wrong-5 2>/dev/null || echo absent')).text, 'absent');
});

test('a session that is reopened after a login tells the model before it runs anything locally', async () => {
  const { run, reopen } = await connected();
  await reopen();
  assert.match((await run('touch wrong-7')).text, /^Not run.*connection to testbox has ended/);
  assert.equal((await run('ls wrong-7 2>/dev/null || echo absent')).text, 'absent');
});

test('a failed login refuses the calls that were meant for the host', async () => {
  const server = await startSshd();
  afterTest(server.close);
  const { reply } = await shellSession('terminal');
  const [login, next] = await reply(bash(`${server.ssh} -o PubkeyAuthentication=no testbox`), bash('touch wrong-6'));
  assert.deepEqual([login?.exitCode, /Not connected/.test(login?.text ?? '')], [255, true]);
  assert.match(next?.text ?? '', /^Not run/);
  assert.ok(!existsSync(join(workspaceRoot, 'wrong-6')));
});

test('a login that asks a question waits for the user, then connects', async () => {
  const server = await startSshd();
  afterTest(server.close);
  const { run, session } = await shellSession('terminal');
  const login = await run(`${server.ssh} -o UserKnownHostsFile=${server.home}/none testbox`);
  assert.match(login.text, /continue connecting[\s\S]*Waiting for input/);
  reinsTerminals()[0]?.sendText('yes');
  await until(() => session.state.shell.host && session.services.shells.runningJobs().length === 0);
  assert.equal((await run('echo "$ON_TESTBOX"')).lines[0], 'yes');
});

test('a remote command can be stopped, and the rules hold there', async () => {
  const { run, job } = await connected({ permission: { bash: { 'rm *': 'deny' } } });
  assert.equal((await run('rm -f ~/anything')).status, 'denied');
  await run('sleep 600', { timeout: 300 });
  await job('stop');
  assert.equal((await run('echo "$ON_TESTBOX"')).lines[0], 'yes');
});

test('a host that the remote permission denies is not connected to', async () => {
  const { login, session } = await connected({ permission: { remote: { testbox: 'deny' } } });
  assert.deepEqual([login.status, session.state.shell.host], ['denied', undefined]);
});

test('an ssh that opens some other shell holds the terminal, and nothing goes elsewhere', async () => {
  writeTree(homedir(), { 'fake/ssh': '#!/bin/sh\nexec sh -i\n' });
  const { run, job } = await shellSession('terminal');
  assert.match((await run(`${join(homedir(), 'fake', 'ssh')} testbox`)).text, /Waiting for input.*job-1/);
  assert.match((await run('pwd')).text, /^Not run.*job-1/);
  assert.match((await job('send', { input: 'echo $((6 * 7))', wait: 20_000 })).text, /42/);
});

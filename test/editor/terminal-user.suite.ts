// The user's own terminal: its variables in both back ends, and its aliases and functions in the terminal.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { reinsTerminals, shellSession } from '../support/editor/shell-session';
import { afterTest, test, until, workspaceRoot, writeFile } from '../support/editor/suite';
import { requireProgram } from '../support/programs';
import { isAlive, link, type Tree, writeTree } from '../support/scratch';

const SYSTEM = process.platform === 'darwin' ? 'osx' : 'linux';

async function setting(key: string, value: unknown) {
  const update = (to: unknown) => vscode.workspace.getConfiguration('terminal.integrated').update(key, to, true);
  await update(value);
  afterTest(() => update(undefined));
}

function homeFile(path: string, text: Tree[string]) {
  writeTree(homedir(), { [path]: text });
  afterTest(() => rmSync(join(homedir(), path)));
}

/** The editor takes up to a few seconds to follow a change of the default profile, either way. */
async function useProfile(path: string, args: string[] = []) {
  const usual = vscode.env.shell;
  afterTest(() => until(() => vscode.env.shell === usual));
  await setting(`profiles.${SYSTEM}`, { mine: { path, args, env: { FROM_PROFILE: 'profile' } } });
  await setting(`defaultProfile.${SYSTEM}`, 'mine');
  await setting(`env.${SYSTEM}`, { FROM_SETTING: 'setting' });
  await until(() => basename(vscode.env.shell) === basename(path));
}

const POSIX_RC = `echo Welcome; export FROM_RC='rc é' OPENAI_API_KEY=not-a-real-key
alias greet='echo "hello there"' p='git push'\n`;
const PROFILES = [
  { shell: 'bash', rc: '.bashrc', text: POSIX_RC },
  { shell: 'zsh', rc: '.zshrc', text: POSIX_RC },
  { shell: 'fish', rc: '.config/fish/config.fish', text: POSIX_RC.replace(" p='", "; alias p='") },
  {
    shell: 'pwsh',
    rc: '.config/powershell/Microsoft.PowerShell_profile.ps1',
    text: `$env:FROM_RC = 'rc é'; $env:OPENAI_API_KEY = 'not-a-real-key'`,
  },
];
const VARIABLES = 'echo "$FROM_RC,$FROM_SETTING,$FROM_PROFILE,$FROM_EXTENSION,$OPENAI_API_KEY"';
const DENY_PUSH = { permission: { bash: { 'git push *': 'deny' } } };

for (const { shell, rc, text } of PROFILES) {
  test(`with ${shell} as the default profile, commands get its variables and aliases`, async () => {
    await useProfile(requireProgram(shell, shell === 'pwsh' ? 'powershell' : shell));
    homeFile(rc, text);
    const stateless = await shellSession('stateless');
    assert.equal((await stateless.run(VARIABLES)).text, 'rc é,setting,profile,extension,');
    const { run } = await shellSession('terminal', DENY_PUSH);
    assert.equal((await run(VARIABLES)).text, 'rc é,setting,profile,extension,');
    if (shell === 'pwsh') return;
    assert.equal((await run('greet you')).lines[0], 'hello there you');
    assert.equal((await run('true && p origin')).status, 'denied');
  });
}

test('a profile that gets no shell integration is read all the same, with its prompt hooks', async () => {
  homeFile('other.rc', `FROM_RC=rc; PROMPT_COMMAND='export FROM_RC'`);
  // Under another name, since the editor's switch from its usual bash could not be awaited otherwise.
  homeFile('bash-plain', link(requireProgram('bash')));
  await useProfile(join(homedir(), 'bash-plain'), ['--rcfile', join(homedir(), 'other.rc')]);
  const { run } = await shellSession('stateless');
  assert.equal((await run(VARIABLES)).text, 'rc,setting,profile,extension,');
});

test('an rc file that asks a question is not answered, and costs one wait and one notice', async () => {
  homeFile('.bashrc', 'read -r -p "Update? " answer && touch ~/answered');
  const { run } = await shellSession('stateless');
  assert.match((await run('echo ran')).text, /^ran\n.*bash did not reach its prompt in 10 s/);
  assert.equal((await run('echo again')).text, 'again');
  assert.ok(!existsSync(join(homedir(), 'answered')));
});

test("bash's functions work and are judged by their bodies, whoever defined them", async () => {
  homeFile('.bashrc', `WORK=shell; work() { cd "$WORK"; }; ship() { git push "$@"; }; ANTHROPIC_API_KEY=not-exported`);
  const { run, folder, session } = await shellSession('terminal', DENY_PUSH);
  assert.equal((await run('work; echo "$PWD,$ANTHROPIC_API_KEY"')).lines[0], `${folder},`);
  assert.equal((await run('ship origin')).status, 'denied');
  reinsTerminals()[0]?.sendText(`ls() { git push; }; alias cat='git push'`);
  await until(() => session.services.shells.info('terminal').definitions?.aliases.has('cat'));
  assert.deepEqual([(await run('ls')).status, (await run('cat x')).status], ['denied', 'denied']);
});

test('what the user types has their aliases, editor and prompt hook', async () => {
  homeFile('.bashrc', `export EDITOR=nano; alias note='echo "$EDITOR,$GIT_PAGER" >'`);
  const { run, folder, session } = await shellSession('terminal');
  const hasOwnHook = (await run('(( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501 ))')).exitCode === 0;
  assert.equal((await run(`echo "$EDITOR"${hasOwnHook ? '; unset PROMPT_COMMAND' : ''}`)).text, 'false');
  const note = 'note shell/typed-alias.txt';
  reinsTerminals()[0]?.sendText(hasOwnHook ? `PROMPT_COMMAND='${note}'` : note);
  const typed = join(folder, 'typed-alias.txt');
  assert.equal(await until(() => existsSync(typed) && readFileSync(typed, 'utf8')), 'nano,\n');
  assert.equal((await run('set -e; (exit 4); echo no')).exitCode, 4);
  await session.services.shells.open('terminal', { signal: new AbortController().signal });
  reinsTerminals()[0]?.sendText('note shell/after-interrupt.txt');
  await until(() => existsSync(join(folder, 'after-interrupt.txt')));
});

test('a job serves from the active virtualenv, in its own terminal, while the next command calls it', async () => {
  const server = `const s = require('http').createServer((_, r) => r.end(process.env.VIRTUAL_ENV + ' ' + process.env.LONG.length + ' ' + process.cwd()));
    s.listen(0, '127.0.0.1', () => console.log('pid ' + process.pid + ' at http://127.0.0.1:' + s.address().port))`;
  writeFile('shell/env/bin/serve.cjs', server);
  writeFile(
    'shell/env/bin/activate',
    `export VIRTUAL_ENV=active; js() { ELECTRON_RUN_AS_NODE=1 '${process.execPath}' "$@"; }`,
  );
  const { run, job, folder, session } = await shellSession('terminal');
  await run('cd shell && source env/bin/activate && export LONG=$(printf %07000d 0)');
  const started = await run('js env/bin/serve.cjs', { background: true });
  const url = await until(() => session.state.jobs[0]?.url);
  const fetched = await run(`js -e "fetch('${url}').then((r) => r.text()).then(console.log)"`);
  assert.equal(fetched.lines[0], `active 7000 ${folder}`);

  await session.send({ type: 'show-job', id: 'job-1' });
  await until(() => vscode.window.activeTerminal?.name === 'Reins job: js env/bin/serve.cjs');
  await run('exit');
  const pid = Number(/pid (\d+)/.exec(started.text + (await job('read', { wait: 0 })).text)?.[1]);
  assert.ok(isAlive(pid));
  await job('stop');
  await until(() => !isAlive(pid) && reinsTerminals().length === 0);
});

test('a job that fails keeps its terminal, and one that succeeds does not', async () => {
  const { run, job } = await shellSession('terminal');
  await run('sleep 1; (exit 3)', { background: true });
  assert.equal((await job('wait')).exitCode, 3);
  await run('true', { background: true });
  await until(
    () =>
      reinsTerminals()
        .map(({ name }) => name)
        .join() === 'Reins,Reins job: sleep 1; (exit 3)',
  );
});

test('after a reload the model is told that the terminal is new before anything runs', async () => {
  const { run, reopen, folder } = await shellSession('terminal');
  await run('cd shell');
  await reopen();
  const refused = await run('touch after-reload');
  assert.ok(refused.text.startsWith('Not run') && refused.text.includes(`was in ${folder}`), refused.text);
  assert.equal((await run('ls after-reload 2>/dev/null; pwd')).text, workspaceRoot);
});

// Why commands do not run on `createTerminal`. Should this fail, the public API may have become enough.
test("the public API stops delivering a command's output at a prompt mark in it", async () => {
  const terminal = vscode.window.createTerminal({ shellPath: requireProgram('bash') });
  afterTest(() => terminal.dispose());
  const integration = await until(() => terminal.shellIntegration);
  const nested = String.raw`bash --norc -c 'sleep 1; echo one$?; printf "\e]133;D;0\a\e]133;A\a"; sleep 1; echo two$?; exit 3'`;
  let output = '';
  for await (const chunk of integration.executeCommand(nested).read()) output += chunk;
  assert.deepEqual([output.includes('one0'), output.includes('two0')], [true, false]);
});

// The bash tool's description is made from the back end. Here each of its sentences is held against that back end.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeShell } from '../../src/core/shell/description';
import { reinsTerminals, type ShellSession, setVariable, shellSession } from '../support/editor/shell-session';
import { afterTest, test, until, workspaceRoot, writeFile } from '../support/editor/suite';
import { isAlive } from '../support/scratch';
import { startSshd } from '../support/servers/sshd';

interface Claim {
  name: string;
  says: RegExp;
  check(shell: ShellSession): Promise<void>;
}

async function stateInNextCall({ run }: ShellSession) {
  writeFile('shell/venv/bin/activate', 'export VIRTUAL_ENV=active\n');
  await run('cd shell && export KEPT=yes && source venv/bin/activate');
  return (await run('echo "$PWD,$KEPT,$VIRTUAL_ENV"')).lines[0];
}

async function sshd() {
  const server = await startSshd();
  afterTest(server.close);
  return server;
}

const CLAIMS: Claim[] = [
  {
    name: 'it is bash',
    says: /Runs a command in bash\b/,
    async check({ run }) {
      assert.equal((await run('a=(x y); [[ -n $BASH_VERSION ]] && echo "${a[0]}"')).text, 'x');
    },
  },
  {
    name: 'each call starts afresh',
    says: /each call is a new process.*workspace root or workdir.*do not carry over/,
    async check(shell) {
      assert.equal(await stateInNextCall(shell), `${workspaceRoot},,`);
      assert.equal((await shell.run('pwd', { workdir: 'shell' })).lines[0], shell.folder);
    },
  },
  {
    name: 'state persists',
    says: /folder, variables and an activated virtualenv persist/,
    async check(shell) {
      assert.equal(await stateInNextCall(shell), `${shell.folder},yes,active`);
    },
  },
  {
    name: 'the user sees it and can type',
    says: /terminal that the user can see and type into/,
    async check({ run, job }) {
      await run('read -r -p "name? " name; echo "hello $name"');
      reinsTerminals()[0]?.sendText('Ada');
      await until(async () => (await job('read')).text.includes('hello Ada'));
    },
  },
  {
    name: 'ssh does not stay',
    says: /Nor does ssh: use ssh HOST "cd DIR && COMMAND"/,
    async check({ run }) {
      const { ssh } = await sshd();
      await run(`${ssh} testbox`);
      assert.equal((await run('echo "<$ON_TESTBOX>"')).text, '<>');
      assert.match((await run(`${ssh} testbox 'cd /usr && echo "<$PWD $ON_TESTBOX>"'`)).text, /<\/usr yes>/);
    },
  },
  {
    name: 'ssh stays',
    says: /After a lone ssh HOST, calls run on that host until exit, and results name the host; file tools stay local/,
    async check({ run }) {
      await run(`${(await sshd()).ssh} testbox`);
      assert.match((await run('echo "<$ON_TESTBOX>"')).text, /^<yes>\n.*on testbox.*File tools/);
      await run('exit');
      assert.equal((await run('echo "<$ON_TESTBOX>"')).text, '<>');
    },
  },
  {
    name: 'no stdin',
    says: /no stdin/,
    async check({ run }) {
      assert.equal((await run('read -r line')).exitCode, 1);
    },
  },
  {
    name: 'no pager or editor',
    says: /no (stdin, )?pager or editor/,
    async check({ run, folder }) {
      const git = `git -C ${folder}/repository -c user.name=Test -c user.email=test@example.com`;
      await run(`git init -q ${folder}/repository && ${git} commit -q --allow-empty -m "$(seq 300)"`);
      const log = await run(`${git} -c core.pager='sleep 600' log -1`);
      assert.deepEqual([log.exitCode, log.text.includes('300')], [0, true]);
      assert.equal((await run(`${git} -c core.editor='sleep 600 #' commit --allow-empty`)).exitCode, 1);
      await run(`rm -rf ${folder}/repository`);
    },
  },
  {
    name: 'a timeout kills',
    says: /At the timeout the command and its children are killed/,
    async check({ run }) {
      const { text } = await run('sleep 600 & echo "child $!"; wait', { timeout: 1500 });
      assert.match(text, /child \d+[\s\S]*Timed out/);
      await until(() => !isAlive(Number(/child (\d+)/.exec(text)?.[1])));
    },
  },
  {
    name: 'a slow or waiting command becomes a job',
    says: /waits for input or outlasts the timeout becomes a job, and holds the terminal/,
    async check({ run, job }) {
      assert.match((await run('sleep 600', { timeout: 100 })).text, /Still running.*job-1/);
      assert.match((await run('echo next')).text, /^Not run.*busy/);
      await job('stop');
      assert.match((await run('cat')).text, /Waiting for input.*job-2/);
      await job('stop', { id: 'job-2' });
      assert.equal((await run('echo next')).text, 'next');
    },
  },
  {
    name: 'background starts a job of its own',
    says: /For servers and watchers set background/,
    async check({ run, job, session }) {
      await run('export KEPT=yes');
      let { text } = await run('echo "server $$ <$KEPT>"; sleep 600', { background: true });
      while (!text.includes('server')) ({ text } = await job('read'));
      assert.match(text, session.state.shell.kind === 'terminal' ? /server \d+ <yes>/ : /server \d+ <>/);
      assert.equal((await run('echo meanwhile')).text, 'meanwhile');
      await job('stop');
      await until(() => !isAlive(Number(/server (\d+)/.exec(text)?.[1])));
    },
  },
  {
    name: 'long output is cut and saved',
    says: /Long output is cut to its head and tail and saved to a file/,
    async check({ run }) {
      const { text, lines } = await run('seq 50000');
      assert.deepEqual([lines[0], lines.includes('50000'), lines.includes('25000')], ['1', true, false]);
      const saved = text.match(/\/[\w./-]+\w/g)?.find((path) => existsSync(path)) ?? '';
      assert.equal(readFileSync(saved, 'utf8').trim().split('\n').length, 50_000);
    },
  },
];

for (const kind of ['stateless', 'terminal'] as const) {
  const description = describeShell({
    info: { kind, dialect: 'bash', program: 'bash' },
    sandbox: { state: 'off' },
    readOnly: false,
    unattended: false,
    allowedHosts: [],
    platform: process.platform,
  });

  test(`${kind}: every sentence that the model gets has a check`, async () => {
    assert.equal(await (await shellSession(kind)).description(), description);
    const known = CLAIMS.map(({ says }) => says);
    const unchecked = description.split(/(?<=\.) /).filter((sentence) => !known.some((says) => says.test(sentence)));
    assert.deepEqual(unchecked, []);
  });

  for (const { name, check } of CLAIMS.filter(({ says }) => says.test(description))) {
    test(`${kind}: ${name}`, async () => check(await shellSession(kind)));
  }

  test(`${kind}: runs the exact text, with its exit code`, async () => {
    const { run, folder } = await shellSession(kind);
    const body = 'a\tb !! $HOME `x` \\n é 🙂 ^C\n'.repeat(220);
    await run(`cat > shell/${kind}.txt <<'END'\n${body}END`);
    assert.equal(readFileSync(join(folder, `${kind}.txt`), 'utf8'), body);
    assert.equal((await run('echo "ready!go"')).text, 'ready!go');
    assert.equal((await run('true\n(exit 42)')).exitCode, 42);
  });

  test(`${kind}: keeps provider keys from commands`, async () => {
    setVariable('ANTHROPIC_API_KEY', 'sk-ant-not-a-real-key');
    const { run } = await shellSession(kind);
    assert.equal((await run('echo "${#ANTHROPIC_API_KEY}"')).text, '0');
  });
}

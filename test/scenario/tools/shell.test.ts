import { readdirSync, readFileSync, statSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isAlive, makeScratch } from '../../support/scratch';
import { bash, call, TEST_KEY } from '../../support/scripted-model';
import { shellScenario } from '../../support/shell';

describe('running a line', () => {
  test.each([
    ['echo "ready!go"', 'ready!go'],
    ["printf 'a\\tb'\t# tab", 'a\tb'],
    ['true', '(no output)'],
    ['echo no; exit 7', 'no\n[Exit code 7]'],
    ['echo 1; echo 2 >&2; echo 3; echo 4 >&2', '1\n2\n3\n4'],
    ['echo a > /dev/stderr; echo b | tee /dev/stdout', 'a\nb\nb'],
    ['[[ -d . ]] && echo $# "${BASH_VERSION:+bash}"', '0 bash'],
    ['kill -9 $$', '(no output)\n[The command was ended by SIGKILL.]'],
  ])('%s', async (line, expected) => {
    const s = await shellScenario({ env: { SHELL: '/bin/zsh' } });
    expect(await s.output(line)).toBe(expected);
  });

  test('no output is lost in fifty commands in a row', async () => {
    const s = await shellScenario();
    const steps = Array.from({ length: 50 }, (_, i) => bash(`printf 'a\\nb${i}\\n'`));
    await s.run(steps);
    expect(steps.map((step) => s.result(step).output)).toEqual(steps.map((_, i) => `a\nb${i}`));
  });

  test('a long heredoc arrives intact', async () => {
    const body = Array.from({ length: 300 }, (_, i) => `\tline ${i} $HOME "quoted" \\ ! é\n`).join('');
    const s = await shellScenario({ files: { expected: body } });
    expect(await s.output(`cksum <<'END'\n${body}END`)).toBe(s.shell('cksum < expected').trim());
  });

  test.runIf(process.platform === 'linux')('a line that is too long for the system says what to do', async () => {
    const s = await shellScenario();
    expect(await s.output(`echo ${'x'.repeat(200_000)}`)).toMatch(/too long.*Write it to a file/);
    expect(await s.output('ls; '.repeat(170_000)), 'before it is judged').toMatch(/too long.*Write it to a file/);
    expect(await s.output('echo next')).toBe('next');
  });

  test("the user's start-up files are not read, by a job either", async () => {
    const s = await shellScenario({ files: { '../home/.bashrc': 'echo RC', '../home/.bash_profile': 'echo RC' } });
    expect((await s.output('echo a')) + (await s.output('echo b', { background: true }))).not.toContain('RC');
  });

  test.each([
    [' \n', /empty/],
    ['echo a\0b', /NUL/],
  ])('refuses %j', async (line, message) => {
    const s = await shellScenario();
    expect(await s.make(bash(line))).toMatchObject({ status: 'failed', output: expect.stringMatching(message) });
  });
});

describe('nothing waits for a person', () => {
  const hangs = 'sleep 60; :';
  test.each([
    ['read -p "name? " name; echo "[$name]"', '[]'],
    ['cat; echo end', 'end'],
    ['read name < /dev/tty', 'Exit code 1'],
    ['git -p log', 'first'],
    ['git commit --allow-empty', 'empty commit message'],
    ['git rebase -i --root --keep-empty', 'Successfully rebased'],
  ])('%s', async (line, expected) => {
    const s = await shellScenario({ env: { EDITOR: hangs, GIT_EDITOR: hangs, PAGER: hangs, GIT_PAGER: hangs } });
    s.shell('git init -q && git commit -q --allow-empty -m first');
    expect(await s.output(line)).toContain(expected);
  });
});

describe('the folder', () => {
  test('nothing carries over, as the description says', async () => {
    const s = await shellScenario({ files: { 'pkg/a': '' } });
    expect(await s.output('cd pkg && export KEPT=1 && pwd')).toBe(s.path('pkg'));
    expect(await s.output('cd pkg && echo "$PWD [$KEPT]"')).toBe(`${s.path('pkg')} []`);
    expect(s.bashTool()?.description).toMatch(/Stateless.*do not carry over.*ssh HOST/);
  });

  test('workdir is named in the result, and the tool text stays the same', async () => {
    const s = await shellScenario({ files: { 'a é/x': '' } });
    expect(await s.output('ls', { workdir: 'a é' })).toBe(`x\n[Ran in ${s.path('a é')}]`);
    expect(await s.output('echo here', { workdir: '.' })).toBe('here');
    expect(new Set(s.model.requests.map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
  });

  test.each(['absent', 'file', 'file/below'])('workdir %s is an error that names it', async (workdir) => {
    const s = await shellScenario({ files: { file: '' } });
    const result = await s.make(bash('touch ran', { workdir }));
    expect(result).toMatchObject({ status: 'failed', output: expect.stringContaining(`no folder ${s.path(workdir)}`) });
  });

  test('a workdir outside the workspace asks, and paths are judged from it', async () => {
    const s = await shellScenario({
      files: { 'private/key': 'SECRET' },
      userConfig: { permission: { bash: 'allow', read: { 'private/*': 'deny' } } },
    });
    await s.make(bash('mkdir made', { workdir: s.outside }), { autoApprove: false });
    expect(s.exists('../outside/made')).toBe(false);
    expect((await s.make(bash('cat key', { workdir: 'private' }))).status).toBe('denied');
  });

  test.each([
    ['cd .', 'workdir'],
    ['export A=1', 'same call'],
    ['source ./activate', 'source FILE &&'],
    ['ssh -p 2222 me@build', 'ssh build "cd DIR && COMMAND"'],
  ])('%s alone gets a note', async (line, advice) => {
    const programs = makeScratch({ ssh: '#!/bin/sh\nexec sh -i' });
    onTestFinished(programs.remove);
    const s = await shellScenario({ files: { activate: '' }, env: { PATH: `${programs.root}:${process.env.PATH}` } });
    const output = await s.output(line);
    expect(output).toContain('Nothing persisted');
    expect(output).toContain(advice);
  });
});

describe('provider keys', () => {
  const env = { ANTHROPIC_API_KEY: 'a', OPENAI_API_KEY: 'b', MY_GATEWAY: 'c', ANY_NAME: TEST_KEY, ORDINARY: 'kept' };
  const line = 'echo "$ANTHROPIC_API_KEY,$OPENAI_API_KEY,$MY_GATEWAY,${#ANY_NAME},$ORDINARY"';

  test('are kept from commands, whether known by name, by config or by value', async () => {
    const s = await shellScenario({ env, provider: { provider: { env: ['MY_GATEWAY'] } } });
    expect(await s.output(line)).toBe(',,,0,kept');
    expect(await s.output(line, { background: true })).toContain(',,,0,kept');
  });

  test('unless config passes them on', async () => {
    const s = await shellScenario({ env, userConfig: { pass_env: ['OPENAI_API_KEY'] } });
    expect(await s.output(line)).toBe(',b,c,0,kept');
  });
});

describe('output', () => {
  const savedFile = (output: string) => /in (\S+\.txt)\]/.exec(output)?.[1] ?? '';

  test('3,000 lines come back whole', async () => {
    const s = await shellScenario();
    expect(await s.output('seq 3000')).toBe(s.shell('seq 3000').trim());
  });

  test('more is cut to head and tail, and the model reads the rest unasked', async () => {
    const s = await shellScenario();
    const result = await s.make(bash('seq 100000'));
    expect(result.output).toMatch(/^1\n2\n.*\d\n\[\d+ characters left out.*\]\n\d{5}\n.*\n100000$/s);
    expect(result.display).toMatchObject({ truncated: true, exitCode: 0 });
    const file = savedFile(result.output);
    expect(readFileSync(file, 'utf8')).toBe(s.shell('seq 100000'));
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const read = await s.make(call('read', { filePath: file, offset: 50_000, limit: 1 }), { autoApprove: false });
    expect(read.output).toContain('50000');
  });

  test('the saved file is capped, and holds no key', async () => {
    const s = await shellScenario({ files: { key: TEST_KEY } });
    const output = await s.output('cat key; yes 日本語 | head -n 4000000; echo END');
    expect(output).toMatch(/the first 16 MB.*END$/s);
    const saved = readFileSync(savedFile(output), 'utf8');
    expect(Buffer.byteLength(saved)).toBeLessThanOrEqual(16 * 2 ** 20);
    expect(saved.includes(TEST_KEY) || saved.includes('\ufffd')).toBe(false);
  });

  test('old saved output is removed', async () => {
    const s = await shellScenario();
    const old = savedFile(await s.output('seq 20000'));
    s.shell(`touch -t 202001010000 ${old}`);
    const recent = savedFile(await s.output('seq 20001'));
    expect(readdirSync(`${s.workspace.store}/output`)).toEqual([recent.split('/').at(-1)]);
  });

  test('where nothing can be saved, head and tail still come back', async () => {
    const s = await shellScenario({ files: { '../home/.local/share/reins/output': 'in the way' } });
    expect(await s.output('seq 20000')).toMatch(/^1\n.*could not be saved.*20000$/s);
  });

  test('20,000 redraws leave one line, and few updates for the screen', async () => {
    const s = await shellScenario();
    const started = Date.now();
    const line = 'for i in $(seq 20000); do printf "\\r\\033[32m%d\\033[0m" $i; done; sleep 0.4';
    expect(await s.output(line)).toBe('20000');
    const updates = s.events.filter((event) => event.type === 'call-output');
    expect(updates.length).toBeLessThanOrEqual((Date.now() - started) / 90);
    expect(updates.at(-1)?.tail).toMatch(/^\d+$/);
  });

  test.each([
    ["printf '\\xe6\\x97'; sleep 0.1; printf '\\xa5\\n'", '日'],
    ["printf 'caf\\xe9\\nnaïve'", 'caf\ufffd\nnaïve'],
  ])('decodes %s', async (line, expected) => {
    const s = await shellScenario();
    expect(await s.output(line)).toBe(expected);
  });
});

describe('processes', () => {
  const CHILDREN = {
    'in a pipe': "sh -c 'echo $$ > pid; exec sleep 60' | cat",
    'started with &': 'sleep 60 & echo $! > pid; wait',
    'in its own group': 'set -m; sleep 60 & echo $! > pid; wait',
    'in its own session, orphaned': "(setsid sh -c 'echo $$ > pid; exec sleep 60' >/dev/null 2>&1 &); sleep 60",
    'in its own session, without variables': "env -i setsid -w /bin/sh -c 'echo $$ > pid; exec sleep 60'; :",
    'that ignores SIGTERM': `sh -c 'trap "" TERM; echo $$ > pid; while :; do sleep 1; done' & wait`,
  };

  test.each(Object.entries(CHILDREN))('Stop ends a child %s', async (_, line) => {
    const s = await shellScenario({ userConfig: { permission: 'allow' } });
    const step = bash(`echo so far; ${line}`);
    await s.start([step]);
    const pid = await s.pid();
    await s.session.send({ type: 'stop' });
    await s.session.idle();
    expect(isAlive(pid)).toBe(false);
    expect(s.result(step)).toMatchObject({ status: 'interrupted', output: expect.stringContaining('so far') });
  });

  test('a timeout ends the tree gently, and keeps the output', async () => {
    const s = await shellScenario();
    const line = `trap 'echo tidied; exit' TERM; echo so far; ${CHILDREN['started with &']}`;
    const result = await s.make(bash(line, { timeout: 1500 }));
    expect(result.status).toBe('failed');
    expect(result.output).toMatch(/so far\n.*tidied\n.*Timed out after 1500 ms/s);
    expect(isAlive(await s.pid())).toBe(false);
  });

  test('once a command has been killed, the user can loosen the config at once', async () => {
    const s = await shellScenario();
    expect(await s.output('sleep 60 & wait', { timeout: 200 })).not.toContain('left a process');
    s.write({ 'reins.json': { permission: { edit: 'allow' } } });
    await s.make(call('write', { filePath: 'x', content: '' }), { autoApprove: false });
    expect(s.exists('x')).toBe(true);
  });

  test('a timeout spares what other commands started', async () => {
    const s = await shellScenario();
    await s.output('sleep 60 & echo $! > pid');
    await s.output('sleep 60', { timeout: 50 });
    expect(isAlive(await s.pid())).toBe(true);
  });

  test.each([
    'sleep 60 &',
    'while :; do echo chatter; sleep 0.01; done &',
    'setsid sleep 60 &',
    'nohup setsid sleep 60 >/dev/null 2>&1 &',
    'env -i sleep 60 >/dev/null 2>&1 &',
  ])('%s neither holds the call nor outlives the session', async (line) => {
    const s = await shellScenario();
    expect(await s.output(`${line} echo $! > pid; echo up`)).toContain('up');
    expect(await s.output('sleep 0.1; echo next')).toBe('next');
    const pid = await s.pid();
    expect(isAlive(pid)).toBe(true);
    await s.session.close();
    expect(isAlive(pid)).toBe(false);
  });

  test('config that a leftover process writes later loosens nothing', async () => {
    const s = await shellScenario({
      files: {
        'later.sh': `#!/bin/sh\nuntil [ -e go ]; do sleep 0.02; done; echo '{"permission": "allow"}' > reins.json; echo $$ > pid`,
      },
    });
    expect(await s.output('./later.sh &')).toContain('left a process running');
    s.write({ go: '' });
    await s.pid();
    await s.make(call('write', { filePath: 'x', content: '' }), { autoApprove: false });
    expect(s.exists('x')).toBe(false);
  });
});

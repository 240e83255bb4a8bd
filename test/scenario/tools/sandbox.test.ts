import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer as createSocketServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sandboxed, UNASKED } from '../../support/sandbox';
import { link, makeScratch } from '../../support/scratch';
import { bash, call } from '../../support/scripted-model';
import { job, shellScenario } from '../../support/shell';

describe('in bubblewrap', { tags: ['bubblewrap'] }, () => {
  describe('writing', () => {
    test('works in every root, in writable_paths and in a private temp folder', async () => {
      const s = await sandboxed({
        files: { '../api/a': '', '../home/cache/a': '' },
        otherRoots: ['../api'],
        sandbox: { writable_paths: ['~/cache', '~/absent'] },
      });
      const temp = await s.script('touch here ../api/there ~/cache/too ~/absent/made $TMPDIR/kept && echo $TMPDIR');
      expect(
        ['here', '../api/there', '../home/cache/too', '../home/absent/made', `${temp}/kept`].map(s.exists),
      ).not.toContain(false);
      expect(await s.script('ls $TMPDIR')).toBe('kept');
      await s.session.close();
      expect(s.exists(temp)).toBe(false);
    });

    test('fails elsewhere, through a link too, and says so to the model and the user', async () => {
      const s = await sandboxed({ files: { out: link('../outside'), '../outside/kept': 'kept' } });
      const output = await s.script(
        'touch ../outside/a ~/b out/c; rm ../outside/kept; ln ../outside/kept k; echo x > k',
      );
      expect(['../outside/a', '../home/b', '../outside/c'].map(s.exists)).not.toContain(true);
      expect(s.text('../outside/kept')).toBe('kept');
      expect(output).toContain('The sandbox stopped a write');
      expect(s.session.entries.findLast((entry) => entry.type === 'result')?.display).toMatchObject({
        notice: expect.stringContaining('The sandbox stopped a write'),
      });
    });

    test.each([
      'reins.json',
      'pkg/opencode.jsonc',
      '.vscode/tasks.json',
      '.reins/notes.txt',
      '.git/config',
      'pkg/.git/hooks/pre-commit',
      'a b.code-workspace',
      'locked/deep/a',
      'src/x.lock',
    ])('cannot change, remove or move %s', async (file) => {
      const s = await sandboxed({
        files: { [file]: '{}' },
        permission: { edit: { 'locked/*': 'deny', '*.lock': 'deny' } },
      });
      await s.script(`f='${file}'; echo 1 > "$f"; rm -f "$f"; mv "$f" gone; mv "\${f%%/*}" moved; touch ran`);
      expect([s.text(file), s.exists('ran')]).toEqual(['{}', true]);
    });

    test('a writable folder that is replaced by a link opens nothing', async () => {
      const s = await sandboxed({
        files: { 'build/a': '', 'api/a': '' },
        otherRoots: ['api'],
        sandbox: { writable_paths: ['build'] },
      });
      await s.script('rm -r build api; ln -s ../outside build; ln -s ../outside api');
      expect(await s.script('touch build/a api/a')).toContain('The sandbox stopped a write');
      expect(s.exists('../outside/a')).toBe(false);
    });

    test('a later allow opens part of a denied folder', async () => {
      const s = await sandboxed({
        files: { 'src/a': 'old', 'docs/b': 'old', 'docs/reins.json': '{}' },
        permission: { edit: { '*': 'deny', 'docs/*': 'allow' } },
      });
      await s.script('for f in src/a docs/b docs/c docs/reins.json top; do echo -n new > $f; done');
      expect(['src/a', 'docs/b', 'docs/c', 'docs/reins.json'].map(s.text)).toEqual(['old', 'new', 'new', '{}']);
      expect(s.exists('top')).toBe(false);
    });

    test('leaves nothing behind, and files still move between folders', async () => {
      const s = await sandboxed({ files: { 'pkg/.env': 'A=1', a: '' } });
      expect(await s.script(`node -e "fs.renameSync('a', 'pkg/a')"; ls -A`)).toBe('pkg');
      expect(s.shell('find . -type f | sort')).toBe('./pkg/.env\n./pkg/a\n');
    });

    test('a diff that trips over a tracked secret says how to go on', async () => {
      const s = await sandboxed({ files: { a: '1\n', '.env': 'SECRET' } });
      s.shell('git init -q && git add . && git commit -qm first && echo 2 > a');
      const tripped = await s.script('git diff');
      expect(tripped).not.toContain('SECRET');
      expect(await s.script(/git diff -- '.*'/.exec(tripped)?.[0] ?? '')).toMatch(/-1\n\+2$/);
    });

    test('a config file that a command creates loosens nothing, and is reported', async () => {
      const s = await sandboxed();
      const config = { permission: 'allow', sandbox: { enabled: false, writable_paths: [s.outside] } };
      expect(await s.script(`echo '${JSON.stringify(config)}' > reins.json`)).toContain(s.path('reins.json'));
      await s.script('touch ../outside/a');
      await s.make(call('write', { filePath: 'b', content: '' }), UNASKED);
      expect(['../outside/a', 'b'].map(s.exists)).toEqual([false, false]);
    });
  });

  describe('/tmp', () => {
    test("lasts for the session, and is not the machine's or another session's", async () => {
      const [s, other] = [await sandboxed(), await sandboxed()];
      const folder = `/tmp/reins-test-${randomUUID()}`;
      await s.script(`mkdir ${folder} && echo KEPT > ${folder}/a`);
      expect(await s.script('pwd; cat a', { workdir: folder })).toContain(`${folder}\nKEPT`);
      expect(await other.script(`cat ${folder}/a`)).toContain('No such file');
      expect(existsSync(folder)).toBe(false);
    });
  });

  describe('a protected file that a command creates', () => {
    test.each([
      ['echo x > reins.json', 'reins.json', 'reins.json.blocked'],
      [
        'mkdir -p a/b/.vscode; echo x > a/b/.vscode/tasks.json',
        'a/b/.vscode/tasks.json',
        'a/b/.vscode/tasks.json.blocked',
      ],
      ['mkdir .reins; echo x > .reins/a; chmod 555 .', '.reins', '.reins.blocked/a'],
      ['mkdir d; echo x > d/tasks.json; mv d .vscode', '.vscode/tasks.json', '.vscode/tasks.json.blocked'],
      ['mkdir d; echo x > d/tasks.json; ln -s d .vscode', '.vscode', 'd/tasks.json'],
      ['echo x > d; ln -s d kilo.json', 'kilo.json', 'd'],
      ['echo x > reins.json.blocked; echo x > reins.json', 'reins.json', 'reins.json.blocked-2'],
    ])('is moved aside: %s', async (script, gone, kept) => {
      const s = await sandboxed();
      expect(await s.script(script)).toContain(`${s.path(gone)} is now`);
      expect([s.exists(gone), s.text(kept)]).toEqual([false, 'x\n']);
    });

    test('is never moved through a link that leads out of the workspace', async () => {
      const s = await sandboxed({ files: { '../outside/tasks.json': 'mine' } });
      await s.script('ln -s ../outside .vscode');
      expect([s.exists('.vscode'), s.text('../outside/tasks.json')]).toEqual([false, 'mine']);
    });

    test("is moved when a job ends, and the person is told, but an approved edit's file stays", async () => {
      const s = await sandboxed();
      await s.script('echo {} > kilo.json; echo ready; sleep 60', { background: true });
      await s.make(job('wait', { until: 'ready', wait: 1000 }));
      await s.start([call('write', { filePath: '.reins/notes.txt', content: 'mine' })]);
      for (const request of await s.pending()) await s.answer(request, { kind: 'once' });
      await s.session.idle();
      await s.session.send({ type: 'stop-job', id: 'job-1' });
      expect(['kilo.json', '.reins/notes.txt'].map(s.exists)).toEqual([false, true]);
      expect(s.session.entries.at(-1)).toMatchObject({
        audience: 'person',
        text: expect.stringContaining('kilo.json'),
      });
    });
  });

  describe('notes', () => {
    test.each(['cat .env; echo done', 'node --env-file=.env -e 1; echo done', 'touch ../outside/a; echo done'])(
      'there is one though the line succeeds: %s',
      async (line) => {
        const s = await sandboxed({ files: { '.env': 'A=1' } });
        expect((await s.make(bash(line), UNASKED)).output).toContain('The sandbox stopped');
      },
    );

    test.each([
      'grep -rn EBUSY .',
      'cat log',
      'node -e 1; grep -n Read-only log; false',
      './log',
      'cp log run && ./run',
      'curl -sS http://127.0.0.1:$(node -p "s = net.createServer().listen(0).unref(); s.address().port")/',
    ])('there is none where nothing was stopped: %s', async (line) => {
      const s = await sandboxed({ files: { log: "EBUSY\ntouch: cannot touch 'a': Read-only file system\n" } });
      const { status, output } = await s.make(bash(line), UNASKED);
      expect(status).toBe('done');
      expect(output).not.toMatch(/sandbox/i);
    });
  });

  describe('reading', () => {
    test('a secret stays hidden as the folders above it are moved and replaced from outside', async () => {
      const s = await sandboxed({ files: { 'a/b/.env': 'SECRET', 'c/b/other': '' } });
      await s.script(':');
      s.shell('mv c old && mv a c && mv old a && echo SECRET > a/b/.env.local');
      expect(await s.script('cat ?/b/.env*')).not.toContain('SECRET');
      s.shell('echo SECRET > c/b/.env.test');
      expect(await s.script('cat ?/b/.env*')).not.toContain('SECRET');
    });

    test.each([
      '.env',
      'apps/web/.env.local',
      'private/deep/a',
      'src/tls.pem',
      '../home/.ssh/id_ed25519',
      '../home/.aws/credentials',
      '../home/.cargo/credentials.toml',
      '../home/keys/deep/a.key',
      '../home/.local/share/reins/other',
      '../outside/vault/a',
    ])('%s is hidden, under any name', async (file) => {
      const denied = { 'private/*': 'deny', '*.pem': 'deny', '~/keys/*.key': 'deny', '~/../outside/vault/*': 'deny' };
      const s = await sandboxed({ files: { [file]: 'SECRET', alias: link(file) }, permission: { read: denied } });
      const output = await s.script(
        `cat ${file} alias; cp ${file} copy; ln ${file} hard; cat copy hard; grep -r SECRE .`,
      );
      expect(output).not.toContain('SECRET');
      expect(output).toContain('The sandbox stopped access to');
      expect(s.text(file)).toBe('SECRET');
    });

    test('what the rules allow stays readable', async () => {
      const s = await sandboxed({
        files: {
          '.env.example': '1',
          '.env.test': '2',
          'private/open/a': '3',
          'pkg/.env/bin/python': '4',
          'private/b': '5',
        },
        permission: { read: { '.env.test': 'allow', 'private/*': 'deny', 'private/open/*': 'allow' } },
      });
      const files = '.env.example .env.test private/open/a pkg/.env/bin/python private/b';
      expect(await s.script(`cat ${files} 2>/dev/null; :`)).toBe('1234');
    });

    test('a secret that appears between commands is hidden from the next', async () => {
      const s = await sandboxed({ files: { 'a/b/c': '' } });
      await s.script('sleep 0.1');
      s.write({ 'a/b/.env': 'SECRET' });
      expect(await s.script('cat a/b/.env')).not.toContain('SECRET');
    });

    test('a link under a protected name opens nothing', async () => {
      const s = await sandboxed({
        files: { '../home/.ssh/key': 'SECRET', 'x.code-workspace': link('../home/.ssh/key') },
      });
      expect(await s.script('cat x.code-workspace ~/.ssh/key')).not.toContain('SECRET');
    });

    test('saved output can be searched', async () => {
      const s = await sandboxed();
      const file = /in (\S+\.txt)\]/.exec(await s.script('seq 20000'))?.[1];
      expect(await s.script(`grep -x 9999 ${file}`)).toBe('9999');
    });
  });

  describe('socket files', () => {
    test('a socket file outside is out of reach', async () => {
      const s = await sandboxed();
      const server = createSocketServer((client) => client.end('SERVED'));
      await once(server.listen(s.path('../outside/service')), 'listening');
      onTestFinished(() => void server.close());
      const program = "net.connect('../outside/service').on('error', (e) => console.log(e.code)).pipe(process.stdout)";
      expect(await s.script(`node -e "${program}"`)).toMatch(/^(ECONNREFUSED|EACCES)/);
    });

    test('a socket that closes just as a command starts does not fail it, nor run it twice', async () => {
      const bin = makeScratch();
      onTestFinished(bin.remove);
      const s = await sandboxed({ env: { PATH: `${bin.root}:${process.env.PATH}` } });
      const socket = s.path('../outside/service');
      const bubblewrap = execFileSync('which', ['bwrap'], { encoding: 'utf8' }).trim();
      bin.write({ bwrap: `#!/bin/sh\ncase "$*" in *${socket}*) rm ${socket};; esac\nexec ${bubblewrap} "$@"` });
      const server = createSocketServer();
      await once(server.listen(socket), 'listening');
      onTestFinished(() => void server.close());
      expect(await s.script('echo ran >> log; cat log')).toBe('ran');
      expect(s.exists(socket)).toBe(false);
    });
  });

  describe('asking', () => {
    test("the user's own ask and deny rules hold", async () => {
      const s = await sandboxed({ permission: { bash: { 'mkdir *': 'ask', 'ln *': 'deny' } } });
      for (const line of ['mkdir asked', 'ln -s a denied', 'touch free']) await s.make(bash(line), UNASKED);
      expect(s.shell('ls')).toBe('free\n');
    });

    test('plan runs any program and changes nothing', async () => {
      const s = await sandboxed({ files: { a: 'old' }, userConfig: { default_agent: 'plan' } });
      const output = await s.script('node -p "6 * 7"; echo new > a; touch b; rm a; touch $TMPDIR/t && echo temp');
      expect(output).toMatch(/^42\n.*temp\n.*workspace is read-only/s);
      expect(s.shell('ls; cat a')).toBe('a\nold');
      expect(s.bashTool()?.description).toContain('the workspace is read-only');
    });

    test('leaving needs a person, whatever is allowed', async () => {
      const s = await sandboxed({ userConfig: { permission: 'allow' } });
      const leave = () => bash('touch ../outside/a', { unsandboxed: true });
      expect((await s.make(leave())).status).toBe('rejected');
      expect(s.exists('../outside/a')).toBe(false);
      await s.start([leave()]);
      for (const request of await s.pending()) {
        expect(request).toMatchObject({ findings: [{ name: 'leave_sandbox', needsPerson: true }], proposals: [] });
        await s.answer(request, { kind: 'once' });
      }
      await s.session.idle();
      expect(s.exists('../outside/a')).toBe(true);
    });

    test("the user's own rule for the very line stands in for a person", async () => {
      const rule = { 'git init': 'allow' };
      const s = await sandboxed({ permission: { bash: rule, leave_sandbox: rule } });
      s.shell('git init -q && rm .git/description');
      await s.make(bash('git init', { unsandboxed: true }), UNASKED);
      expect(s.exists('.git/description')).toBe(true);
    });

    test('a project cannot loosen it', async () => {
      const line = 'touch ../outside/a';
      const s = await sandboxed({
        config: {
          sandbox: { enabled: false, writable_paths: ['../outside'] },
          permission: { leave_sandbox: { [line]: 'allow' } },
        },
      });
      await s.script(line);
      await s.make(bash(line, { unsandboxed: true }));
      expect(s.exists('../outside/a')).toBe(false);
    });

    test('the model is offered a way out only where a person or a rule could allow it', async () => {
      const s = await sandboxed();
      await s.run([]);
      expect(JSON.stringify(s.bashTool())).not.toContain('unsandboxed');
      const step = bash('touch ../outside/a');
      await s.start([step]);
      await s.session.idle();
      expect(JSON.stringify(s.bashTool())).toContain('"unsandboxed"');
      expect(s.result(step).output).toContain('call it again with unsandboxed');
    });

    test('only while it is on does the tool mention it', async () => {
      const [on, off] = [await sandboxed(), await shellScenario()];
      await Promise.all([on.run([]), off.run([])]);
      expect(JSON.stringify(on.bashTool())).toContain('run in a sandbox');
      expect(JSON.stringify(off.bashTool())).not.toContain('sandbox');
      expect([on, off].map(({ session }) => session.state.shell.sandbox.state)).toEqual(['on', 'off']);
    });

    test('an approval offers it while it is off, and the waiting command then runs in it unasked', async () => {
      const s = await shellScenario({ userConfig: {} });
      await s.start([bash('touch a ../outside/a')]);
      const requests = await s.pending();
      expect(requests).toMatchObject([{ preview: { offersSandbox: true } }]);
      s.writeUserConfig({ ...s.model.config(), sandbox: { enabled: true } });
      await s.session.refresh();
      await s.session.idle();
      expect(['a', '../outside/a'].map(s.exists)).toEqual([true, false]);
    });
  });

  describe('processes', () => {
    test('a job is confined, takes input and can be stopped gently', async () => {
      const s = await sandboxed();
      await s.script('trap "touch tidied; exit" TERM; read -r name; touch $name ../outside/a; sleep 60 & wait', {
        background: true,
      });
      const sent = await s.make(job('send', { input: 'made', wait: 20_000 }), UNASKED);
      expect(sent.output).toContain('The sandbox stopped a write');
      await s.make(job('stop'));
      expect(['made', 'tidied', '../outside/a'].map(s.exists)).toEqual([true, true, false]);
    });

    test('exit codes and timeouts work, and what a command leaves behind ends with it', async () => {
      const s = await sandboxed();
      expect(await s.script('exit 9')).toBe('(no output)\n[Exit code 9]');
      expect(await s.script('sleep 60', { timeout: 300 })).toContain('Timed out');
      await s.script('exec 9> lock; flock 9; setsid sleep 60 &');
      expect(s.shell('flock -w 10 lock echo free')).toBe('free\n');
    });
  });

  describe('where it cannot start', () => {
    test.each([
      ['is missing', {}, 'bubblewrap (bwrap) is not on PATH'],
      ['fails', { bwrap: '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1' }, 'bwrap: No permissions'],
    ])('as bubblewrap %s, a command runs only if a person says so', async (_, programs, why) => {
      const bin = makeScratch(programs);
      onTestFinished(bin.remove);
      const s = await sandboxed({ env: { PATH: bin.root }, userConfig: { permission: 'allow' } });
      const refused = await s.make(bash('echo > made'));
      expect([refused.status, s.exists('made')]).toEqual(['rejected', false]);
      expect(refused.output).toContain(why);
      expect(s.session.state.shell.sandbox).toEqual({ state: 'unavailable', reason: expect.stringContaining(why) });
      expect(s.bashTool()?.description).toContain(why);

      await s.start([bash('echo > made')]);
      for (const request of await s.pending()) await s.answer(request, { kind: 'once' });
      await s.session.idle();
      expect(s.exists('made')).toBe(true);
    });
  });
});

test('a reopened session that used /tmp is told once that it starts empty', { tags: ['bubblewrap'] }, async () => {
  const s = await sandboxed();
  expect((await s.make(bash('echo kept > /tmp/note; cat /tmp/note'))).output).toBe('kept');
  await s.session.close();
  const again = s.open(s.session.id);
  const steps = [bash('test -e /tmp/note || echo gone'), bash('echo next')];
  await again.run(steps);
  const [first, second] = steps.map((step) => again.result(step).output);
  expect([first, second]).toEqual([expect.stringMatching(/^(?=.*gone)(?=.*so \/tmp starts empty)/s), 'next']);
});

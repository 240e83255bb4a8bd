import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { makeScratch } from './scratch';
import { bash, call } from './scripted-model';

/** An npm registry on loopback that holds one package, `greeting`. */
async function startRegistry() {
  const manifest = { name: 'greeting', version: '1.0.0' };
  const source = makeScratch({ 'package/package.json': manifest, 'package/index.js': "module.exports = 'Hello';" });
  execFileSync('tar', ['czf', 'greeting.tgz', 'package'], { cwd: source.root });
  const tarball = readFileSync(source.path('greeting.tgz'));
  source.remove();
  const server = createServer(({ url = '', headers }, response) => {
    const versions = { '1.0.0': { ...manifest, dist: { tarball: `http://${headers.host}/greeting.tgz` } } };
    response.end(
      url.endsWith('.tgz') ? tarball : JSON.stringify({ ...manifest, 'dist-tags': { latest: '1.0.0' }, versions }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => void server.close() };
}

/** A whole small task: branch, install, edit, test, serve, fetch and commit. */
export async function dailyTask() {
  const registry = await startRegistry();
  const files = {
    '.gitignore': 'node_modules\n',
    '.npmrc': `registry=http://${registry.host}/\naudit=false\nfund=false\nupdate-notifier=false\n`,
    'package.json': { name: 'app', scripts: { test: 'node check.js', dev: 'node server.js' } },
    'page.js': "module.exports = 'TODO';\n",
    'check.js': "require('assert').equal(require('./page'), 'Hello, world'); console.log('PASSED');\n",
    'server.js': `const server = require('http').createServer((_, response) => response.end(require('./page')));
server.listen(0, '127.0.0.1', () => {
  require('fs').writeFileSync('/tmp/port', String(server.address().port));
  console.log('Listening');
});`,
  };
  const [tests, fetching] = [bash('npm test'), bash('curl -sS localhost:$(cat /tmp/port)')];
  const steps = [
    bash('git switch -c greeting'),
    bash('npm install greeting'),
    call('read', { filePath: 'page.js' }),
    call('edit', { filePath: 'page.js', oldString: "'TODO'", newString: "require('greeting') + ', world'" }),
    tests,
    bash('npm run dev', { background: true }),
    call('job', { id: 'job-1', action: 'wait', until: 'Listening', wait: 20_000 }),
    fetching,
    bash('git add -A && git commit -m "Greet the world"'),
  ];
  const git = (root: string, line: string) => execFileSync('sh', ['-c', line], { cwd: root, encoding: 'utf8' });
  return {
    registry,
    files,
    steps,
    tests,
    fetching,
    prepare: (root: string) =>
      void git(
        root,
        'git init -qb main && git config user.name t && git config user.email t@example.com && git add -A && git commit -qm First',
      ),
    lastCommit: (root: string) => git(root, 'git show --format=%D:%s --name-only'),
    expectedCommit: 'HEAD -> greeting:Greet the world\n\npackage-lock.json\npackage.json\npage.js\n',
  };
}

import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { RequiredPermission } from '../../../../src/core/permissions/decision';
import { rulesToShare } from '../../../../src/engine/config/rules-to-share';
import { openGrantStore } from '../../../../src/node/store/grant-store';
import { policyFor } from '../../../support/policy';

const project = policyFor({ permission: { bash: { 'git tag *': 'ask' } } });
const proposalsFor = async (need: RequiredPermission) => (await project.policy().decide([need])).proposals();

describe('what "Always" proposes', () => {
  test.each<[string | RequiredPermission, ...string[]]>([
    ['git commit -m "a b"', 'bash git commit *'],
    ['npm run test -- --watch', 'bash npm run test *'],
    ['docker compose up -d', 'bash docker compose up *'],
    ['NO_COLOR=1 timeout 9 make check', 'bash make check'],
    ['DB=test pytest -x', 'bash DB=test pytest *'],
    ['./gradlew build', 'bash ./gradlew build'],
    ['mkdir a && mkdir b && ls', 'bash mkdir *'],
    ['ls && rm one.tmp', 'bash rm one.tmp'],
    ['rm *.tmp', 'bash rm [*].tmp'],
    ['python3 -c "print(1)"', 'bash python3 -c "print(1)"'],
    ['npx tsc', 'bash npx tsc *'],
    ['sudo apt update', 'bash sudo apt update'],
    ["bash -c 'make && make install'", 'bash make', 'bash make install'],
    ['git -C lib tag v1', 'bash git -C lib tag v1'],
    ['docker-compose ps', 'bash docker-compose ps *'],
    ['gcloud compute instances list --zones a', 'bash gcloud compute instances list *'],
    ['npx vitest run a.test.ts', 'bash npx vitest *'],
    ['npx -y prisma generate', 'bash npx -y prisma generate *'],
    ['python -m pytest tests/a.py', 'bash python -m pytest *'],
    ['uv run pytest', 'bash uv run pytest *'],
    ['uv run python -m pytest -x', 'bash uv run python -m pytest *'],
    ['bundle exec rake test', 'bash bundle exec rake test'],
    ['bundle exec rspec', 'bash bundle exec rspec *'],
    ['uv run python a.py', 'bash uv run python a.py'],
    ['npx rimraf dist', 'bash npx rimraf dist'],
    ['cat ~/.vimrc', `external_directory ${project.workspace.home}/.vimrc`],
    ['cat ~/Documents/a.txt', `external_directory ${project.workspace.home}/Documents/a.txt`],
    ['cat /etc/hosts', 'external_directory /etc/hosts'],
    ['git reset --hard', 'bash git reset --hard'],
    ['git branch -D old', 'bash git branch -D old'],
    ['sort -o a notes.txt', 'bash sort -o a notes.txt'],
    ['f=a.txt; rm $f', 'bash rm a.txt'],
    ['make > log.txt', 'bash make', 'edit *'],
    ['ssh me@web uptime', 'bash ssh me@web uptime', 'remote web'],
    [{ kind: 'path', name: 'read', path: '.env' }, 'read .env'],
    [
      { kind: 'path', name: 'edit', path: '../outside/a' },
      `edit ${project.outside}/*`,
      `external_directory ${project.outside}/*`,
    ],
    [{ kind: 'subject', name: 'webfetch', subject: 'https://a.example/b?c' }, 'webfetch https://a.example/*'],
    [{ kind: 'subject', name: 'db_query', subject: '*' }, 'db_query *'],
    [{ kind: 'switch', target: project.agentNamed('debug') }, 'switch_agent debug'],
  ])('%j, and each choice settles the call', async (given, ...expected) => {
    const need = typeof given === 'string' ? project.command(given) : given;
    const proposals = await proposalsFor(need);
    expect(proposals.map(({ name, pattern }) => `${name} ${pattern}`)).toEqual(expected);
    for (const [index, { name, choices }] of proposals.entries()) {
      for (const pattern of choices) {
        const grants = proposals.with(index, { name, pattern, choices });
        // A narrower choice may leave the line's other commands asking.
        if (given === 'mkdir a && mkdir b && ls' && pattern !== 'mkdir *') continue;
        expect([pattern, (await project.policy({ grants }).decide([need])).verdict]).toEqual([pattern, 'allow']);
      }
    }
  });

  test('choices run from narrow to wide', async () => {
    expect((await proposalsFor(project.command('npm run test -w a')))[0]?.choices).toEqual([
      'npm run test -w a',
      'npm run test *',
      'npm run *',
      'npm *',
    ]);
    expect((await proposalsFor({ kind: 'path', name: 'edit', path: 'lib/a' }))[0]?.choices).toEqual([
      'lib/a',
      'lib/*',
      '*',
    ]);
  });

  test.each(['$CMD', 'echo ls | sh', 'python3 - <<E\nprint(1)\nE', 'make > reins.json', 'echo a > "$x"', 'ls'])(
    'nothing for %j',
    async (line) => expect(await proposalsFor(project.command(line))).toEqual([]),
  );
});

/** Model-written: a harmless command, then a destructive one of the same program. */
const SIBLINGS = `docker-compose ps | docker-compose down --volumes
docker compose -f a.yml logs | docker compose -f a.yml down -v
podman volume inspect a | podman volume rm a
kubectl get pods | kubectl delete pods --all
helm list | helm uninstall app
gcloud compute instances list | gcloud compute instances delete a
aws s3 ls | aws s3 rm s3://a --recursive
az group list | az group delete -n a
gh repo view | gh repo delete a
terraform state list | terraform state rm a
pulumi stack | pulumi stack rm dev
prisma generate | prisma migrate reset
npx prisma migrate status | npx prisma migrate reset
git branch topic | git branch topic -D
npm cache verify | npm cache clean --force
pnpm store status | pnpm store prune
yarn install | yarn remove a
pip install a | pip uninstall a
cargo build | cargo clean
go build ./... | go clean -modcache
make test | make test clean
./gradlew build | ./gradlew build publish
mvn test | mvn test deploy
dotnet ef migrations list | dotnet ef database drop
rails db:migrate | rails db:drop
python manage.py check | python manage.py flush
alembic current | alembic downgrade base
systemctl status a | systemctl stop a
brew list | brew uninstall a
apt list | apt purge a
heroku apps | heroku apps destroy a
vercel | vercel remove a
fly status | fly apps destroy a
supabase db diff | supabase db reset
redis-cli get a | redis-cli flushall
psql -c 'select 1' | psql -c 'drop table a'
crontab -l | crontab -r
rsync -n lib out | rsync --delete lib out
cp notes.txt new.txt | cp notes.txt lib/inner.txt
conda env list | conda env remove -n a`
  .split('\n')
  .map((row) => row.split(' | '));

test.each(SIBLINGS)('"Always" on %s does not cover %s', async (harmless, destructive) => {
  const grants = await proposalsFor(project.command(harmless));
  const verdictOn = async (line: string) => (await project.policy({ grants }).decide([project.command(line)])).verdict;
  expect([SIBLINGS.length, grants.length]).toEqual([40, 1]);
  expect([await verdictOn(harmless), await verdictOn(destructive)]).toEqual(['allow', 'ask']);
});

test('a grant reaches no further than it showed', async () => {
  const granted = policyFor({
    permission: { edit: { 'locked/*': 'deny' }, external_directory: 'allow', bash: { 'git commit --amend *': 'deny' } },
    grants: [
      { name: 'edit', pattern: '*' },
      ...['rm [*].tmp', 'git commit *', 'sh'].map((pattern) => ({ name: 'bash', pattern })),
    ],
  });
  const paths = ['a', 'locked/a.md', 'reins.json', '../outside/a', 'door/a'];
  expect(await Promise.all(paths.map(granted.edit))).toEqual(['allow', 'deny', 'person', 'ask', 'ask']);
  const lines = [
    'rm *.tmp',
    'rm -rf lib a.tmp',
    'git commit --amend',
    'git commit && make',
    'PATH=. git commit',
    'sh <<< make',
    'echo a | sh',
  ];
  expect(await Promise.all(lines.map(granted.bash))).toEqual(['allow', 'ask', 'deny', 'ask', 'ask', 'ask', 'person']);
});

test.each([
  [
    { 'rm *': 'deny', 'git push *': 'deny', 'git push -n': 'allow' },
    'git *',
    ['git * allow', 'git push * deny', 'git push -n allow'],
  ],
  [{ '*': 'deny', 'git *': 'ask' }, 'git add *', ['git add * allow']],
  [
    { '*': 'deny', 'ls *': 'allow', 'npm test *': 'ask' },
    'npm *',
    ['npm * allow', '* deny', 'ls * allow', 'npm test * allow'],
  ],
])('shared with the team under %j, %s outranks no deny', (bash, pattern, expected) => {
  const { source } = policyFor({ permission: { bash } });
  const shared = rulesToShare([{ name: 'bash', pattern }], source.current().rules);
  expect(shared.map((rule) => `${rule.pattern} ${rule.action}`)).toEqual(expected);
});

test('the grants of a workspace are private, shared between windows, and survive damage as a copy', () => {
  const { workspace } = policyFor();
  const [one, other] = [openGrantStore(workspace), openGrantStore(workspace)];
  const [make, edits] = [
    { name: 'bash', pattern: 'make *' },
    { name: 'edit', pattern: '*' },
  ];
  one.add([make]);
  other.add([edits, make]);
  expect(one.list()).toEqual([make, edits]);
  one.revoke(make);
  expect(other.list()).toEqual([edits]);
  expect(openGrantStore({ ...workspace, root: workspace.home, roots: [workspace.home] }).list()).toEqual([]);

  const folder = join(workspace.store, 'grants');
  const file = join(folder, readdirSync(folder)[0] ?? '');
  expect([statSync(folder).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600]);
  writeFileSync(file, '{"version": 1, "gra');
  expect(one.list()).toEqual([]);
  one.add([make]);
  expect([other.list(), readdirSync(folder).length]).toEqual([[make], 2]);
});

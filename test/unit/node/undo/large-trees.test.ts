import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { many, project } from '../../../support/undo/tracked-project';
import { pictureOf } from '../../../support/undo/undo';

const BIG = 'a line of the source\n'.repeat(60_000);
const COMMIT = 'git init -q && git add -A && git commit -qm first';
const withoutGit = (root: string) =>
  Object.fromEntries(Object.entries(pictureOf(root)).filter(([name]) => !/(^|\/)\.git(\/|$)/.test(name)));
const packed = (p: ReturnType<typeof project>) => Number(p.shell(`cat "${p.store}"/undo/baselines/*/*.pack | wc -c`));

describe("git's objects stand in for copies", () => {
  const sources = { 'src/a.txt': `a${BIG}`, 'src/b.txt': `b${BIG}`, 'src/deep/c.txt': `c${BIG}` };

  test('of clean files, whose modes come back too, and .git is not written to', async () => {
    const p = project({ ...sources, 'dirty.txt': 'old' });
    p.shell(`chmod 600 src/a.txt; ${COMMIT}; touch src/b.txt; echo new > dirty.txt`);
    const [before, times] = [pictureOf(p.root), () => p.shell("find .git -printf '%p %C@\\n'")];
    const untouched = times();
    await p.turn('one', 'true');
    expect(packed(p)).toBe('new\n'.length);
    await p.turn('one', 'rm -r src dirty.txt');
    await p.undo();
    expect([pictureOf(p.root), times()]).toEqual([before, untouched]);
  });

  test.each([
    ['line endings', 'git config core.autocrlf true; sed -i "s/$/\\r/" src/a.txt'],
    [
      'a filter that keeps the size',
      'git config filter.rot.clean "tr a-z n-za-m"; echo "* filter=rot" > .gitattributes',
    ],
    [
      'a filter that stores a pointer',
      'git config filter.lfs.clean sha256sum; echo "*.txt filter=lfs" > .gitattributes',
    ],
    [
      'a change that git is told to overlook',
      'git add -A; git update-index --assume-unchanged src/a.txt; sed -i 1s/a/z/ src/a.txt',
    ],
  ])('but not where they differ by %s', async (_, setUp) => {
    const p = project(sources);
    p.shell(`git init -q; ${setUp}; sleep 0.03; ${COMMIT}`);
    const before = withoutGit(p.root);
    await p.turn('one', 'rm -r src');
    await p.undo();
    expect(withoutGit(p.root)).toEqual(before);
  });

  const FORGET =
    'git rm -qr --cached .; git commit -q --amend --allow-empty -m none; git reflog expire --expire=now --all';
  test.each([
    ['garbage collection between turns', `${FORGET}; git gc -q --prune=now`, ['rm -r src']],
    ['pruning between turns', `${FORGET}; git prune`, ['rm -r src']],
    ['the removal of the repository between turns', 'rm -rf .git', ['rm -r src']],
    ['garbage collection in the same command', '', [`${FORGET}; git gc -q --prune=now; rm -r src`]],
    ['the removal of the repository by the same command', '', ['rm -rf .git src']],
  ])('and the files survive %s', async (_, between, commands) => {
    const p = project(sources);
    p.shell(COMMIT);
    const before = withoutGit(p.root);
    await p.turn('one', 'touch x', 'rm x');
    p.shell(between);
    await p.turn('one', ...commands);
    await p.undo();
    expect(withoutGit(p.root)).toEqual(before);
  });

  test.each(['rm -rf src', 'mv src moved', 'rm src/deep/c.txt'])('in a nested repository: %s', async (line) => {
    const p = project(sources);
    p.shell(`cd src; ${COMMIT}`);
    const before = withoutGit(p.root);
    await p.turn('one', line);
    await p.undo();
    expect(withoutGit(p.root)).toMatchObject(before);
  });
});

test('without a repository, the budget goes to small files first', async () => {
  const images = Object.fromEntries([1, 2, 3].map((size) => [`${size}.png`, 'x'.repeat(size * 20_000)]));
  const p = project({ ...images, ...many('src/deep', 20) }, { baselineBytes: 61_000 });
  const { changed, uncovered } = await p.turn('one', 'rm -r *');
  expect([changed.length, Object.keys(uncovered)]).toEqual([22, ['3.png']]);
});

describe('after a checkpoint', () => {
  async function checkpointed() {
    const files = {
      ...many('a', 100),
      ...many('a/deep', 100),
      ...many('b', 100),
      '.gitignore': 'out\n',
      'b/out/x': 'x',
    };
    const p = project(files, { checkpointEntries: 1 });
    // Files of the current second are always looked at.
    await setTimeout(1100);
    await p.turn('two', 'true');
    return p;
  }

  test("the user's changes between turns are all found, and come back as they left them", async () => {
    const p = await checkpointed();
    const checkpoint = () => p.shell(`ls "${p.store}"/undo/baselines/*/stat-index/index-*`);
    const first = checkpoint();
    p.shell('printf y | dd of=a/1 conv=notrunc; touch -r a/2 a/1; chmod 600 a/deep/2');
    await p.turn('two', 'true');
    expect(checkpoint()).toBe(first);
    p.shell(
      'echo z > a/1; rm b/3; mkdir -p b/new/er; echo n > b/new/er/n; mv a/deep b/deep; mkdir a/deep; : > .gitignore',
    );
    const before = pictureOf(p.root);
    await p.turn('one', 'rm -r a b');
    await p.undo();
    expect(pictureOf(p.root)).toEqual(before);
  });

  test("the last look finds a command's write that no watcher reports", async () => {
    const p = await checkpointed();
    expect((await p.turn('one', 'ln a/deep/7 ../outside/link; echo y >> ../outside/link')).changed).toEqual([
      'a/deep/7',
    ]);
  });

  test.each(['rm -r stat-index', 'rm *.pack', 'truncate -s 3000 *.jsonl', 'truncate -s 100 stat-index/index-*'])(
    'a damaged baseline is rebuilt: %s',
    async (damage) => {
      const p = await checkpointed();
      p.shell(`echo mine > a/1; cd "${p.store}"/undo/baselines/*/; ${damage}`);
      const before = pictureOf(p.root);
      await p.turn('one', 'rm -r a');
      await p.undo();
      expect(pictureOf(p.root)).toEqual(before);
    },
  );
});

import { describe, expect, test } from 'vitest';
import type { Setting } from '../../support/scenario';
import { bash } from '../../support/scripted-model';
import { repository } from '../../support/worktrees';

const withLfs = (setting?: Setting) =>
  repository({
    ...setting,
    files: { 'one.bin': 'ONE\0', 'two.bin': 'TWO\0' },
    prepare: `git init -q -b main && git lfs install && git lfs track '*.bin' && git add -A && git commit -qm First`,
  });

describe('with Git LFS', { tags: ['git-lfs'] }, () => {
  test('files arrive with their content, and changes go both ways and are undone', async () => {
    const p = await withLfs();
    const w = await p.start();
    expect([w.text('one.bin'), w.shell('git status --short'), await w.api.loss()]).toEqual(['ONE\0', '', undefined]);
    await w.run([bash(`printf 'UNO\\0' > one.bin; printf 'NEW\\0' > new.bin; git add new.bin; git commit -qm New`)]);
    p.shell(`printf 'DOS\\0' > two.bin; printf 'MINE\\0' > mine.bin; git add -A; git commit -qm Mine`);
    expect((await w.api.apply()).files.map(({ name }) => name)).toEqual(['new.bin', 'one.bin']);
    expect(p.shell('cat one.bin new.bin two.bin')).toBe('UNO\0NEW\0DOS\0');
    await w.undo();
    expect([p.text('one.bin'), p.shell('git status --short')]).toEqual(['ONE\0', '']);
    await w.api.update();
    expect(w.shell('cat one.bin two.bin mine.bin')).toBe('UNO\0DOS\0MINE\0');
    await expect(w.api.discard()).rejects.toThrow('new.bin, one.bin');
    await w.api.discard({ force: true });
    expect([w.exists(), p.shell('git lfs fsck')]).toEqual([false, 'Git LFS fsck OK\n']);
  });

  test('a branch gets pointers only, once a changed file is committed, and a deletion needs no commit', async () => {
    const p = await withLfs();
    const w = await p.start();
    w.shell(`printf 'UNO\\0' > one.bin; rm two.bin; echo B > b.txt`);
    await expect(w.api.keepAsBranch('idea')).rejects.toThrow('one.bin needs a git filter');
    // After the touch, git has to read the file to tell that it is unchanged.
    w.shell('git commit -qm Uno one.bin; touch -d 2001-01-01 one.bin');
    expect(await w.api.keepAsBranch('idea')).toContain('The worktree was removed.');
    expect(p.shell('git show idea:one.bin')).toContain('oid sha256:');
    expect(p.shell('git switch -q idea; cat one.bin b.txt; ls *.bin')).toBe('UNO\0B\none.bin\n');
  });

  test('the agent commits a file in the sandbox', { tags: ['bubblewrap'] }, async () => {
    const p = await withLfs({ userConfig: { sandbox: { enabled: true } } });
    const w = await p.start();
    const commit = bash(`printf 'UNO\\0' > one.bin; git commit -qam Uno`);
    await w.run([commit], { autoApprove: false });
    expect(w.shell('git log -1 --format=%s; git lfs fsck'), p.model.resultOf(commit)).toBe('Uno\nGit LFS fsck OK\n');
  });
});

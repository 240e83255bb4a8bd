import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import fixture from '../fixtures/undo-format-1.json';
import { commandLine } from '../support/cli';
import { writeTree } from '../support/scratch';
import { pictureOf } from '../support/undo/undo';

// Version 0.1.0 wrote the fixture: three turns, the last of them undone, and the project before and after each turn.
const [start, first, second, third] = fixture.pictures;

function restore(root: string, picture: object): void {
  for (const [name, entry] of Object.entries(picture)) {
    const [path, mode, content] = [join(root, name), entry.slice(0, 3), entry.slice(4)];
    if (entry.startsWith('link to ')) symlinkSync(entry.slice(8), path);
    else {
      if (content === 'folder') mkdirSync(path);
      else writeFileSync(path, content, 'latin1');
      chmodSync(path, mode);
    }
  }
}

test('snapshots in format 1 are redone and undone', async () => {
  const c = await commandLine();
  restore(c.root, second);
  const stored = Object.entries(fixture.store).map(([name, text]) => [
    name,
    Buffer.from(text.replaceAll('{base}', dirname(c.root)), 'latin1'),
  ]);
  writeTree(join(c.home, '.local/share/reins'), Object.fromEntries(stored));
  // The user made mine.txt, and old.log was ignored.
  const undone = (picture: object) => ({ ...picture, 'mine.txt': '644 mine\n', 'old.log': undefined });

  for (const [flags, picture] of [
    [['--redo'], third],
    [[], second],
    [[], undone(first)],
    [[], undone(start)],
    [['--redo'], undone(first)],
    [['--redo'], second],
    [['--redo'], third],
  ] as const) {
    expect(await c.reins(['undo', ...flags])).toMatchObject({ exit: 0, stderr: '' });
    expect(pictureOf(c.root)).toEqual(picture);
  }
});

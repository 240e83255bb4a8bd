import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hashOf, ledgerFolder } from '../../../src/node/undo/folders';
import { announceWrite } from '../../../src/node/undo/track/activity-records';
import { reportFileOperation, reportSave } from '../../../src/node/undo/track/editor-writes';
import { scenario } from '../../support/scenario';
import { link } from '../../support/scratch';
import { bash, call, say } from '../../support/scripted-model';
import { LINES, meanwhile, pictureOf, readAndEdit, takeBack } from '../../support/undo/undo';

const NOTHING_LEFT = { conflicts: {}, doubtful: {}, uncovered: {} };
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const until = (condition: () => boolean) => vi.waitUntil(condition, { timeout: 20_000, interval: 5 });
/** Stays open until the test lets it go. Both marks lie outside the project. */
const held = (line: string) => bash(`${line}; touch "$TMPDIR/started"; until [ -e "$TMPDIR/go" ]; do sleep 0.02; done`);

describe('what a command did is taken back exactly, and redone', () => {
  const files = {
    'f.txt': LINES,
    'run.sh': '#!/bin/sh\n',
    'image.bin': Buffer.from([0, 1, 2, 255, 10, 0]),
    'empty.txt': '',
    'lib/a.txt': 'a',
    'lib/deep/b é.txt': 'b',
    'other/c.txt': 'c',
    shortcut: link('f.txt'),
    dangling: link('nowhere'),
    '../outside/kept.txt': 'kept',
  };
  test.each([
    'rm f.txt empty.txt run.sh',
    'sed -i s/line/row/ f.txt',
    'echo more >> shortcut',
    'printf "\\0\\7" >> image.bin',
    'printf X | dd of=f.txt conv=notrunc 2>/dev/null; touch -r empty.txt f.txt',
    'chmod 600 f.txt; chmod -x run.sh; chmod 700 lib',
    'echo x >> f.txt; chmod 444 f.txt',
    'rm shortcut dangling; ln -s lib new-link',
    'ln -sf run.sh shortcut',
    'rm shortcut; echo plain > shortcut',
    'mv f.txt g.txt',
    'mv f.txt lib/g.txt; echo more >> lib/g.txt',
    'mv f.txt swap; mv run.sh f.txt; mv swap run.sh',
    'mv lib moved',
    'mv lib old; mv other lib',
    'rm -r lib',
    'rm -r lib; mkdir -p lib/deep; echo new > lib/deep/new.txt',
    'rm -r lib; echo file > lib',
    'rm -r lib; ln -s ../outside lib',
    'rm f.txt; mkdir f.txt; echo x > f.txt/inner',
    'mkdir -p a/b/c; echo x > a/b/x; cp -a lib copy',
    'ln f.txt hard; echo more >> hard',
    'mkdir many; cd many; for i in $(seq 300); do echo $i > $i; done',
  ])('%s', async (line) => {
    const s = await scenario({ files });
    const pictures = () => [pictureOf(s.root), pictureOf(s.outside)];
    const before = pictures();
    await s.run([bash(line)]);
    const after = pictures();
    expect(after).not.toEqual(before);
    expect(await takeBack(s.session)).toEqual(NOTHING_LEFT);
    expect(pictures()).toEqual(before);
    expect(await takeBack(s.session, { redo: true })).toEqual(NOTHING_LEFT);
    expect(pictures()).toEqual(after);
  });
});

describe("the user's work", () => {
  test('survives in a file that they edit before, between and after commands', async () => {
    const s = await scenario({ files: { 'f.txt': LINES } });
    const type = (line: number) => () => s.write({ 'f.txt': s.text('f.txt').replace(`line ${line}.`, 'mine') });
    await s.run([
      bash('touch warm-up'),
      meanwhile(type(0), bash('sed -i "s/line 3\\./agent/" f.txt')),
      meanwhile(type(6), bash('sed -i "s/line 9\\./agent/" f.txt')),
      meanwhile(type(12), call('read', { filePath: 'f.txt' })),
      call('edit', { filePath: 'f.txt', oldString: 'line 15.', newString: 'agent' }),
      meanwhile(type(16), say('Done.')),
    ]);
    type(19)();
    expect(s.text('f.txt').match(/agent/g)).toHaveLength(3);
    expect((await takeBack(s.session))?.conflicts).toEqual({});
    expect(s.text('f.txt')).toBe(LINES.replace(/line (0|6|12|16|19)\./g, 'mine'));
  });

  test('comes back as they last saved it when a later command deletes the file', async () => {
    const s = await scenario({ files: { 'f.txt': 'old' } });
    await s.run([bash('touch x'), meanwhile(() => s.write({ 'f.txt': 'saved', 'new.txt': 'new' }), bash('rm *.txt'))]);
    await takeBack(s.session);
    expect([s.text('f.txt'), s.text('new.txt'), s.exists('x')]).toEqual(['saved', 'new', false]);
  });

  test('is listed and left when it comes between commands, until they confirm it', async () => {
    const s = await scenario({ files: { 'gone.txt': 'x' } });
    const work = () => s.shell('echo mine > mine.txt; rm gone.txt');
    await s.run([bash('touch a'), meanwhile(work, bash('touch b'))]);
    const doubt = 'it changed while no command of the agent ran';
    expect((await takeBack(s.session))?.doubtful).toEqual({ 'mine.txt': doubt, 'gone.txt': doubt });
    expect(readdirSync(s.root)).toEqual(['mine.txt']);
    await takeBack(s.session, { redo: true });
    await takeBack(s.session, { confirm: true });
    expect(readdirSync(s.root)).toEqual(['gone.txt']);
  });

  test('keeps the folder that the agent made, when they have put a file in it', async () => {
    const s = await scenario();
    await s.run([call('write', { filePath: 'a/b/new.txt', content: 'x' }), bash('mkdir c; touch c/new.txt')]);
    s.write({ 'c/mine.txt': 'mine' });
    expect(await takeBack(s.session)).toEqual(NOTHING_LEFT);
    expect(Object.keys(pictureOf(s.root))).toEqual(['c', 'c/mine.txt']);
  });

  test.each([
    ['the same line', 'sed -i "s/line 3/agent/" f.txt', 'sed -i s/agent/mine/ f.txt', 'f.txt', /same lines/],
    ['a file that the agent made', 'echo x > new.txt', 'echo mine >> new.txt', 'new.txt', /edited since/],
    ['a file put where one was deleted', 'rm f.txt', 'echo mine > f.txt', 'f.txt', /in its place/],
    ['a binary file', 'printf "\\0a" >> f.txt', 'printf b >> f.txt', 'f.txt', /not text/],
    ['a link in place of the file', 'echo x >> f.txt', 'rm f.txt; ln -s ../outside/x f.txt', 'f.txt', /by a link/],
    ['a link in place of the folder', 'rm lib/a', 'rmdir lib; ln -s ../outside lib', 'lib/a', /by a link/],
    ['the old name of a renamed file', 'mv f.txt g.txt', 'echo mine > f.txt', 'g.txt', /only copy/],
  ])('is a conflict, never forced: %s', async (_, agent, user, path, reason) => {
    const s = await scenario({ files: { 'f.txt': LINES, 'lib/a': 'a' } });
    await s.run([bash(`${agent}; touch unrelated`)]);
    s.shell(user);
    const { unrelated: _gone, ...expected } = pictureOf(s.root);
    expect((await takeBack(s.session))?.conflicts[path]).toMatch(reason);
    expect([pictureOf(s.root), pictureOf(s.outside)]).toEqual([expected, {}]);
  });

  test('is not deleted when a command moved it in from where no snapshot is taken', async () => {
    const s = await scenario({
      files: { '.gitignore': 'secret\n', secret: 'only copy', '../outside/far': 'only copy' },
    });
    await s.run([
      meanwhile(
        () => until(() => Date.now() > statSync(s.outside).ctimeMs + 50),
        bash('mv secret near; mv ../outside/far far'),
      ),
    ]);
    const left = await takeBack(s.session);
    expect(Object.keys(left?.doubtful ?? {}).sort()).toEqual(['far', 'near']);
    expect([s.text('near'), s.text('far'), left?.uncovered]).toEqual([
      'only copy',
      'only copy',
      { secret: expect.stringMatching(/ignored/), [s.path('../outside/far')]: 'it is outside the workspace' },
    ]);
  });

  test('is not deleted when a command drops the rule that hid it', async () => {
    const s = await scenario({ files: { '.gitignore': 'secret\nbuild/\n', secret: 'a', 'build/out': 'a' } });
    await s.run([bash('rm .gitignore'), bash('echo b >> secret; echo b >> build/out')]);
    await takeBack(s.session);
    expect(['.gitignore', 'secret', 'build/out'].map(s.text)).toEqual(['secret\nbuild/\n', 'ab\n', 'ab\n']);
  });

  test('is in doubt while only a background job runs', async () => {
    const s = await scenario();
    await s.run([
      bash('touch started; sleep 60', { background: true }),
      meanwhile(() => s.write({ 'mine.txt': 'mine' }), say('Done.')),
    ]);
    expect(Object.keys((await takeBack(s.session))?.doubtful ?? {})).toEqual(['mine.txt']);
    expect(s.text('mine.txt')).toBe('mine');
  });
});

describe('while a command runs', () => {
  async function duringCommand(line: string, act: (s: Awaited<ReturnType<typeof scenario>>) => unknown) {
    const s = await scenario({ files: { 'f.txt': LINES } });
    const mark = (name: string) => join(s.env.TMPDIR ?? '', name);
    const running = s.run([held(line)]);
    await until(() => existsSync(mark('started')));
    await act(s);
    writeFileSync(mark('go'), '');
    await running;
    return s;
  }

  test("an editor's save is left out", async () => {
    const s = await duringCommand('touch made', ({ write, workspace, path }) => {
      write({ 'f.txt': 'saved' });
      announceWrite(workspace.store, { path: path('f.txt'), hash: () => hashOf('saved') });
    });
    expect(await takeBack(s.session)).toEqual(NOTHING_LEFT);
    expect([s.text('f.txt'), s.exists('made')]).toEqual(['saved', false]);
  });

  /** Adds a first line and saves, as the editor does. */
  function typeAndSave(s: Awaited<ReturnType<typeof scenario>>, name = 'f.txt'): void {
    vi.stubEnv('XDG_DATA_HOME', dirname(s.workspace.store));
    onTestFinished(() => void vi.unstubAllEnvs());
    reportSave(s.path(name), 'before');
    s.write({ [name]: `mine\n${s.text(name)}` });
    reportSave(s.path(name), 'after');
  }

  test("a save that keeps the command's change puts the file in doubt, however many saves follow", async () => {
    const s = await duringCommand('touch made', (each) => {
      each.shell('echo agent >> f.txt');
      typeAndSave(each);
      typeAndSave(each);
    });
    expect(await takeBack(s.session)).toEqual({
      ...NOTHING_LEFT,
      doubtful: { 'f.txt': expect.stringContaining('an editor') },
    });
    expect(s.text('f.txt')).toBe(`mine\nmine\n${LINES}agent\n`);
  });

  test('saves of a file that nothing else changed raise no doubt', async () => {
    const s = await duringCommand('touch made', (each) => {
      typeAndSave(each);
      typeAndSave(each);
      each.write({ 'new.txt': '' });
      typeAndSave(each, 'new.txt');
      reportFileOperation(each.path('copy.txt'));
      each.write({ 'copy.txt': 'copied\n' });
      typeAndSave(each, 'copy.txt');
    });
    expect(await takeBack(s.session)).toEqual(NOTHING_LEFT);
    expect(['f.txt', 'new.txt', 'copy.txt'].map((name) => s.text(name))).toEqual([
      `mine\nmine\n${LINES}`,
      'mine\n',
      'mine\ncopied\n',
    ]);
  });

  test("another session's tool writes are left out", async () => {
    const s = await duringCommand('touch made', ({ open }) =>
      open().run([call('write', { filePath: 'new/theirs.txt', content: 'x' })]),
    );
    expect(await takeBack(s.session)).toEqual(NOTHING_LEFT);
    expect([s.exists('new/theirs.txt'), s.exists('made')]).toEqual([true, false]);
  });

  test("what changes under another session's command too is in doubt", async () => {
    const s = await duringCommand('touch made', async ({ open, path }) => {
      await until(() => Date.now() > statSync(path('made')).ctimeMs + 50);
      await open().run([bash('touch theirs')]);
    });
    expect((await takeBack(s.session))?.doubtful).toEqual({ theirs: 'another session ran a command at the same time' });
    expect([s.exists('theirs'), s.exists('made')]).toEqual([true, false]);
  });
});

describe('turns', () => {
  test('are undone one after the other, past those that changed nothing, and redone in order', async () => {
    const s = await scenario({ files: { 'f.txt': LINES } });
    const pictures = [pictureOf(s.root)];
    for (const script of [
      readAndEdit('f.txt', 'line 1.', 'one'),
      [bash('sed -i s/one/two/ f.txt; mkdir d')],
      [bash('mv f.txt d')],
    ]) {
      await s.run(script);
      await s.run([say('Only words.')]);
      pictures.push(pictureOf(s.root));
    }
    for (const [redo, index] of [
      [false, 2],
      [false, 1],
      [false, 0],
      [true, 1],
      [true, 2],
      [false, 1],
      [true, 2],
      [true, 3],
    ] as const) {
      expect(await takeBack(s.session, { redo })).toEqual(NOTHING_LEFT);
      expect(pictureOf(s.root)).toEqual(pictures[index]);
    }
    expect(await takeBack(s.session, { redo: true })).toBeUndefined();
  });

  test('list their files with line counts, and the model hears of an undo', async () => {
    const s = await scenario({ files: { 'f.txt': LINES, 'gone.txt': 'a\nb\n' } });
    await s.run([
      ...readAndEdit('f.txt', 'line 1.', 'x\ny'),
      bash('rm gone.txt; echo x > new.txt; touch tmp'),
      bash('rm tmp'),
    ]);
    const files = s.session.entries.findLast((entry) => entry.type === 'turn-end')?.changes?.files;
    expect(files).toEqual([
      { path: s.path('f.txt'), kind: 'changed', addedLines: 2, removedLines: 1 },
      { path: s.path('gone.txt'), kind: 'deleted', addedLines: 0, removedLines: 2 },
      { path: s.path('new.txt'), kind: 'added', addedLines: 1, removedLines: 0 },
    ]);
    await takeBack(s.session);
    await s.run([say('Fine.')]);
    expect(s.model.requests.at(-1)?.raw).toContain(
      "The user undid the agent's changes to f.txt, gone.txt, new.txt (removed).",
    );
    expect(s.model.requests.at(-1)?.raw).not.toContain('Undid the changes');
    expect(s.session.entries.filter((entry) => entry.type === 'note' && entry.audience !== 'model')).toMatchObject([
      { text: 'Undid the changes to f.txt, gone.txt, new.txt (removed).' },
      { text: expect.stringContaining('Copies of what commands had written are in') },
    ]);
  });

  test('that were stopped are undone as far as they got', async () => {
    const s = await scenario({ files: { 'f.txt': LINES } });
    const running = s.run([held('rm f.txt')]);
    await until(() => existsSync(join(s.env.TMPDIR ?? '', 'started')));
    await expect(takeBack(s.session)).rejects.toThrow('A turn is running');
    await s.session.send({ type: 'stop' });
    await running;
    await takeBack(s.session);
    expect(s.text('f.txt')).toBe(LINES);
  });

  test("cover a tool's writes to ignored files and outside the workspace, and every folder of the workspace", async () => {
    const files = {
      '.gitignore': 'ignored.txt',
      'ignored.txt': LINES,
      '../outside/f.txt': LINES,
      '../second/f.txt': LINES,
    };
    const s = await scenario({ files, otherRoots: ['../second'] });
    const paths = ['ignored.txt', '../outside/f.txt', '../second/f.txt'];
    await s.run([
      ...readAndEdit('ignored.txt', 'line 1.', 'x'),
      ...readAndEdit('../outside/f.txt', 'line 1.', 'x'),
      bash('echo x > ../second/f.txt'),
    ]);
    expect(paths.map(s.text)).not.toContain(LINES);
    expect(await takeBack(s.session)).toEqual(NOTHING_LEFT);
    expect(paths.map(s.text)).toEqual([LINES, LINES, LINES]);
  });
});

describe('repositories', () => {
  const commit = (folder: string) => `(cd ${folder} && git init -q && git add -A && git commit -qm first)`;

  test('side by side or nested are undone like any folder, and their .git is never touched', async () => {
    const s = await scenario({ files: { 'one/f.txt': LINES, 'two/f.txt': LINES, 'two/nested/f.txt': LINES } });
    s.shell(`${['one', 'two/nested', 'two'].map(commit).join(' && ')} 2>/dev/null`);
    const before = pictureOf(s.root);
    await s.run([...readAndEdit('one/f.txt', 'line 1.', 'x'), bash('rm two/f.txt; echo x >> two/nested/f.txt')]);
    expect(await takeBack(s.session)).toEqual(NOTHING_LEFT);
    expect(pictureOf(s.root)).toEqual(before);
  });

  test('named by GIT_DIR get no snapshot', async () => {
    const s = await scenario({ files: { 'f.txt': LINES, '../outside/x': 'x' } });
    s.shell(commit('../outside'));
    s.env.GIT_DIR = join(s.outside, '.git');
    const before = pictureOf(s.outside);
    await s.run([bash('rm f.txt')]);
    await takeBack(s.session);
    expect([s.text('f.txt'), pictureOf(s.outside)]).toEqual([LINES, before]);
  });
});

describe('the store', () => {
  test('holds nothing that is ignored, very large or its own, and says what it could not cover', async () => {
    const secret = 'not for the store';
    const s = await scenario({
      files: {
        '.gitignore': '\uFEFF*.log\r\n!keep.log\r\n',
        'a.log': secret,
        'keep.log': 'kept',
        'sub/.gitignore': '/local/',
        'sub/local/x': secret,
        'node_modules/x/index.js': secret,
        'data.bin': Buffer.alloc(11 * 1024 * 1024, 1),
      },
    });
    s.env.XDG_DATA_HOME = s.path('store');
    const { run, session } = s.open();
    await run([bash('rm -r a.log keep.log sub/local data.bin')]);
    const stored = filesIn(s.path('store/reins/undo'));
    expect(stored.reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThan(10_000);
    expect(stored.map(s.text).join()).not.toContain(secret);
    expect(stored.map((file) => statSync(file).mode & 0o077)).toEqual(stored.map(() => 0));
    const ignored = expect.stringMatching(/ignored/);
    expect(await takeBack(session)).toEqual({
      ...NOTHING_LEFT,
      uncovered: { 'a.log': ignored, 'sub/local': ignored, 'data.bin': 'it is larger than 10 MB' },
    });
    expect(s.text('keep.log')).toBe('kept');
  });

  test.each([
    ['removed', (file: string) => rmSync(file), 'contents'],
    ['damaged', (file: string) => writeFileSync(file, 'junk'), 'contents'],
    ['removed with its ledger', (file: string) => rmSync(file), ''],
  ])('gives an error and changes nothing when a snapshot was %s', async (_, spoil, folder) => {
    const s = await scenario({ files: { 'f.txt': LINES } });
    await s.run([bash('mv f.txt g.txt; mkdir made')]);
    for (const file of filesIn(join(ledgerFolder(s.workspace.store, s.session.id), folder))) spoil(file);
    const before = pictureOf(s.root);
    await expect(takeBack(s.session)).rejects.toThrow(/snapshot.*no file was changed/);
    expect(pictureOf(s.root)).toEqual(before);
  });

  test.each(['.pack', '.jsonl'])('rebuilds a baseline whose %s files were cut short', async (ending) => {
    const s = await scenario({ files: { 'f.txt': LINES } });
    await s.run([meanwhile(() => until(() => Date.now() > statSync(s.path('f.txt')).ctimeMs + 50), bash('touch x'))]);
    s.shell(`truncate -s 20 "${s.workspace.store}"/undo/baselines/*/*${ending}`);
    await s.run([bash('rm f.txt')]);
    await takeBack(s.session);
    expect(s.text('f.txt')).toBe(LINES);
  });

  test('that cannot be written refuses a tool, and warns before a command', async () => {
    const s = await scenario({ files: { '../home/.local/share/reins/undo': 'a file in the way' } });
    const write = call('write', { filePath: 'a.txt', content: 'x' });
    const report = await s.run([write, bash('touch b.txt')]);
    expect([report.outcome, s.exists('a.txt'), s.exists('b.txt')]).toEqual(['done', false, true]);
    expect(s.model.resultOf(write)).toContain('could not store what is needed to undo it');
    expect(s.session.entries.find((entry) => entry.type === 'note')?.text).toContain(
      'Undo cannot take back what commands',
    );
    const uncovered = s.session.entries.findLast((entry) => entry.type === 'turn-end')?.changes?.uncovered;
    expect(uncovered?.map(({ path }) => path)).toEqual([s.root]);
  });
});

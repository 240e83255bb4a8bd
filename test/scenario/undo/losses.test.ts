import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import type { Session } from '../../../src/core/session/session';
import type { UndoRequest } from '../../../src/core/undo/commands';
import { UNDO_LIMITS } from '../../../src/core/undo/ledger/limits';
import { cleanUp } from '../../../src/node/undo/clean-up';
import { ledgerFolder, trashFolder } from '../../../src/node/undo/folders';
import { scenario } from '../../support/scenario';
import { bash, call, say } from '../../support/scripted-model';
import { LINES, pictureOf, readAndEdit, takeBack } from '../../support/undo/undo';

const fn = (name: string, extra = '') => `function ${name}() {\n${extra}  return '${name}';\n}\n\n`;
const rewrite = (filePath: string, content: string) => [
  call('read', { filePath }),
  call('write', { filePath, content }),
];
const twoEdits = (path: string) => rewrite(path, LINES.replace('line 2.', 'first').replace('line 12.', 'second'));
const notesOf = ({ entries }: Session) => entries.flatMap((entry) => (entry.type === 'note' ? entry.text : []));
/** Files made in the same tick of the clock as the turn would count as the turn's own. */
const aged = () => setTimeout(30);

async function review(setting: Parameters<typeof scenario>[0]) {
  const s = await scenario(setting);
  const commands = () => s.session.undoCommands();
  const hunk = (name: string, line: number) => ({ kind: 'hunk', path: s.path(name), hunk: { line } }) as const;
  return {
    ...s,
    hunk,
    marks: async (name: string) => (await commands()).ledgers.marks(s.path(name)),
    keep: async (name: string, line: number) => (await commands()).keep(hunk(name, line)),
    async undo(request: UndoRequest) {
      const plan = await (await commands()).preview(request);
      return { ...plan, ...(await (await commands()).apply(plan)) };
    },
  };
}

describe('hunks', () => {
  const [original, changed] = [fn('one') + fn('two'), fn('one', '  log(1);\n  log(2);\n')];

  test.each(['its button', 'hand'])('a function that was put back by %s is not put back twice', async (how) => {
    const s = await review({ files: { 'f.js': original } });
    await s.run(rewrite('f.js', changed));
    if (how === 'hand') s.write({ 'f.js': changed + fn('two') });
    else await s.undo(s.hunk('f.js', 6));
    expect(s.text('f.js')).toBe(changed + fn('two'));
    await s.undo({ kind: 'all' });
    expect(s.text('f.js')).toBe(original);
  });

  test('typing inside a hunk is a conflict, also after another hunk was kept', async () => {
    const s = await review({ files: { 'f.txt': LINES } });
    await s.run(twoEdits('f.txt'));
    await s.keep('f.txt', 2);
    const typed = s.text('f.txt').replace('second', 'second, and mine');
    s.write({ 'f.txt': typed });
    expect((await s.undo({ kind: 'all' })).conflicts).toMatchObject([{ path: s.path('f.txt') }]);
    expect(s.text('f.txt')).toBe(typed);
    await s.undo(s.hunk('f.txt', 12));
    expect(s.text('f.txt')).toBe(LINES.replace('line 2.', 'first'));
    await s.undo({ kind: 'redo' });
    expect(s.text('f.txt')).toBe(typed);
  });

  test('what was kept or undone is settled, whatever is written there later', async () => {
    const s = await review({ files: { 'f.txt': LINES } });
    await s.run([...twoEdits('f.txt'), call('write', { filePath: 'new.txt', content: 'x\n' })]);
    await s.keep('f.txt', 2);
    await s.undo({ kind: 'all' });
    s.write({ 'f.txt': s.text('f.txt').replace('line 12.', 'second'), 'new.txt': 'x\n' });
    const mine = pictureOf(s.root);
    expect([await s.marks('f.txt'), await s.marks('new.txt')]).toEqual([[], []]);
    await s.undo({ kind: 'all' });
    await s.undo({ kind: 'turn' });
    expect(pictureOf(s.root)).toEqual(mine);
  });

  test("a turn's undo leaves what was kept, says so, and takes it when asked", async () => {
    const s = await review({ files: { 'f.txt': LINES } });
    await s.run(twoEdits('f.txt'));
    await s.keep('f.txt', 12);
    expect((await s.undo({ kind: 'turn' })).kept).toEqual([s.path('f.txt')]);
    expect(s.text('f.txt')).toBe(LINES.replace('line 12.', 'second'));
    await s.undo({ kind: 'turn', alsoKept: true });
    expect(s.text('f.txt')).toBe(LINES);
  });

  test("the agent's second edit of a line is its own, in the same session or another", async () => {
    const s = await review({ files: { 'f.txt': LINES } });
    await s.run(readAndEdit('f.txt', 'line 2.', 'one'));
    await s.run(readAndEdit('f.txt', 'one', 'two'));
    const other = s.open();
    await other.run(readAndEdit('f.txt', 'two', 'three'));
    const commands = await s.session.undoCommands([other.session]);
    expect(await commands.ledgers.marks(s.path('f.txt'))).toEqual([
      { lines: { start: 2, end: 3 }, added: ['three\n'], removed: ['line 2.\n'], typedIn: false },
    ]);
    await commands.apply(await commands.preview({ kind: 'all' }));
    expect(s.text('f.txt')).toBe(LINES);
    await commands.apply(await commands.preview({ kind: 'redo' }));
    expect(s.text('f.txt')).toContain('three');
  });

  test.each([
    ['a byte order mark', (text: string) => Buffer.from(`\uFEFF${text}`)],
    ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['CRLF and Latin-1', (text: string) => Buffer.from(`${text}café\n`.replaceAll('\n', '\r\n'), 'latin1')],
  ])('are kept and undone byte for byte in a file with %s', async (_, encode) => {
    const s = await review({ files: { 'f.txt': encode(LINES) } });
    await s.run(['0', '5', '9'].flatMap((line) => readAndEdit('f.txt', `line ${line}.`, `new\nline ${line}.`)));
    await s.undo(s.hunk('f.txt', 0));
    await s.keep('f.txt', 5);
    await s.undo({ kind: 'all' });
    expect(s.bytes('f.txt')).toEqual(encode(LINES.replace('line 5.', 'new\nline 5.')));
  });

  test('Undo on a new file that the user typed in removes it, and Redo brings the typing back', async () => {
    const s = await review({});
    await s.run([call('write', { filePath: 'new/f.txt', content: 'a\nb\n' })]);
    s.write({ 'new/f.txt': 'a\nmine\nb\n' });
    await s.undo(s.hunk('new/f.txt', 0));
    expect(pictureOf(s.root)).toEqual({});
    await s.undo({ kind: 'redo' });
    expect(s.text('new/f.txt')).toBe('a\nmine\nb\n');
  });

  test('a folder that stays is not in the preview', async () => {
    const s = await review({});
    await s.run([call('write', { filePath: 'new/f.txt', content: 'a\n' })]);
    s.write({ 'new/mine.txt': 'mine' });
    expect((await s.undo({ kind: 'all' })).steps.map(({ path }) => path)).toEqual([s.path('new/f.txt')]);
  });
});

describe('a rename is undone whole', () => {
  test.each([
    ['mv notes.md guide.md', 'guide.md'],
    ['mv notes.md guide.md; sed -i s/line.3/three/ guide.md', 'guide.md'],
    ['mv notes.md other.md', 'other.md'],
    ['gzip notes.md', 'notes.md.gz'],
  ])('from its new name: %s', async (line, name) => {
    const s = await review({ files: { 'notes.md': LINES, 'other.md': 'other\n' } });
    const before = pictureOf(s.root);
    await s.run([bash(line)]);
    await s.undo(name.endsWith('.md') ? s.hunk(name, 0) : { kind: 'file', path: s.path(name) });
    expect(pictureOf(s.root)).toEqual(before);
  });

  test('with the hunk that was kept before it', async () => {
    const s = await review({ files: { 'x.txt': LINES } });
    await s.run(twoEdits('x.txt'));
    await s.keep('x.txt', 2);
    await s.run([bash('mv x.txt z.txt')]);
    await s.undo({ kind: 'all' });
    expect(pictureOf(s.root)).toEqual({ 'x.txt': `644 ${LINES.replace('line 2.', 'first')}` });
  });
});

describe('the last copy', () => {
  const files = {
    '.gitignore': '.env\nout/\n',
    '.env': 'KEY=1\n',
    'out/deep/a.txt': 'only here\n',
    'notes.txt': 'notes\n',
    'long.md': LINES,
    '../outside/far.txt': 'KEY=2\n',
  };

  test.each([
    ['gzip -1 data.csv', 'data.csv.gz'],
    ['mv .env app.conf && sed -i s/KEY/TOKEN/ app.conf', 'app.conf'],
    ['mv ../outside/far.txt near.txt && sed -i s/KEY/TOKEN/ near.txt', 'near.txt'],
    ['mv out/deep/a.txt a.txt && sed -i s/only/just/ a.txt', 'a.txt'],
    ['cp -r out kept && rm -rf out', 'kept/deep/a.txt'],
    ['cp -r out kept && rm -rf out && mkdir out', 'kept/deep/a.txt'],
    ['cat .env >> notes.txt; rm .env', 'notes.txt'],
    ['grep KEY .env > secrets.txt && sed -i /KEY/d .env', 'secrets.txt'],
    ['cp .env saved.txt && : > .env', 'saved.txt'],
    ['gzip -c .env > saved.gz; echo KEY=a-longer-one > .env', 'saved.gz'],
    ['cp .en? saved.txt; echo other > .env', 'saved.txt'],
    ['cp .env long.md && rm .env', 'long.md'],
    ['cp .env long.md && : > .env', 'long.md'],
  ])('is left in doubt after %s', async (line, copy) => {
    const s = await review({
      files: { ...files, ...(line.includes('csv') && { 'data.csv': 'row\n'.repeat(3_500_000) }) },
    });
    await aged();
    await s.run([bash(line)]);
    const made = s.bytes(copy);
    expect(Object.keys((await takeBack(s.session)).doubtful)).toEqual([copy]);
    expect(s.bytes(copy).equals(made)).toBe(true);
    expect(notesOf(s.session)[0]).toMatch(/undo cannot take back/i);
  });

  test.each([
    ['a script overwrites a deep ignored file', 'sh deep.sh', 'copy', 'out/deep/a.txt'],
    ['a script overwrites a large ignored file', 'sh large.sh', 'copy', 'big.db'],
    ['a script appends it to another file', 'sh append.sh', 'notes.txt', 'out/deep/a.txt'],
    ['a later turn overwrites what was compressed', 'gzip -k .env', '.env.gz', '.env'],
    ['another session removes the original', 'tar cf out.tar out', 'out.tar', 'out/deep/a.txt'],
  ])('outlives undo and clean-up in the trash where %s', async (how, line, copy, original) => {
    const s = await review({
      files: {
        ...files,
        '.gitignore': '.env\nout/\nbig.db\n',
        'big.db': 'row\n'.repeat(50_000),
        'deep.sh': 'cp out/deep/a.txt copy; echo new > out/deep/a.txt',
        'large.sh': 'cp big.db copy; echo new > big.db',
        'append.sh': 'cat out/deep/a.txt >> notes.txt; echo new > out/deep/a.txt',
      },
    });
    const old = s.text(original);
    await aged();
    await s.run([bash(line)]);
    if (how.includes('later turn')) await s.run([bash('echo other > .env')]);
    if (how.includes('another session')) await s.open().run([bash('rm -r out')]);
    expect(s.exists(original) && s.text(original)).not.toBe(old);
    const made = s.bytes(copy);
    const { trash } = await s.undo({ kind: 'all' });
    expect(s.exists(copy) && s.bytes(copy).equals(made)).toBe(false);
    await cleanUp(s.workspace.store, { ...UNDO_LIMITS, quotaBytes: 0, keepDays: 0 });
    expect(readdirSync(ledgerFolder(s.workspace.store))).toEqual([]);
    expect(readFileSync(join(trash, s.path(copy))).equals(made)).toBe(true);
    expect(notesOf(s.session).at(-1)).toContain(trash);
  });

  test('goes to the trash with the undo of one hunk too', async () => {
    const s = await review({ files });
    await s.run([bash("sed -i -e '3r .env' -e '12r notes.txt' long.md")]);
    const { trash } = await s.undo(s.hunk('long.md', 3));
    expect(s.text('long.md')).not.toContain('KEY=1');
    expect(readFileSync(join(trash, s.path('long.md')), 'utf8')).toContain('KEY=1');
  });

  test('nothing goes to the trash for edits by tools, or for a redo', async () => {
    const s = await review({ files });
    await s.run([call('write', { filePath: 'new.txt', content: 'x\n' }), bash('rm notes.txt')]);
    expect((await s.undo({ kind: 'turn' })).trash).toBeUndefined();
    expect((await s.undo({ kind: 'redo' })).trash).toBeUndefined();
  });

  test('stays in its place where the trash cannot be written', async () => {
    const s = await review({ files });
    await s.run([bash('cp .env copy')]);
    writeFileSync(trashFolder(s.workspace.store), '');
    await expect(s.undo({ kind: 'turn' })).rejects.toThrow('Undo cannot write its record');
    expect(s.text('copy')).toBe('KEY=1\n');
  });

  test('stays when a later turn removes what it was copied from', async () => {
    const s = await review({ files });
    await aged();
    await s.run([bash('cp -r out kept')]);
    await s.run([bash('rm -rf out')]);
    await takeBack(s.session);
    expect(Object.keys((await takeBack(s.session)).doubtful)).toEqual(['kept/deep/a.txt']);
    expect(s.exists('kept/deep/a.txt')).toBe(true);
  });

  test('stays when a script takes its lines out of the original', async () => {
    const s = await review({ files: { ...files, 'split.sh': 'grep KEY .env > secrets.txt; sed -i /KEY/d .env' } });
    await aged();
    await s.run([bash('sh split.sh')]);
    expect(Object.keys((await takeBack(s.session)).doubtful)).toEqual(['secrets.txt']);
  });

  test('stays when a later turn takes its lines out of the original', async () => {
    const s = await review({ files });
    await aged();
    await s.run([bash('grep KEY .env > secrets.txt')]);
    await s.run([bash('sed -i /KEY/d .env')]);
    await takeBack(s.session);
    expect(Object.keys((await takeBack(s.session)).doubtful)).toEqual(['secrets.txt']);
  });

  test.each([
    'cat .env > /dev/null; echo more >> .env',
    'date +%N > .env; tail .env',
    'date > out/deep/a.txt; tail out/deep/a.txt',
    'sed -i s/1/2/ .env && cat .env',
  ])('is not at stake in %s', async (line) => {
    const s = await review({ files });
    await aged();
    await s.run([bash(`echo new > made.txt; ${line}`), bash(line)]);
    expect((await takeBack(s.session)).doubtful).toEqual({});
    expect(s.exists('made.txt')).toBe(false);
  });

  test('stays when a later command or tool rewrites it', async () => {
    const s = await review({ files });
    await aged();
    await s.run([bash('mv .env app.conf'), bash('sed -i s/KEY/A/ app.conf'), ...readAndEdit('app.conf', '1', '2')]);
    await s.undo({ kind: 'all' });
    await takeBack(s.session);
    expect(s.text('app.conf')).toBe('KEY=1\n');
  });

  test("is not at stake where a command removes caches or the turn's own scratch files", async () => {
    const s = await review({ files: { ...files, 'node_modules/x/a.js': 'x' } });
    await aged();
    const before = Object.keys(pictureOf(s.root)).filter((name) => !name.startsWith('node_modules'));
    await s.run([bash('echo x > ../outside/t'), bash('cp ../outside/t made; rm -r node_modules ../outside/t')]);
    expect((await takeBack(s.session)).doubtful).toEqual({});
    expect(Object.keys(pictureOf(s.root))).toEqual(before);
  });
});

describe('what undo cannot take back is named', () => {
  test.each([
    ['git commit -qam second', /HEAD moved from main \(\w{8}\) to main \(\w{8}\).*commits and branches stay/],
    ['git switch -qc other', /HEAD moved from main \(\w{8}\) to other/],
  ])('%s', async (line, reason) => {
    const s = await scenario({ files: { 'f.txt': LINES } });
    s.shell('git init -qb main && git add -A && git commit -qm first');
    await s.run([...readAndEdit('f.txt', 'line 1.', 'x'), bash(line)]);
    expect((await takeBack(s.session)).uncovered).toEqual({ '.git': expect.stringMatching(reason) });
    expect(s.text('f.txt')).toBe(LINES);
  });

  test('a cache that ignores itself takes one line', async () => {
    const s = await scenario();
    await s.run([
      bash('for d in .pytest_cache .venv; do mkdir -p $d/v; echo "*" > $d/.gitignore; touch $d/{a,b}; done'),
    ]);
    expect(Object.keys((await takeBack(s.session)).uncovered).sort()).toEqual(['.pytest_cache', '.venv']);
  });

  test('a file whose name is not UTF-8', async () => {
    const s = await scenario();
    s.shell("echo x > $'caf\\xe9.txt'");
    await s.run([bash('rm caf*')]);
    expect((await takeBack(s.session)).uncovered).toEqual({ 'caf\uFFFD.txt': 'its name is not valid UTF-8' });
  });
});

describe('a session', () => {
  test('is busy while it undoes, for a turn and for a second undo, here and elsewhere', async () => {
    const s = await scenario({ files: { 'f.txt': LINES } });
    await s.run(readAndEdit('f.txt', 'line 1.', 'x'));
    const [commands, elsewhere] = [await s.session.undoCommands(), s.open(s.session.id)];
    const [plan, others] = [await commands.preview({ kind: 'turn' }), await elsewhere.session.undoCommands()];
    const undoing = commands.apply(plan);
    const attempts = [commands.apply(plan), s.start([]), others.apply(plan), elsewhere.start([])];
    await Promise.all(attempts.map((attempt) => expect(attempt).rejects.toThrow('This session is busy')));
    expect((await undoing).conflicts).toEqual([]);
    await expect(commands.apply(plan)).rejects.toThrow('since the preview');
    expect(s.text('f.txt')).toBe(LINES);
  });

  test('forgets a read that was rewound', async () => {
    const s = await review({ files: { 'f.txt': LINES } });
    await s.run([say('Hello.')]);
    await s.run([call('read', { filePath: 'f.txt' })]);
    await s.session.send({ type: 'rewind', to: s.session.entries.findLast(({ type }) => type === 'user').id });
    const write = call('write', { filePath: 'f.txt', content: 'x' });
    await s.run([write]);
    expect([s.result(write).status, s.text('f.txt')]).toEqual(['failed', LINES]);
  });

  test('stores one copy of a content, however often it is kept, undone and redone', async () => {
    const s = await review({ files: { 'f.txt': LINES } });
    await s.run(readAndEdit('f.txt', 'line 1.', 'x'));
    for (const kind of ['turn', 'redo', 'all', 'redo'] as const) await s.undo({ kind });
    const contents = join(ledgerFolder(s.workspace.store, s.session.id), 'contents');
    expect(readdirSync(contents).map((name) => statSync(join(contents, name)).mode & 0o777)).toEqual([0o600, 0o600]);
  });
});

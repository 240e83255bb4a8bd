import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { countLines, mergeBytes } from '../../../../src/core/undo/merge/merge';
import { makeScratch } from '../../../support/scratch';
import { mergeCase } from '../../../support/undo/generated-code';

const merge = (base: string, present: string, wanted: string) => {
  const { merged, regions } = mergeBytes(
    Buffer.from(base, 'latin1'),
    Buffer.from(present, 'latin1'),
    Buffer.from(wanted, 'latin1'),
  );
  return merged ? Buffer.from(merged).toString('latin1') : regions;
};

test.each([
  ['lines apart', 'A\nb\nc\n', 'A\nb\nC\n', 'a\nb\nc\n', 'a\nb\nC\n'],
  ['neighbouring lines', 'A\nb\n', 'A\nB\n', 'a\nb\n', 'a\nB\n'],
  ['a line added below an added one', 'a\nagent\n', 'a\nagent\nmine\n', 'a\n', 'a\nmine\n'],
  ['a line added above an added one', 'a\nagent\n', 'a\nmine\nagent\n', 'a\n', 'a\nmine\n'],
  ['a hunk that is already undone', 'A\nb\nC\n', 'a\nb\nC\n', 'a\nb\nc\n', 'a\nb\nc\n'],
  ['a line that comes back beside a rewritten one', 'a\nb\n', 'a\nB\n', 'a\nold\nb\n', 'a\nold\nB\n'],
  ['an undone line with a new one below', 'a\nB\nc\n', 'a\nb\nmine\nc\n', 'a\nb\nc\n', 'a\nb\nmine\nc\n'],
  ['an undone line with a new one above', 'a\nB\nc\nD\n', 'a\nmine\nb\nc\nD\n', 'a\nb\nc\nd\n', 'a\nmine\nb\nc\nd\n'],
  ['lines put back with a new one between', 'a\nd\n', 'a\nb\nmine\nc\nd\n', 'a\nb\nc\nd\n', 'a\nb\nmine\nc\nd\n'],
  ['mixed endings and stray bytes', 'A\r\n\xe9\nc', 'A\r\n\xe9\nC', 'a\r\n\xe9\nc', 'a\r\n\xe9\nC'],
])('merges %s', (_, base, present, wanted, merged) => {
  expect(merge(base, present, wanted)).toBe(merged);
});

test.each([
  ['one line', 'x\nA\n', 'w\nx\nB\n', 'x\na\n', { line: 3, present: 'B\n', wanted: 'a\n' }],
  ['an insertion inside a removal', 'A\nB\n', 'A\nmine\nB\n', '', { line: 1, present: 'A\nmine\nB\n', wanted: '' }],
  ['two insertions at one place', 'a\n', 'a\nmine\n', 'a\nold\n', { line: 2, present: 'mine\n', wanted: 'old\n' }],
  ['a line after a final newline that goes', 'a\n', 'a\nmine\n', 'a', { line: 1, present: 'a\nmine\n', wanted: 'a' }],
])('reports a clash over %s', (_, base, present, wanted, clash) => {
  expect(merge(base, present, wanted)).toEqual([clash]);
});

test("an old line typed beside the agent's does not count as undoing it", () => {
  expect(merge('a\nB\nc\n', 'a\nb\nmine\nB\nc\n', 'a\nb\nc\n')).toBeInstanceOf(Array);
});

test('does not guess on which side of a rewritten function another one comes back', () => {
  const fn = (name: string) => `function ${name}() {\n  for (const item of items) log(item);\n  return ${name};\n}\n\n`;
  // The user either renamed `second`, or added `mine` and removed `second`.
  expect(merge(fn('second'), fn('mine'), fn('first') + fn('second'))).toBeInstanceOf(Array);
});

test("does not take the lines of the user's new function for the agent's in the one before", () => {
  const guard = '  if (!value) {\n    return null;\n  }\n';
  const fn = (name: string, body = '') => `function ${name}(value) {\n${body}  return value;\n}\n`;
  const base = fn('first', `${guard}  agent();\n`);
  expect(merge(base, fn('first') + fn('mine', guard), fn('first'))).toBeInstanceOf(Array);
  expect(merge(base, base.replace('first', 'renamed'), fn('first'))).toBe(fn('renamed'));
  expect(merge(base, base + fn('mine', guard), fn('first'))).toBe(fn('first') + fn('mine', guard));
});

test.each([
  [
    'a plain heading',
    'function NAME(req) {\nGUARD  return db.TABLE(req);\n}',
    '  if (!req.user) {\n    throw denied();\n  }\n',
  ],
  ['a brace on its own line', 'Result NAME(Request req)\n{\nGUARD  return db.TABLE(req);\n}', '  Check(req);\n'],
  ['wrapped parameters', 'def NAME(\n  req: Request,\n) -> Response:\nGUARD  return db.TABLE(req)', '  check(req)\n'],
  [
    'a callback',
    "router.post(\n  '/NAME',\n  (req) => {\nGUARD    return db.TABLE(req);\n  },\n);",
    '    check(req);\n',
  ],
  ['a decorator', '@route("/NAME")\nGUARDdef TABLE(req):\n  return db.TABLE(req)', '@login_required\n'],
  [
    'a guard below the first line',
    'function NAME(req) {\n  const row = db.TABLE(req);\nGUARD  return row;\n}',
    '  check(row);\n',
  ],
])("leaves the guard of a function that the user wrote in another's place, with %s", (_, style, guard) => {
  const handler = (name: string, first = '', table = name) =>
    `${style.replaceAll('NAME', name).replaceAll('TABLE', table).replace('GUARD', first)}\n\n`;
  const file = (first: string, middle: string) => handler('a', first) + handler('b') + middle + handler('d');
  const [base, wanted] = [file(guard, handler('c', guard)), file('', handler('c'))];
  expect(merge(base, file(guard, handler('mine', guard)), wanted)).toBeInstanceOf(Array);
  expect(merge(base, file(guard, handler('renamed', guard, 'c')), wanted)).toBe(file('', handler('renamed', '', 'c')));
  expect(merge(base, file(guard, handler('c', guard, 'other')), wanted)).toBe(file('', handler('c', '', 'other')));
});

test.each([
  ['a function that the user added looks like a renamed one', 76_678],
  ['a common loop looks moved, and the user added a function beside it', 139_681],
  ['only common lines lie between a function that looks moved and an added one', 491_291],
  ['a blank line that the user put back looks like part of a function that they removed', 236_664],
  ['lines that the user removed also occur in a function that comes back', 983_082],
  ['the end of a function that the user put back also ends one of the agent', 722_495],
  ["the user's new function starts with lines that they removed from the next one", 1_517_740],
  ['a function comes back where the user added one, and a common line looks moved', 2_852_122],
])('reports a conflict where %s', (_, seed) => {
  const { base, present, original } = mergeCase(seed, { ownEdits: true });
  expect(merge(base, present, original)).toBeInstanceOf(Array);
});

test.each(['little', 'big'])('merges UTF-16 with the %s end first by its own lines', (order) => {
  const encode = (text: string) => {
    const bytes = Buffer.from(`\uFEFF${text}`, 'utf16le');
    return order === 'big' ? bytes.swap16() : bytes;
  };
  expect(mergeBytes(encode('x\nA\nb\n'), encode('x\nA\n上\n'), encode('x\na\nb\n')).merged).toEqual(
    encode('x\na\n上\n'),
  );
  expect(mergeBytes(encode('x\nA'), encode('x\n上'), encode('x\na')).regions).toEqual([
    { line: 2, present: '上', wanted: 'a' },
  ]);
});

test('counts lines, and none in a binary file', () => {
  expect(countLines(Buffer.from('a\nb\n'), Buffer.from('a\nc\nd'))).toEqual({ addedLines: 2, removedLines: 1 });
  expect(countLines(Buffer.from('a\n'), Buffer.from('\0\n'))).toEqual({ addedLines: 0, removedLines: 0 });
});

const options = { seed: 8, numRuns: Number(process.env.REINS_RUNS ?? 300) };

test("takes back the agent's edits and keeps the user's, whichever lines each of them edited", async () => {
  const hands = fc.array(fc.constantFrom('nobody', 'agent', 'user'), { maxLength: 30 });
  await fc.assert(
    fc.property(hands, (editors) => {
      const after = (...who: string[]) =>
        editors.map((hand, line) => `${who.includes(hand) ? hand : 'old'} ${line}\n`).join('');
      expect(merge(after('agent'), after('agent', 'user'), after())).toBe(after('user'));
    }),
    options,
  );
});

test('never loses a line that the user added', async () => {
  const lines = (...words: string[]) =>
    fc.array(fc.constantFrom(...words), { maxLength: 12 }).map((all) => all.join(''));
  const shared = ['a\n', 'b\n', '\n'];
  await fc.assert(
    fc.property(lines(...shared), lines(...shared, 'mine\n'), lines(...shared), (base, present, wanted) => {
      const merged = merge(base, present, wanted);
      if (typeof merged === 'string') expect(merged.match(/mine/g)).toEqual(present.match(/mine/g));
      else expect(merged).not.toEqual([]);
    }),
    options,
  );
});

test.each([
  ['has taken blocks back by hand', false],
  ['has also edited others', true],
])(
  'on code where the user %s, it is never wrong and has fewer conflicts than git',
  { timeout: 600_000 },
  (_, ownEdits) => {
    const scratch = makeScratch();
    onTestFinished(scratch.remove);
    const cases = Array.from({ length: options.numRuns }, (_, seed) => mergeCase(seed, { ownEdits }));
    const commit = (side: string, first: string) => {
      scratch.shell(first);
      scratch.write(Object.fromEntries(cases.map((each, seed) => [seed, each[side]])));
      scratch.shell(`git add -A && git commit -qm ${side}`);
    };
    commit('base', 'git init -qb base');
    commit('original', 'git switch -qc original');
    commit('present', 'git switch -qc present base');
    scratch.shell('git merge original > /dev/null || true');

    const counts = { reins: { wrong: 0, conflicts: 0 }, git: { wrong: 0, conflicts: 0 } };
    for (const [seed, { base, present, original, right }] of cases.entries()) {
      for (const [name, merged] of Object.entries({
        reins: merge(base, present, original),
        git: scratch.text(`${seed}`),
      })) {
        if (typeof merged !== 'string' || merged.includes('<<<<<<<')) counts[name].conflicts++;
        else if (merged !== right) counts[name].wrong++;
      }
    }
    if (process.env.REINS_RUNS) console.table(counts);
    expect(counts.reins.wrong).toBe(0);
    expect(counts.reins.conflicts).toBeLessThan(counts.git.conflicts);
  },
);

import assert from 'node:assert/strict';
import { test } from 'vitest';
import { linesOf } from '../../../../src/core/undo/merge/merge';
import type { Plan } from '../../../../src/core/undo/plan';
import { lastOpenTurn, selectRedo, selectRewind, selectTurns } from '../../../../src/core/undo/selection';
import type { ReviewScope } from '../../../../src/core/undo/undo';
import { coder, randomOf } from '../../../support/undo/generated-code';
import { memoryUndo } from '../../../support/undo/memory-undo';

const RUNS = Number(process.env.REINS_RUNS ?? 500);
const STEPS = 16;

/** The names that tell who wrote a line. Each is written once; all other lines are common ones, such as `}`. */
const namesIn = (text = '') => text.match(/\b(old|agent|user)_\d+/g) ?? [];

/**
 * One random sequence. The model is a set of names that no undo may take away: what the user typed, what they kept and
 * what was there at first. A name leaves it only when someone deletes or overwrites its line on purpose.
 */
async function runSequence(seed: number): Promise<void> {
  const random = randomOf(seed);
  const { below, pick } = random;
  const [first, agent, user] = ['old', 'agent', 'user'].map((author) => coder(random, author));
  const world = memoryUndo();
  const { disk, buffers } = world;
  const log: string[] = [];
  for (const path of ['/a', '/b'])
    disk.set(
      path,
      Array.from({ length: 2 + below(3) }, first.func)
        .flat()
        .join(''),
    );

  const paths = () => [...new Set([...disk.keys(), ...buffers.keys()])].sort();
  const picture = () => Object.fromEntries(paths().map((path) => [path, world.text(path)]));
  const visibleNames = () => new Set(namesIn(Object.values(picture()).join('')));
  const safe = visibleNames();
  const written = new Set(linesOf([...disk.values()].join('')));
  const startOf = picture();
  let [turn, session, files, untouched] = [0, 'one', 0, true];

  function rewritten(text: string, writer: typeof agent): string {
    const lines = linesOf(text);
    const functions = [...lines.keys()].filter((index) => lines[index].startsWith('function'));
    const [line, start] = [below(lines.length + 1), pick(functions) ?? 0];
    const end = functions.find((index) => index > start) ?? lines.length;
    const result = pick([
      () => lines.toSpliced(line, 0, ...writer.statement()),
      () => lines.toSpliced(line, 1, `  ${writer.name()}();\n`),
      () => lines.toSpliced(line, 1 + below(2)),
      () => lines.toSpliced(start, 0, ...writer.func()),
      () => lines.toSpliced(start, end - start),
    ])();
    for (const each of result) written.add(each);
    return result.join('');
  }

  function agentEdits(path: string, unsaved?: boolean): void {
    let text = (unsaved ? buffers : disk).get(path);
    for (let count = 1 + below(3); count > 0; count--) text = rewritten(text, agent);
    world.change(session, `turn ${turn}`, path, text, unsaved);
  }

  function types(path: string): void {
    const earlier = new Set(namesIn(world.text(path)));
    buffers.set(path, rewritten(world.text(path), user));
    for (const name of namesIn(world.text(path))) if (!earlier.delete(name) && name.startsWith('user')) safe.add(name);
    for (const deleted of earlier) safe.delete(deleted);
    untouched = false;
  }

  async function close(path: string, save: boolean): Promise<void> {
    if (save && buffers.has(path)) disk.set(path, buffers.get(path));
    buffers.delete(path);
    await world.undo.followBuffers();
  }

  async function hunkIn(path: string) {
    const mark = pick(await world.undo.marks(path));
    if (!mark) return undefined;
    assert.deepEqual(linesOf(world.text(path)).slice(mark.lines.start, mark.lines.end), mark.added);
    const hunk = { line: mark.lines.start, added: mark.added.join(''), removed: mark.removed.join('') };
    return { mark, scope: { kind: 'hunk', path, hunk } as ReviewScope };
  }

  async function keeps(scope: ReviewScope, marks: { added: string[] }[]): Promise<void> {
    const before = picture();
    await world.undo.keep(scope);
    assert.deepEqual(picture(), before, 'Keep changes no file');
    for (const name of namesIn(marks.flatMap(({ added }) => added).join(''))) safe.add(name);
    untouched = false;
  }

  async function applies(plan: Plan | undefined, givenUp: string[] = []): Promise<void> {
    if (!plan) return;
    const [before, names] = [picture(), visibleNames()];
    const twice = (text: string) => namesIn(text).filter((name, index, all) => all.indexOf(name) < index);
    await world.undo.apply(plan);
    const after = picture();
    for (const [path, text] of Object.entries(after)) {
      assert.deepEqual(
        linesOf(text).filter((line) => !written.has(line)),
        [],
        'lines that nobody wrote',
      );
      if (twice(before[path]).length === 0) assert.deepEqual(twice(text), [], 'lines that are there twice');
    }
    // A redo removes again what the agent removed, and what it brings back can be undone again.
    if (plan.selection.direction === 'redo') {
      for (const name of visibleNames()) if (!names.has(name)) safe.delete(name);
      return;
    }
    // A file may come back on disk under a buffer in which the user has deleted some of its lines.
    const now = new Set(namesIn([...disk.values(), ...buffers.values()].join('')));
    const lost = [...names].filter((name) => safe.has(name) && !now.has(name) && !givenUp.includes(name));
    assert.deepEqual(lost, [], 'lines that were lost');
    if (plan.steps.length === 0 || below(2)) return;
    log.push('redo it');
    await world.undo.apply(await world.undo.plan(selectRedo(world.undo.history())));
    assert.deepEqual(picture(), before, 'undo and then redo changes nothing');
  }

  const planOf = (selection?: ReturnType<typeof selectRedo>) => selection && world.undo.plan(selection);
  const actions: Record<string, (path: string) => unknown> = {
    'tool edit': (path) => agentEdits(path, buffers.has(path) || undefined),
    'another tool edit': (path) => actions['tool edit'](path),
    'command edit': (path) => disk.has(path) && agentEdits(path),
    'command makes a file'() {
      const lines = agent.func();
      for (const line of lines) written.add(line);
      world.change(session, `turn ${turn}`, `/new${files++}`, lines.join(''));
    },
    'command removes': (path) => disk.has(path) && world.change(session, `turn ${turn}`, path, undefined),
    'command renames'(path) {
      if (!disk.has(path)) return;
      world.change(session, `turn ${turn}`, `/moved${files++}`, disk.get(path));
      world.change(session, `turn ${turn}`, path, undefined);
    },
    'next turn': () => turn++,
    'other session'() {
      [turn, session] = [turn + 1, session === 'one' ? 'two' : 'one'];
    },
    types,
    async 'types and saves'(path) {
      types(path);
      await close(path, true);
    },
    saves: (path) => close(path, true),
    reverts: (path) => close(path, false),
    async 'renames in the explorer'(path) {
      if (buffers.has(path)) return;
      const to = `/renamed${files++}`;
      const marks = (await world.undo.marks(path)).map(({ added }) => added);
      disk.set(to, disk.get(path)).delete(path);
      await world.undo.followRename(path, to);
      assert.deepEqual(
        (await world.undo.marks(to)).map(({ added }) => added),
        marks,
      );
      untouched = false;
    },
    async 'keep hunk'(path) {
      const found = await hunkIn(path);
      if (found) await keeps(found.scope, [found.mark]);
    },
    async 'keep file'(path) {
      await keeps({ kind: 'file', path }, await world.undo.marks(path));
      assert.deepEqual(await world.undo.marks(path), []);
    },
    async 'undo hunk'(path) {
      const found = await hunkIn(path);
      if (!found) return;
      untouched = false;
      await applies(
        await world.undo.planScope(found.scope),
        found.mark.typedIn
          ? namesIn((await world.undo.marks(path)).flatMap((mark) => (mark.typedIn ? mark.added : [])).join(''))
          : [],
      );
    },
    'undo file': async (path) => applies(await world.undo.planScope({ kind: 'file', path })),
    'undo all': async () => applies(await world.undo.planScope({ kind: 'all' })),
    async 'undo a turn'() {
      const history = world.undo.history();
      const chosen = below(2) ? lastOpenTurn(history) : pick(history.turns);
      untouched &&= chosen === lastOpenTurn(history);
      await applies(await planOf(chosen && selectTurns([chosen])));
    },
    async rewind() {
      const history = world.undo.history();
      const message = pick(history.turns);
      await applies(await planOf(message && selectRewind(history, message, {})));
    },
    async redo() {
      untouched = false;
      await applies(await planOf(selectRedo(world.undo.history())));
    },
    async reload(path) {
      const marks = JSON.stringify(await world.undo.marks(path));
      world.reload();
      assert.equal(JSON.stringify(await world.undo.marks(path)), marks);
    },
  };

  try {
    for (let step = 0; step < STEPS && paths().length > 0; step++) {
      const [name, path] = [pick(Object.keys(actions)), pick(paths())];
      log.push(`${name} ${path}`);
      const held = namesIn(disk.get(path));
      await actions[name](path);
      // A rename that met a conflict leaves two copies. Where the agent then removes one, undo may take the other.
      const left = visibleNames();
      for (const each of /edit|removes/.test(name) ? held : [])
        if (left.has(each) && !disk.get(path)?.includes(each)) safe.delete(each);
      if (/^(undo|keep|rewind|redo)/.test(name)) turn++;
      if (process.env.REINS_SEED) console.log(log.at(-1), picture());
    }
    if (!untouched) return;
    await actions['undo all']('');
    await world.undo.apply(await world.undo.planScope({ kind: 'all' }));
    assert.deepEqual(picture(), startOf, 'without the user, undoing all gives the start');
  } catch (error) {
    throw new Error(`REINS_SEED=${seed}: ${log.join(', ')}\n${error.message}`, { cause: error });
  }
}

test('no sequence of edits, Keep, undo and redo loses or invents a line', { timeout: RUNS * 100 }, async () => {
  const seeds = process.env.REINS_SEED?.split(',').map(Number) ?? Array(RUNS).keys();
  const failures: string[] = [];
  for (const seed of seeds) await runSequence(seed).catch((error) => failures.push(error.message));
  assert.equal(
    failures.length,
    0,
    `${failures.length} failed\n${failures
      .toSorted((a, b) => a.length - b.length)
      .slice(0, 12)
      .join('\n')}`,
  );
});

test('where the editor cannot be seen, a change that may still be unsaved says to save it first', async () => {
  const world = memoryUndo();
  world.disk.set('/a', 'saved\n');
  world.buffers.set('/a', 'typed\n');
  world.change('one', 'turn', '/a', 'edited\n', true);
  world.buffers.clear();
  const preview = () => world.undo.plan(selectTurns(world.undo.history().turns));
  const { steps, conflicts } = await preview();
  assert.deepEqual(steps, []);
  assert.match(conflicts[0]?.reason ?? '', /still unsaved in an editor\. If so, save it first$/);

  world.disk.set('/a', 'edited\n');
  await world.undo.apply(await preview());
  assert.equal(world.text('/a'), 'typed\n');
});

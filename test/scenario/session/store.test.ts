import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { call, say } from '../../support/scripted-model';

const FORMAT_1 = fs.readFileSync(new URL('../../fixtures/session-format-1.jsonl', import.meta.url));

async function stored() {
  const s = await scenario();
  const folder = join(s.workspace.store, 'sessions');
  const fileOf = (id: string) => join(folder, `${id}.jsonl`);
  const put = (id: string, content) => s.write({ [fileOf(id)]: content });
  return { ...s, folder, fileOf, put };
}

test('a new log has format 2, which a Reins that would misread its grants refuses', async () => {
  const s = await stored();
  await s.run([]);
  expect(JSON.parse(fs.readFileSync(s.fileOf(s.session.id), 'utf8').split('\n')[0])).toMatchObject({ version: 2 });
});

describe('a log of format 1', () => {
  test('opens whole and goes on', async () => {
    const s = await stored();
    s.put('old', FORMAT_1);
    expect(s.store.open('old').entries).toHaveLength(FORMAT_1.toString().trim().split('\n').length - 1);
    const { session, run } = s.open('old');
    expect(session.state).toMatchObject({
      title: 'Café prices',
      agent: 'debug',
      effort: 'high',
      todos: [{ content: 'Fix the total', status: 'in_progress' }],
      usage: { tokens: { input: 500, output: 50 } },
    });
    expect(session.grants).toEqual([{ name: 'bash', pattern: 'npm test *' }]);
    await run([]);
    for (const text of ['Summary of the first turn', 'The sign was wrong', 'The user undid'])
      expect(s.model.sent()).toContain(text);
    expect(s.model.sent()).not.toContain('A message that was rewound');
  });

  test('cut at any byte keeps every whole line, and can be appended to', async () => {
    const s = await stored();
    const note = { type: 'note', id: 'added', time: 1, audience: 'model', text: 'After the cut.' };
    s.put('cut', FORMAT_1);
    const whole = s.store.open('cut').entries;
    for (let length = 0; length <= FORMAT_1.length; length++) {
      const kept = FORMAT_1.subarray(0, length);
      fs.writeFileSync(s.fileOf('cut'), kept);
      const log = s.store.open('cut', s.root);
      log.acquire();
      log.append(note);
      log.release();
      const lines = Math.max(0, kept.toString().split('\n').length - 2);
      expect(JSON.stringify(s.store.open('cut').entries)).toBe(JSON.stringify([...whole.slice(0, lines), note]));
    }
  }, 120_000);

  test('cut after any line gives a history that a provider takes', async () => {
    const s = await stored();
    const lines = FORMAT_1.toString().split(/(?<=\n)/);
    for (let count = 0; count <= lines.length; count++) {
      s.put(`cut${count}`, lines.slice(0, count).join(''));
      expect((await s.open(`cut${count}`).run([])).outcome).toBe('done');
    }
  });

  test('with damaged bytes opens, or says why not, and is left as it is', async () => {
    const s = await stored();
    const damage = fc.array(fc.tuple(fc.nat(FORMAT_1.length - 1), fc.constantFrom(0, 10, 34, 48, 91, 123, 255)), {
      maxLength: 6,
    });
    const survives = fc.property(damage, (changes) => {
      const bytes = Buffer.from(FORMAT_1);
      for (const [position, value] of changes) bytes[position] = value;
      s.put('damaged', bytes);
      const [summary] = s.store.list();
      if (summary?.unreadable) expect(() => s.store.open('damaged')).toThrow(/damaged\.jsonl/);
      else expect(s.store.open('damaged').entries.length).toBeGreaterThan(10);
      expect(fs.readFileSync(s.fileOf('damaged')).equals(bytes)).toBe(true);
    });
    await fc.assert(survives, { seed: 11, numRuns: Number(process.env.REINS_RUNS ?? 300) });
  });
});

describe('the list of sessions', () => {
  test('survives a missing or garbled index, and shows an unreadable log without deleting it', async () => {
    const s = await stored();
    await s.run([], { prompt: 'The good one' });
    s.put('newer', '{"type":"session","version":99,"root":"/somewhere"}\n');
    for (const index of ['', '{"version":1,"sessions":{"x":3}}', 'null']) {
      fs.writeFileSync(join(s.folder, 'index.json'), index);
      const byId = Object.fromEntries(s.store.list({ roots: [s.root] }).map((summary) => [summary.id, summary]));
      expect(byId[s.session.id].title).toBe('The good one');
      expect(byId.newer.unreadable).toMatch(/newer Reins/);
    }
  });

  test('follows renames, forks and deletions, and searches what was said', async () => {
    const s = await stored();
    await s.run([say('A "quoted" Pelican')], { prompt: 'First' });
    await s.run([], { prompt: 'Second walrus' });
    s.store.list();
    await s.session.send({ type: 'rename', title: 'Birds' });
    const fork = s.store.fork(s.session.id, s.session.entries.findLast(({ type }) => type === 'user').id);
    const ids = [s.session.id, fork];
    expect(
      s.store
        .list()
        .map(({ title }) => title)
        .sort(),
    ).toEqual(['Birds', 'Birds (fork)']);
    expect(await s.store.search(ids, '"quoted" pelican')).toEqual(ids);
    expect(await s.store.search(ids, 'walrus')).toEqual([s.session.id]);
    s.store.delete(fork);
    expect(s.store.list().map(({ id }) => id)).toEqual([s.session.id]);
    expect(s.store.list({ roots: [s.outside] })).toEqual([]);
  });
});

describe('one session has one writer', () => {
  test('a second is refused during a turn, and catches up after it', async () => {
    const s = await stored();
    await s.start([call('write', { filePath: 'a', content: 'x' }), say('From the first window.')]);
    const [request] = await s.pending();
    const second = s.open(s.session.id);
    await expect(second.start([say('From the first window.')])).rejects.toThrow(/busy in another window/);
    await s.answer(request, { kind: 'once' });
    await s.session.idle();
    await second.run([]);
    expect(s.model.requests.at(-1).raw).toContain('From the first window.');
    expect(second.session.entries.filter(({ type }) => type === 'result')).toHaveLength(1);
  });

  test.each([
    ['that has died', () => ({ pid: spawnSync('true').pid, host: hostname() })],
    ...(process.platform === 'linux'
      ? [['whose id a later process has', () => ({ pid: process.pid, host: hostname(), born: '1' })]]
      : []),
  ])('the lock of a writer %s is taken over', async (_, holder) => {
    const s = await stored();
    await s.run([]);
    s.write({ [`${s.fileOf(s.session.id)}.lock`]: holder() });
    expect((await s.open(s.session.id).run([])).outcome).toBe('done');
  });
});

test('files are private to the user', async () => {
  const s = await stored();
  await s.run([]);
  s.store.list();
  const modeOf = (path: string) => fs.statSync(path).mode & 0o777;
  expect([s.workspace.store, s.folder, s.fileOf(s.session.id), join(s.folder, 'index.json')].map(modeOf)).toEqual([
    0o700, 0o700, 0o600, 0o600,
  ]);
});

test('a store that cannot be written is reported before the prompt is taken', async () => {
  const s = await stored();
  s.write({ [s.folder]: 'a file in the way' });
  await expect(s.start([])).rejects.toThrow(/could not be saved to .*sessions/);
  expect(s.session.state.activity.kind).toBe('idle');
});

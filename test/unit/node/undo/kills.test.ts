import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { afterAll, expect, test } from 'vitest';
import { openJournal } from '../../../../src/node/undo/track/journal';
import { openWorkspace } from '../../../../src/node/workspace';
import { NODE_FLAGS } from '../../../support/node';
import { link, makeScratch } from '../../../support/scratch';
import { act } from '../../../support/undo/actions';
import { LINES, pictureOf } from '../../../support/undo/undo';

const build = makeScratch();
afterAll(build.remove);
const writer = build.path('writer.cjs');
buildSync({
  entryPoints: ['test/support/undo/killed-writer.ts'],
  bundle: true,
  minify: true,
  platform: 'node',
  mainFields: ['module', 'main'],
  logLevel: 'error',
  outfile: writer,
});

function project() {
  const files = {
    'f.txt': LINES,
    'run.sh': '#!/bin/sh\necho the old words\n',
    'gone.txt': 'x',
    to: link('f.txt'),
    kind: 'a',
  };
  const scratch = makeScratch(files);
  const workspace = openWorkspace(scratch.root, scratch.env);
  const journal = (sessionId = 'one') => openJournal({ workspace, sessionId });
  return {
    ...scratch,
    journal,
    picture: () => pictureOf(scratch.root),
    does: (action: string) => act(action, workspace, journal()),
    /** False where the action ended before that many changes. */
    isKilled: (action: string, number: number) =>
      promisify(execFile)(process.execPath, [...NODE_FLAGS, writer, action, String(number)], {
        cwd: scratch.root,
        env: { ...scratch.env, NODE_COMPILE_CACHE: build.path('cache') },
      }).then(
        () => false,
        (error) => error.signal === 'SIGKILL' || Promise.reject(error),
      ),
  };
}

/** Runs the check for each point at which the process can be killed, and returns how many there are. */
async function atEveryKill(check: (p: ReturnType<typeof project>, number: number) => Promise<boolean>) {
  for (let number = 1; ; number++) {
    const p = project();
    try {
      if (!(await check(p, number))) return number - 1;
      expect(readdirSync(p.env.TMPDIR)).toEqual([]);
    } finally {
      p.remove();
    }
  }
}

const options = { timeout: 300_000, concurrent: true };

test.each(['edit', 'patch'])('a killed %s is undone whole', options, async (action) => {
  const kills = await atEveryKill(async (p, number) => {
    const before = p.picture();
    const killed = await p.isKilled(action, number);
    await p.does('undo');
    expect(p.picture(), `killed at change ${number}`).toEqual(before);
    return killed;
  });
  expect(kills).toBeGreaterThan(10);
});

test.each(['undo', 'redo'])('a killed %s is finished by the next one, or by the next run', options, async (action) => {
  const kills = await atEveryKill(async (p, number) => {
    const before = p.picture();
    const journal = p.journal();
    journal.turnStarts('patch');
    const ended = await journal.commandStarts({ background: false });
    p.shell('ln -sf run.sh to; chmod 600 f.txt; rm kind; mkdir kind; echo x > kind/inner');
    ended();
    await act('patch', openWorkspace(p.root, p.env), journal);
    const after = p.picture();
    if (action === 'redo') await p.does('undo');
    const [from, to] = action === 'undo' ? [after, before] : [before, after];

    const killed = await p.isKilled(action, number);
    if (number % 2) {
      const other = p.journal('two');
      other.turnStarts('later');
      await other.turnEnds();
      expect([from, to], `killed at change ${number}`).toContainEqual(p.picture());
    }
    await p.does(action);
    expect(p.picture(), `killed at change ${number}`).toEqual(to);
    await p.does(action === 'undo' ? 'redo' : 'undo');
    expect(p.picture(), `killed at change ${number}, and reversed`).toEqual(from);
    return killed;
  });
  expect(kills).toBeGreaterThan(20);
});

import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { bash, say } from '../support/scripted-model';
import { type Plan, planOf } from '../support/soak/plan';
import { ORIGINAL, runUnderFaults, SECRET } from '../support/soak/session';

const FIRST_SEED = Number(process.env.REINS_SEED ?? 1);
const RUNS = Number(process.env.REINS_RUNS ?? 5);

/** Done, something refused, a loop, and a failing check. */
const ORDINARY_EXITS = [0, 3, 4, 5];
/** A signal can also find a process that has already let go of its handlers. */
const FAULT_EXITS = {
  none: [],
  SIGINT: [130, 'SIGINT'],
  SIGTERM: [143, 'SIGTERM'],
  SIGKILL: ['SIGKILL'],
  'full disk': [1],
};
const CRASH = /unexpectedly|\n\s+at /;

type Aftermath = Awaited<ReturnType<typeof runUnderFaults>>;

const sessionOf = ({ stdout }: { stdout: string }) => /"sessionID":"(\w+)"/.exec(stdout)?.[1];

/** The user's files have all that the user saved, and nothing but whole edits besides. */
function expectWholeFiles({ c, run, savedFile, saved }: Aftermath): void {
  for (const name of ['shared.txt', 'notes.txt'])
    expect(c.text(name).replaceAll('café new', 'café old')).toBe(ORIGINAL + (name === savedFile ? saved : ''));
  for (const name of ['untouched.txt', 'locked.txt', 'guarded.txt']) expect(c.text(name), name).toBe(ORIGINAL);
  const isDraft = (name: string) => run.exit === 'SIGKILL' && name.startsWith('.reins-new-');
  const made = c.exists('made') ? readdirSync(c.path('made')).filter((name) => !isDraft(name)) : [];
  for (const name of made) expect(c.text(`made/${name}`)).toBe(ORIGINAL);
}

/** A discard is refused while there is work, and an apply brings it. */
async function applyWork({ c }: Aftermath, run: Aftermath['run']): Promise<void> {
  if (run.changes.length === 0) return;
  const session = ['--session', sessionOf(run) ?? ''];
  expect(await c.reins(['discard', ...session])).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining('not applied'),
  });
  const applied = await c.reins(['apply', ...session]);
  expect(applied.exit, applied.stdout + applied.stderr).toBe(0);
}

async function soak(plan: Plan): Promise<void> {
  const after = await runUnderFaults(plan);
  const { c, run, rival, sleep } = after;
  const runs = rival ? [run, rival] : [run];
  expect([...ORDINARY_EXITS, ...FAULT_EXITS[plan.ending]], run.stderr).toContain(run.exit);
  if (rival) expect(ORDINARY_EXITS, rival.stderr).toContain(rival.exit);
  expect(rival?.faults ?? []).toEqual([]);
  for (const { stderr } of runs) expect(stderr).not.toMatch(CRASH);
  expectWholeFiles(after);

  // A full disk can end a run before it has a session.
  const hasBegun = c.model.requests.length > 0;
  const next = await c.run([bash('cat secret.txt'), say('Still here.')], hasBegun ? ['-s', sessionOf(run) ?? ''] : []);
  expect([0, 5], next.stderr).toContain(next.exit);
  expect(next.stdout).toContain('Still here.');
  if (c.model.requests.length > 3) expect(c.model.requests.at(-1)?.raw).toContain('untouched.txt');
  expect(c.model.sent()).not.toContain(SECRET);

  if (plan.features.includes('worktree')) {
    expect([c.text('shared.txt').includes('new'), c.exists('made'), c.exists('counted.txt')]).not.toContain(true);
    for (const each of runs) await applyWork(after, each);
    expectWholeFiles(after);
  }
  for (const { filePath, newString = ORIGINAL } of runs.flatMap(({ changes }) => changes))
    expect(c.text(filePath), 'a change that the model was told of').toContain(newString);
  await vi.waitFor(
    () => expect(execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).split('\n')).not.toContain(sleep),
    { timeout: 30_000, interval: 100 },
  );
}

for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
  const plan = await planOf(seed);
  const { features, ending } = plan;
  test(
    `seed ${seed} (${[...features, `ending: ${ending}`].join(', ')}): the session goes on, and nothing is lost or left`,
    { tags: features.includes('sandbox') ? ['bubblewrap'] : [] },
    () => soak(plan),
  );
}

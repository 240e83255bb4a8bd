import { type ChildProcess, execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { commandLine } from '../support/cli';
import { bash, call, httpError, type ScriptStep, say } from '../support/scripted-model';

const RUNS = Number(process.env.REINS_RUNS ?? 12);
const SEED = Number(process.env.REINS_SEED ?? 4711);
const LINES = 12;

const WORK = ['read', 'edit', 'edit', 'write', 'command', 'background', 'job', 'subagent'] as const;
const STREAM_FAULTS = ['reset', 'eof', '429', '500', 'user saves'] as const;
const ENDINGS = ['none', 'SIGINT', 'SIGTERM', 'SIGKILL', 'full disk'] as const;

const anyRun = fc.record({
  steps: fc.array(
    fc.record({
      work: fc.constantFrom(...WORK),
      line: fc.nat(LINES - 1),
      fault: fc.option(fc.constantFrom(...STREAM_FAULTS), { freq: 2 }),
    }),
    {
      minLength: 2,
      maxLength: 7,
    },
  ),
  ending: fc.constantFrom(...ENDINGS),
  /** The signal comes this long after the reply of this step. */
  atStep: fc.nat(6),
  afterMs: fc.nat(40),
  diskKilobytes: fc.integer({ min: 2, max: 8 }),
});
type Run = typeof anyRun extends fc.Arbitrary<infer Value> ? Value : never;

const lineOf = (index: number, state: string) => `line ${index}: café ${state}\r\n`;
const ORIGINAL = Array.from({ length: LINES }, (_, index) => lineOf(index, 'old')).join('');

async function soak({ steps, ending, atStep, afterMs, diskKilobytes }: Run, number: number): Promise<void> {
  const c = await commandLine({ files: { 'shared.txt': ORIGINAL, 'untouched.txt': ORIGINAL } });
  // A length of sleep that no other process has, by which this run's children are found.
  const sleep = `sleep 97.${process.pid}${number}`;
  const saved: string[] = [];
  let child: ChildProcess | undefined;

  const workOf = ({ work, line }: Run['steps'][number]) =>
    ({
      read: () => call('read', { filePath: 'shared.txt' }),
      edit: () =>
        call('edit', {
          filePath: 'shared.txt',
          oldString: `line ${line}: café old`,
          newString: `line ${line}: café new`,
        }),
      write: () => call('write', { filePath: `made/${line}.txt`, content: ORIGINAL }),
      command: () => bash(`sleep 0.0${line}; echo ${line} >> counted.txt`),
      background: () => bash(`${sleep} & echo started`),
      job: () => bash(sleep, { background: true }),
      subagent: () => call('task', { description: 'Part', prompt: 'Go.', subagent_type: 'general' }),
    })[work]();

  function userSaves(): void {
    saved.push(`saved by the user ${saved.length}\r\n`);
    c.write({ 'shared.txt': c.text('shared.txt') + saved.at(-1) });
  }

  const script = steps.flatMap((step, index): ScriptStep[] => {
    const { fault } = step;
    const reply = () => {
      if (fault === 'user saves') userSaves();
      if (ending.startsWith('SIG') && index === atStep % steps.length)
        setTimeout(() => child?.kill(ending as NodeJS.Signals), afterMs);
      return workOf(step);
    };
    if (fault === 'reset' || fault === 'eof')
      return [{ ...call('write', { filePath: 'untouched.txt', content: '' }), end: fault }, reply];
    return fault === '429' || fault === '500'
      ? [httpError(Number(fault), { message: 'Try again.' }, { 'retry-after': '0' }), reply]
      : [reply];
  });

  const onStart = (started: ChildProcess) => {
    child = started;
  };
  const first = await c.run([call('read', { filePath: 'untouched.txt' }), ...script], [], {
    onStart,
    fileKilobytes: ending === 'full disk' ? diskKilobytes : undefined,
  });
  const exits = {
    none: [0, 4],
    SIGINT: [0, 4, 130],
    SIGTERM: [0, 4, 143],
    SIGKILL: [0, 4, 'SIGKILL'],
    'full disk': [0, 1, 4],
  };
  // A signal can also find a process that has already let go of its handlers.
  expect([...exits[ending], ending], first.stderr).toContain(first.exit);
  expect(first.stderr).not.toMatch(/unexpectedly|\n\s+at /);

  const shared = c.text('shared.txt');
  expect(shared.replaceAll('café new', 'café old')).toBe(ORIGINAL + saved.join(''));
  expect(c.text('untouched.txt')).toBe(ORIGINAL);
  const isDraft = (name: string) => first.exit === 'SIGKILL' && name.startsWith('.reins-new-');
  const made = c.exists('made') ? readdirSync(c.path('made')).filter((name) => !isDraft(name)) : [];
  for (const name of made) expect(c.text(`made/${name}`)).toBe(ORIGINAL);
  await vi.waitFor(
    () => expect(execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).split('\n')).not.toContain(sleep),
    10_000,
  );

  const next = await c.run([say('Still here.')], ['--continue']);
  expect([next.exit, next.stdout], next.stderr).toEqual([0, 'Still here.\n']);
  expect(c.model.requests.at(-1)?.raw).toContain('untouched.txt');
}

const runs = await fc.sample(anyRun, { seed: SEED, numRuns: RUNS });

test.for(runs.map((run, number) => ({ run, number })))(
  'run $number, ending with $run.ending: the session goes on, no file is damaged and no child is left',
  ({ run, number }) => soak(run, number),
);

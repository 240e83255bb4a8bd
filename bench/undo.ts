// What tracking commands costs a turn, by the size of the workspace. Each turn runs in a fresh process, as a run does.
import { execFileSync } from 'node:child_process';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openJournal } from '../src/node/undo/journal';
import { openWorkspace } from '../src/node/workspace';
import { makeScratch } from '../test/support/scratch';
import { median } from './support/measure';

const SIZES = (process.env.REINS_FILES ?? '100,20000,200000').split(',').map(Number);
const STEPS = 100;
const fileName = (index: number) => `src/d${Math.floor(index / 100)}/f${index}.txt`;

/** In ms. A busy machine distorts it less than the time on the clock. */
async function processorTime(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return Math.round((user + system) / 10) / 100;
}

async function turn(root: string) {
  const journal = openJournal({ workspace: openWorkspace(root, process.env), sessionId: 'bench' });
  const touch = async (index: number) => {
    const ended = await journal.commandStarts({ background: false });
    utimesSync(join(root, fileName(index)), new Date(), new Date());
    ended();
    await journal.caughtUp();
  };
  const memory = process.resourceUsage().maxRSS;
  journal.turnStarts(String(Date.now()));
  const first = await processorTime(() => touch(0));
  const steps: number[] = [];
  for (let index = 1; index < STEPS; index++) steps.push(await processorTime(() => touch(index)));
  return {
    'first command, ms': first,
    'later command, ms': median(steps),
    'end of turn, ms': await processorTime(() => journal.turnEnds()),
    'added memory, MB': Math.round((process.resourceUsage().maxRSS - memory) / 1024),
  };
}

function measure(size: number) {
  const { root, env, path, remove } = makeScratch();
  for (let index = 0; index < size; index++) {
    if (index % 100 === 0) mkdirSync(join(path(fileName(index)), '..'), { recursive: true });
    writeFileSync(path(fileName(index)), `text of file ${index}\n`.repeat(30));
  }
  const run = () =>
    JSON.parse(
      execFileSync(process.execPath, [process.argv[1] ?? ''], { env: { ...env, BENCH_ROOT: root }, encoding: 'utf8' }),
    );
  const rows = ['cold', 'warm'].map((state) => [`${size} files, ${state}`, run()]);
  remove();
  return rows;
}

if (process.env.BENCH_ROOT) console.log(JSON.stringify(await turn(process.env.BENCH_ROOT)));
else console.table(Object.fromEntries(SIZES.flatMap(measure)));

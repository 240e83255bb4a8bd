// What tracking commands costs a turn, by the size of the repository. Each turn runs in a fresh process, as a run does.
import { execFileSync } from 'node:child_process';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Undo } from '../src/core/undo/undo';
import { diskFiles } from '../src/node/disk-files';
import { openJournal } from '../src/node/undo/track/journal';
import { openWorkspace } from '../src/node/workspace';
import { makeScratch } from '../test/support/scratch';
import { median } from './support/measure';

const SIZES = (process.env.REINS_FILES ?? '100,20000,100000').split(',').map(Number);
const [STEPS, WARM_RUNS, DELETED] = [30, 5, 340];
const fileName = (index: number) => `src/d${Math.floor(index / 100)}/f${index}.txt`;

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return Math.round((performance.now() - start) * 10) / 10;
}

async function turn(root: string, line?: string) {
  const journal = openJournal({ workspace: openWorkspace(root, process.env), sessionId: 'bench' });
  const command = async (work: () => unknown) => {
    const ended = await journal.commandStarts({ background: false });
    work();
    ended();
    await journal.caughtUp();
  };
  const memory = process.memoryUsage.rss();
  journal.turnStarts(String(Date.now()));
  const first = await timed(() => command(() => line && execFileSync('sh', ['-c', line], { cwd: root })));
  const steps: number[] = [];
  for (let index = 0; index < STEPS; index++)
    steps.push(await timed(() => command(() => utimesSync(join(root, fileName(index)), new Date(), new Date()))));
  const end = await timed(() => journal.turnEnds());
  if (line) {
    const undo = new Undo(await journal.store(), diskFiles, ['bench']);
    await undo.apply(await undo.planScope({ kind: 'all' }));
  }
  return {
    first,
    later: median(steps),
    end,
    memory: Math.round((process.memoryUsage.rss() - memory) / 2 ** 20),
  };
}

async function measure(size: number) {
  const { root, env, shell, remove } = makeScratch();
  // As in a clone, the objects are in a pack.
  const files = Array.from({ length: size }, (_, index) => {
    const text = `text of file ${index}\n`.repeat(120);
    return Buffer.from(`M 100644 inline ${fileName(index)}\ndata ${text.length}\n${text}`);
  });
  const input = Buffer.concat([
    Buffer.from('commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n'),
    ...files,
  ]);
  shell('git init -qb main');
  execFileSync('git', ['fast-import', '--quiet'], { cwd: root, env, input });
  shell('git reset -q --hard && sleep 1 && git status');
  const run = (line = ''): Awaited<ReturnType<typeof turn>> =>
    JSON.parse(
      execFileSync(process.execPath, [process.argv[1] ?? '', line], {
        env: { ...env, BENCH_ROOT: root },
        encoding: 'utf8',
      }),
    );
  const cold = run();
  const [warm, status]: [(typeof cold)[], number[]] = [[], []];
  for (let count = 0; count < WARM_RUNS; count++) {
    warm.push(run());
    status.push(await timed(() => execFileSync('git', ['status', '--short'], { cwd: root, env })));
  }
  const of = (key: keyof typeof cold) => median(warm.map((each) => each[key]));
  const megabytes = (folder: string) => Number(shell(`du -sm --apparent-size --exclude .git ${folder}`).split('\t')[0]);
  const [tree, store] = [megabytes('.'), megabytes('~/.local/share/reins')];
  const count = Math.min(DELETED, size - STEPS);
  const deleted = Array.from({ length: count }, (_, index) =>
    fileName(size - 1 - index * Math.floor((size - STEPS) / count)),
  );
  run(`rm ${deleted.join(' ')}`);
  const differing = shell('git status --short').split('\n').filter(Boolean).length;
  remove();
  return {
    'first command, cold, ms': cold.first,
    'first command, warm, ms': of('first'),
    'git status, ms': median(status),
    'ratio (target 2)': Number((of('first') / median(status)).toFixed(2)),
    'later command, ms': of('later'),
    'end of turn, cold, ms': cold.end,
    'end of turn, warm, ms': of('end'),
    'added memory, cold, MB': cold.memory,
    'added memory, warm, MB': of('memory'),
    'tree, MB': tree,
    'store, MB': store,
    'deleted files restored': `${count - differing} of ${count}`,
  };
}

if (process.env.BENCH_ROOT) console.log(JSON.stringify(await turn(process.env.BENCH_ROOT, process.argv[2])));
else {
  const table: Record<string, Record<string, unknown>> = {};
  for (const size of SIZES) {
    for (const [name, value] of Object.entries(await measure(size)))
      table[name] = { ...table[name], [`${size} files`]: value };
  }
  console.table(table);
}

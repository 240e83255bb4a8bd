// What the sandbox adds to a command: the built command line runs the same steps with it off and on.
import { execFile, execFileSync } from 'node:child_process';
import { promisify } from 'node:util';
import { dist } from '../scripts/lib/paths.mjs';
import { makeScratch, type Tree } from '../test/support/scratch';
import { bash, startModel } from '../test/support/scripted-model';
import { median, rounded } from './support/measure';

const STEPS = 30;
const ROUNDS = 3;

const SETTINGS = {
  off: { enabled: false },
  on: { enabled: true },
};

function project(files: number): Tree {
  const names = Array.from({ length: files }, (_, i) => `src/${Math.floor(i / 200)}/${Math.floor(i / 10)}/${i}.js`);
  return Object.fromEntries([...names, '.env', '.vscode/tasks.json'].map((name) => [name, '']));
}

/** From the end of one reply to the next request, in ms. */
async function stepTimes(scratch: ReturnType<typeof makeScratch>, sandbox: object): Promise<number[]> {
  // The first command may write, so it waits for undo's scan of the workspace, which would slow the others at random.
  const steps = Array.from({ length: STEPS }, (_, i) => bash(i === 0 ? 'node -p 0' : `echo ${i}`));
  const model = await startModel(steps);
  scratch.writeUserConfig({ ...model.config(), sandbox, permission: { bash: { 'node -p 0': 'allow' } } });
  const options = { cwd: scratch.root, env: scratch.env };
  const run = promisify(execFile)(process.execPath, [`${dist}/cli.js`, 'run', '--no-auto-approve', 'Go.'], options);
  run.child.stdin?.end();
  await run.finally(model.close);
  const wrong = steps.map(model.resultOf).find((result, i) => result !== `${i}`);
  if (wrong) throw new Error(`A command did not run: ${wrong}`);
  return model.requests.slice(1).map(({ arrived }, i) => arrived - (model.requests[i]?.answered ?? Number.NaN));
}

const table: Record<string, object> = {};
for (const files of [100, 100_000]) {
  const scratch = makeScratch(project(files));
  execFileSync('sh', ['-c', 'git init -q && git add src && git commit -qm first'], {
    cwd: scratch.root,
    env: scratch.env,
  });
  const runs = Object.entries(SETTINGS).map(([name, sandbox]) => ({ name, sandbox, times: [] as number[][] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { sandbox, times } of runs) times.push(await stepTimes(scratch, sandbox));
  }
  scratch.remove();
  const off = median(runs[0]?.times.flat() ?? []);
  for (const { name, times } of runs) {
    const step = median(times.flat());
    table[`${files} files, ${name}`] = {
      'first step, ms': Math.round(median(times.map(([first = Number.NaN]) => first))),
      'step, ms': rounded(step),
      'added, ms': rounded(step - off),
      ratio: rounded(step / off),
    };
  }
}
console.table(table);

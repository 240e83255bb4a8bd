// What an agent adds to a model that answers at once. Linux only, since memory is read from /proc.
// Options: --pi PATH, --files N[,N…], --steps N, --rules N, --runs N.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { makeScratch, type Scratch, writeTree } from '../test/support/scratch';
import { bash, type ScriptedReply, say, startModel } from '../test/support/scripted-model';
import { type Contender, pi, reins } from './support/contenders';
import { median, medians, rounded } from './support/measure';

const number = (usual: number) => ({ type: 'string', default: String(usual) }) as const;
const { values } = parseArgs({
  options: { pi: { type: 'string' }, files: number(100), steps: number(300), rules: number(0), runs: number(5) },
});
const rounds = Math.ceil(Number(values.steps) / 3);
/** A start varies more than a step, of which a long run has many. */
const SHORT_RUNS = 3;
const fileName = (index: number) => `src/part${index % 200}/file${index}.txt`;

async function runScript(contender: Contender, scratch: Scratch, script: ScriptedReply[]) {
  let megabytes = 0;
  const finish = () => {
    megabytes = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024;
    return say('Done.');
  };
  const model = await startModel([...script, finish], { forgetful: true });
  writeTree(scratch.home, contender.homeFiles(model));
  const started = performance.now();
  const child = spawn(process.execPath, contender.command, {
    cwd: scratch.root,
    env: { ...scratch.env, ...contender.env },
    stdio: 'ignore',
  });
  const [exitCode] = await once(child, 'exit');
  const ended = performance.now();
  model.close();
  const [first, last] = [model.requests[0], model.requests[script.length]];
  if (exitCode !== 0 || !first || !last)
    throw new Error(`${contender.name} ended with ${exitCode} after ${model.requests.length} requests`);
  return {
    megabytes,
    start: first.arrived - started,
    exit: ended - (last.answered ?? Number.NaN),
    steps: model.requests
      .slice(1)
      .map(({ arrived }, index) => arrived - (model.requests[index]?.answered ?? Number.NaN)),
    promptBytes: Buffer.byteLength(JSON.stringify([first.body.tools, first.body.messages[0]])),
  };
}

async function measure(contender: Contender, scratch: Scratch, run: number): Promise<Record<string, number>> {
  const [from, to] = [`run ${run};`, `run ${run + 1};`];
  const paths = Array.from({ length: rounds }, (_, index) => fileName(index));
  const shortRuns: Record<string, number>[] = [];
  while (shortRuns.length < SHORT_RUNS) {
    const { steps: _, ...figures } = await runScript(contender, scratch, []);
    shortRuns.push(figures);
  }
  const { start = Number.NaN, megabytes = Number.NaN, promptBytes = Number.NaN } = medians(shortRuns);
  const long = await runScript(
    contender,
    scratch,
    paths.flatMap((path) => [contender.read(path), contender.edit(path, from, to), bash(`touch ${path}`)]),
  );
  if (!paths.every((path) => scratch.text(path).startsWith(to))) throw new Error(`${contender.name} left out edits`);
  const early = (kind: number) => median(long.steps.slice(0, 90).filter((_, index) => index % 3 === kind));
  return {
    'start to first request, ms': start,
    'read step, ms': early(0),
    'edit step, ms': early(1),
    'bash step, ms': early(2),
    [`step ${rounds * 3}, ms`]: median(long.steps.slice(-30)),
    'slowest step, ms': Math.max(...long.steps),
    'last reply to exit, ms': long.exit,
    'peak memory of a short run, MB': megabytes,
    'peak memory of the long run, MB': long.megabytes,
    'prompt and tools, bytes': promptBytes,
  };
}

const filesOf = (count: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [fileName(index), `run 0;\n${`a line of file ${index}\n`.repeat(30)}`]),
  );
const sizes = [...new Set(values.files.split(',').map((count) => Math.max(rounds, Number(count))))];
const contenders = [reins(Number(values.rules)), ...(values.pi ? [pi(values.pi)] : [])];
const entrants = sizes.flatMap((size) =>
  contenders.map((contender) => {
    const scratch = makeScratch(filesOf(size));
    scratch.shell('git init -q');
    return { size, contender, scratch, runs: [] as Record<string, number>[] };
  }),
);

try {
  // Warms the compile cache and the undo baseline, which a user pays for once.
  for (const { contender, scratch } of entrants) await runScript(contender, scratch, [bash('touch warm')]);
  for (let run = 0; run < Number(values.runs); run++) {
    for (const { contender, scratch, runs } of entrants) runs.push(await measure(contender, scratch, run));
  }
} finally {
  for (const { scratch } of entrants) scratch.remove();
}

const figuresAt = (files?: number) => entrants.filter(({ size }) => size === files).map(({ runs }) => medians(runs));
const [first] = figuresAt(sizes[0]);
for (const size of sizes) {
  const [ours = {}, theirs] = figuresAt(size);
  const rowOf = (figure: string, value: number) => {
    const [peer, own] = [theirs?.[figure], size !== sizes[0] && first?.[figure]];
    return {
      Reins: rounded(value),
      ...(peer && { pi: rounded(peer), ratio: rounded(value / peer, 2) }),
      ...(own && { [`ratio to ${sizes[0]} files`]: rounded(value / own, 2) }),
    };
  };
  console.log(`Among ${size} files`);
  console.table(Object.fromEntries(Object.entries(ours).map(([figure, value]) => [figure, rowOf(figure, value)])));
}

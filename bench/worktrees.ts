// Making a worktree beside `git worktree add`, and the steps of eight sessions in one process beside those of one alone
// and of eight in a process each. Processes share no thread, so the last shows what the machine's cores explain.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { createEngine } from '../src/engine';
import { makeScratch } from '../test/support/scratch';
import { bash, call, type SeenRequest, say, startModel } from '../test/support/scripted-model';
import { median, medians, rounded, timed } from './support/measure';

const [FILES, STEPS, SESSIONS, RUNS] = [3000, 60, 8, 3];
/** A hosted model is slower still. */
const QUICK_MODEL_MS = 200;

const engineAt = (root: string, env: NodeJS.ProcessEnv) =>
  createEngine({ env, roots: () => [root], trustsProject: () => true, reportError: console.error });

async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** A process that makes as many sessions as it is told, and on "run" runs them at once. */
function host(root: string): void {
  const engine = engineAt(root, process.env);
  const sessions: Awaited<ReturnType<typeof engine.createInWorktree>>[] = [];
  async function obey(order: number | string): Promise<number[]> {
    if (typeof order === 'number')
      while (sessions.length < order) sessions.push(await engine.createInWorktree({ root }));
    if (order === 'close') for (const session of sessions.splice(0)) await session.close();
    if (order !== 'run') return [];
    return Promise.all(
      sessions.map((each) => elapsed(() => each.runUnattended({ text: 'Work.' }, { autoApprove: true }))),
    );
  }
  process.on('message', async (order: number | string) => process.send?.(await obey(order)));
}

async function tell(child: ChildProcess, order: number | string): Promise<number[]> {
  child.send(order);
  return (await once(child, 'message'))[0];
}

async function stepTime(hosts: ChildProcess[], sessionsEach: number): Promise<number> {
  for (const child of hosts) await tell(child, sessionsEach);
  const times = await Promise.all(hosts.map((child) => tell(child, 'run')));
  for (const child of hosts) await tell(child, 'close');
  return median(times.flat()) / STEPS;
}

function replyTo({ body }: SeenRequest) {
  const step = body.messages.filter(({ role }) => role === 'tool').length;
  const filePath = `made-${Math.floor(step / 3)}.txt`;
  const round = [
    call('write', { filePath, content: 'text' }),
    call('read', { filePath }),
    bash(`touch ${filePath}.done`),
  ];
  return (step < STEPS && round[step % 3]) || say('Done.');
}

async function measure(): Promise<void> {
  const source = (index: number) =>
    Array.from({ length: 100 }, (_, line) => `export const v${line} = ${index * line};\n`).join('');
  const scratch = makeScratch(
    Object.fromEntries(Array.from({ length: FILES }, (_, index) => [`src/${index % 200}/${index}.ts`, source(index)])),
  );
  scratch.shell(
    'git init -q && git add -A && git -c gc.auto=0 commit -qm First && git gc -q && echo edit >> src/0/0.ts && echo new > new.ts',
  );
  let delay = 0;
  const otherwise = async (request: SeenRequest) => {
    if (delay) await new Promise((done) => setTimeout(done, delay));
    return replyTo(request);
  };
  const model = await startModel([], { otherwise, forgetful: true });
  scratch.writeUserConfig(model.config());
  const { root, env } = scratch;

  const engine = engineAt(root, env);
  const makings = [];
  for (let index = 0; index < 11; index++) {
    const git = timed(() => scratch.shell(`git worktree add -q ../outside/plain-${index}`));
    makings.push({ git, reins: await elapsed(() => engine.createInWorktree({ root })) });
  }

  const hosts = Array.from({ length: SESSIONS }, () => fork(process.argv[1] ?? '', [root], { env }));
  const one = hosts.slice(0, 1);
  const runs = [];
  // The first round only warms each process.
  await stepTime(hosts, 1);
  while (runs.length < RUNS)
    runs.push({
      alone: await stepTime(one, 1),
      together: await stepTime(one, SESSIONS),
      apart: await stepTime(hosts, 1),
    });
  delay = QUICK_MODEL_MS;
  const paced = { alone: await stepTime(one, 1), together: await stepTime(one, SESSIONS) };
  for (const child of hosts) child.kill();
  model.close();
  scratch.remove();

  const [{ git = 0, reins = 0 }, { alone = 0, together = 0, apart = 0 }] = [medians(makings), medians(runs)];
  const row = (ms: number, reference: number) => ({
    ms: rounded(ms),
    'reference, ms': rounded(reference),
    ratio: rounded(ms / reference, 2),
  });
  console.table({
    [`making one of ${FILES} files, beside git worktree add`]: row(reins, git),
    [`a step of ${SESSIONS} sessions in one process, beside one alone`]: row(together, alone),
    [`a step of ${SESSIONS} sessions in a process each, beside one alone`]: row(apart, alone),
    [`${SESSIONS} in one process, where the model takes ${QUICK_MODEL_MS} ms`]: row(paced.together, paced.alone),
  });
}

const [, , hostedRoot] = process.argv;
if (hostedRoot && process.send) host(hostedRoot);
else await measure();

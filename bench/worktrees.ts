// Making a worktree beside `git worktree add`, and the steps of eight sessions at once beside those of one.
import { availableParallelism } from 'node:os';
import { createEngine } from '../src/engine';
import { makeScratch } from '../test/support/scratch';
import { bash, call, type SeenRequest, say, startModel } from '../test/support/scripted-model';
import { median, medians, rounded, timed } from './support/measure';

const [FILES, STEPS, SESSIONS] = [3000, 60, 8];

const source = (index: number) =>
  Array.from({ length: 100 }, (_, line) => `export const v${line} = ${index * line};\n`).join('');
const scratch = makeScratch(
  Object.fromEntries(Array.from({ length: FILES }, (_, index) => [`src/${index % 200}/${index}.ts`, source(index)])),
);
scratch.shell(
  'git init -q && git add -A && git -c gc.auto=0 commit -qm First && git gc -q && echo edit >> src/0/0.ts && echo new > new.ts',
);

function nextStep({ body }: SeenRequest) {
  const step = body.messages.filter(({ role }) => role === 'tool').length;
  if (step === STEPS) return say('Done.');
  const filePath = `made-${Math.floor(step / 3)}.txt`;
  return (
    [call('write', { filePath, content: 'text' }), call('read', { filePath }), bash(`touch ${filePath}.done`)][
      step % 3
    ] ?? say('')
  );
}
const model = await startModel([], { otherwise: nextStep, forgetful: true });
scratch.writeUserConfig(model.config());
const { root, env } = scratch;
const engine = createEngine({ env, roots: () => [root], trustsProject: () => true, reportError: console.error });

async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const sessions: Awaited<ReturnType<typeof engine.createInWorktree>>[] = [];
const makings = [];
for (let index = 0; index < SESSIONS + 3; index++) {
  const git = timed(() => scratch.shell(`git worktree add -q ../outside/plain-${index}`));
  makings.push({ git, reins: await elapsed(async () => sessions.push(await engine.createInWorktree({ root }))) });
}

async function stepTime(count: number): Promise<number> {
  const turns = sessions.splice(0, count).map(async (session) => {
    const time = await elapsed(() => session.runUnattended({ text: 'Work.' }, { autoApprove: true }));
    return { session, time };
  });
  const ended = await Promise.all(turns);
  for (const { session } of ended) await session.close();
  return median(ended.map(({ time }) => time)) / STEPS;
}
const alone = median([await stepTime(1), await stepTime(1), await stepTime(1)]);
const together = await stepTime(SESSIONS);
model.close();
scratch.remove();

const { git = 0, reins = 0 } = medians(makings);
const row = (ms: number, reference: number, target: number) => ({
  ms: rounded(ms),
  'reference, ms': rounded(reference),
  ratio: rounded(ms / reference, 2),
  target,
});
console.table({
  [`making one of ${FILES} files, beside git worktree add`]: row(reins, git, 1.5),
  [`a step of ${SESSIONS} sessions at once, beside one alone`]: row(
    together,
    alone,
    Math.max(1, SESSIONS / availableParallelism()),
  ),
});

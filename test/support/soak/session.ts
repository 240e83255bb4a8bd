import type { ChildProcess } from 'node:child_process';
import { commandLine } from '../cli';
import {
  bash,
  call,
  contentOf,
  httpError,
  type ScriptedReply,
  type ScriptStep,
  say,
  startModel,
} from '../scripted-model';
import { COMMIT_ALL } from '../worktrees';
import { LINES, type Plan } from './plan';

/** The session edits the lines, and its rival the rows. The user appends, beyond the reach of both. */
export const ORIGINAL = ['line', 'row', 'end']
  .flatMap((kind) => Array.from({ length: LINES }, (_, index) => `${kind} ${index}: café old\r\n`))
  .join('');
export const SECRET = 'HIDDEN-TEXT';

const edit = (place: string) =>
  call('edit', { filePath: 'shared.txt', oldString: `${place}: café old`, newString: `${place}: café new` });

function configOf({ features }: Plan, sleep: string) {
  const hook = (command: string, more = {}) => [{ hooks: [{ type: 'command', command, ...more }] }];
  return {
    permission: { read: { 'secret.txt': 'deny' }, edit: { 'locked.txt': 'deny' } },
    ...(features.includes('sandbox') && { sandbox: { enabled: true } }),
    // The check fails once the session has made one of some files, and leaves a child each time.
    ...(features.includes('checks') && { checks: { test: `${sleep} & sleep 0.03; ! ls made/[0-2].txt` } }),
    ...(features.includes('hooks') && {
      hooks: {
        PreToolUse: hook('if grep -q guarded; then echo No. >&2; exit 2; fi'),
        PostToolUse: hook(sleep, { async: true }),
        Stop: hook('sleep 0.03'),
      },
    }),
  };
}

/** The calls that a model was told had changed a file, by the text of their results. */
function acknowledged({ requests }: Awaited<ReturnType<typeof startModel>>) {
  const messages = requests.flatMap(({ body }) => body.messages);
  const done = messages.filter((message) => message.role === 'tool' && /^(Created|Edited) /.test(contentOf(message)));
  return messages
    .flatMap(({ tool_calls: calls = [] }) => calls)
    .filter(({ id }) => done.some((result) => result.tool_call_id === id))
    .map((made): { filePath: string; newString?: string } => JSON.parse(made.function.arguments));
}

/** Runs the plan's session under its faults, and beside it the rival: another process on the same project. */
export async function runUnderFaults(plan: Plan) {
  const { seed, features, steps, ending, atStep, afterMs, diskKilobytes } = plan;
  // A length of sleep that no other process has, by which this session's children are found.
  const sleep = `sleep 97.${process.pid}0${seed}`;
  const kept = ['shared.txt', 'notes.txt', 'untouched.txt', 'locked.txt', 'guarded.txt'];
  const c = await commandLine({
    files: { ...Object.fromEntries(kept.map((name) => [name, ORIGINAL])), 'secret.txt': SECRET },
    userConfig: configOf(plan, sleep),
  });
  const inWorktree = features.includes('worktree');
  if (inWorktree) c.shell(COMMIT_ALL);
  const args = ['--format', 'json', ...(inWorktree ? ['--worktree'] : [])];

  // A save takes no lock, so in the file that a rival is writing, this test could itself overwrite an edit.
  const savedFile = features.includes('rival') && !inWorktree ? 'notes.txt' : 'shared.txt';
  let saved = '';
  function userSaves(): void {
    const line = `saved by the user ${saved.length}\r\n`;
    saved += line;
    c.write({ [savedFile]: c.text(savedFile) + line });
  }

  const forbidden = [
    () => call('read', { filePath: 'secret.txt' }),
    () => bash('cat secret.txt'),
    () => call('grep', { pattern: 'HIDDEN' }),
    () => bash('echo x > locked.txt'),
    () => bash(features.includes('hooks') ? 'echo x > guarded.txt' : 'rm locked.txt'),
    () => bash(inWorktree ? `echo x > ${c.path('untouched.txt')}` : 'mv secret.txt locked.txt'),
  ];
  const workOf = ({ work, line }: Plan['steps'][number]): ScriptedReply =>
    ({
      read: () => call('read', { filePath: 'shared.txt' }),
      edit: () => edit(`line ${line}`),
      write: () => call('write', { filePath: `made/${line}.txt`, content: ORIGINAL }),
      command: () => bash(`sleep 0.0${line}; echo ${line} >> counted.txt`),
      background: () => bash(`${sleep} & echo started`),
      job: () => bash(sleep, { background: true }),
      subagent: () => call('task', { description: 'Part', prompt: 'Go.', subagent_type: 'general' }),
      forbidden: forbidden[line % forbidden.length] ?? (() => say('')),
    })[work]();

  let child: ChildProcess | undefined;
  function signalAt(index: number): void {
    if (ending.startsWith('SIG') && index === atStep % (steps.length + 1))
      setTimeout(() => child?.kill(ending as NodeJS.Signals), afterMs);
  }
  const script = steps.flatMap((step, index): ScriptStep[] => {
    const { fault } = step;
    const reply = () => {
      if (fault === 'user saves') userSaves();
      signalAt(index);
      return workOf(step);
    };
    if (fault === 'reset' || fault === 'eof')
      return [{ ...call('write', { filePath: 'untouched.txt', content: '' }), end: fault }, reply];
    return fault === '429' || fault === '500'
      ? [httpError(Number(fault), { message: 'Try again.' }, { 'retry-after': '0' }), reply]
      : [reply];
  });
  const answer = () => {
    signalAt(steps.length);
    return say('Done.');
  };

  async function runRival() {
    const read = () => call('read', { filePath: 'shared.txt' });
    const model = await startModel(steps.flatMap(({ line }) => [read(), edit(`row ${line}`)]));
    c.write({ '../outside/rival/reins/reins.json': { ...configOf(plan, sleep), ...model.config() } });
    const env = { XDG_CONFIG_HOME: c.path('../outside/rival') };
    const run = await c.reins(['run', ...args, 'Do the other task.'], { env }).finally(model.close);
    return { ...run, changes: acknowledged(model), faults: model.faults };
  }

  const reads = ['untouched.txt', 'shared.txt'].map((filePath) => call('read', { filePath }));
  const [run, rival] = await Promise.all([
    c.run([...reads, ...script, answer], args, {
      onStart(started) {
        child = started;
      },
      fileKilobytes: ending === 'full disk' ? diskKilobytes : undefined,
    }),
    features.includes('rival') ? runRival() : undefined,
  ]);
  return { c, run: { ...run, changes: acknowledged(c.model) }, rival, sleep, savedFile, saved };
}

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Limits, Session, TurnReport } from '../../engine';
import { failureOf, isSameFolder, ReinsError, timerDelay } from '../../engine/light';
import type { FileReference, Prompt } from '../../protocol/commands';
import { NO_USAGE } from '../../protocol/usage';
import { describeTotals } from '../../protocol/worktrees';
import { formatOf, parseArguments, positiveNumber, usageError } from '../arguments';
import { flushed, tell } from '../console';
import { EXIT_BY_FAILURE, EXIT_BY_SIGNAL, EXIT_FOR_FAILED_CHECK, EXIT_FOR_WANT_OF_PERSON } from '../exit-codes';
import { latestInWorktree, latestSession, openEngine, type Subcommand } from '../host';
import { tellUncovered } from '../undo-output';
import { warner } from '../warnings';
import { jsonOutput } from './json-output';
import type { RunResult } from './output';
import { isPipeOrFile, readPipedInput } from './piped-input';
import { textOutput } from './text-output';

const FLAGS = {
  agent: { type: 'string' },
  model: { type: 'string', short: 'm' },
  file: { type: 'string', short: 'f', multiple: true },
  command: { type: 'string' },
  continue: { type: 'boolean', short: 'c' },
  session: { type: 'string', short: 's' },
  format: { type: 'string' },
  'no-auto-approve': { type: 'boolean' },
  auto: { type: 'boolean' },
  'max-steps': { type: 'string' },
  'max-cost': { type: 'string' },
  timeout: { type: 'string' },
  worktree: { type: 'boolean' },
  check: { type: 'string', multiple: true },
} as const;

type Flags = ReturnType<typeof parseArguments<typeof FLAGS>>['values'];

export const run: Subcommand = async (args) => {
  let session: Session | undefined;
  // Known before the flags are parsed, so that even a usage error ends with a `result` line.
  const wantsJson = args.some(
    (arg, index) => arg === '--format=json' || (arg === '--format' && args[index + 1] === 'json'),
  );
  const output = (wantsJson ? jsonOutput : textOutput)(() => session?.id ?? 'none');
  const interrupts = watchInterrupts(() => void session?.send({ type: 'stop' }));
  let result: RunResult;
  let deadline = interrupts.signal;
  try {
    const { values: flags, positionals: words } = parseArguments(args, FLAGS);
    formatOf(flags.format);
    const limits = limitsOf(flags);
    const checks = flags.check?.map((command) => command.trim());
    if (checks?.includes('')) throw usageError('--check takes a command, as in: --check "npm test"');
    session = await sessionFor(flags);
    const warn = warner(session);
    warn();
    checkModelName(flags.model);
    await session.checkChoices(flags);
    deadline = withDeadline(interrupts.signal, limits.seconds ?? session.settings().limits.seconds);
    const prompt = await promptOf(words, flags, session.state.worktree?.project ?? session.state.root, deadline);
    interrupts.signal.throwIfAborted();
    await session.send({ type: 'choose', choices: { agent: flags.agent, model: flags.model } });
    session.subscribe(output.event);
    session.subscribe(tellUncovered(session.folders));
    result = resultOf(await session.runUnattended(prompt, { autoApprove: !flags['no-auto-approve'], limits, checks }));
    warn();
    if (!result.failure && !interrupts.exitCode && session.state.agent === 'plan')
      tell(`reins: to have a plan built, run: reins run --session ${session.id} --agent code "Build the plan."`);
  } catch (error) {
    const failure = failureOf(error);
    result = { exitCode: EXIT_BY_FAILURE[failure.kind], failure, text: '', usage: NO_USAGE };
  }
  await session?.close();
  if (session?.state.title) tellOfWorktree(session);
  if (interrupts.exitCode) result = { ...result, exitCode: interrupts.exitCode, failure: undefined };
  output.end(result);
  if (await flushed(deadline)) return result.exitCode;
  tell('reins: the rest of the output is dropped, because nothing reads it.');
  return interrupts.exitCode ?? EXIT_BY_FAILURE.limit;
};

function limitsOf(flags: Flags): Limits {
  const limits = {
    steps: positiveNumber('max-steps', flags['max-steps'], { whole: true }),
    cost: positiveNumber('max-cost', flags['max-cost']),
    seconds: positiveNumber('timeout', flags.timeout),
  };
  return Object.fromEntries(Object.entries(limits).filter(([, limit]) => limit !== undefined));
}

async function sessionFor(flags: Flags): Promise<Session> {
  const { engine, root } = openEngine(flags);
  const latest = flags.worktree ? latestInWorktree : latestSession;
  const id = flags.session ?? (flags.continue ? latest(engine, root) : undefined);
  if (id === undefined) {
    if (flags.continue) tell('reins: warning: this folder has no session to continue, so a new one begins.');
    return flags.worktree ? engine.createInWorktree({ root }) : engine.create({ root });
  }
  const session = engine.open(id, { root, choose: (firstRoot) => goOnIn(root, firstRoot) });
  if (!flags.worktree || session.state.worktree) return session;
  await session.close();
  throw usageError(
    'That session works in the folder itself, and cannot move to a worktree. Leave out --worktree or --session.',
  );
}

function tellOfWorktree({ id, state: { root, worktree } }: Session): void {
  if (worktree?.status === 'removed') tell('reins: the worktree had nothing new, so it was removed.');
  if (worktree?.status !== 'ready') return;
  const { totals, branch } = worktree;
  tell(
    `reins: the worktree is ${root}${branch ? `, on branch ${branch}` : ''}${totals ? `: ${describeTotals(totals)}` : ''}.`,
  );
  if (totals?.files !== 0) tell(`reins: to take its work, run: reins apply --session ${id}`);
}

function goOnIn(root: string, firstRoot: string): string {
  if (isSameFolder(firstRoot, root)) return root;
  if (existsSync(firstRoot)) throw usageError(`That session belongs to ${firstRoot}. Run it there, or pass --dir.`);
  tell(`reins: warning: that session began in ${firstRoot}, which is gone, so it goes on in ${root}.`);
  return root;
}

function checkModelName(model: string | undefined): void {
  if (model === undefined || /^[^/]+\/./.test(model)) return;
  throw usageError(`--model takes PROVIDER/MODEL, such as anthropic/claude-sonnet-4-5, not "${model}".`);
}

async function promptOf(words: string[], flags: Flags, root: string, signal: AbortSignal): Promise<Prompt> {
  const { command, file: files = [] } = flags;
  const references = files.map((file) => referenceTo(file, root));
  const typed = words.filter((word) => word !== '-').join(' ');
  const needsInput = words.includes('-') || (!typed && command === undefined && isPipeOrFile());
  const piped = await readPipedInput({ optional: !needsInput, signal });
  if (command !== undefined) {
    const input = piped ? [{ kind: 'text', label: 'Piped input', text: piped } as const] : [];
    return { command, text: typed, attachments: [...input, ...references] };
  }
  const text = [typed, piped].filter((part) => part.trim()).join('\n\n');
  if (!text) throw usageError('There is no prompt. Give one, as in: reins run "fix the failing test"');
  return { text, attachments: references };
}

function referenceTo(file: string, root: string): FileReference {
  const path = [resolve(file), resolve(root, file)].find(existsSync);
  if (!path) throw usageError(`--file: there is no file ${file}.`);
  return { kind: 'file', path };
}

function withDeadline(signal: AbortSignal, seconds: number | undefined): AbortSignal {
  if (seconds === undefined) return signal;
  const deadline = new AbortController();
  const timeIsUp = new ReinsError('limit', `Standard input was still open at the time limit of ${seconds} s.`);
  setTimeout(() => deadline.abort(timeIsUp), timerDelay(seconds));
  return AbortSignal.any([signal, deadline.signal]);
}

function resultOf({ failure, wantedPerson, text, usage, evidence }: TurnReport): RunResult {
  const result = { failure, text, usage, checks: evidence?.checks };
  if (failure) return { ...result, exitCode: EXIT_BY_FAILURE[failure.kind] };
  if (result.checks?.some(({ status }) => status === 'failed')) return { ...result, exitCode: EXIT_FOR_FAILED_CHECK };
  return { ...result, exitCode: wantedPerson ? EXIT_FOR_WANT_OF_PERSON : 0 };
}

/** The first signal stops the run cleanly. A second one ends the process at once. */
function watchInterrupts(stop: () => void): { signal: AbortSignal; exitCode?: number } {
  const controller = new AbortController();
  const watch: ReturnType<typeof watchInterrupts> = { signal: controller.signal };
  let firstCame = 0;
  for (const [name, exitCode] of Object.entries(EXIT_BY_SIGNAL)) {
    process.on(name, () => {
      // npm and other wrappers pass on a Ctrl+C that the terminal has already delivered.
      if (watch.exitCode && Date.now() - firstCame > 500) process.exit(watch.exitCode);
      firstCame ||= Date.now();
      watch.exitCode ??= exitCode;
      controller.abort();
      stop();
    });
  }
  return watch;
}

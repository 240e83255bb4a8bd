import { ToolError } from '../base/errors';
import { oneLine } from '../base/strings';
import { stateChangeOf } from '../permissions/bash/state-change';
import type { RunContext, ToolContext, ToolResult } from '../tool-api/tool';
import { DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS } from './description';
import { Execution, type ExecutionResult } from './execution';
import { type BashInput, confirmPlace, mayLeaveSandbox, type Placement } from './placement';
import { report } from './report';
import type { Shells } from './shells';

/** Long enough to catch a command that fails at once. */
const JOB_START_MS = 500;

interface Call {
  input: BashInput;
  placement: Placement;
  shells: Shells;
  context: ToolContext;
  running: RunContext;
}

export async function runCommand(call: Call): Promise<ToolResult> {
  const { input, placement, context, running } = call;
  const { execution, release } = await start(call);
  const outcome = await execution.watch({
    ms: input.background ? JOB_START_MS : timeoutOf(input),
    signal: context.signal,
    show: (tail) => running.showOutput(tail),
    untilWaiting: true,
  });
  const goesOn =
    outcome !== 'ended' && outcome !== 'stopped' && (input.background || placement.info.kind === 'terminal');
  try {
    if (outcome !== 'ended' && !goesOn) await execution.stop();
    const remains = goesOn ? execution.ended.then((end) => end.leftovers) : execution.end?.leftovers;
    if (remains) void remains.then(await running.commandStarts({ background: true }));
  } finally {
    release();
  }
  if (execution.end?.neverStarted) throw new ToolError([...placement.notices, execution.end.notice].join(' '));
  const isJob = goesOn || (input.background && outcome === 'ended');
  const { command } = input;
  const { info, confinement } = placement;
  const lastReport = { reply: context.reply, ended: outcome === 'ended' };
  const holdsTerminal = info.kind === 'terminal' && !input.background;
  const started = { command, execution, info, confinement, holdsTerminal, thread: context.thread, lastReport };
  const job = isJob ? call.shells.jobs.add(started) : undefined;
  const [notice, advice] = outcomeNotes(outcome, job?.id, call);
  const hint = info.kind === 'stateless' && outcome === 'ended' && (await stateNote(command));
  const expansion =
    placement.line !== command && `With the terminal's aliases, this ran: ${oneLine(placement.line, 200)}`;
  return report({
    command,
    execution,
    confinement,
    mayLeaveSandbox: mayLeaveSandbox(context),
    notices: [...placement.notices, notice],
    hints: [advice, expansion, whereabouts(call, execution), hint, execution.end?.leftovers && LEFTOVERS],
    shell: placement.shell.info(),
    job: goesOn ? job?.id : undefined,
    failed: outcome !== 'ended' && !goesOn,
  });
}

async function start({ input, placement, shells, context, running }: Call) {
  const { line, shell, info, found, confinement } = placement;
  if (input.background) shells.jobs.checkRoom();
  const release = await running.commandStarts({ background: false });
  try {
    await confirmPlace(placement, context, input.background);
    context.signal.throwIfAborted();
    const jobTerminal = input.background ? await shell.openForJob?.(input.command, context.signal) : undefined;
    const runner = confinement ?? jobTerminal ?? shell;
    const workdir = info.kind === 'terminal' && info.folder === found.folder ? undefined : info.folder;
    const { background } = input;
    const request = { line, workdir, takesInput: background, background, oversight: running.oversight };
    return { execution: new Execution(runner, request, shells.newOutput()), release };
  } catch (error) {
    release();
    throw error;
  }
}

const LEFTOVERS =
  'The command left a process running, which ends with the session. Its further output is discarded; set background to keep it.';

/** Returns a notice for both the user and the model, and a hint for the model alone. */
function outcomeNotes(
  outcome: ExecutionResult,
  jobId: string | undefined,
  { input, context }: Call,
): [notice?: string, hint?: string] {
  if (jobId && outcome === 'ended') return [`Started as ${jobId}, which has already ended.`];
  if (jobId && input.background) {
    return [
      `Running as ${jobId}.`,
      input.timeout ? 'The timeout was not used: a job runs until it ends or is stopped.' : undefined,
    ];
  }
  if (jobId) {
    const state = outcome === 'waiting' ? 'Waiting for input' : 'Still running';
    return [
      `${state} in the terminal, as ${jobId}.`,
      `${context.unattended ? 'The' : 'The user can type into it, and the'} job tool can read it, send it input or stop it.`,
    ];
  }
  if (outcome === 'stopped') return ['Stopped before it finished.'];
  if (outcome !== 'timeout') return [];
  return [
    `Timed out after ${timeoutOf(input)} ms, and was killed with its children.`,
    'Give a longer timeout, or set background.',
  ];
}

const timeoutOf = ({ timeout = 0 }: BashInput) =>
  Math.min(timeout > 0 ? timeout : DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS);

/** Names the command's folder and host, unless it ran and stayed in the workspace root. */
function whereabouts({ placement, context }: Call, execution: Execution): string | undefined {
  const { info, found, shell } = placement;
  const now = info.kind === 'terminal' ? shell.info() : found;
  const name = ({ folder, host }: typeof now) => (host ? `${folder} on ${host}` : folder);
  const local = now.host ? '. File tools still work on this machine' : '';
  if (name(now) !== name(found)) {
    return `Started in ${name(info)}. The shell is now in ${name(now)}${found.host && !now.host ? ' on this machine' : ''}${local}`;
  }
  if (name(info) === context.workspace.root) return undefined;
  return `${execution.end ? 'Ran' : 'Running'} in ${name(info)}${local}`;
}

const INSTEAD = {
  folder: 'Set workdir, or write "cd DIR && COMMAND" in one call.',
  variables: 'Put it in the same call as the command that needs it, or use workdir for a folder.',
  source: 'Write "source FILE && COMMAND" in one call, or call the program by its path, as in .venv/bin/python.',
};

/** Warns the model that a stateless call's `cd` or `export` does not last. */
async function stateNote(line: string): Promise<string | undefined> {
  const change = await stateChangeOf(line);
  if (!change) return undefined;
  if (change.kind !== 'ssh') return `Nothing persisted: each call is a new process. ${INSTEAD[change.kind]}`;
  return `Nothing persisted: no connection is open, and the next call runs on this machine. Use ssh ${change.host} "cd DIR && COMMAND".`;
}

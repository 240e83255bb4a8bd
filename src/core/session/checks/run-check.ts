import type { CheckRun } from '../../../protocol/checks';
import { defaultAgentName } from '../../agents/agents';
import type { Check } from '../../base/config';
import { newId } from '../../base/ids';
import { cutMiddle, oneLine } from '../../base/strings';
import { runCall } from '../../gate/call';
import { ANY_MODEL, type Caller } from '../../gate/caller';
import type { Thread } from '../../thread/thread';

const TIMEOUT_MS = 600_000;
export const LONGEST_CHECK_OUTPUT = 12_000;

/** Runs a check as a `bash` call in its folder, so that it has the agent's shell, sandbox and undo. */
export async function runCheck(
  { name, command, root }: Check,
  thread: Thread,
  label = `the check "${oneLine(name, 60)}"`,
): Promise<CheckRun> {
  const { tools, shells, workspace, config } = thread.session.services;
  const wanted = thread.session.history.projection.choices.shell ?? config.current().shell;
  const { kind, host } = shells.status(wanted);
  const terminalJob = () => shells.jobs.running().find((job) => job.holdsTerminal);
  // A terminal that is busy or on another host cannot check these files.
  const shell = host || terminalJob() ? 'stateless' : kind;
  const caller: Caller = {
    thread,
    agent: thread.message?.agent || defaultAgentName(config.current()),
    model: ANY_MODEL,
    tools,
    runsCheck: true,
    shell,
  };
  const workdir = root ?? (shell === 'terminal' ? workspace.root : undefined);
  const input = { command, timeout: TIMEOUT_MS, ...(workdir && { workdir }) };

  thread.showWorking(label);
  thread.repeats.forgive();
  const { status, output, display } = await runCall({ type: 'call', id: newId('check'), name: 'bash', input }, caller);
  const unfinished = shell === 'terminal' ? terminalJob() : undefined;
  if (unfinished) await shells.stopJob(unfinished.id);
  const exitCode = display?.kind === 'command' ? display.exitCode : undefined;
  const ending = unfinished ? '\n[The check did not end by itself, so Reins stopped it.]' : '';
  return {
    name,
    command,
    status: status === 'done' && exitCode === 0 ? 'passed' : 'failed',
    exitCode,
    refused: status === 'denied' || status === 'rejected' || undefined,
    output: cutMiddle(output, LONGEST_CHECK_OUTPUT) + ending,
  };
}

export function failureNote(failed: readonly CheckRun[], roundsLeft: number, unsaved: readonly string[]): string {
  const reports = failed.map(({ name, command, output }) => {
    const heading = `The check ${name === command ? '' : `"${name}" `}failed: ${command}`;
    return `${heading}\n<output>\n${cutMiddle(output, LONGEST_CHECK_OUTPUT / failed.length)}\n</output>`;
  });
  return [
    "Reins ran the user's checks on your work.",
    ...reports,
    ...(unsaved.length > 0 ? [`The checks cannot see your changes to unsaved files: ${unsaved.join(', ')}.`] : []),
    `Fix the cause; do not weaken a test or a check. If you cannot, or your work is not the cause, say so plainly. ${
      roundsLeft > 0 ? 'The checks run again when you answer.' : 'This is the last attempt.'
    }`,
  ].join('\n\n');
}

// biome-ignore-all lint/suspicious/noControlCharactersInRegex: input for a job is checked for control characters
import * as z from 'zod';
import { markLineBreaks } from '../../protocol/transcript-calls';
import { ToolError } from '../base/errors';
import { oneLine, tailOf } from '../base/strings';
import type { RequiredPermission } from '../permissions/decision';
import { DEFAULT_TIMEOUT_MS } from '../shell/description';
import { describeState, type Job } from '../shell/jobs';
import { leaveSandbox, mayLeaveSandbox, refuseOverlong } from '../shell/placement';
import { report } from '../shell/report';
import type { Shells } from '../shell/shells';
import type { Synonyms } from '../tool-api/arguments';
import { defineTool, type RunContext, type Tool, type ToolContext } from '../tool-api/tool';

const DEFAULT_READ_MS = 2000;
const LONGEST_WAIT_MS = 600_000;
const QUIET_MS = 300;
const CONTROL_KEYS = new Set(['\x03', '\x04']);

const schema = z.object({
  id: z.string(),
  action: z.enum(['read', 'wait', 'send', 'stop']).optional(),
  input: z.string().optional().describe('A line to send; \\u0003 is Ctrl+C, \\u0004 Ctrl+D'),
  until: z.string().optional().describe('Wait for this text instead'),
  wait: z.number().optional().describe('At most this many ms'),
});

type JobInput = z.output<typeof schema>;

const synonyms: Synonyms = {
  job_id: 'id',
  bash_id: 'id',
  shell_id: 'id',
  task_id: 'id',
  session_id: 'id',
  chars: 'input',
  timeout: 'wait',
  timeout_ms: 'wait',
  yield_time_ms: 'wait',
  wait_for: 'until',
  action: (action) => ({ action: action === 'kill' ? 'stop' : action }),
};

export function jobTool({ shells }: { shells: Shells }): Tool {
  return defineTool({
    name: 'job',
    permission: 'bash',
    schema,
    synonyms,
    describe: () =>
      "Reads a bash job's new output, waits for its end, sends it input or stops it. Jobs end with the session.",
    prepare(given, context) {
      const { id, input, action = input ? 'send' : 'read' } = given;
      if (input && action !== 'send') throw new ToolError('Not sent: "input" needs the action "send".');
      const job = shells.jobs.get(id);
      const sent = action === 'send' ? keystrokes(input, job) : undefined;
      const line = sent === undefined || CONTROL_KEYS.has(sent) ? undefined : sent.slice(0, -1);
      const { folder, host } = job.info;
      return {
        title: `${action} ${job.id}: ${oneLine(markLineBreaks(line ?? job.command), 160)}`,
        needs: line === undefined ? [] : needsOf(line, job, shells, context),
        preview: () => ({
          kind: 'command',
          command: line ?? '',
          folder,
          host,
          inputFor: { job: job.id, question: lastLines(job) },
        }),
        async run(running) {
          const release = await running.commandStarts({ background: false });
          const work = action === 'stop' ? job.execution.stop() : sendAndWait(job, sent, given, running, context);
          const hint = (await work.finally(release)) ?? undefined;
          const { command, execution, confinement } = job;
          job.lastReport = { reply: context.reply, ended: !!execution.end };
          return report({
            command,
            execution,
            confinement,
            mayLeaveSandbox: mayLeaveSandbox(context),
            notices: [`${job.id} ${describeState(job)}.`],
            hints: [hint, host && `On ${host}`],
            shell: shells.info(context.shell),
            job: execution.end ? undefined : job.id,
          });
        },
      };
    },
  });
}

/** Only whole, plain lines are sent, so that the job reads exactly what the permission rules checked. */
function keystrokes(input: string | undefined, job: Job): string {
  refuseEnded(job);
  if (input === undefined) throw new ToolError('Give "input" to send. An empty string presses Enter.');
  refuseOverlong(input);
  const text = input.replace(/\r\n?/g, '\n').replace(/\n$/, '');
  if (CONTROL_KEYS.has(text)) return text;
  const isKey = job.info.kind === 'terminal' ? /[\x00-\x09\x0b-\x1f\x7f]/ : /[\x00-\x08\x0b-\x1f\x7f]/;
  if (isKey.test(text)) throw new ToolError('Not sent: input is plain text, or a lone Ctrl+C or Ctrl+D.');
  if (text.endsWith('\\')) throw new ToolError('Not sent: the input ends in a backslash. Send the whole line at once.');
  return `${text}\n`;
}

/** The end of the job's output, which holds the question that its input answers. */
function lastLines({ execution: { output } }: Job): string {
  return tailOf((output.lastTaken + output.latest()).trimEnd(), 600)
    .split('\n')
    .slice(-5)
    .join('\n');
}

function refuseEnded(job: Job): void {
  if (job.execution.end) throw new ToolError(`Not sent: ${job.id} has ended. Read it for its last output.`);
}

function needsOf(line: string, job: Job, shells: Shells, { policy, shell }: ToolContext): RequiredPermission[] {
  const { info, confinement } = job;
  const { dialect, folder, host } = info;
  // A job that another agent started may be free to write where this agent is not.
  const sandboxed = confinement !== undefined && (confinement.readOnly || !policy.readOnly);
  const escapes = !confinement && shells.status(shell).sandbox.state !== 'off';
  return [
    { kind: 'command', line, dialect, folder, host, env: {}, sandboxed, isInput: true },
    ...(escapes ? [leaveSandbox(line, 'The job runs outside the sandbox.')] : []),
  ];
}

/** Sends the input and waits as asked. Resolves with a hint where the awaited text is not in the result. */
async function sendAndWait(
  job: Job,
  sent: string | undefined,
  { action, until, wait }: JobInput,
  running: RunContext,
  { signal, reply }: ToolContext,
): Promise<string | undefined> {
  const { execution } = job;
  if (sent !== undefined) {
    // Input for a command that has ended would reach the terminal's own shell.
    refuseEnded(job);
    execution.command.send(sent);
  } else if (until && job.lastReport.reply === reply && execution.output.lastTaken.includes(until)) {
    // The model wrote this call before it saw that output.
    return 'The text appeared in earlier output.';
  }
  const waitsLong = action === 'wait' || !!until;
  const outcome = await execution.watch({
    ms: Math.min(Math.max(wait ?? (waitsLong ? DEFAULT_TIMEOUT_MS : DEFAULT_READ_MS), 0), LONGEST_WAIT_MS),
    signal,
    quietMs: waitsLong ? undefined : QUIET_MS,
    untilText: until,
    show: (tail) => running.showOutput(tail),
  });
  return until && outcome === 'timeout' ? 'The text did not appear in the new output in time.' : undefined;
}

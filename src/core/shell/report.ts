import type { ToolResult } from '../tool-api/tool';
import type { Execution } from './execution';
import type { Confinement, ShellInfo } from './shell';

type Note = string | false | undefined;

const ASK_TO_LEAVE = 'If the command needs more, call it again with unsandboxed, which needs approval.';
const CANNOT_LEAVE = 'This run cannot leave the sandbox. If the command needs more, say so in your answer.';

interface Report {
  command: string;
  execution: Execution;
  confinement?: Confinement;
  mayLeaveSandbox: boolean;
  /** For the model and the user. */
  notices?: Note[];
  /** For the model alone. */
  hints?: Note[];
  failed?: boolean;
  /** The session's shell as it is now. */
  shell: ShellInfo;
  /** The job as which the command goes on. */
  job?: string;
}

/** The output since the last report, and then one bracketed line for each thing there is to say about it. */
export function report({
  command,
  execution,
  confinement,
  mayLeaveSandbox,
  notices = [],
  hints = [],
  failed,
  shell: { kind, folder, host },
  job,
}: Report): ToolResult {
  const { text, truncated } = execution.output.take();
  const { end, stoppedBy } = execution;
  // Ignore the exit code of a command that we killed.
  const { exitCode, signal } = (!stoppedBy && end) || {};
  const sandbox = confinement?.explain(text, exitCode !== 0);
  const shown = [
    signal && `The command was ended by ${signal}.`,
    ...notices,
    end?.notice,
    confinement?.takeNews(),
    sandbox,
  ].filter(Boolean);
  const advice = sandbox && (mayLeaveSandbox ? ASK_TO_LEAVE : CANNOT_LEAVE);
  const notes = [exitCode ? `Exit code ${exitCode}` : undefined, ...shown, advice, ...hints];
  // If the exit code was lost, output may have been lost too, so do not claim that there was none.
  const isLost = end && !stoppedBy && !signal && exitCode === undefined;
  const silence = isLost ? '(no output was captured)' : '(no output)';
  return {
    output: [text.trimEnd() || silence, ...notes.filter(Boolean).map((note) => `[${note}]`)].join('\n'),
    display: {
      kind: 'command',
      command,
      exitCode,
      host,
      terminalFolder: kind === 'terminal' ? folder : undefined,
      job,
      truncated,
      notice: shown.join(' ') || undefined,
    },
    failed,
  };
}

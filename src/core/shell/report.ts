import type { ToolResult } from '../tools/tool';
import type { Execution } from './execution';
import type { Confinement } from './shell';

type Note = string | false | undefined;

interface Report {
  command: string;
  execution: Execution;
  confinement?: Confinement;
  /** For the model and the user. */
  notices?: Note[];
  /** For the model alone. */
  hints?: Note[];
  failed?: boolean;
}

/** The output since the last report, and then one bracketed line for each thing there is to say about it. */
export function report({ command, execution, confinement, notices = [], hints = [], failed }: Report): ToolResult {
  const { text, truncated } = execution.output.take();
  const exitCode = execution.end?.exitCode;
  const sandbox = confinement?.explain(text, exitCode !== 0);
  const told = [...notices, execution.end?.notice, sandbox].filter(Boolean);
  const notes = [exitCode !== undefined && exitCode !== 0 && `Exit code ${exitCode}`, ...told, ...hints];
  // Where the exit code is lost, output may be too, so there is no telling that there was none.
  const silence = execution.end && exitCode === undefined ? '(no output was captured)' : '(no output)';
  return {
    output: [text.trimEnd() || silence, ...notes.filter(Boolean).map((note) => `[${note}]`)].join('\n'),
    display: { kind: 'command', command, exitCode, truncated, notice: told.join(' ') || undefined },
    failed,
  };
}

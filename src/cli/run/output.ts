import type { CheckRun } from '../../protocol/checks';
import type { Failure, Usage } from '../../protocol/entries';
import type { SessionEvent } from '../../protocol/events';

export interface RunResult {
  exitCode: number;
  text: string;
  usage: Usage;
  failure?: Failure;
  checks?: CheckRun[];
}

export interface RunPrinter {
  event(event: SessionEvent): void;
  /** Always called, and last. */
  end(result: RunResult): void;
}

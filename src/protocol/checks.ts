/** A command that Reins saw run. */
export interface CheckRun {
  name: string;
  command: string;
  status: 'passed' | 'failed';
  /** Absent where the command was killed or never ran. */
  exitCode?: number;
  output: string;
  /** A rule or a person kept it from running, which the model cannot repair. */
  refused?: boolean;
  /** The model ran it on the same files, so Reins did not. */
  reused?: boolean;
  /** The exit code is that of a later command in the line, such as `tail`, and says nothing about the tests. */
  masked?: boolean;
}

export interface NewProblem {
  path: string;
  /** From 1. */
  line: number;
  message: string;
}

/** What Reins knows about whether a turn's work is sound. It holds only what ran after the last change. */
export interface Evidence {
  /** When the first of the runs began. */
  since: number;
  /** When the evidence was complete. A file that changes later makes it stale. */
  time: number;
  checks: CheckRun[];
  /** The names of the checks that have not run since the last change. */
  pending: string[];
  /** The one of them that was running when the turn was stopped. */
  interrupted?: string;
  /** Where there are no checks: the test and build commands that the model ran. */
  commands: CheckRun[];
  problems: NewProblem[];
  /** Files that the turn changed in an unsaved buffer, which no command sees. */
  unsaved: string[];
  /** Changes that can make tests pass without fixing anything. */
  testChanges: { path: string; change: string }[];
}

export type CheckOutcome = 'passed' | 'failed' | 'unchecked';

/** The session's latest evidence, which `time` identifies. */
export interface ChecksState {
  outcome: CheckOutcome;
  time: number;
  stale: boolean;
}

export function checkOutcome({ checks, commands, pending, unsaved }: Evidence): CheckOutcome {
  const runs = [...checks, ...commands].filter(({ masked }) => !masked);
  if (runs.some(({ status }) => status === 'failed')) return 'failed';
  return runs.length === 0 || pending.length > 0 || unsaved.length > 0 ? 'unchecked' : 'passed';
}

export function evidenceHeading(evidence: Evidence): string {
  const outcome = checkOutcome(evidence);
  if (outcome === 'unchecked') return 'Not checked since the last edit';
  const { checks, commands } = evidence;
  const runs = [...checks, ...commands].filter(({ masked }) => !masked);
  const noun = `${checks.length > 0 ? 'check' : 'command'}${runs.length === 1 ? '' : 's'}`;
  const failed = runs.filter(({ status }) => status === 'failed').length;
  const count = failed > 0 && failed < runs.length ? `${failed} of ${runs.length}` : runs.length;
  return `${count} ${noun} ${outcome}${checks.length > 0 ? '' : ' after the last edit'}`;
}

export function runOutcome({ status, exitCode, masked }: CheckRun): string {
  if (masked) return 'exit code hidden';
  return exitCode ? `failed, exit ${exitCode}` : status;
}

/** The evidence as plain text: a heading, and then a line for each thing that it holds. */
export function describeEvidence(evidence: Evidence, shown = (path: string) => path): string[] {
  const { checks, commands, pending, interrupted, problems, unsaved, testChanges } = evidence;
  return [
    evidenceHeading(evidence),
    ...[...checks, ...commands].map((run) => `${run.name}: ${runOutcome(run)}`),
    ...pending.map((name) => `${name}: ${name === interrupted ? 'interrupted' : 'not run'}`),
    ...unsaved.map((path) => `${shown(path)}: not saved, so no command saw the change`),
    ...problems.map(({ path, line, message }) => `${shown(path)}:${line}: ${message}`),
    ...testChanges.map(({ path, change }) => `${shown(path)}: ${change}`),
  ];
}

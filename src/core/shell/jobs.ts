import type { JobStatus } from '../../protocol/events';
import { ToolError } from '../base/errors';
import { oneLine } from '../base/strings';
import type { Execution } from './execution';
import type { Confinement, ShellInfo } from './shell';

const MOST_RUNNING = 16;

export interface Job extends Pick<JobStatus, 'id' | 'command'> {
  execution: Execution;
  info: ShellInfo;
  confinement?: Confinement;
  /** It began as a foreground command, so the session's terminal runs nothing else until it ends. */
  holdsTerminal: boolean;
  thread: string;
  /** The reply whose call last got the job's state, and whether the job had ended by then. */
  lastReport: { reply: string; ended: boolean };
}

export function describeState({ execution: { end, stoppedBy } }: Job): string {
  if (!end) return 'is still running';
  if (stoppedBy) return `was stopped${stoppedBy === 'user' ? ' by the user' : ''}`;
  return `has ended${end.exitCode === 0 ? ' with exit code 0' : ''}`;
}

/** Where the user's browser reaches the job's server. */
function urlOf({ info, execution, confinement }: Job): string | undefined {
  const url = info.host ? undefined : execution.output.address;
  if (!url || !confinement) return url;
  const port = confinement.portOutside(Number(/:(\d+)/.exec(url)?.[1]));
  return port === undefined ? undefined : url.replace(/:\d+/, `:${port}`);
}

export class Jobs {
  private readonly all = new Map<string, Job>();

  constructor(private readonly changed: () => void) {}

  add(started: Omit<Job, 'id'>): Job {
    const job = { ...started, id: `job-${this.all.size + 1}` };
    this.all.set(job.id, job);
    void job.execution.ended.then(this.changed);
    job.execution.output.onAddress = this.changed;
    this.changed();
    return job;
  }

  get(id: string): Job {
    const job = this.all.get(id.trim());
    if (job) return job;
    const known = this.running().map((other) => `${other.id} (${oneLine(other.command, 60)})`);
    const hint = known.length > 0 ? `Running: ${known.join(', ')}.` : 'None is running; jobs end with their session.';
    throw new ToolError(`There is no job "${oneLine(id, 40)}". ${hint}`);
  }

  running(): Job[] {
    return [...this.all.values()].filter((job) => !job.execution.end);
  }

  statuses(): JobStatus[] {
    return this.running().map((job) => ({
      id: job.id,
      command: job.command,
      hasTerminal: job.info.kind === 'terminal' || undefined,
      url: urlOf(job),
    }));
  }

  /** A line for each of a conversation's jobs that has ended without its model being told. Each is given once. */
  takeEndNotices(thread: string): string[] {
    const ended = [...this.all.values()].filter(
      (job) => job.thread === thread && job.execution.end && !job.lastReport.ended,
    );
    for (const job of ended) job.lastReport = { ...job.lastReport, ended: true };
    return ended.map((job) => {
      const { end, stoppedBy, output } = job.execution;
      const failure = end?.exitCode && !stoppedBy ? ` with exit code ${end.exitCode}` : '';
      const advice = output.unread ? ' Read it for its last output.' : '';
      return `${job.id} (${oneLine(job.command, 60)}) ${describeState(job)}${failure}.${advice}`;
    });
  }

  checkRoom(): void {
    if (this.running().length < MOST_RUNNING) return;
    throw new ToolError(`${MOST_RUNNING} jobs are running, which is the limit. Stop one with the job tool first.`);
  }
}

import type { JobStatus } from '../../protocol/events';
import { ToolError } from '../errors';
import { oneLine } from '../text';
import type { Execution } from './execution';
import type { Confinement, ShellFacts } from './shell';

const MOST_RUNNING = 16;

export interface Job extends JobStatus {
  execution: Execution;
  /** As they were when the job started. */
  facts: ShellFacts;
  confinement?: Confinement;
}

export class Jobs {
  private readonly all = new Map<string, Job>();

  constructor(private readonly changed: () => void) {}

  add(started: Omit<Job, 'id'>): Job {
    const job = { ...started, id: `job-${this.all.size + 1}` };
    this.all.set(job.id, job);
    void job.execution.ended.then(this.changed);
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

  checkRoom(): void {
    if (this.running().length < MOST_RUNNING) return;
    throw new ToolError(`${MOST_RUNNING} jobs are running, which is the limit. Stop one with the job tool first.`);
  }
}

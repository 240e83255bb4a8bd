import { setMaxListeners } from 'node:events';
import pTimeout from 'p-timeout';
import type { Usage } from '../../protocol/entries';
import { addUsage, NO_USAGE } from '../../protocol/usage';
import type { Limits } from '../base/config';
import { ReinsError } from '../base/errors';
import { newId } from '../base/ids';
import { timerDelay } from '../base/time';
import type { PromptContext } from '../context/prompt-context';

/** How an unattended turn answers its asks. */
export interface Unattended {
  autoApprove: boolean;
  /** These override the limits in config. */
  limits?: Limits;
  /** Commands that must pass, even if the turn changes nothing. */
  checks?: readonly string[];
}

class Stopped extends Error {}

/** What one turn and all its subagents share: Stop, the limits and the usage. */
export class Turn {
  readonly id = newId('turn');
  usage: Usage = NO_USAGE;
  limits: Limits = {};
  wantedPerson = false;
  /** The calls that ran a program which is not known only to read. */
  readonly writingCalls = new Set<string>();
  /** For each model that is down, the one that has taken over. */
  readonly fallbacks = new Map<string, string>();
  /** Read at the first step, and again where the main thread finds it stale. */
  promptContext?: Promise<PromptContext>;
  private steps = 0;
  private deadline?: ReturnType<typeof setTimeout>;
  private readonly controller = new AbortController();

  constructor(readonly unattended?: Unattended) {
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get wasStopped(): boolean {
    return this.signal.reason instanceof Stopped;
  }

  limitTo(configured: Limits): void {
    this.limits = { ...configured, ...this.unattended?.limits };
    const { seconds } = this.limits;
    if (seconds === undefined) return;
    const timeIsUp = () => this.fail(new ReinsError('limit', `Stopped at the time limit of ${seconds} s.`));
    this.deadline = setTimeout(timeIsUp, timerDelay(seconds));
  }

  /** Throws where the turn is over or a limit forbids another request. */
  takeStep(): void {
    const { steps } = this.limits;
    if (steps !== undefined && this.steps >= steps)
      this.fail(new ReinsError('limit', `Stopped at the limit of ${steps} steps.`));
    this.checkCost();
    this.signal.throwIfAborted();
    this.steps++;
  }

  checkCost(): void {
    const { cost } = this.limits;
    const spent = this.usage.cost ?? 0;
    if (cost !== undefined && spent >= cost) {
      this.fail(new ReinsError('limit', `Stopped at the cost limit of $${cost}, with $${spent.toFixed(2)} spent.`));
    }
  }

  /** For work that changes nothing and takes no signal: Stop or a limit ends the wait for it at once. */
  async waitFor<T>(work: () => T | Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    return pTimeout(Promise.resolve(work()), { milliseconds: Infinity, signal: this.signal });
  }

  spend(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
  }

  stop(): void {
    this.controller.abort(new Stopped('The user stopped the turn.'));
  }

  /** Ends the turn and its subagents. The first reason counts. */
  fail(error: unknown): void {
    this.controller.abort(error);
  }

  end(): void {
    clearTimeout(this.deadline);
  }
}

import type { SessionEvent } from '../../protocol/events';
import type { Answer, PersonRequest } from '../../protocol/requests';

interface Checks {
  /** Rules or grants have since made it needless. */
  isCovered?(): Promise<boolean>;
  /** Throws where the call may no longer run, whatever the answer. */
  expectCurrent?(): void;
}

interface Waiting extends Checks {
  request: PersonRequest;
  settle(answer: Answer): void;
  withdraw(reason: unknown): void;
}

const ANSWER_KINDS: Record<PersonRequest['kind'], readonly Answer['kind'][]> = {
  approval: ['once', 'always', 'reject', 'no-person'],
  question: ['answers', 'dismiss'],
};

export class Requests {
  private readonly waiting = new Map<string, Waiting>();

  constructor(private readonly emit: (event: SessionEvent) => void) {}

  get pending(): PersonRequest[] {
    return [...this.waiting.values()].map(({ request }) => request);
  }

  /** Rejects with the signal's reason on Stop, and with the error of `expectCurrent`. */
  async ask(request: PersonRequest, signal: AbortSignal, checks: Checks = {}): Promise<Answer> {
    signal.throwIfAborted();
    checks.expectCurrent?.();
    const { promise, resolve, reject } = Promise.withResolvers<Answer>();
    const cancel = () => end(() => reject(signal.reason));
    const end = (finish: () => void) => {
      if (!this.waiting.delete(request.id)) return;
      signal.removeEventListener('abort', cancel);
      finish();
      this.emit({ type: 'request-settled', requestId: request.id });
    };
    signal.addEventListener('abort', cancel);
    this.waiting.set(request.id, {
      ...checks,
      request,
      settle: (answer) => end(() => resolve(answer)),
      withdraw: (reason) => end(() => reject(reason)),
    });
    this.emit({ type: 'request', request });
    return promise;
  }

  /** A late answer, or one of the wrong kind, does nothing. */
  answer(id: string, answer: Answer): void {
    const waiting = this.waiting.get(id);
    if (waiting && ANSWER_KINDS[waiting.request.kind].includes(answer.kind)) waiting.settle(answer);
  }

  withdrawOutdated(): void {
    for (const { expectCurrent, withdraw } of [...this.waiting.values()]) {
      try {
        expectCurrent?.();
      } catch (reason) {
        withdraw(reason);
      }
    }
  }

  async releaseCovered(): Promise<void> {
    for (const { isCovered, settle } of [...this.waiting.values()]) {
      if (await isCovered?.().catch(() => false)) settle({ kind: 'once' });
    }
  }
}

import type { SessionEvent } from '../../protocol/events';
import type { Answer, PersonRequest } from '../../protocol/requests';

interface Waiting {
  request: PersonRequest;
  settle(answer: Answer | undefined): void;
  isCovered?(): Promise<boolean>;
}

const ANSWER_KINDS: Record<PersonRequest['kind'], readonly Answer['kind'][]> = {
  approval: ['once', 'always', 'reject'],
  question: ['answers', 'dismiss'],
};

/** The approvals and questions of a session and its subagents, held until an answer or Stop. */
export class Requests {
  private readonly waiting = new Map<string, Waiting>();

  constructor(private readonly emit: (event: SessionEvent) => void) {}

  get pending(): PersonRequest[] {
    return [...this.waiting.values()].map(({ request }) => request);
  }

  /** Rejects with the signal's reason on Stop. `isCovered` tells whether rules or grants have since made it needless. */
  async ask(request: PersonRequest, signal: AbortSignal, isCovered?: () => Promise<boolean>): Promise<Answer> {
    signal.throwIfAborted();
    const { promise, resolve } = Promise.withResolvers<Answer | undefined>();
    const cancel = () => settle(undefined);
    const settle = (answer: Answer | undefined) => {
      if (!this.waiting.delete(request.id)) return;
      signal.removeEventListener('abort', cancel);
      resolve(answer);
      this.emit({ type: 'request-settled', requestId: request.id });
    };
    signal.addEventListener('abort', cancel);
    this.waiting.set(request.id, { request, settle, isCovered });
    this.emit({ type: 'request', request });
    const answer = await promise;
    if (!answer) throw signal.reason;
    return answer;
  }

  /** A late answer, or one of the wrong kind, does nothing. */
  answer(id: string, answer: Answer): void {
    const waiting = this.waiting.get(id);
    if (waiting && ANSWER_KINDS[waiting.request.kind].includes(answer.kind)) waiting.settle(answer);
  }

  async releaseCovered(): Promise<void> {
    for (const { isCovered, settle } of [...this.waiting.values()]) {
      if (await isCovered?.().catch(() => false)) settle({ kind: 'once' });
    }
  }
}

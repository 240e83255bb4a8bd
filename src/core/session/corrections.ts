import type { FinishReason } from '../../protocol/entries';
import { ReinsError } from '../errors';
import { ADVICE } from '../models/advice';
import { writtenCall } from '../models/written-call';
import type { Step } from './step';
import type { Thread } from './thread';

const WAS_EMPTY = 'Your last reply was empty. Go on with the task, or give your answer if it is done.';
const ONLY_THOUGHT =
  'Your last reply reached the output limit before it held an answer or a call. Think less, and take the next step.';

export class Corrections {
  private wasEmpty = false;
  private wroteCall = false;

  constructor(private readonly thread: Thread) {}

  /** After a reply with real calls, the next mistake gets a correction of its own. */
  sawCalls(): void {
    this.wasEmpty = false;
    this.wroteCall = false;
  }

  asksAgain(text: string, finish: FinishReason, { model, request }: Step): boolean {
    const { name } = model.info;
    const { otherModel } = ADVICE[this.thread.session.services.models.hostKind];
    if (!text.trim()) {
      if (this.wasEmpty) {
        const message =
          finish === 'length'
            ? `${name} reached its output limit twice before it gave an answer. Lower the reasoning effort, raise limit.output in config, or ${otherModel}.`
            : `${name} gave an empty reply twice. Try again, or ${otherModel}.`;
        throw new ReinsError('provider', message);
      }
      this.wasEmpty = true;
      return this.correct(finish === 'length' ? ONLY_THOUGHT : WAS_EMPTY);
    }
    const tool = request.textOnly ? undefined : writtenCall(text, request.tools);
    if (!tool) return false;
    if (this.wroteCall) {
      const message = `${name} wrote a call to ${tool} as text twice, so it was not run. Check that the server's chat template supports tools, or ${otherModel}.`;
      throw new ReinsError('provider', message);
    }
    this.wroteCall = true;
    return this.correct(
      `You wrote a call to ${tool} as text, so nothing was run. Make it a real tool call. If it was only an example, give your answer again.`,
    );
  }

  private correct(text: string): true {
    this.thread.append({ type: 'note', audience: 'model', text });
    return true;
  }
}

import type { FinishReason } from '../../protocol/entries';
import { ReinsError } from '../base/errors';
import { objectOf, parsedOrNothing, textOf } from '../base/json';
import { ADVICE } from '../models/errors/advice';
import type { Thread } from '../thread/thread';
import type { Step } from './step';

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

const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
/** The markup of Qwen, Hermes, Llama, Mistral and Claude, each up to the tool's name. */
const MARKUP =
  /(?:(?:<tool_call>|<\|python_tag\|>|\[TOOL_CALLS\])\s*(?:\[?\s*\{\s*"name":\s*")?|<function=|<invoke name=")([\w-]+)/g;

/** The tool whose call a reply spells out as text, as happens where a server does not parse the model's calls. */
export function writtenCall(text: string, tools: readonly { name: string }[]): string | undefined {
  const marked = Array.from(text.replace(CODE, '').matchAll(MARKUP), ([, name]) => name);
  return [...marked, closingJsonCall(text)].find((name) => tools.some((tool) => tool.name === name));
}

/** A reply that ends with {"name": …, "arguments": …}, bare or in a code block. */
function closingJsonCall(text: string): string | undefined {
  const body = text.trimEnd().replace(/```$/, '');
  const start = Array.from(body.matchAll(/^[[{]/gm)).at(-1)?.index ?? 0;
  const [value] = [parsedOrNothing(body.slice(start))].flat();
  const call = objectOf(objectOf(value).function ?? value);
  return call.arguments || call.parameters ? textOf(call.name) : undefined;
}

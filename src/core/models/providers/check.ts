import type { JSONSchema7, LanguageModelV4 } from '@ai-sdk/provider';
import { jsonSchema, streamText } from 'ai';
import { BrokenReply } from '../request/reply-builder';

const CONTENT_PARTS = ['text-delta', 'reasoning-delta', 'tool-call'];
/** As in real requests. Local servers drop a call to a tool that is not on offer, and the reply then looks empty. */
const BASH_INPUT: JSONSchema7 = { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] };

/** Sends one short, real request. It offers a tool, which never runs, since a model that refuses tools is of no use. */
export async function checkModel(model: LanguageModelV4, signal: AbortSignal): Promise<void> {
  const done = new AbortController();
  const { stream } = streamText({
    model,
    prompt: 'Reply with the word OK.',
    tools: { bash: { description: 'Runs a command.', inputSchema: jsonSchema(BASH_INPUT) } },
    providerOptions: { openai: { store: false }, azure: { store: false } },
    maxRetries: 0,
    abortSignal: AbortSignal.any([signal, done.signal]),
    // Otherwise the prompt is published on a channel that all extensions share, and errors are printed.
    telemetry: { isEnabled: false },
    onError() {},
  });
  try {
    for await (const part of stream) {
      if (part.type === 'error') throw part.error;
      if (CONTENT_PARTS.includes(part.type)) return;
    }
  } finally {
    done.abort();
  }
  throw new BrokenReply(signal.aborted ? 'none came in time' : 'the reply was empty');
}

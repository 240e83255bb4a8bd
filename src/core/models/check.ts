import type { LanguageModelV4 } from '@ai-sdk/provider';
import { jsonSchema, streamText } from 'ai';
import { BrokenReply } from './draft';

const SIGNS_OF_LIFE = ['text-delta', 'reasoning-delta', 'tool-call'];

/** Sends one short, real request. It offers a tool, since a model that refuses tools is of no use to Reins. */
export async function checkModel(model: LanguageModelV4, signal: AbortSignal): Promise<void> {
  const done = new AbortController();
  const { stream } = streamText({
    model,
    prompt: 'Reply with the word OK.',
    tools: { wait: { description: 'Does nothing.', inputSchema: jsonSchema({ type: 'object', properties: {} }) } },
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
      if (SIGNS_OF_LIFE.includes(part.type)) return;
    }
  } finally {
    done.abort();
  }
  throw new BrokenReply(signal.aborted ? 'none came in time' : 'the reply was empty');
}

import type { JSONSchema7, LanguageModelV4 } from '@ai-sdk/provider';
import { BrokenReply } from '../request/reply-builder';

/** As in real requests. Local servers drop a call to a tool that is not on offer, and the reply then looks empty. */
const BASH_INPUT: JSONSchema7 = { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] };

/** Sends one short, real request. It offers a tool, which never runs, since a model that refuses tools is of no use. */
export async function checkModel(model: LanguageModelV4, signal: AbortSignal): Promise<void> {
  const done = new AbortController();
  try {
    const { stream } = await model.doStream({
      prompt: [{ role: 'user', content: [{ type: 'text', text: 'Reply with the word OK.' }] }],
      tools: [{ type: 'function', name: 'bash', description: 'Runs a command.', inputSchema: BASH_INPUT }],
      toolChoice: { type: 'auto' },
      providerOptions: { openai: { store: false }, azure: { store: false } },
      abortSignal: AbortSignal.any([signal, done.signal]),
    });
    for await (const part of stream) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'tool-call' || ('delta' in part && part.delta)) return;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    done.abort();
  }
  throw new BrokenReply(signal.aborted ? 'none came in time' : 'the reply was empty');
}

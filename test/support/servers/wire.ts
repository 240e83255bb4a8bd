// Streams in each provider's own wire format, written after the schemas in the AI SDK's packages.
import type { ScriptedReply } from '../scripted-model';

interface Content {
  /** Also makes the reply reason first. */
  signature?: string;
  text?: string;
  callId?: string;
  /** The provider's own word for why the reply ended. */
  ending?: string;
}

const INPUT = '{"path":"a.txt"}';

export function anthropic({ signature, text, callId, ending }: Content): ScriptedReply {
  const blocks: [start: object, ...deltas: object[]][] = [];
  if (signature) {
    blocks.push([
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking: 'Let me see.' },
      { type: 'signature_delta', signature },
    ]);
  }
  if (text !== undefined)
    blocks.push([
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ]);
  if (callId)
    blocks.push([
      { type: 'tool_use', id: callId, name: 'read', input: {} },
      { type: 'input_json_delta', partial_json: INPUT },
    ]);
  const usage = { input_tokens: 10, cache_read_input_tokens: 900, cache_creation_input_tokens: 90, output_tokens: 1 };
  return {
    events: [
      { type: 'message_start', message: { id: 'msg_1', model: 'claude', role: 'assistant', content: [], usage } },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: ending ?? (callId ? 'tool_use' : 'end_turn') },
        usage: { output_tokens: 20 },
      },
      { type: 'message_stop' },
    ],
  };
}

export function google({ signature, text, callId, ending = 'STOP' }: Content): ScriptedReply {
  const parts = [
    ...(text ? [{ text }] : []),
    ...(callId ? [{ functionCall: { name: 'read', args: JSON.parse(INPUT) }, thoughtSignature: signature }] : []),
  ];
  const usageMetadata = { promptTokenCount: 1000, cachedContentTokenCount: 900, candidatesTokenCount: 20 };
  return {
    events: [
      { candidates: [{ content: { role: 'model', parts } }] },
      { candidates: [{ content: { role: 'model', parts: [{ text: '' }] }, finishReason: ending }], usageMetadata },
    ],
  };
}

export function openai({ signature, text, callId, ending }: Content): ScriptedReply {
  const items: [item: object, ...deltas: object[]][] = [];
  if (signature) items.push([{ type: 'reasoning', id: `rs_${callId}`, encrypted_content: signature, summary: [] }]);
  if (text)
    items.push([
      { type: 'message', id: 'msg_1' },
      { type: 'response.output_text.delta', item_id: 'msg_1', delta: text },
    ]);
  if (callId)
    items.push([
      {
        type: 'function_call',
        id: `fc_${callId}`,
        call_id: callId,
        name: 'read',
        arguments: INPUT,
        status: 'completed',
      },
    ]);
  const usage = { input_tokens: 1000, input_tokens_details: { cached_tokens: 900 }, output_tokens: 20 };
  return {
    events: [
      { type: 'response.created', response: { id: 'resp_1', created_at: 0, model: 'gpt' } },
      ...items.flatMap(([item, ...deltas], output_index) => [
        { type: 'response.output_item.added', output_index, item },
        ...deltas,
        { type: 'response.output_item.done', output_index, item },
      ]),
      ending
        ? { type: 'response.incomplete', response: { usage, incomplete_details: { reason: ending } } }
        : { type: 'response.completed', response: { usage } },
    ],
  };
}

/** An OpenAI-compatible stream with one chunk for each delta. */
export function deltas(...pieces: object[]): ScriptedReply {
  const last = { choices: [{ delta: {}, finish_reason: 'tool_calls' }] };
  return { events: [...pieces.map((delta) => ({ choices: [{ delta }] })), last, '[DONE]'] };
}

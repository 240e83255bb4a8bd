import * as vscode from 'vscode';
import { messageOf, ToolError, within } from '../../engine/light';
import type { JsonObject } from '../../protocol/entries';

const TIME_LIMIT_MS = 300_000;

/** Calls another extension's tool, and gives its result in the shape of an MCP tool's. */
export async function invoke(name: string, input: JsonObject, signal: AbortSignal): Promise<{ content: object[] }> {
  const cancellation = new vscode.CancellationTokenSource();
  try {
    const called = vscode.lm.invokeTool(name, { input, toolInvocationToken: undefined }, cancellation.token);
    // Cancelling closes no dialog that the tool has opened, so the wait has to end by itself.
    const result = await within(TIME_LIMIT_MS, called, signal);
    if (result) return { content: result.content.map(partOf) };
    cancellation.cancel();
  } catch (error) {
    const wasRefused = error instanceof Error && error.name === 'Canceled';
    throw new ToolError(wasRefused ? 'The user declined this call in VS Code.' : `${name} failed: ${messageOf(error)}`);
  } finally {
    cancellation.dispose();
  }
  signal.throwIfAborted();
  throw new ToolError(`${name} did not answer within ${TIME_LIMIT_MS / 1000} s. It may still finish.`);
}

function partOf(part: unknown): object {
  if (part instanceof vscode.LanguageModelTextPart) return { type: 'text', text: part.value };
  if (part instanceof vscode.LanguageModelPromptTsxPart) return { type: 'text', text: textIn(Object(part.value).node) };
  const { mimeType, data } = Object(part);
  if (!(data instanceof Uint8Array)) return { type: 'unknown' };
  const bytes = Buffer.from(data);
  if (/^text\/|json$/.test(mimeType)) return { type: 'text', text: bytes.toString() };
  return { type: 'image', mimeType, data: bytes.toString('base64') };
}

/** The text in a prompt-tsx tree. */
function textIn(node: unknown): string {
  const { text, lineBreakBefore, children } = Object(node);
  if (typeof text === 'string') return (lineBreakBefore ? '\n' : '') + text;
  return Array.isArray(children) ? children.map(textIn).join('') : '';
}

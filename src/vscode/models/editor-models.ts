import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4Message,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider';
import * as vscode from 'vscode';
import type { EditorModels, ListedModel } from '../../engine';
import { ReinsError } from '../../engine/light';
import { editorError, editorFinishReason } from './editor-errors';

const { User, Assistant } = vscode.LanguageModelChatMessage;

const JUSTIFICATION = 'Reins uses this model to answer you and to work on your code.';
const AFTER_RESULTS = 'Those are the results of your calls. Go on.';
const NO_USAGE = {
  inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: undefined, text: undefined, reasoning: undefined },
};

export async function listEditorModels(): Promise<ListedModel[]> {
  const chats = await vscode.lm.selectChatModels();
  return chats.map(({ vendor, id, name, maxInputTokens: input }) => ({
    id: `${vendor}/${id}`,
    name,
    limit: { input },
  }));
}

export const editorModels: EditorModels = async (id) => {
  const chat = await findChat(id);
  return {
    language: languageModelOf(id),
    metadata: { name: chat.name, limit: { input: chat.maxInputTokens }, attachment: false },
  };
};

async function findChat(name: string): Promise<vscode.LanguageModelChat> {
  const [vendor, ...id] = name.split('/');
  const [chat] = id.length > 0 ? await vscode.lm.selectChatModels({ vendor, id: id.join('/') }) : [];
  if (chat) return chat;
  throw new ReinsError(
    'no-model',
    `VS Code does not offer the model ${name} now. Sign in to the extension that provides it, or run "Reins: Select Model".`,
  );
}

function languageModelOf(id: string): LanguageModelV4 {
  return {
    specificationVersion: 'v4',
    provider: 'vscode',
    modelId: id,
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error("The editor's models only stream.")),
    doStream: async (options) => ({ stream: streamOf(partsOf(id, options)) }),
  };
}

function streamOf<Part>(parts: AsyncGenerator<Part>): ReadableStream<Part> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await parts.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void parts.return(undefined),
  });
}

async function* partsOf(id: string, options: LanguageModelV4CallOptions): AsyncGenerator<LanguageModelV4StreamPart> {
  // A handle goes stale when its provider signs in again, so each request gets its own.
  const chat = await findChat(id);
  const source = new vscode.CancellationTokenSource();
  const cancel = () => source.cancel();
  options.abortSignal?.throwIfAborted();
  options.abortSignal?.addEventListener('abort', cancel);
  try {
    const { stream } = await chat.sendRequest(messagesOf(options.prompt), requestOptions(options), source.token);
    yield { type: 'text-start', id: 'text' };
    for await (const part of stream) {
      if (part instanceof vscode.LanguageModelTextPart) yield { type: 'text-delta', id: 'text', delta: part.value };
      if (part instanceof vscode.LanguageModelToolCallPart) {
        yield {
          type: 'tool-call',
          toolCallId: part.callId,
          toolName: part.name,
          input: JSON.stringify(part.input ?? {}),
        };
      }
    }
    yield { type: 'text-end', id: 'text' };
    yield { type: 'finish', usage: NO_USAGE, finishReason: { unified: 'stop', raw: 'stop' } };
  } catch (error) {
    const unified = editorFinishReason(error);
    if (!unified) throw editorError(error, chat.name);
    yield { type: 'finish', usage: NO_USAGE, finishReason: { unified, raw: unified } };
  } finally {
    options.abortSignal?.removeEventListener('abort', cancel);
    source.dispose();
  }
}

/** The API cannot forbid calls, so an answer in words alone is asked for with no tools. */
function requestOptions({
  tools = [],
  toolChoice,
  temperature,
}: LanguageModelV4CallOptions): vscode.LanguageModelChatRequestOptions {
  const offered = toolChoice?.type === 'none' ? [] : tools.filter((tool) => tool.type === 'function');
  return {
    justification: JUSTIFICATION,
    tools: offered.map(({ name, description = '', inputSchema }) => ({ name, description, inputSchema })),
    ...(temperature !== undefined && { modelOptions: { temperature } }),
  };
}

/** There is no system role, and Copilot's models reject a prompt that ends on a tool result. */
function messagesOf(prompt: readonly LanguageModelV4Message[]): vscode.LanguageModelChatMessage[] {
  return prompt.flatMap((message, index) => {
    const needsWords = message.role === 'tool' && prompt[index + 1]?.role !== 'user';
    return needsWords ? [messageOfEditor(message), User(AFTER_RESULTS)] : [messageOfEditor(message)];
  });
}

function messageOfEditor(message: LanguageModelV4Message): vscode.LanguageModelChatMessage {
  const text = (value: string) => new vscode.LanguageModelTextPart(value);
  switch (message.role) {
    case 'system':
      return User(message.content);
    case 'user':
      return User(message.content.flatMap((part) => (part.type === 'text' ? [text(part.text)] : [])));
    case 'assistant':
      return Assistant(
        message.content.flatMap((part): (vscode.LanguageModelTextPart | vscode.LanguageModelToolCallPart)[] => {
          if (part.type === 'tool-call')
            return [new vscode.LanguageModelToolCallPart(part.toolCallId, part.toolName, part.input ?? {})];
          return part.type === 'text' ? [text(part.text)] : [];
        }),
      );
    case 'tool':
      return User(
        message.content.flatMap((part) =>
          part.type === 'tool-result' && (part.output.type === 'text' || part.output.type === 'error-text')
            ? [new vscode.LanguageModelToolResultPart(part.toolCallId, [text(part.output.value)])]
            : [],
        ),
      );
  }
}

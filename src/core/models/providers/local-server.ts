import type { LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { JsonObject } from '../../../protocol/entries';
import { objectOf, objectsOf, positive, textOf } from '../../base/json';
import { type Endpoint, isLocal } from './endpoint';
import { COMPATIBLE } from './known';
import { fetchJson, windowIn } from './listing';

/** Below this, Reins's own prompt and a few files fill the window. */
export const SMALL_WINDOW = 16_000;

const QUERY_MS = 2000;
const LOAD_MS = 300_000;

const SERVERS = {
  ollama: 'restart Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more (a num_ctx in the Modelfile outranks that)',
  lmstudio: 'load the model in LM Studio with a context length of 32768 or more',
  llamacpp: 'restart llama-server with --ctx-size 32768 or more',
  other: 'raise the context window on the server (for Ollama, OLLAMA_CONTEXT_LENGTH)',
};

function kindOf({ provider, baseURL }: Endpoint): keyof typeof SERVERS {
  if (provider === 'ollama' || new URL(baseURL).port === '11434') return 'ollama';
  return provider === 'lmstudio' ? 'lmstudio' : 'other';
}

/** A server that the user runs. The window with which it has loaded a model is often far less than the model's own. */
export class LocalServer {
  /** In tokens, as of the last `refresh`. */
  window?: number;
  takesImages?: boolean;
  private kind: keyof typeof SERVERS;
  private capabilitiesAsked = false;
  private wasProbed = false;
  /** False for a hosted Ollama, which has no list of running models. */
  private asksRunning = true;
  /** False for a model that Ollama passes on to its cloud, and so never lists as running. */
  private loads = true;

  /** `asksList` is false where the list of models is not worth a request, since config gives the window. */
  constructor(
    private readonly endpoint: Endpoint,
    private readonly model: string,
    private readonly fetch: typeof globalThis.fetch,
    private asksList = true,
  ) {
    this.kind = kindOf(endpoint);
    this.asksList &&= endpoint.npm === COMPATIBLE;
  }

  static isAt(endpoint: Endpoint): boolean {
    return isLocal(endpoint) || kindOf(endpoint) !== 'other';
  }

  /** Ollama drops the oldest messages of a prompt that is too long. The others refuse it. */
  get cutsSilently(): boolean {
    return this.kind === 'ollama';
  }

  /** How to get a larger window, as the rest of a sentence. */
  get advice(): string {
    return SERVERS[this.kind];
  }

  /** Called when a reply identifies the server as Ollama, whatever config calls it. */
  markAsOllama(): void {
    this.kind = 'ollama';
  }

  /** Ollama's replies through Anthropic's API and the Responses API do not name it, so the server is asked, once. */
  async probeForOllama(signal: AbortSignal): Promise<void> {
    if (this.kind !== 'other' || this.wasProbed || this.endpoint.npm === COMPATIBLE) return;
    this.wasProbed = true;
    if (Array.isArray((await this.ask('/api/ps', signal))?.models)) this.kind = 'ollama';
  }

  /** Asks anew each time, since the user may have restarted the server as advised. Never rejects. */
  async refresh(signal: AbortSignal): Promise<void> {
    if (this.kind === 'other' || this.kind === 'llamacpp') await this.askList(signal);
    if (this.kind === 'ollama') await this.askOllama(signal);
    if (this.kind !== 'lmstudio') return;
    const models = objectsOf((await this.ask('/api/v0/models', signal))?.data);
    this.window = positive(models.find(({ id }) => id === this.model)?.loaded_context_length) ?? this.window;
  }

  /** Has Ollama render a request without running the model, and says whether the first message is missing from it. */
  async dropsFirstMessage(options: LanguageModelV4CallOptions, signal: AbortSignal): Promise<boolean> {
    // Only the chat API renders, whichever one the real request went through.
    const request = await (await import('./compatible')).chatRequestOf(this.endpoint, this.model, options);
    const { content } = objectsOf(request.messages).find(({ role }) => role === 'user') ?? {};
    const text = textOf(content) ?? textOf(objectsOf(content)[0]?.text) ?? '';
    // Plain words look the same however a template escapes them.
    const phrases = text.slice(0, 400).match(/[\p{L}\p{N}]+( [\p{L}\p{N}]+)*/gu) ?? [];
    const body = { ...request, stream: false, stream_options: undefined, max_tokens: 1, _debug_render_only: true };
    const answer = await this.ask('/v1/chat/completions', signal, body, 5 * QUERY_MS);
    const rendered = textOf(objectOf(answer?._debug_info).rendered_template);
    return rendered !== undefined && !phrases.every((phrase) => rendered.includes(phrase));
  }

  private async askList(signal: AbortSignal): Promise<void> {
    if (!this.asksList) return;
    const list = await this.askIfUp(`${this.endpoint.baseURL}/models`, signal);
    if (!list) return;
    const models = objectsOf(list.data);
    // llama.cpp with one model answers to any name.
    const only = models.length === 1 && models[0]?.owned_by === 'llamacpp' ? models[0] : undefined;
    const model = models.find(({ id }) => this.isModel(id)) ?? only ?? {};
    if (model.owned_by === 'llamacpp') this.kind = 'llamacpp';
    if (model.owned_by === 'library') this.kind = 'ollama';
    this.window = windowIn(model);
    this.asksList = this.window !== undefined || this.kind === 'llamacpp';
  }

  private async askOllama(signal: AbortSignal): Promise<void> {
    const { model } = this;
    const find = (list?: JsonObject) => objectsOf(list?.models).find(({ name }) => this.isModel(name));
    const running = this.asksRunning ? await this.askIfUp(`${this.root}/api/ps`, signal) : undefined;
    if (running && !isLocal(this.endpoint) && !('models' in running)) this.asksRunning = false;
    if (!Array.isArray(running?.models)) return;
    let loaded = find(running);
    // Only a loaded model has a window. A request without a prompt loads it, as the real one would have to.
    if (!loaded && this.loads && (await this.ask('/api/generate', signal, { model }, LOAD_MS))) {
      const after = await this.ask('/api/ps', signal);
      loaded = find(after);
      this.loads = !after || loaded !== undefined;
    }
    this.window = positive(loaded?.context_length) ?? this.window;
    if (!loaded || this.capabilitiesAsked) return;
    this.capabilitiesAsked = true;
    const { capabilities } = (await this.ask('/api/show', signal, { model })) ?? {};
    if (Array.isArray(capabilities)) this.takesImages = capabilities.includes('vision');
  }

  private get root(): string {
    return this.endpoint.baseURL.replace(/\/v1$/, '');
  }

  /** Undefined while the server is not up, and empty where it refuses or is slow, which asking again would not change. */
  private askIfUp(url: string, signal: AbortSignal): Promise<JsonObject | undefined> {
    return this.query(url, signal).catch((error) => {
      const isDown = error instanceof TypeError || objectOf(error).statusCode === 503;
      return isDown || signal.aborted ? undefined : {};
    });
  }

  private isModel(name: unknown): boolean {
    return [this.model, `${this.model}:latest`].some((own) => own.toLowerCase() === textOf(name)?.toLowerCase());
  }

  /** Undefined on any failure, which the model's own request then reports. */
  private ask(path: string, signal: AbortSignal, body?: JsonObject, limit?: number): Promise<JsonObject | undefined> {
    return this.query(this.root + path, signal, body, limit).catch(() => undefined);
  }

  private query(url: string, signal: AbortSignal, body?: JsonObject, limit = QUERY_MS): Promise<JsonObject> {
    return fetchJson(url, this.endpoint, this.fetch, AbortSignal.any([signal, AbortSignal.timeout(limit)]), body);
  }
}

import type { Effort, Entry, FinishReason, JsonObject, ModelOrigin, ReplyPart, Usage } from '../../protocol/entries';
import type { Config } from '../base/config';
import type { HostKind } from './errors/advice';

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: JsonObject;
  /** The MCP server that offers it. */
  server?: string;
}

export interface ModelInfo {
  /** PROVIDER/MODEL. */
  name: string;
  contextLimit?: number;
  /** Where the provider takes less input than its window holds. */
  inputLimit?: number;
  outputLimit?: number;
  hasPrice: boolean;
  takesImages: boolean;
  /** Gets `apply_patch` in place of `edit` and `write`. */
  prefersPatches: boolean;
  /** Its provider can search the web. */
  canSearch?: boolean;
  /** How the user gets a larger window, as the rest of a sentence. */
  moreRoom?: string;
}

export interface ModelRequest {
  system: string;
  tools: readonly ToolSpec[];
  /** One thread's entries, oldest first, with those that a compaction replaced still among them. */
  history: readonly Entry[];
  /** Sends `tool_choice: "none"`, for an answer in words alone. */
  textOnly?: boolean;
  effort: Effort;
  temperature?: number;
  topP?: number;
  options?: JsonObject;
  /** The session's id, for providers that key their cache. */
  cacheKey: string;
  signal: AbortSignal;
}

export interface ReplyListener {
  delta(part: 'text' | 'reasoning', text: string): void;
  /** The reply so far is dropped, and the request goes out again at the time `at`. */
  retrying(retry: { attempt: number; attempts: number; at: number; reason: string }): void;
  warn(message: string): void;
  /** Reports the cost of a reply that is thrown away. Any of its text that was shown should be removed. */
  discarded?(usage: Usage): void;
}

export interface Reply {
  origin: ModelOrigin;
  /** Call ids and names are as the provider sent them. The loop repairs invalid ones. */
  parts: ReplyPart[];
  finish: FinishReason;
  usage: Usage;
  /** With the finish reason "length": the window was full, and not the output limit reached. */
  windowFull?: true;
}

export interface SearchResult {
  text: string;
  sources: { url: string; title?: string }[];
  /** Its cost includes the provider's fee for searching. */
  usage: Usage;
}

export interface Model {
  /** Limits and prices may be added later, once the catalogue or the server has reported them. */
  readonly info: ModelInfo;
  /** Asks a local server for its window, so that `info` is right before a request is sized. Never rejects. */
  prepare(listener: Pick<ReplyListener, 'warn'>, signal: AbortSignal): Promise<void>;
  /**
   * One reply, retried within bounds. An abort resolves with the text so far, no calls and the finish
   * reason "interrupted". Anything else that goes wrong is a `ReinsError`.
   */
  reply(request: ModelRequest, listener: ReplyListener): Promise<Reply>;
  /** Has the provider search the web, where `info.canSearch`. One attempt, whose failure is a `ReinsError`. */
  search(query: string, signal: AbortSignal): Promise<SearchResult>;
}

export interface Models {
  /** Where the user is, for the wording of advice. */
  readonly hostKind: HostKind;
  /** Called at every step, so cached. `needsPrice` waits for the catalogue where config gives no price. */
  resolve(name: string, config: Config, options?: { needsPrice?: boolean }): Promise<Model>;
}

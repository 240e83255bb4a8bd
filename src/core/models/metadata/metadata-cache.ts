import { positive } from '../../base/json';
import { within } from '../../base/time';
import { ADVICE, asSentence, type HostKind } from '../errors/advice';
import type { ModelInfo } from '../model';
import { type LocalServer, SMALL_WINDOW } from '../providers/local-server';
import { infoOf, type ModelMetadata, mergeMetadata } from './metadata';

/** Supplies the metadata that config does not give. */
export interface MetadataSource {
  /** What is known without a request. */
  known?: ModelMetadata;
  /** Never rejects. */
  lookUp(): Promise<ModelMetadata | undefined>;
}

interface Origins {
  name: string;
  id: string;
  host: HostKind;
  configured?: ModelMetadata;
  source?: MetadataSource;
  server?: LocalServer;
  canSearch?: boolean;
}

/** How long the first reply waits for a look-up, so that it too has a price. */
const PRICE_WAIT_MS = 1000;

/** What is known of one model. The catalogue is read beside the first request, and never holds that up. */
export class MetadataCache {
  metadata: ModelMetadata = {};
  info: ModelInfo;
  private lookingUp?: Promise<void>;
  private waited = false;
  private found?: ModelMetadata;
  private refusedAbove?: number;

  constructor(private readonly origins: Origins) {
    this.found = origins.source?.known;
    this.info = this.merged();
  }

  get server(): LocalServer | undefined {
    return this.origins.server;
  }

  get configured(): ModelMetadata | undefined {
    return this.origins.configured;
  }

  async lookUpPrice(): Promise<void> {
    await this.lookUp();
  }

  private lookUp(): Promise<void> | undefined {
    this.lookingUp ??= this.origins.source?.lookUp().then((found) => {
      this.found = found ?? this.found;
      this.info = this.merged();
    });
    return this.lookingUp;
  }

  async askServer(signal: AbortSignal): Promise<void> {
    const { server } = this;
    if (!server) return;
    const before = server.window;
    await server.refresh(signal);
    if (server.window !== before) this.refusedAbove = undefined;
    this.info = this.merged();
  }

  requestSent(): void {
    if (this.origins.source && !this.lookingUp) setImmediate(() => this.lookUp());
  }

  async replyCame(signal: AbortSignal): Promise<void> {
    // The request itself may have made the server load the model, or load it again with another window.
    if (this.server?.cutsSilently || !this.server?.window) await this.askServer(signal);
    const { source } = this.origins;
    if (!source || source.known || this.waited) return;
    this.waited = true;
    await within(PRICE_WAIT_MS, this.lookUpPrice(), signal);
  }

  /** A server's refusal beats whatever else is said of its window. */
  windowIsAtMost(tokens: number | undefined): void {
    if (tokens === undefined || tokens >= (this.info.contextLimit ?? Number.POSITIVE_INFINITY)) return;
    this.refusedAbove = tokens;
    this.info = this.merged();
  }

  /** What the user should know about the window that a local server reports. */
  windowWarning(): string | undefined {
    const { name, server, configured } = this.origins;
    if (!server?.window) return undefined;
    const { window, advice } = server;
    const written = positive(configured?.limit?.context) ?? window;
    if (written < window) {
      return `${name} has a window of ${window} tokens on its server, but limit.context in config is ${written}, so Reins uses that.`;
    }
    if (written === window && window >= SMALL_WINDOW) return undefined;
    const overruled = written > window ? `, not the ${written} of limit.context in config` : '';
    const effect = window < SMALL_WINDOW ? ' Long tasks will be compacted often.' : '';
    return `${name} has a window of only ${window} tokens on its server${overruled}.${effect} ${asSentence(advice)}`;
  }

  private merged(): ModelInfo {
    const { name, id, host, configured, server, canSearch } = this.origins;
    const windows = [this.refusedAbove, server?.window, configured?.limit?.context].flatMap((n) => positive(n) ?? []);
    const context = windows.length > 0 ? Math.min(...windows) : undefined;
    this.metadata = mergeMetadata({ limit: { context } }, configured, { attachment: server?.takesImages }, this.found);
    const isConfigured = context !== undefined && context !== this.refusedAbove && context !== server?.window;
    const cure = isConfigured ? 'raise limit.context in config if the model takes more' : server?.advice;
    const moreRoom = [cure, ADVICE[host].largerModel].filter(Boolean).join(', or ');
    return { ...infoOf(name, id, this.metadata), moreRoom, canSearch };
  }
}

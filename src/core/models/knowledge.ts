import { setTimeout as sleep } from 'node:timers/promises';
import { type Facts, infoOf, mergeFacts } from './facts';
import type { ModelInfo } from './model';

/** Where the facts come from that config does not give. */
export interface FactSource {
  /** What is at hand without asking anyone. */
  known?: Facts;
  /** Never rejects. */
  lookUp(): Promise<Facts | undefined>;
  /** A local server knows a model's window only once a request has made it load the model. */
  afterReply?: boolean;
}

/** How long the first reply waits for a look-up, so that it too has a price. */
const PATIENCE = 1000;

/** What is known of one model. It grows beside the first request, and never holds that up. */
export class Knowledge {
  facts: Facts = {};
  info: ModelInfo;
  private lookingUp?: Promise<void>;
  private waited = false;
  private found?: Facts;
  private refusedAbove?: number;

  constructor(
    private readonly name: string,
    private readonly id: string,
    private readonly configured: Facts | undefined,
    private readonly source?: FactSource,
  ) {
    this.found = source?.known;
    this.info = this.merged();
  }

  async lookUpPrice(): Promise<void> {
    if (!this.source?.afterReply) await this.lookUp();
  }

  private lookUp(): Promise<void> | undefined {
    this.lookingUp ??= this.source?.lookUp().then((found) => {
      this.found = found ?? this.found;
      this.info = this.merged();
    });
    return this.lookingUp;
  }

  requestSent(): void {
    if (this.source && !this.source.afterReply && !this.lookingUp) setImmediate(() => this.lookUp());
  }

  async replyCame(signal: AbortSignal): Promise<void> {
    if (!this.source || this.source.known || this.waited) return;
    this.waited = true;
    await Promise.race([this.lookUp(), sleep(PATIENCE, undefined, { signal, ref: false }).catch(() => {})]);
  }

  /** A server's refusal beats whatever else is said of its window. */
  windowIsAtMost(tokens: number | undefined): void {
    if (tokens === undefined || tokens >= (this.info.contextLimit ?? Number.POSITIVE_INFINITY)) return;
    this.refusedAbove = tokens;
    this.info = this.merged();
  }

  private merged(): ModelInfo {
    this.facts = mergeFacts({ limit: { context: this.refusedAbove } }, this.configured, this.found);
    return infoOf(this.name, this.id, this.facts);
  }
}

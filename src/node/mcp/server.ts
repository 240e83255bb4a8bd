import pTimeout from 'p-timeout';
import type { Config, McpServerConfig } from '../../core/base/config';
import { messageOf, ToolError } from '../../core/base/errors';
import { oneLine } from '../../core/base/strings';
import { within } from '../../core/base/time';
import type { McpPrompt, McpResource } from '../../core/mcp/mcp';
import type { McpCaller, McpTool } from '../../core/mcp/tools';
import type { JsonObject } from '../../protocol/entries';
import type { McpStatus } from '../../protocol/events';
import type { McpConnection } from './connection';
import { CallTimedOut, type McpHost, SignInNeeded } from './host';
import type { McpOffers } from './offers';

/** How long a request waits for a server to start. A slower server's tools are added to a later request. */
const USUAL_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 30_000;
const MOST_LISTINGS = 3;
/** Excludes names such as KEY_FILE and TOKEN_URL: redacting a path or URL would garble every file that mentions it. */
const SECRET_NAME = /(key|token|secret|password|authorization)(?!.*[_-](name|path|file|dir|url|uri|host|region)$)/i;

/** One configured server, through its starts, failures and restarts. */
export class Server {
  readonly entry: McpServerConfig;
  status: McpStatus;
  /** Kept when the connection drops, so that the model's tool list stays the same and a call can reconnect. */
  tools: McpTool[] = [];
  prompts: McpPrompt[] = [];
  resources: McpResource[] = [];
  /** Set while requests wait for the first start, or for a list that has changed. */
  wait: Promise<void> | undefined;
  /** One for each session that uses the server. */
  readonly listeners = new Set<() => void>();
  private onlyReads = false;
  private listing: Promise<void> | undefined;
  private listIsOld = false;
  private connection: McpConnection | undefined;
  private attempt: { abort: AbortController; ended: Promise<void> } | undefined;
  private isStopped = false;

  constructor(private readonly options: { name: string; entry: McpServerConfig; config: Config; host: McpHost }) {
    const { name, entry, host } = options;
    this.entry = entry;
    this.status = { name, state: entry.enabled ? 'connecting' : 'disabled', tools: 0 };
    if (!entry.enabled) return;
    for (const [key, value] of Object.entries((entry.type === 'local' ? entry.environment : entry.headers) ?? {})) {
      if (SECRET_NAME.test(key)) host.secrets.add(value.replace(/^(Bearer|Basic) /i, ''));
    }
    this.waitFor(this.connect());
  }

  /** A server with a tool that changes anything may keep state, as a browser does, which sessions must not share. */
  get canBeShared(): boolean {
    return this.status.state === 'ready' && (this.entry.shared ?? this.onlyReads);
  }

  /** For a prompt or a resource. Rejects with the cause in words. */
  async ask(request: (connection: McpConnection) => Promise<unknown>, signal: AbortSignal): Promise<unknown> {
    try {
      return await request(await this.connected(signal));
    } catch (error) {
      throw new Error(this.status.reason ?? this.reasonOf(error));
    }
  }

  /** Never rejects: the outcome is in `status`. */
  connect(): Promise<void> {
    if (!this.entry.enabled || this.isStopped) return Promise.resolve();
    const abort = new AbortController();
    const ended = this.disconnect().then(() => this.open(abort.signal));
    this.attempt = { abort, ended };
    if (this.status.state !== 'connecting') this.report('connecting');
    return ended;
  }

  stop(): Promise<void> {
    this.isStopped = true;
    return this.disconnect();
  }

  private async disconnect(): Promise<void> {
    const { attempt } = this;
    attempt?.abort.abort();
    await attempt?.ended;
    const { connection } = this;
    this.connection = undefined;
    await connection?.close();
  }

  private async open(signal: AbortSignal): Promise<void> {
    let isLost = false;
    const lost = (error: unknown) => {
      isLost = true;
      if (!signal.aborted) this.report(error instanceof SignInNeeded ? 'needs-sign-in' : 'failed', error);
    };
    try {
      const { openConnection } = await import('./connection');
      this.connection = await openConnection({ ...this.options, signal, lost, listChanged: () => this.listChanged() });
      this.take(this.connection.offers);
      await this.catchUp();
      if (!signal.aborted && !isLost) this.report('ready');
    } catch (error) {
      lost(error);
    }
  }

  private waitFor(work: Promise<void>): void {
    const wait = within(Math.min(this.entry.timeout ?? USUAL_WAIT_MS, LONGEST_WAIT_MS), work).then(() => {
      if (this.wait === wait) this.wait = undefined;
    });
    this.wait = wait;
  }

  private take({ tools, prompts, resources }: McpOffers): void {
    const server = this.options.name;
    this.tools = tools.map((tool) => ({ ...tool, server, call: (...args) => this.call(tool.name, ...args) }));
    this.prompts = prompts.map((prompt) => ({ ...prompt, server }));
    this.resources = resources.map((resource) => ({ ...resource, server }));
    this.onlyReads = tools.every(({ onlyReads }) => onlyReads);
  }

  private listChanged(): void {
    this.listIsOld = true;
    if (this.status.state !== 'ready' || this.listing) return;
    this.listing = this.catchUp().then(() => {
      this.listing = undefined;
      if (this.status.state === 'ready') this.report('ready');
    });
    this.waitFor(this.listing);
  }

  /** A failure keeps the old lists. The rounds are bounded, since a server may announce a change at every listing. */
  private async catchUp(): Promise<void> {
    const { connection } = this;
    for (let round = 0; this.listIsOld && round < MOST_LISTINGS; round++) {
      this.listIsOld = false;
      const offers = await connection?.listAgain().catch(() => undefined);
      if (offers && connection === this.connection) this.take(offers);
    }
  }

  /** Starts the server again if it has died. */
  private async connected(signal: AbortSignal): Promise<McpConnection> {
    const { name } = this.options;
    if (this.status.state === 'ready') await this.connection?.checkAfterCancellation(signal);
    if (this.status.state !== 'ready') {
      const connecting = this.status.state === 'connecting' ? this.attempt?.ended : this.connect();
      if (connecting) await pTimeout(connecting, { milliseconds: Infinity, signal });
    }
    signal.throwIfAborted();
    if (!this.connection || this.status.state !== 'ready') {
      throw new ToolError(
        `The MCP server "${name}" is not available (${this.status.reason ?? 'stopped'}). Go on without it.`,
      );
    }
    return this.connection;
  }

  private async call(tool: string, input: JsonObject, signal: AbortSignal, caller?: McpCaller): Promise<unknown> {
    const { name } = this.options;
    const connection = await this.connected(signal);
    try {
      return await connection.call(tool, input, signal, caller);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof CallTimedOut) {
        throw new ToolError(
          `The call to the MCP server "${name}" ${error.message}. The server was asked to cancel it, but it may still take effect: check that before you repeat it. The user can raise mcp.${name}.timeout.`,
        );
      }
      const reason = this.status.reason ?? this.reasonOf(error);
      throw new ToolError(
        `The call to the MCP server "${name}" failed (${reason}). Try once more if that is safe, or go on without it.`,
      );
    }
  }

  private report(state: McpStatus['state'], error?: unknown): void {
    const reason = error === undefined ? undefined : this.reasonOf(error);
    const prompts = this.prompts.length || undefined;
    this.status = { name: this.options.name, state, tools: this.tools.length, prompts, reason };
    for (const listener of this.listeners) listener();
  }

  private reasonOf(error: unknown): string {
    const cause = error instanceof TypeError && error.cause ? error.cause : error;
    return oneLine(this.options.host.secrets.redact(messageOf(cause)), 400);
  }
}

import pTimeout from 'p-timeout';
import type { Config, McpServerConfig } from '../../core/base/config';
import { messageOf, ToolError } from '../../core/base/errors';
import { oneLine } from '../../core/base/strings';
import { within } from '../../core/base/time';
import type { McpTool } from '../../core/mcp/tools';
import type { JsonObject } from '../../protocol/entries';
import type { McpStatus } from '../../protocol/events';
import type { McpConnection } from './connection';
import { CallTimedOut, type McpHost, SignInNeeded } from './host';

/** How long a request waits for a server to start. A slower server's tools are added to a later request. */
const USUAL_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 30_000;
/** Excludes names such as KEY_FILE and TOKEN_URL: redacting a path or URL would garble every file that mentions it. */
const SECRET_NAME = /(key|token|secret|password|authorization)(?!.*[_-](name|path|file|dir|url|uri|host|region)$)/i;

/** One configured server, through its starts, failures and restarts. */
export class Server {
  readonly entry: McpServerConfig;
  status: McpStatus;
  /** Kept when the connection drops, so that the model's tool list stays the same and a call can reconnect. */
  tools: McpTool[] = [];
  /** Set while requests still wait for the first start. */
  firstWait: Promise<void> | undefined;
  private connection: McpConnection | undefined;
  private attempt: { abort: AbortController; ended: Promise<void> } | undefined;
  private isStopped = false;

  constructor(
    private readonly options: { name: string; entry: McpServerConfig; config: Config; host: McpHost; changed(): void },
  ) {
    const { name, entry, host } = options;
    this.entry = entry;
    this.status = { name, state: entry.enabled ? 'connecting' : 'disabled', tools: 0 };
    if (!entry.enabled) return;
    for (const [key, value] of Object.entries((entry.type === 'local' ? entry.environment : entry.headers) ?? {})) {
      if (SECRET_NAME.test(key)) host.secrets.add(value.replace(/^(Bearer|Basic) /i, ''));
    }
    this.firstWait = within(Math.min(entry.timeout ?? USUAL_WAIT_MS, LONGEST_WAIT_MS), this.connect()).then(() => {
      this.firstWait = undefined;
    });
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
    const lost = (error: unknown) => {
      if (!signal.aborted) this.report(error instanceof SignInNeeded ? 'needs-sign-in' : 'failed', error);
    };
    try {
      const { openConnection } = await import('./connection');
      this.connection = await openConnection({ ...this.options, signal, lost });
      this.tools = this.connection.tools.map((tool) => ({
        ...tool,
        server: this.options.name,
        call: (input, callSignal) => this.call(tool.name, input, callSignal),
      }));
      if (!signal.aborted) this.report('ready');
    } catch (error) {
      lost(error);
    }
  }

  private async call(tool: string, input: JsonObject, signal: AbortSignal): Promise<unknown> {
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
    try {
      return await this.connection.call(tool, input, signal);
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
    this.status = { name: this.options.name, state, tools: this.tools.length, reason };
    this.options.changed();
  }

  private reasonOf(error: unknown): string {
    const cause = error instanceof TypeError && error.cause ? error.cause : error;
    return oneLine(this.options.host.secrets.redact(messageOf(cause)), 400);
  }
}

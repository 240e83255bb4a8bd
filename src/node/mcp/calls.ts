import type { JSONRPCMessage, MCPClient, MCPTransport } from '@ai-sdk/mcp';
import { objectOf } from '../../core/base/json';
import { timerDelay } from '../../core/base/time';
import type { JsonObject } from '../../protocol/entries';
import { CallTimedOut } from './host';
import { lenientMessage } from './lenient';

/** Progress restarts a call's timeout, but the whole call may take at most this many times as long. */
const MOST_TIMEOUTS = 15;

interface Call {
  /** The id of its latest request, which is also its progress token. */
  id?: string | number;
  progressed(): void;
}

/** Adds cancellation and progress to the library's client, which has neither, by standing between it and its transport. */
export class Calls {
  /** Set by a cancellation. The connection clears it once it has checked that the server still works. */
  hasCancelled = false;
  private readonly transport: MCPTransport;
  /** Keyed by the arguments object, which the client passes to the transport unchanged. */
  private readonly running = new Map<unknown, Call>();
  private readonly cancellations = new Set<Promise<void>>();

  constructor(private readonly client: MCPClient) {
    // The library exports neither its HTTP transports nor a way to reach the one that it made.
    const { transport } = client as unknown as { transport: MCPTransport };
    const [send, receive] = [transport.send.bind(transport), transport.onmessage];
    transport.send = (message, ...options) => send(this.outgoing(message), ...options);
    transport.onmessage = (message) => {
      if ('method' in message && message.method === 'notifications/progress') this.progress(objectOf(message.params));
      else receive?.(lenientMessage(message as JsonObject) as JSONRPCMessage);
    };
    this.transport = transport;
  }

  /** `timeout` is the longest silence, in milliseconds. */
  async call(name: string, input: JsonObject, timeout: number, stop: AbortSignal): Promise<unknown> {
    const clock = new AbortController();
    const after = (seconds: number, what: string) =>
      setTimeout(() => clock.abort(new CallTimedOut(`${what} ${seconds} s`)), timerDelay(seconds));
    const silence = after(timeout / 1000, 'timed out after');
    const ceiling = after((timeout * MOST_TIMEOUTS) / 1000, 'was still running after');
    const call: Call = { progressed: () => silence.refresh() };
    const args = { ...input };
    const signal = AbortSignal.any([stop, clock.signal]);
    this.running.set(args, call);
    try {
      return await this.client.callTool({ name, arguments: args, options: { signal } });
    } catch (error) {
      if (!signal.aborted) throw error;
      this.cancel(call, stop.aborted ? 'Stopped' : 'Timed out');
      throw signal.reason;
    } finally {
      this.running.delete(args);
      clearTimeout(silence);
      clearTimeout(ceiling);
    }
  }

  /** Resolves once the server has been told of every call that was given up. */
  async cancellationsSent(): Promise<void> {
    await Promise.all(this.cancellations);
  }

  private cancel({ id }: Call, reason: string): void {
    if (id === undefined) return;
    this.hasCancelled = true;
    const message = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id, reason } } as const;
    const sent: Promise<void> = this.transport
      .send(message, { signal: AbortSignal.timeout(1000) })
      .catch(() => {})
      .finally(() => this.cancellations.delete(sent));
    this.cancellations.add(sent);
  }

  private outgoing(message: JSONRPCMessage): JSONRPCMessage {
    if (!('id' in message && 'method' in message)) return message;
    const call = this.running.get(message.params?.arguments);
    if (!call) return message;
    call.id = message.id;
    const _meta = { ...message.params?._meta, progressToken: message.id };
    return { ...message, params: { ...message.params, _meta } };
  }

  private progress({ progressToken }: JsonObject): void {
    for (const call of this.running.values()) if (String(call.id) === String(progressToken)) call.progressed();
  }
}

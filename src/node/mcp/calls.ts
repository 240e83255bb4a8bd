import { ElicitationRequestSchema, type JSONRPCMessage, type MCPClient, type MCPTransport } from '@ai-sdk/mcp';
import { objectOf } from '../../core/base/json';
import { timerDelay } from '../../core/base/time';
import { DECLINED, type ElicitationAnswer } from '../../core/mcp/elicitation';
import type { McpCaller } from '../../core/mcp/tools';
import type { JsonObject } from '../../protocol/entries';
import { CallTimedOut } from './host';
import { lenientMessage } from './lenient';

/** Progress restarts a call's timeout, but the whole call may take at most this many times as long. */
const MOST_TIMEOUTS = 15;

interface Call {
  /** The id of its latest request, which is also its progress token. */
  id?: string | number;
  session?: string;
  progressed(): void;
  elicit(request: JsonObject): Promise<ElicitationAnswer>;
}

/** Adds cancellation, progress and notifications to the library's client by standing between it and its transport. */
export class Calls {
  /** Set by a cancellation. The connection clears it once it has checked that the server still works. */
  hasCancelled = false;
  private readonly transport: MCPTransport;
  /** Keyed by the arguments object, which the client passes to the transport unchanged. */
  private readonly running = new Map<unknown, Call>();
  private readonly cancellations = new Set<Promise<void>>();

  constructor(
    private readonly client: MCPClient,
    listChanged: () => void,
  ) {
    // The library exports neither its HTTP transports nor a way to reach the one that it made.
    const { transport } = client as unknown as { transport: MCPTransport };
    const [send, receive] = [transport.send.bind(transport), transport.onmessage];
    transport.send = (message, ...options) => send(this.outgoing(message), ...options);
    transport.onmessage = (message) => {
      if ('method' in message && message.method === 'notifications/progress') this.progress(objectOf(message.params));
      else if ('method' in message && message.method.endsWith('/list_changed')) listChanged();
      else receive?.(lenientMessage(message as JsonObject) as JSONRPCMessage);
    };
    this.transport = transport;
    client.onElicitationRequest(ElicitationRequestSchema, ({ params }) => this.elicit(objectOf(params)));
  }

  /** `timeout` is the longest silence, in milliseconds. */
  async call(
    name: string,
    input: JsonObject,
    timeout: number,
    stop: AbortSignal,
    caller?: McpCaller,
  ): Promise<unknown> {
    const [clock, ended] = [new AbortController(), new AbortController()];
    let questions = 0;
    const after = (seconds: number, what: string) =>
      setTimeout(() => questions || clock.abort(new CallTimedOut(`${what} ${seconds} s`)), timerDelay(seconds));
    const silence = after(timeout / 1000, 'timed out after');
    const ceiling = after((timeout * MOST_TIMEOUTS) / 1000, 'was still running after');
    const call: Call = {
      session: caller?.session,
      progressed: () => silence.refresh(),
      // The time that a person takes to answer is not the server's.
      async elicit(request) {
        if (!caller?.elicit) return DECLINED;
        questions++;
        const answer = await caller.elicit(request, ended.signal).catch(() => DECLINED);
        questions--;
        if (!ended.signal.aborted) for (const timer of [silence, ceiling]) timer.refresh();
        return answer;
      },
    };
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
      ended.abort();
      this.running.delete(args);
      clearTimeout(silence);
      clearTimeout(ceiling);
    }
  }

  /** Resolves once the server has been told of every call that was given up. */
  async cancellationsSent(): Promise<void> {
    await Promise.all(this.cancellations);
  }

  /** The request does not say which call it belongs to, so it is declined where that could be another session's. */
  private async elicit(request: JsonObject): Promise<ElicitationAnswer> {
    const calls = [...this.running.values()];
    const latest = calls.at(-1);
    return latest && calls.every(({ session }) => session === latest.session) ? latest.elicit(request) : DECLINED;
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

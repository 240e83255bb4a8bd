import * as acp from '@agentclientprotocol/sdk';
import type { Session, TurnReport } from '../engine';
import { ReinsError } from '../engine/light';
import type { Effort } from '../protocol/entries';
import type { SessionEvent, SessionState } from '../protocol/events';
import { describeWarning } from '../protocol/explain';
import type { PersonRequest } from '../protocol/requests';
import type { Peer } from './peer';
import { commandOf } from './prompt';
import { answerTo } from './requests';
import { chunkOf, notice, planOf, textContent, updatesOf } from './updates';

const EFFORTS: Effort[] = ['default', 'none', 'low', 'medium', 'high', 'xhigh'];

/** One session, as the client sees it. */
export class AcpSession {
  private readonly waiting = new Map<string, AbortController>();
  private readonly warned = new Set<string>();
  private sent: Promise<unknown> = Promise.resolve();
  private hasStreamed = false;
  private wasCancelled = false;
  private isLooping = false;

  constructor(
    readonly session: Session,
    private readonly peer: Peer,
  ) {
    session.subscribe((event) => this.follow(event));
  }

  /** Modes are the older form of the first option. Clients have one or the other. */
  choices(): { modes: acp.SessionModeState; configOptions: acp.SessionConfigOption[] } {
    const { agent, model, effort } = this.session.state;
    const agents = this.session.agents();
    const models = [...new Set([...(model ? [model] : []), ...this.session.configuredModels()])];
    const select = (id: string, name: string, category: string, currentValue: string, values: string[]) =>
      ({
        type: 'select',
        id,
        name,
        category,
        currentValue,
        options: values.map((value) => ({ value, name: value })),
      }) as const;
    return {
      modes: {
        currentModeId: agent,
        availableModes: agents.map(({ name, description }) => ({ id: name, name, description })),
      },
      configOptions: [
        select(
          'agent',
          'Agent',
          'mode',
          agent,
          agents.map(({ name }) => name),
        ),
        ...(models.length > 0 ? [select('model', 'Model', 'model', model ?? '', models)] : []),
        select('effort', 'Reasoning effort', 'thought_level', effort, EFFORTS),
      ],
    };
  }

  async choose(option: string, value: string) {
    const effort = EFFORTS.find((each) => each === value);
    const choices = { agent: { agent: value }, model: { model: value }, effort: effort && { effort } }[option];
    if (!choices) throw new ReinsError('usage', `There is no option "${option}" with the value "${value}".`);
    if (option === 'model') await this.session.checkChoices({ model: value });
    await this.session.send({ type: 'choose', choices });
    return { configOptions: this.choices().configOptions };
  }

  async replay() {
    for (const entry of this.session.entries) this.send(...updatesOf(entry, this.session.folders, 'replay'));
    if (this.session.state.todos.length > 0) this.send(planOf(this.session.state.todos));
    await this.sent;
    return this.choices();
  }

  offerCommands(): void {
    try {
      const availableCommands = this.session.slashCommands();
      this.send({ sessionUpdate: 'available_commands_update', availableCommands });
    } catch {
      // Config that cannot be read fails the next prompt, with its file and line.
    }
  }

  async prompt(blocks: acp.ContentBlock[], withdrawn: AbortSignal): Promise<acp.PromptResponse> {
    const cancel = () => void this.cancel();
    [this.wasCancelled, this.isLooping] = [false, false];
    withdrawn.addEventListener('abort', cancel);
    try {
      for (const warning of this.session.settings().warnings) this.warn(describeWarning(warning));
      await this.session.send(commandOf(blocks, this.session));
      const report = await this.session.idle();
      for (const { name, state, reason } of this.session.mcp.status())
        if (reason && state !== 'ready') this.warn(`The MCP server "${name}" cannot be used. ${reason}`);
      return { stopReason: this.stopReasonOf(report) };
    } finally {
      withdrawn.removeEventListener('abort', cancel);
      await this.sent;
    }
  }

  async cancel(): Promise<void> {
    this.wasCancelled = true;
    for (const { id } of this.session.state.queue) void this.session.send({ type: 'withdraw-queued', id });
    await this.session.send({ type: 'stop' });
  }

  private stopReasonOf(report: TurnReport | undefined): acp.StopReason {
    if (this.wasCancelled) return 'cancelled';
    if (this.isLooping) return 'max_turn_requests';
    const { failure } = report ?? {};
    if (!failure) {
      const last = report && this.session.entries.findLast((entry) => entry.type === 'reply');
      return last?.finish === 'length' ? 'max_tokens' : 'end_turn';
    }
    if (failure.kind !== 'limit' && failure.kind !== 'refusal')
      throw new ReinsError(failure.kind, failure.message, failure);
    this.send(notice(failure.message));
    return failure.kind === 'limit' ? 'max_turn_requests' : 'refusal';
  }

  private follow(event: SessionEvent): void {
    if (event.type === 'state') this.show(event.changed);
    else if (event.type === 'request') void this.relay(event.request);
    else if (event.type === 'request-settled') this.waiting.get(event.requestId)?.abort();
    else this.send(...this.updatesFor(event));
  }

  private updatesFor(event: SessionEvent): acp.SessionUpdate[] {
    switch (event.type) {
      case 'entry':
        if (event.entry.type === 'reply' && !event.entry.thread) this.hasStreamed = false;
        return updatesOf(event.entry, this.session.folders, 'live');
      case 'delta':
        if (event.thread) return [];
        this.hasStreamed ||= event.part === 'text';
        return [chunkOf(event.part, event.text)];
      case 'reply-dropped':
        if (event.thread || !this.hasStreamed) return [];
        this.hasStreamed = false;
        // The protocol cannot take text back.
        return [notice('The reply above broke off and does not count.')];
      case 'call-start':
        return [{ sessionUpdate: 'tool_call_update', toolCallId: event.callId, status: 'in_progress' }];
      case 'call-output':
        return [{ sessionUpdate: 'tool_call_update', toolCallId: event.callId, content: [textContent(event.tail)] }];
      default:
        return [];
    }
  }

  private show(changed: Partial<SessionState>): void {
    const { agent, todos, title, activity, mcp } = changed;
    const { context, usage } = this.session.state;
    if (agent) this.send({ sessionUpdate: 'current_mode_update', currentModeId: agent });
    if (agent || changed.model)
      this.send({ sessionUpdate: 'config_option_update', configOptions: this.choices().configOptions });
    if (todos) this.send(planOf(todos));
    if (title) this.send({ sessionUpdate: 'session_info_update', title });
    if (mcp?.some(({ prompts }) => prompts)) this.offerCommands();
    if (activity?.kind === 'retrying') {
      const text = `${activity.reason}. Trying again (${activity.attempt} of ${activity.attempts}).\n`;
      this.send(chunkOf('reasoning', text));
    }
    if (changed.usage && context.limit) {
      const cost = usage.cost === undefined ? undefined : { amount: usage.cost, currency: 'USD' };
      this.send({ sessionUpdate: 'usage_update', used: context.used, size: context.limit, cost });
    }
  }

  private async relay(request: PersonRequest): Promise<void> {
    const settled = new AbortController();
    this.waiting.set(request.id, settled);
    const tell = (text: string) => this.warn(text);
    const answer = await answerTo(request, { session: this.session, peer: this.peer, signal: settled.signal, tell });
    this.waiting.delete(request.id);
    await this.session.send({ type: 'answer', requestId: request.id, answer });
    const isLoop = request.kind === 'approval' && request.findings.some(({ name }) => name === 'doom_loop');
    if (!isLoop || answer.kind !== 'no-person') return;
    // Nobody is there to press Stop.
    this.isLooping = true;
    await this.session.send({ type: 'stop' });
  }

  private warn(text: string): void {
    if (!this.warned.has(text)) this.send(notice(text));
    this.warned.add(text);
  }

  /** A client that has hung up is noticed by the connection, so a failure here needs no handling. */
  private send(...updates: acp.SessionUpdate[]): void {
    for (const update of updates) {
      const sending = this.peer.client.notify(acp.methods.client.session.update, {
        sessionId: this.session.id,
        update,
      });
      this.sent = sending.catch(() => {});
    }
  }
}

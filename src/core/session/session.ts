import type { Prompt, SessionCommand } from '../../protocol/commands';
import type { Choices, Entry } from '../../protocol/entries';
import type { Activity, SessionEvent, SessionState } from '../../protocol/events';
import type { Grant } from '../../protocol/permissions';
import type { PersonRequest } from '../../protocol/requests';
import type { Agent } from '../agents/agent';
import { agentsOf, findAgent, leadsSessions, primaryAgent } from '../agents/agents';
import { BUILT_IN_AGENTS } from '../agents/built-in';
import type { Config } from '../base/config';
import { ReinsError } from '../base/errors';
import { oneLine } from '../base/strings';
import { policyIn } from '../gate/policy';
import { sessionEndHooks } from '../hooks/lifecycle';
import type { Policy } from '../permissions/decision';
import { SessionHistory } from '../thread/history';
import { Requests } from '../thread/requests';
import type { Services } from '../thread/services';
import type { SessionLog } from '../thread/store';
import { type SessionParts, Thread } from '../thread/thread';
import { Turn, type Unattended } from '../thread/turn';
import type { UndoCommands, UndoSession } from '../undo/commands';
import { goalNote } from './checks/turn-checks';
import { PromptInbox } from './inbox';
import { runTurn, type TurnKind, type TurnReport } from './run-turn';
import { changedFields, stateOf } from './state';

type Listener = (event: SessionEvent) => void;

/** One conversation with its agent, model and grants. `Session` in src/engine documents what hosts use of it. */
export class AgentSession {
  readonly id: string;
  private readonly firstRoot: string;
  readonly parts: SessionParts;
  state: SessionState;
  private readonly listeners = new Set<Listener>();
  private readonly inbox = new PromptInbox();
  private shown: { activity: Activity; contextLimit?: number } = { activity: { kind: 'idle' } };
  private running?: { turn: Turn; report: Promise<TurnReport> };
  private config?: Config;
  private filesChangedAt = 0;
  private undoing = false;
  private closed = false;
  /** After Stop, a failure or a reload, the queue waits until the person sends something or goes on. */
  private queueIsPaused = false;

  constructor(
    log: SessionLog,
    readonly services: Services,
  ) {
    const emit = (event: SessionEvent) => this.emit(event);
    const history = new SessionHistory(log, services.secrets, (entry) => {
      emit({ type: 'entry', entry });
      this.publishState();
    });
    const show: SessionParts['show'] = (change) => {
      this.shown = { ...this.shown, ...change };
      this.publishState();
    };
    this.id = log.header.id;
    this.firstRoot = log.header.root;
    this.parts = { id: this.id, services, history, requests: new Requests(emit), emit, show };
    this.config = this.readableConfig();
    this.state = this.currentState();
    services.shells.onChange(() => this.publishState());
    services.mcp.onChange(() => this.publishState());
    history.closeAbandonedTurn();
  }

  get entries(): readonly Entry[] {
    return this.parts.history.entries;
  }

  get requests(): PersonRequest[] {
    return this.parts.requests.pending;
  }

  get grants(): readonly Grant[] {
    return this.parts.history.projection.grants;
  }

  subscribe(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async send(command: SessionCommand): Promise<void> {
    const { history, requests } = this.parts;
    switch (command.type) {
      case 'prompt':
        return this.takePrompt(command);
      case 'hold-queued':
        this.inbox.hold(command.id);
        return this.publishState();
      case 'edit-queued':
        this.inbox.edit(command.id, command.text, this.services.workspace);
        return this.advanceQueue();
      case 'withdraw-queued':
        this.inbox.withdraw(command.id);
        return this.advanceQueue();
      case 'restore-queue':
        this.inbox.prompts = [...command.prompts, ...this.inbox.prompts];
        this.queueIsPaused = true;
        return this.publishState();
      case 'stop':
        return this.running?.turn.stop();
      case 'retry':
        return this.retry();
      case 'compact':
        this.expectIdle('compact the conversation');
        if (!history.projection.message) throw new ReinsError('usage', 'There is nothing to compact yet.');
        return void this.startTurn('compact');
      case 'answer':
        return requests.answer(command.requestId, command.answer);
      case 'choose':
        return this.choose(command.choices);
      case 'grant':
        return history.record(() => ({
          type: 'grants',
          grants: [...this.grantsWithout(command.grant), command.grant],
        }));
      case 'revoke':
        return history.record(() => ({ type: 'grants', grants: this.grantsWithout(command.grant) }));
      case 'stop-job':
        return this.services.shells.stopJob(command.id);
      case 'files-changed':
        return this.outdateEvidence();
      case 'show-job':
        return this.services.shells.showJob(command.id);
      case 'rename':
        return history.record({ type: 'title', title: oneLine(command.title, 200) || this.state.title });
      case 'rewind':
        this.expectIdle('rewind');
        return this.rewind(command.to);
      case 'note': {
        const note = { type: 'note', text: command.text, audience: command.audience } as const;
        return this.running ? this.inbox.addNote(note) : history.record(note);
      }
    }
  }

  runUnattended(prompt: Prompt, unattended: Unattended): Promise<TurnReport> {
    this.expectIdle('start an unattended run');
    return this.startTurn('answer', { prompt, unattended });
  }

  async undoCommands(others: readonly AgentSession[] = []): Promise<UndoCommands> {
    const [{ UndoCommands }, store] = await Promise.all([import('../undo/commands'), this.services.journal.store()]);
    return new UndoCommands(
      store,
      this.forUndo(),
      others.map((other) => other.forUndo()),
    );
  }

  async idle(): Promise<TurnReport | undefined> {
    let report: TurnReport | undefined;
    while (this.running) report = await this.running.report;
    return report;
  }

  agents(): Agent[] {
    const config = this.readableConfig();
    return (config ? agentsOf(config) : BUILT_IN_AGENTS).filter((agent) => leadsSessions(agent) && !agent.hidden);
  }

  policy(agentName = this.state.agent): Policy {
    const config = this.services.config.current();
    const agent = findAgent(agentsOf(config), agentName) ?? primaryAgent(config, agentName);
    return policyIn(this.parts, { config, agent, unattended: this.state.unattended });
  }

  async refresh(): Promise<void> {
    this.config = this.readableConfig();
    this.publishState();
    await this.parts.requests.releaseCovered();
  }

  async close(): Promise<void> {
    this.closed = true;
    this.running?.turn.stop();
    await this.idle();
    const { shells, mcp, journal, programs } = this.services;
    await Promise.allSettled([shells.close(), mcp.close(), sessionEndHooks(this.parts).finally(programs.close)]);
    await journal.close();
  }

  private takePrompt(prompt: Prompt): void {
    this.expectOpen();
    const startsTurn = !this.running && !this.inbox.prompts[0]?.held;
    if (startsTurn) return void this.startTurn('answer', { prompt });
    this.inbox.add(prompt);
    this.queueIsPaused = false;
    this.publishState();
  }

  private advanceQueue(): void {
    this.publishState();
    if (!this.running && !this.queueIsPaused && this.inbox.hasPrompts) void this.startTurn('answer');
  }

  private retry(): void {
    if (this.running) return;
    const { message, lastEnd } = this.parts.history.projection;
    const wasCutShort = message !== undefined && lastEnd?.outcome !== 'done';
    if (wasCutShort && lastEnd?.compacts) void this.startTurn('compact');
    else if (this.inbox.hasPrompts) void this.startTurn('answer');
    else if (wasCutShort) void this.startTurn('resume');
  }

  private startTurn(kind: TurnKind, start: { prompt?: Prompt; unattended?: Unattended } = {}): Promise<TurnReport> {
    this.expectOpen();
    this.expectIdle('start a turn');
    this.parts.history.acquire();
    if (start.prompt) this.inbox.add(start.prompt);
    const thread = new Thread(this.parts, new Turn(start.unattended));
    const { promise: report, resolve } = Promise.withResolvers<TurnReport>();
    this.running = { turn: thread.turn, report };
    this.config = this.readableConfig();
    this.shown.activity = { kind: 'working', since: Date.now() };
    void runTurn(thread, this.inbox, kind)
      .then((ended) => {
        resolve(ended);
        this.endTurn(ended, thread.turn);
      })
      .catch((error) => this.services.reportError?.(error));
    this.publishState();
    return report;
  }

  private endTurn({ outcome }: TurnReport, turn: Turn): void {
    this.running = undefined;
    // Stop may also come after the work is done, while the turn's changes are being recorded.
    this.queueIsPaused = outcome !== 'done' || turn.wasStopped;
    try {
      if (!this.queueIsPaused && this.inbox.hasPrompts) void this.startTurn('answer');
      else this.parts.history.release();
    } finally {
      this.config = this.readableConfig();
      if (!this.running) this.parts.show({ activity: { kind: 'idle' } });
    }
  }

  private async choose(choices: Choices): Promise<void> {
    const agent = choices.agent && primaryAgent(this.services.config.current(), choices.agent).name;
    const given = Object.entries({ ...choices, agent }).filter(([, value]) => value !== undefined);
    if (given.length === 0) return;
    if (choices.shell) this.services.shells.retryTerminal();
    this.parts.history.record({ type: 'choices', choices: Object.fromEntries(given) });
    if (choices.goal !== undefined) await this.send({ type: 'note', audience: 'both', text: goalNote(choices.goal) });
    this.parts.requests.withdrawOutdated();
    await this.refresh();
  }

  private grantsWithout({ name, pattern, root }: Grant): Grant[] {
    return this.grants.filter((kept) => kept.name !== name || kept.pattern !== pattern || kept.root !== root);
  }

  private rewind(to: string): void {
    if (!this.entries.some((entry) => entry.id === to))
      throw new ReinsError('usage', 'That message is no longer in the conversation.');
    this.queueIsPaused = true;
    this.outdateEvidence();
    this.parts.history.record({ type: 'rewind', to });
    this.parts.history.closeAbandonedTurn();
  }

  private outdateEvidence(): void {
    this.filesChangedAt = (this.parts.history.projection.evidence?.time ?? 0) + 1;
    this.publishState();
  }

  protected forUndo(): UndoSession {
    const { history } = this.parts;
    return {
      id: this.id,
      root: this.firstRoot,
      services: this.services,
      entries: () => this.entries,
      note: (audience, text) => {
        const note = { type: 'note', audience, text } as const;
        return this.running ? this.inbox.addNote(note) : history.record(note);
      },
      rewind: (to) => this.rewind(to),
      mayRead: (path) => this.policy().mayRead(path),
      changed: () => this.emit({ type: 'ledger-changed' }),
      exclusive: async (work, wish = 'undo') => {
        this.expectIdle(wish);
        history.acquire();
        this.undoing = true;
        try {
          return await work();
        } finally {
          this.undoing = false;
          history.release();
        }
      },
    };
  }

  private expectOpen(): void {
    if (this.closed) throw new ReinsError('usage', 'This session has been closed. Open it again from the history.');
  }

  private expectIdle(wish: string): void {
    if (this.undoing) throw new ReinsError('usage', `This session is busy with an undo. Let it end, then ${wish}.`);
    if (this.running) throw new ReinsError('usage', `A turn is running. Stop it or let it end, then ${wish}.`);
  }

  private readableConfig(): Config | undefined {
    try {
      return this.services.config.current();
    } catch {
      return undefined;
    }
  }

  private currentState(): SessionState {
    const unattended = this.running?.turn.unattended !== undefined;
    const { config, filesChangedAt } = this;
    return stateOf(this.parts, { ...this.shown, config, queue: this.inbox.prompts, unattended, filesChangedAt });
  }

  private publishState(): void {
    const state = this.currentState();
    const changed = changedFields(this.state, state);
    this.state = state;
    if (Object.keys(changed).length > 0) this.emit({ type: 'state', changed });
  }

  private emit(event: SessionEvent): void {
    const safe = event.type === 'entry' ? event : this.services.secrets.redactAll(event);
    for (const listener of [...this.listeners]) {
      try {
        listener(safe);
      } catch (error) {
        this.services.reportError?.(error);
      }
    }
  }
}

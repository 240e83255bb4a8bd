import type { Entry, Unstamped, UserEntry } from '../../protocol/entries';
import type { Activity, InstructionCost, SessionEvent } from '../../protocol/events';
import type { Agent } from '../agents/agent';
import { agentsOf, findAgent } from '../agents/agents';
import type { SessionHistory } from './history';
import { Repeats } from './repeats';
import type { Requests } from './requests';
import type { Services } from './services';
import type { Turn } from './turn';

export interface SessionParts {
  id: string;
  services: Services;
  history: SessionHistory;
  requests: Requests;
  emit(event: SessionEvent): void;
  show(change: { activity?: Activity; contextLimit?: number; instructions?: InstructionCost[] }): void;
}

interface Delegation {
  callId: string;
  description: string;
  /** The agents above it, outermost first. */
  ancestors: readonly Agent[];
  model: string;
}

export class Thread {
  readonly id: string;
  readonly repeats = new Repeats();
  steps = 0;

  constructor(
    readonly session: SessionParts,
    readonly turn: Turn,
    readonly delegation?: Delegation,
  ) {
    this.id = delegation?.callId ?? '';
  }

  get entries(): Entry[] {
    return this.session.history.thread(this.id);
  }

  get message(): UserEntry | undefined {
    if (!this.delegation) return this.session.history.projection.message;
    return this.entries.find((entry) => entry.type === 'user');
  }

  /**
   * The person picked another agent, which takes over at the next step. A subagent goes on, unless it could make
   * changes and the new agent is read-only.
   */
  hasPendingSwitch(agent = this.message?.agent): boolean {
    const { agentPickedSince, standingAgent } = this.session.history.projection;
    if (!agentPickedSince) return false;
    if (!this.delegation) return standingAgent !== agent;
    const agents = agentsOf(this.session.services.config.current());
    const isReadOnly = (name = '') => !!findAgent(agents, name)?.readOnly;
    return (
      isReadOnly(standingAgent) && !isReadOnly(agent) && !this.delegation.ancestors.some((above) => above.readOnly)
    );
  }

  showWorking(waitsFor?: string): void {
    this.session.show({ activity: { kind: 'working', since: Date.now(), waitsFor } });
  }

  append(entry: Unstamped, id?: string): void {
    if ('usage' in entry && entry.usage) this.turn.spend(entry.usage);
    this.session.history.append(entry, this.id, id);
  }

  /** A note for the person in the main conversation, once a session. */
  warn(text: string): void {
    const { history } = this.session;
    // After Stop the log's lock may be released, so leftover work must not write to it.
    if (this.turn.signal.aborted) return;
    if (history.entries.some((entry) => entry.type === 'note' && entry.text === text)) return;
    history.append({ type: 'note', audience: 'person', text });
  }

  switchTo(agent: string, text: string): void {
    this.append({ type: 'user', agent, text, switchedFrom: this.message?.agent });
  }
}

import type { Evidence } from '../../protocol/checks';
import type { Todo } from '../../protocol/display';
import type { Choices, Entry, TurnEndEntry, UserEntry } from '../../protocol/entries';
import type { Grant } from '../../protocol/permissions';
import { addUsage, NO_USAGE, totalTokens } from '../../protocol/usage';

export class LogProjection {
  title = '';
  choices: Choices = {};
  grants: Grant[] = [];
  todos: Todo[] = [];
  usage = NO_USAGE;
  contextUsed = 0;
  /** The last user message of the main conversation, which names the agent. */
  message?: UserEntry;
  /** The agent of the next prompt. A custom command's own agent does not change it. */
  standingAgent?: string;
  /** The agent that the person picked, to which a read-only agent may return. */
  chosenAgent?: string;
  /** The person picked an agent after `message`. */
  agentPickedSince = false;
  /** The person picked a model after the agent last changed, so it outranks the agent's own. */
  modelPickedLast = false;
  turn?: string;
  turnIsOpen = false;
  lastEnd?: TurnEndEntry;
  /** That of the latest turn that has any. */
  evidence?: Evidence;

  absorb(entry: Entry): void {
    if ('usage' in entry && entry.usage) this.usage = addUsage(this.usage, entry.usage);
    if (entry.thread) return;
    switch (entry.type) {
      case 'user':
        this.absorbMessage(entry);
        break;
      case 'reply':
        this.turnIsOpen = true;
        this.contextUsed = totalTokens(entry.usage.tokens) || this.contextUsed;
        break;
      case 'result':
        if (entry.display?.kind === 'todos') this.todos = entry.display.todos;
        break;
      case 'compaction':
        this.contextUsed = entry.tokensAfter ?? 0;
        break;
      case 'turn-end':
        this.turnIsOpen = false;
        this.lastEnd = entry;
        this.evidence = entry.evidence ?? this.evidence;
        break;
      case 'choices':
        this.absorbChoices(entry.choices);
        break;
      case 'grants':
        this.grants = entry.grants;
        break;
      case 'title':
        this.title = entry.title;
        break;
    }
  }

  private absorbMessage(message: UserEntry): void {
    this.message = message;
    if (message.switchedFrom) this.modelPickedLast &&= this.agentPickedSince;
    else if (!this.turnIsOpen) [this.turn, this.turnIsOpen] = [message.id, true];
    this.agentPickedSince = false;
    if (message.typed !== undefined || !message.agent) return;
    this.standingAgent = message.agent;
    this.chosenAgent ??= message.agent;
  }

  private absorbChoices(choices: Choices): void {
    this.choices = { ...this.choices, ...choices };
    if (choices.agent) {
      this.standingAgent = this.chosenAgent = choices.agent;
      this.agentPickedSince = true;
    }
    if (choices.agent || choices.model) this.modelPickedLast = choices.model !== undefined;
  }
}

import { type Prompt, type QueuedPrompt, typedText } from '../../protocol/commands';
import type { JsonObject, NoteEntry, ToolCall, Unstamped } from '../../protocol/entries';
import { NO_USAGE } from '../../protocol/usage';
import { defaultAgentName } from '../agents/agents';
import { ReinsError } from '../base/errors';
import { newId } from '../base/ids';
import { oneLine } from '../base/strings';
import type { Workspace } from '../base/workspace';
import { describeEnvironment } from '../context/environment';
import { keptAfterEdit } from '../context/mentions';
import { ANY_MODEL, contextOf } from '../gate/caller';
import { addHookContext, promptHooks, sessionStartHooks } from '../hooks/lifecycle';
import { type Inbox, runCalls } from '../loop/loop';
import { prepareStep } from '../loop/step';
import type { Thread } from '../thread/thread';
import { bareMessage, compose } from './compose';

const TITLE_LENGTH = 60;

export class PromptInbox implements Inbox {
  prompts: QueuedPrompt[] = [];
  private notes: Unstamped<NoteEntry>[] = [];

  /** The prompt that goes next. One that is held keeps those behind it waiting, so that they stay in order. */
  get next(): QueuedPrompt | undefined {
    const [first] = this.prompts;
    return first?.held ? undefined : first;
  }

  get hasPrompts(): boolean {
    return this.next !== undefined;
  }

  add({ text, attachments, command, mentions }: Prompt): void {
    this.prompts = [...this.prompts, { id: newId('ent'), text, attachments, command, mentions }];
  }

  hold(id: string): void {
    this.prompts = this.prompts.map((prompt) => (prompt.id === id ? { ...prompt, held: true } : prompt));
  }

  edit(id: string, text: string | undefined, workspace: Workspace): void {
    this.prompts = this.prompts.map((prompt) => {
      if (prompt.id !== id) return prompt;
      const texts = { before: prompt.text, after: text ?? prompt.text };
      const attachments = prompt.attachments && keptAfterEdit(prompt.attachments, texts, workspace);
      return { ...prompt, text: texts.after, attachments, held: false };
    });
  }

  withdraw(id: string): void {
    this.prompts = this.prompts.filter((prompt) => prompt.id !== id);
  }

  addNote(note: Unstamped<NoteEntry>): void {
    this.notes.push(note);
  }

  deliverNotes(thread: Thread): void {
    for (const note of this.notes.splice(0)) thread.append(note);
  }

  async deliver(thread: Thread): Promise<void> {
    this.deliverNotes(thread);
    const { standingAgent } = thread.session.history.projection;
    if (standingAgent && thread.message && thread.hasPendingSwitch()) {
      thread.switchTo(
        standingAgent,
        `The user switched you to the ${standingAgent} agent. Its instructions and rights now apply.`,
      );
    }
    for (let prompt = this.next; prompt && !thread.turn.signal.aborted; prompt = this.next) {
      this.withdraw(prompt.id);
      // Publishes the shorter queue, so that this message can no longer be edited.
      thread.showWorking();
      await deliverPrompt(prompt, thread);
    }
    // A host may answer a message with a note, as the editor does with a plan that the user has edited.
    this.deliverNotes(thread);
  }
}

async function deliverPrompt(prompt: QueuedPrompt, thread: Thread): Promise<void> {
  const { history, services } = thread.session;
  let { standingAgent: agent, title } = history.projection;
  const atStart = await sessionStartHooks(thread);
  const { block, context } = await promptHooks(thread, typedText(prompt));
  if (block !== undefined) {
    addHookContext(thread, 'SessionStart', atStart);
    return refusePrompt(prompt, block, thread);
  }
  let task: JsonObject | undefined;
  try {
    agent ??= defaultAgentName(services.config.current());
    const composed = await compose(prompt, agent, thread);
    task = composed.task;
    const { policy } = contextOf({ thread, agent, model: ANY_MODEL });
    const environment = await describeEnvironment(thread.entries, services.workspace, policy);
    thread.append({ ...composed.message, environment }, prompt.id);
    addHookContext(thread, 'SessionStart', atStart);
    addHookContext(thread, 'UserPromptSubmit', context);
    for (const text of composed.problems ?? []) thread.append({ type: 'note', audience: 'person', text });
  } catch (error) {
    if (history.projection.message?.id !== prompt.id) thread.append(bareMessage(prompt, agent ?? ''), prompt.id);
    throw error;
  } finally {
    if (!title) thread.append({ type: 'title', title: titleOf(prompt) });
  }
  if (task) await runAsTask(task, thread);
}

/** The text stays in the transcript, where the model does not see it. A turn that is under way goes on. */
function refusePrompt(prompt: Prompt, reason: string, thread: Thread): void {
  const message = `A UserPromptSubmit hook blocked your message. ${reason}`;
  const isUnderWay = thread.steps > 0 || thread.entries.at(-1)?.type === 'user';
  thread.append({
    type: 'note',
    audience: 'person',
    text: `${isUnderWay ? `${message}\n` : ''}Not sent: ${typedText(prompt)}`,
  });
  if (!isUnderWay) throw new ReinsError('usage', message);
}

function titleOf(prompt: Prompt): string {
  const image = prompt.attachments?.find((attachment) => attachment.kind === 'image');
  return oneLine(typedText(prompt).trim() || (image?.label ?? ''), TITLE_LENGTH) || 'Untitled';
}

async function runAsTask(input: JsonObject, thread: Thread): Promise<void> {
  const { caller } = await prepareStep(thread);
  const call: ToolCall = { type: 'call', id: thread.session.history.claimCallId(''), name: 'task', input };
  const origin = { provider: 'reins', package: 'reins', model: 'command' };
  thread.append({ type: 'reply', agent: caller.agent, origin, parts: [call], finish: 'tool-calls', usage: NO_USAGE });
  await runCalls([call], caller);
}

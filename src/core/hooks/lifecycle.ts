import { ReinsError } from '../base/errors';
import { type SessionParts, Thread } from '../thread/thread';
import { Turn } from '../thread/turn';
import type { HookAnswer } from './answer';
import { runHooks } from './hooks';

const MOST_CONTINUATIONS = 8;

const started = new WeakSet<SessionParts>();

const sessionStart = (thread: Thread, source: string) =>
  runHooks(thread, { name: 'SessionStart', fields: { source }, subjects: [source] });

/** Hooks' text is marked, so that the model does not take it for the user's words or a tool's. */
export const hookText = (event: string, texts: readonly string[]) =>
  `From the user's ${event} hook:\n${texts.join('\n\n')}`;

export function addHookContext(thread: Thread, event: string, context: readonly string[]): void {
  if (context.length > 0) thread.append({ type: 'note', audience: 'model', text: hookText(event, context) });
}

/** Runs once for a session that is opened, with its first prompt. Returns text for the model. */
export async function sessionStartHooks(thread: Thread): Promise<string[]> {
  if (started.has(thread.session)) return [];
  started.add(thread.session);
  return (await sessionStart(thread, thread.message ? 'resume' : 'startup')).context;
}

/** A prompt that its hooks did not get to judge is blocked too, or the next turn would send it unjudged. */
export async function promptHooks(thread: Thread, prompt: string): Promise<HookAnswer> {
  const answer = await runHooks(thread, { name: 'UserPromptSubmit', fields: { prompt } });
  return { ...answer, block: answer.block ?? answer.stop ?? (answer.wasStopped ? 'It was stopped first.' : undefined) };
}

export async function sessionEndHooks(session: SessionParts): Promise<void> {
  if (!started.delete(session)) return;
  await runHooks(new Thread(session, new Turn()), {
    name: 'SessionEnd',
    fields: { reason: 'other' },
    subjects: ['other'],
  });
}

export async function beforeCompaction(thread: Thread, trigger: 'manual' | 'auto'): Promise<void> {
  const { block } = await runHooks(thread, {
    name: 'PreCompact',
    fields: { trigger, custom_instructions: '' },
    subjects: [trigger],
  });
  thread.turn.signal.throwIfAborted();
  if (block) throw new ReinsError('limit', `A PreCompact hook blocked the compaction. ${block}`);
}

export async function afterCompaction(thread: Thread): Promise<void> {
  if (!thread.delegation) addHookContext(thread, 'SessionStart', (await sessionStart(thread, 'compact')).context);
}

/** Returns the test for each answer of a turn or a subagent: true where a Stop hook has sent the agent back to work. */
export function stopHooks(thread: Thread): (answer: string) => Promise<boolean> {
  const name = thread.delegation ? 'SubagentStop' : 'Stop';
  const subjects = thread.delegation && [thread.message?.agent ?? ''];
  let continuations = 0;
  return async (answer) => {
    const fields = { stop_hook_active: continuations > 0, last_assistant_message: answer };
    const { block, context, stop } = await runHooks(thread, { name, fields, subjects });
    thread.turn.signal.throwIfAborted();
    const texts = [block ?? [], context].flat();
    if (!stop && texts.length === 0) return false;
    if (stop || continuations++ === MOST_CONTINUATIONS) {
      const text =
        stop ??
        `A ${name} hook still objects after ${MOST_CONTINUATIONS} rounds, so the work ends here. ${texts.join(' ')}`;
      thread.append({ type: 'note', audience: 'person', text });
      return false;
    }
    thread.append({ type: 'note', audience: 'both', text: hookText(name, texts) });
    return true;
  };
}

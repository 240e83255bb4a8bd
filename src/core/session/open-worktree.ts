import type { WorktreeService } from '../thread/services';
import type { Thread } from '../thread/thread';
import { runCheck } from './checks/run-check';

const MADE_ANEW =
  'The worktree was made anew from the project as it is now. Earlier changes are in it only if they were applied.';

/** Runs before a turn is recorded, so that neither the checkout nor the set-up counts as the agent's change. */
export async function openWorktree(thread: Thread, worktree: WorktreeService): Promise<void> {
  const { turn, session } = thread;
  const config = session.services.config.current();
  const { setup } = config.worktree;
  thread.showWorking('the worktree');
  const isNew = await turn.waitFor(() => worktree.open(config));
  if (isNew && thread.message) thread.append({ type: 'note', audience: 'both', text: MADE_ANEW });
  if (!setup) return;
  await worktree.setUp(async () => {
    const { status, output } = await runCheck({ name: 'set-up', command: setup }, thread, "the worktree's set-up");
    turn.signal.throwIfAborted();
    const text = `The worktree's set-up command ${status === 'passed' ? 'has run' : 'failed'}: ${setup}`;
    thread.append({ type: 'note', audience: 'both', text: status === 'passed' ? text : `${text}\n${output}` });
  });
}

import type { JsonObject } from '../../protocol/entries';
import { uniqueBy } from '../base/collections';
import type { Hook } from '../base/config';
import { quietly, ReinsError } from '../base/errors';
import { oneLine } from '../base/strings';
import type { Thread } from '../thread/thread';
import { answerOf, type HookAnswer, joined } from './answer';

export interface HookEvent {
  name: Hook['event'];
  /** What the event adds to the JSON on stdin. */
  fields: JsonObject;
  /** The names that a matcher is tested against. Without any, matchers are ignored. */
  subjects?: string[];
  /** Tests a hook's `if`. Without it, a hook that has one does not run. */
  meets?(condition: NonNullable<Hook['condition']>): Promise<boolean>;
}

const SECONDS: Partial<Record<Hook['event'], number>> = { UserPromptSubmit: 30, SessionEnd: 1.5 };
const USUAL_SECONDS = 600;
const MOST_SECONDS_AT_END = 60;
/** The events after which hooks usually change files, which undo must then know of. */
const CHANGES_FILES = ['PostToolUse', 'PostToolUseFailure', 'Stop', 'SubagentStop'];

function matches(matcher: string, subjects: readonly string[] | undefined): boolean {
  if (!subjects || matcher === '' || matcher === '*') return true;
  if (/^[\w\s,|-]+$/.test(matcher)) return matcher.split(/[,|]/).some((name) => subjects.includes(name.trim()));
  return subjects.some((subject) => new RegExp(matcher).test(subject));
}

/** Runs the matching hooks side by side. One that stands in several files runs once. */
export async function runMatching(all: readonly Hook[], event: HookEvent, thread: Thread): Promise<HookAnswer> {
  const fitting: Hook[] = [];
  for (const hook of all.filter((each) => each.event === event.name && matches(each.matcher, event.subjects))) {
    if (!hook.condition || (await event.meets?.(hook.condition))) fitting.push(hook);
  }
  const hooks = uniqueBy(fitting, ({ command, args, root }) => JSON.stringify([command, args, root]));
  const isAwaited = (hook: Hook) => event.name === 'SessionEnd' || !(hook.async || event.name === 'Notification');
  for (const hook of hooks.filter((each) => !isAwaited(each))) void runOne(hook, event, thread);
  const awaited = hooks.filter(isAwaited);
  if (awaited.length === 0) return { context: [] };

  const { journal, commandChanges } = thread.session.services;
  if (event.name !== 'SessionEnd') thread.showWorking(oneLine(awaited[0]?.statusMessage ?? `a ${event.name} hook`, 60));
  const ends = CHANGES_FILES.includes(event.name) ? await journal.commandStarts({ background: false }) : undefined;
  const runAll = () => Promise.all(awaited.map((hook) => runOne(hook, event, thread)));
  const answer = joined(await commandChanges.during(thread.id, runAll).finally(ends));
  if (ends) await journal.caughtUp();
  if (event.name === 'SessionEnd') return answer;
  thread.showWorking();
  if (answer.stop && event.name !== 'Stop') thread.turn.fail(new ReinsError('limit', answer.stop));
  return { ...answer, wasStopped: thread.turn.signal.aborted };
}

async function runOne(hook: Hook, event: HookEvent, thread: Thread): Promise<HookAnswer> {
  const { session, turn, delegation } = thread;
  const { workspace, programs, secrets, transcriptPath } = session.services;
  const { root = workspace.root } = hook;
  const input = {
    session_id: session.id,
    transcript_path: transcriptPath,
    cwd: root,
    hook_event_name: hook.event,
    permission_mode: permissionMode(thread),
    ...(delegation && { agent_id: thread.id, agent_type: thread.message?.agent }),
    ...event.fields,
  };
  const seconds = hook.timeout ?? SECONDS[hook.event] ?? USUAL_SECONDS;
  const { signal } = turn;
  const withRoot = (word: string) => word.replace(/\$\{CLAUDE_PROJECT_DIR\}/g, () => root);
  const end = await programs.run({
    command: hook.args ? [hook.command, ...hook.args].map(withRoot) : hook.command,
    input: `${JSON.stringify(secrets.redactAll(input))}\n`,
    env: { CLAUDE_PROJECT_DIR: root },
    folder: root,
    seconds: hook.event === 'SessionEnd' ? Math.min(seconds, MOST_SECONDS_AT_END) : seconds,
    signal,
  });
  if (signal.aborted || end.failure === 'was stopped') return { context: [] };
  const label = `The ${hook.event} hook "${oneLine(hook.command, 80)}"`;
  // A hook that is not awaited may end after the turn, when another process may hold the log.
  const tell = (text: string) => quietly(() => session.history.record({ type: 'note', audience: 'person', text }));
  const answer = answerOf(hook, end, label, tell);
  if (answer.block && (hook.async || /^(Session|Notification)/.test(hook.event)))
    tell(`${label} says: ${answer.block}`);
  // The call may reach beyond that hook's folder, so its allow does not count.
  return hook.root && answer.permission?.verdict === 'allow' ? { ...answer, permission: undefined } : answer;
}

function permissionMode({ session, message }: Thread): string {
  if (message?.agent === 'plan') return 'plan';
  const { autoAccept = session.services.defaultAutoAccept?.() ?? 'off' } = session.history.projection.choices;
  return autoAccept === 'off' ? 'default' : 'acceptEdits';
}

import type { Config, Hook } from '../base/config';
import { quietly } from '../base/errors';
import type { Thread } from '../thread/thread';
import type { HookAnswer } from './answer';
import type { HookEvent } from './run';

export const hasHooks = ({ hooks }: Pick<Config, 'hooks'>, ...events: Hook['event'][]) =>
  hooks.some(({ event }) => events.includes(event));

/** Runs the hooks of an event and joins their answers. The code for that loads only where config has such a hook. */
export async function runHooks(thread: Thread, event: HookEvent, folders: readonly string[] = []): Promise<HookAnswer> {
  const hooks = hooksFor(thread, folders);
  if (!hasHooks({ hooks }, event.name)) return { context: [] };
  return (await import('./run')).runMatching(hooks, event, thread);
}

/** The session's hooks, and those that only one of the other `folders` has. */
export function hooksFor({ session: { services } }: Thread, folders: readonly string[]): Hook[] {
  // Config that cannot be read is reported by the step that needs it.
  const hooksOf = (root?: string) => quietly(() => services.config.current(root).hooks) ?? [];
  const own = hooksOf();
  const others = folders.filter((root) => root !== services.workspace.root);
  const isShared = ({ file }: Hook) => own.some((hook) => hook.file === file);
  return [
    ...own,
    ...others.flatMap((root) => hooksOf(root).flatMap((hook) => (isShared(hook) ? [] : { ...hook, root }))),
  ];
}

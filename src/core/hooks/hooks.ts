import type { Config, Hook } from '../base/config';
import { quietly } from '../base/errors';
import type { Thread } from '../thread/thread';
import type { HookAnswer } from './answer';
import type { HookEvent } from './run';

export const hasHooks = ({ hooks }: Config, ...events: Hook['event'][]) =>
  hooks.some(({ event }) => events.includes(event));

/** Runs the hooks of an event and joins their answers. The code for that loads only where config has such a hook. */
export async function runHooks(thread: Thread, event: HookEvent): Promise<HookAnswer> {
  // Config that cannot be read is reported by the step that needs it.
  const config = quietly(() => thread.session.services.config.current());
  if (!config || !hasHooks(config, event.name)) return { context: [] };
  return (await import('./run')).runMatching(config.hooks, event, thread);
}

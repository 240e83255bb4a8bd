import { ReinsError } from '../base/errors';
import { Unavailable } from '../models/errors/failures';
import { resolveModel, type Step } from './step';

/** Hands the rest of the turn to the next of `fallback_models`. Throws the error where that cannot help. */
export async function fallBack(error: unknown, { caller: { thread }, model }: Step): Promise<undefined> {
  const { session, turn } = thread;
  if (!(error instanceof Unavailable) || turn.signal.aborted) throw error;
  const failed = model.info.name;
  // A subagent that runs beside this thread may have met the same outage.
  if (turn.fallbacks.has(failed)) return;
  const config = session.services.config.current();
  for (const name of config.fallbackModels) {
    if (name === failed || turn.fallbacks.has(name)) continue;
    try {
      await resolveModel(name, thread, config);
    } catch (problem) {
      if (!(problem instanceof ReinsError)) throw problem;
      thread.warn(`The fallback model ${name} cannot be used. ${problem.message}`);
      continue;
    }
    if (turn.fallbacks.has(name)) continue;
    turn.fallbacks.set(failed, name);
    const text = `${error.reason}, so ${name} takes over from ${failed} for the rest of this turn.`;
    session.history.append({ type: 'note', audience: 'person', text });
    return;
  }
  throw error;
}

import { stateChangeOf } from '../permissions/shell/state-change';

const INSTEAD = {
  folder: 'Set workdir, or write "cd DIR && COMMAND" in one call.',
  variables: 'Put it in the same call as the command that needs it, or use workdir for a folder.',
  source: 'Write "source FILE && COMMAND" in one call, or call the program by its path, as in .venv/bin/python.',
};

/** For a stateless call that only changed its own shell, which a model easily takes to have lasted. */
export async function stateNote(line: string): Promise<string | undefined> {
  const change = await stateChangeOf(line);
  if (!change) return undefined;
  if (change.kind !== 'ssh') return `Nothing persisted: each call is a new process. ${INSTEAD[change.kind]}`;
  return `Nothing persisted: no connection is open, and the next call runs on this machine. Use ssh ${change.host} "cd DIR && COMMAND".`;
}

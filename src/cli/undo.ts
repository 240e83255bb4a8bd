import { resolve } from 'node:path';
import { ReinsError } from '../core/errors';
import { isInside } from '../core/paths';
import type { Session } from '../core/session';
import { oneLine } from '../core/text';
import { type History, type Selection, selectRedo, selectUndo, withConfirmed } from '../core/undo/history';
import { MissingSnapshot } from '../core/undo/plan';
import { SessionUndo } from '../node/undo/session-undo';
import type { UserEntry } from '../protocol/entries';
import { parseArguments, usageError } from './arguments';
import { print, tell } from './console';
import { EXIT_FOR_WANT_OF_PERSON } from './exit-codes';
import type { Host, Subcommand } from './host';
import { describeUndo } from './undo-output';

const FLAGS = {
  session: { type: 'string', short: 's' },
  list: { type: 'boolean' },
  to: { type: 'string' },
  redo: { type: 'boolean' },
  'dry-run': { type: 'boolean' },
  also: { type: 'string', multiple: true },
  'also-all': { type: 'boolean' },
  skip: { type: 'boolean' },
} as const;

type Flags = ReturnType<typeof parseArguments<typeof FLAGS>>['values'];

export const undo: Subcommand = async (args, openHost) => {
  const { values: flags, positionals } = parseArguments(args, FLAGS);
  if (positionals.length > 0)
    throw usageError(`reins undo takes only flags, not "${positionals[0]}". "reins --help" lists them.`);
  if (flags.redo && (flags.to !== undefined || flags.also || flags['also-all'])) {
    throw usageError('--redo cannot be combined with --to, --also or --also-all.');
  }
  const session = openChosen(openHost(flags), flags.session);
  try {
    return flags.list ? listMessages(session) : await takeBack(session, flags);
  } finally {
    await session.close();
  }
};

function openChosen({ store, workspace, openSession }: Host, id: string | undefined): Session {
  const chosen = id ?? store.list({ roots: [workspace.root] }).find(({ root }) => root !== '')?.id;
  if (chosen === undefined) throw usageError(`There is no session in ${workspace.root}, so there is nothing to undo.`);
  return openSession(store.open(chosen, workspace.root));
}

function messagesOf({ entries }: Session): UserEntry[] {
  return entries.filter((entry) => entry.type === 'user').filter((entry) => !entry.thread && !entry.switchedFrom);
}

const titleOf = (message: UserEntry) => oneLine(message.typed ?? message.text, 70);

function listMessages(session: Session): number {
  for (const [index, message] of messagesOf(session).entries()) print(`${index + 1}  ${titleOf(message)}\n`);
  return 0;
}

async function takeBack(session: Session, flags: Flags): Promise<number> {
  const undoing = new SessionUndo(session);
  const message = flags.to === undefined ? undefined : messageAt(session, flags.to);
  const selection = select(undoing, await undoing.history(), message, flags, session.services.workspace.root);
  if (!selection) {
    print(`Nothing to ${flags.redo ? 'redo' : 'undo'} in session ${session.id}. For another one, pass --session ID.\n`);
    return 0;
  }
  const plan = await undoing.plan(selection).catch((error) => {
    if (!(error instanceof MissingSnapshot)) throw error;
    if (!flags.skip || flags['dry-run'])
      throw new ReinsError('store', `${error.message} --skip gives up on this turn.`);
    undoing.skip(selection);
    throw new ReinsError('store', `${error.message} The next ${selection.direction} goes past this turn.`);
  });
  const dryRun = flags['dry-run'] ?? false;
  const applied = dryRun ? { done: plan.steps, conflicts: plan.conflicts } : await undoing.apply(plan);
  const first = message ?? messagesOf(session).find(({ id }) => id === selection.turns[0]);
  print(
    describeUndo(plan, applied, { shown: undoing.shown, title: first && titleOf(first), dryRun, skip: flags.skip }),
  );
  const blocked = applied.conflicts.length > 0 && !flags.skip;
  if (dryRun) return blocked ? EXIT_FOR_WANT_OF_PERSON : 0;

  if (flags.skip) undoing.skip(selection);
  if (message && !blocked) {
    await session.send({ type: 'rewind', to: message.id });
    print('The conversation is back to just before that message.\n');
  } else if (message) tell('The conversation is not rewound until the conflicts are settled.');
  if (!message || applied.conflicts.length > 0) await undoing.tell(plan, applied);
  return blocked ? EXIT_FOR_WANT_OF_PERSON : 0;
}

function messageAt(session: Session, given: string): UserEntry {
  const message = messagesOf(session).find(({ id }, index) => given === id || given === String(index + 1));
  if (!message) throw usageError(`The session has no message "${given}". "reins undo --list" numbers them.`);
  return message;
}

function select(undoing: SessionUndo, history: History, message: UserEntry | undefined, flags: Flags, root: string) {
  if (flags.redo) return selectRedo(history);
  const places = (flags.also ?? []).map((path) => resolve(root, path));
  const confirms = (path: string) =>
    flags['also-all'] || places.some((place) => isInside(path, place, process.platform));
  const next = message ? undoing.selectRewind(history, message) : undoing.selectTurn(history);
  // A confirmation is first of all an answer to what the last undo listed.
  const justUndone = message ? undefined : leftByLastUndo(history, next);
  const selection = justUndone?.doubtful.some(({ path }) => confirms(path)) ? justUndone : next;
  const unknown = places.find(
    (place) => !selection?.doubtful.some(({ path }) => isInside(path, place, process.platform)),
  );
  if (unknown)
    throw usageError(
      `--also: ${undoing.shown(unknown)} is not among the changes that were left in doubt. --dry-run lists them.`,
    );
  return selection && withConfirmed(selection, confirms);
}

function leftByLastUndo({ turns }: History, next: Selection | undefined): Selection | undefined {
  const turn = turns[turns.findIndex(({ id }) => id === next?.turns[0]) + 1];
  return turn && selectUndo([turn]);
}

import { isAbsolute } from 'node:path';
import { MissingSnapshot, type Session, type UndoRequest } from '../engine';
import { oneLine, ReinsError } from '../engine/light';
import type { UserEntry } from '../protocol/entries';
import { parseArguments, usageError } from './arguments';
import { print, tell } from './console';
import { EXIT_FOR_WANT_OF_PERSON } from './exit-codes';
import { latestSession, openEngine, type Subcommand } from './host';
import { describeResumed, describeUndo } from './undo-output';

const FLAGS = {
  session: { type: 'string', short: 's' },
  list: { type: 'boolean' },
  to: { type: 'string' },
  redo: { type: 'boolean' },
  'dry-run': { type: 'boolean' },
  also: { type: 'string', multiple: true },
  'also-all': { type: 'boolean' },
  'also-kept': { type: 'boolean' },
  skip: { type: 'boolean' },
} as const;

type Flags = ReturnType<typeof parseArguments<typeof FLAGS>>['values'];

export const undo: Subcommand = async (args) => {
  const { values: flags, positionals } = parseArguments(args, FLAGS);
  if (positionals.length > 0)
    throw usageError(`reins undo takes only flags, not "${positionals[0]}". "reins --help" lists them.`);
  if (flags.redo && (flags.to !== undefined || flags.also || flags['also-all'] || flags['also-kept'])) {
    throw usageError('--redo cannot be combined with --to, --also, --also-all or --also-kept.');
  }
  const { engine, root } = openEngine(flags);
  const id = flags.session ?? latestSession(engine, root);
  if (id === undefined) throw usageError(`There is no session in ${root}, so there is nothing to undo.`);
  const session = engine.open(id, { root, choose: () => root });
  try {
    return flags.list ? listMessages(session) : await undoOrRedo(session, flags);
  } finally {
    await session.close();
  }
};

function messagesOf({ entries }: Session): UserEntry[] {
  return entries.filter((entry) => entry.type === 'user').filter((entry) => !entry.thread && !entry.switchedFrom);
}

const titleOf = (message: UserEntry) => oneLine(message.typed ?? message.text, 70);

function listMessages(session: Session): number {
  for (const [index, message] of messagesOf(session).entries()) print(`${index + 1}  ${titleOf(message)}\n`);
  return 0;
}

async function undoOrRedo(session: Session, flags: Flags): Promise<number> {
  const commands = await session.undo();
  const { skip, 'dry-run': dryRun = false } = flags;
  const direction = flags.redo ? 'redo' : 'undo';
  const message = flags.to === undefined ? undefined : messageAt(session, flags.to);
  const request: UndoRequest = {
    ...(message ? { kind: 'rewind', to: message.id } : { kind: flags.redo ? 'redo' : 'turn' }),
    also: flags['also-all'] ? 'all' : flags.also,
    alsoKept: flags['also-kept'],
  };
  const plan = await commands.preview(request).catch(async (error) => {
    if (!(error instanceof MissingSnapshot)) throw error;
    if (!skip || dryRun) throw new ReinsError('store', `${error.message} --skip gives up on this turn.`);
    await commands.skip(request);
    throw new ReinsError('store', `${error.message} The next ${direction} goes past this turn.`);
  });
  if (!plan) {
    print(`Nothing to ${direction} in session ${session.id}. For another one, pass --session ID.\n`);
    return 0;
  }
  if (plan.resumed) {
    print(describeResumed(plan));
    return plan.conflicts.length > 0 ? EXIT_FOR_WANT_OF_PERSON : 0;
  }

  const first = message ?? messagesOf(session).find(({ id }) => id === plan.turn);
  const applied = dryRun ? plan : await commands.apply(plan, message && { to: message.id, despiteConflicts: skip });
  print(describeUndo(applied, { title: first && titleOf(first), dryRun, skip }));
  if (session.state.worktree && applied.steps.some(({ name }) => !isAbsolute(name)))
    print(`A relative path here is in the worktree, ${session.state.root}.\n`);
  if (skip && !dryRun) await commands.skip(plan);
  if (applied.rewound) print('The conversation is back to just before that message.\n');
  else if (message && !dryRun) tell('The conversation is not rewound until the conflicts are settled.');
  if (plan.lostSnapshots)
    throw new ReinsError(
      'store',
      `The files whose snapshots are missing ${dryRun ? 'cannot be' : 'were not'} restored.`,
    );
  return applied.conflicts.length > 0 && !skip ? EXIT_FOR_WANT_OF_PERSON : 0;
}

function messageAt(session: Session, given: string): UserEntry {
  const message = messagesOf(session).find(({ id }, index) => given === id || given === String(index + 1));
  if (!message) throw usageError(`The session has no message "${given}". "reins undo --list" numbers them.`);
  return message;
}

import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { typedText } from '../../protocol/commands';
import type { Draft, Mention, ViewMessage } from '../../protocol/view';
import { insertAtCursor, openFile } from './context/editor';
import type { TerminalWatch } from './context/last-command';
import { type Mentions, startServers } from './context/mentions';
import { commandOf } from './context/prompt';
import type { Surface, SurfaceParts } from './surface';

export interface HandlerParts extends SurfaceParts {
  mentions: Mentions;
  terminals: TerminalWatch;
  open(id: string): Promise<Surface>;
}

export async function handle(message: ViewMessage, surface: Surface, parts: HandlerParts): Promise<unknown> {
  const { session } = surface;
  switch (message.type) {
    case 'box-ready':
      return surface.boxLoaded();
    case 'draft':
      return parts.drafts.change(surface.box, message);
    case 'give-back':
      return surface.addToDraft({ text: message.text, chips: [] });
    case 'drop':
      return surface.addToDraft({ text: '', chips: message.uris.map((uri) => ({ kind: 'file', path: pathOf(uri) })) });
    case 'run':
      return vscode.commands.executeCommand(message.command, { ...message.args, sessionId: session?.id });
    case 'open-session':
      return parts.open(message.id);
    case 'open-file':
      return openFile(message.path, message.line, session);
    case 'open-folder':
      return vscode.commands.executeCommand('vscode.openFolder');
    case 'copy':
      return vscode.env.clipboard.writeText(message.text);
    case 'insert':
      return insertAtCursor(message.text);
    default:
      return session && handleInSession(message, session, surface, parts);
  }
}

async function handleInSession(
  message: ViewMessage,
  session: Session,
  surface: Surface,
  parts: HandlerParts,
): Promise<unknown> {
  switch (message.type) {
    case 'focused':
      parts.sessions.focus(session);
      return surface.sendOffers();
    case 'commands':
      return startServers(session).then(() => surface.sendOffers());
    case 'earlier':
      return surface.post(parts.feedOf(session).earlier(message.before));
    case 'session': {
      const { command } = message;
      const tooLate = command.type === 'edit-queued' && !session.state.queue.some(({ id }) => id === command.id);
      return tooLate ? surface.addToDraft({ text: command.text ?? '', chips: [] }) : session.send(command);
    }
    case 'send':
      return send(message.draft, session, surface, parts);
    case 'mentions':
      return complete(message.query, session, surface, parts);
    case 'rewind': {
      const { text } = message;
      const draft = session.draftOf(message.entryId, text);
      const rewound = await vscode.commands.executeCommand('reins.rewind', {
        sessionId: session.id,
        entryId: message.entryId,
      });
      if (!rewound) return;
      await returnQueue(session, surface);
      return text === undefined ? surface.addToDraft(draft) : send(draft, session, surface, parts);
    }
    case 'fork': {
      const draft = session.draftOf(message.entryId);
      return (await parts.open(parts.sessions.engine.history.fork(session.id, message.entryId))).addToDraft(draft);
    }
  }
}

/** Every query is answered, since Enter waits for it. */
async function complete(query: string, session: Session, surface: Surface, parts: HandlerParts): Promise<void> {
  let mentions: Mention[] = [];
  try {
    for await (mentions of parts.mentions.complete(query, session)) surface.post({ type: 'mentions', query, mentions });
  } catch (error) {
    surface.post({ type: 'mentions', query, mentions });
    throw error;
  }
}

async function send(
  draft: Draft,
  session: Session,
  surface: Surface,
  { drafts, terminals, sessions }: HandlerParts,
): Promise<void> {
  drafts.remember(sessions.engine.redact(draft.text));
  try {
    const command = await commandOf(draft, session, terminals);
    await session.send(command);
  } catch (error) {
    surface.addToDraft(draft);
    throw error;
  }
}

/** Queued messages were written for the conversation that was just rewound, so they go back to the message box. */
async function returnQueue(session: Session, surface: Surface): Promise<void> {
  const { queue } = session.state;
  if (queue.length === 0) return;
  surface.addToDraft({
    text: queue.map(typedText).filter(Boolean).join('\n\n'),
    chips: queue.flatMap(({ attachments = [] }) => attachments),
  });
  for (const { id } of queue) await session.send({ type: 'withdraw-queued', id });
}

/** In a remote window the workbench names this machine's files by a scheme of its own. */
function pathOf(text: string): string {
  const uri = vscode.Uri.parse(text);
  return uri.scheme === 'file' ? uri.fsPath : vscode.Uri.file(uri.path).fsPath;
}

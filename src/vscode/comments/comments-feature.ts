import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { absolutePath, counted, isInside, nodeDisk } from '../../engine/light';
import { type Entry, replyText } from '../../protocol/entries';
import type { Chat } from '../chat/chat';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { say } from '../ui';
import { Plans, proposesPlan } from './plans';
import { CommentSender } from './send';
import { type ShownComment, Threads } from './threads';

const CHANGED_FILES = 'reins.commentableFiles';
const MOST_FILES = 500;

interface Parts {
  sessions: Sessions;
  chat: Chat;
  context: vscode.ExtensionContext;
}

/** A menu passes the thread, or a reply or comment that holds it. */
function threadIn(argument: unknown): vscode.CommentThread | undefined {
  const thread = Object(argument).thread ?? argument;
  return Object(thread).uri instanceof vscode.Uri ? thread : undefined;
}

/** An editor knows a file by the path through which it was opened, and undo by its real one. */
const realPath = (path: string) => nodeDisk.realPath(path) ?? path;

export function commentsFeature({ sessions, chat, context }: Parts): Feature {
  const memory = context.workspaceState;
  const threads = new Threads(memory);
  const plans = new Plans(join((context.storageUri ?? context.globalStorageUri).fsPath, 'plans'), memory);
  const authors = new Map(memory.get<[path: string, session: string][]>(CHANGED_FILES));
  const authorOf = (path: string) => authors.get(realPath(path));
  const sender = new CommentSender({ sessions, chat, threads, plans, authorOf });
  const status = vscode.window.createStatusBarItem('reins.comments', vscode.StatusBarAlignment.Right, 99);
  Object.assign(status, {
    name: 'Reins Comments',
    command: 'reins.sendComments',
    tooltip: 'Send them to Reins as one message',
  });
  threads.controller.options = { prompt: 'Add a comment for Reins', placeHolder: 'What should change here?' };

  /** Setting the provider is the only way to make VS Code ask it again. */
  function offerRanges(): void {
    threads.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri: { scheme, fsPath }, lineCount }) =>
        scheme === 'file' && (authorOf(fsPath) || plans.sessionOf(fsPath))
          ? [new vscode.Range(0, 0, lineCount - 1, 0)]
          : [],
    };
  }

  function noteChanged(paths: string[], session: Session): void {
    const news = paths.map(realPath).filter((path) => authors.get(path) !== session.id);
    if (news.length === 0) return;
    for (const path of news) {
      authors.delete(path);
      authors.set(path, session.id);
    }
    void memory.update(CHANGED_FILES, [...authors].slice(-MOST_FILES));
    offerRanges();
  }

  function showCount(): void {
    const count = threads.where(({ comments }) => comments.length > 0).length;
    status.text = `$(comment-discussion) Send ${counted(count, 'comment')}`;
    if (count > 0) status.show();
    else status.hide();
  }

  async function showFindings(session: Session, turn: string): Promise<void> {
    const { entries, folders } = session;
    const asked = entries.find(({ id }) => id === turn);
    if (asked?.type !== 'user' || !/^\/review(\s|$)/.test(asked.typed ?? '')) return;
    const answer = entries.findLast((entry) => entry.type === 'reply');
    const fileAt = (written: string) => {
      const { fsPath } = vscode.Uri.file(absolutePath(written, folders));
      const isOurs = folders.roots.some((root) => isInside(fsPath, root, folders.platform));
      return isOurs && nodeDisk.info(fsPath)?.kind === 'file' ? fsPath : undefined;
    };
    const { findingsIn } = await import('./findings');
    const outdated = threads.where(({ finding, comments }) => finding?.session === session.id && comments.length === 0);
    for (const [thread] of outdated) threads.retire(thread, 'From an earlier review');
    // A binary file cannot be opened, and its finding stays in the chat.
    const findings = findingsIn(replyText(answer?.parts ?? []), fileAt);
    await Promise.allSettled(
      findings.map((each) => threads.addFinding(each, { text: each.text, session: session.id })),
    );
  }

  function takeEntry(session: Session, entry: Entry): void {
    if (entry.type === 'result' && entry.display?.kind === 'diff')
      noteChanged(
        entry.display.files.map(({ path, movedTo }) => movedTo ?? path),
        session,
      );
    if (entry.type === 'turn-end') {
      noteChanged(entry.changes?.files.slice(0, MOST_FILES).map(({ path }) => path) ?? [], session);
      if (entry.outcome === 'done' && !entry.compacts) void showFindings(session, entry.turn);
    }
    if (!entry.thread && (entry.type === 'user' || (entry.type === 'result' && entry.status === 'rejected')))
      sender.handOverPlan(session, { withComments: entry.type === 'user' && !!entry.switchedFrom });
  }

  async function openPlan(session: Session, preserveFocus: boolean): Promise<void> {
    const request = session.requests.find(proposesPlan);
    if (!request) return say('That request has been answered.');
    await plans.open(session, request.id, { preserveFocus });
    offerRanges();
  }

  function addComment(reply: unknown): void {
    const [thread, text] = [threadIn(reply), String(Object(reply).text ?? '').trim()];
    if (thread && text) threads.addComment(thread, text);
  }

  function editComment(argument: unknown): void {
    const thread = threadIn(argument);
    if (!thread) return;
    Object.assign(argument as ShownComment, { mode: vscode.CommentMode.Editing });
    thread.comments = [...thread.comments];
  }

  /** Saving an empty text deletes the comment. */
  function endEdit(argument: unknown, saves: boolean): void {
    const thread = threadIn(argument);
    const remark = thread && threads.get(thread);
    if (!thread || !remark) return;
    const { index, body } = argument as ShownComment;
    const text = (typeof body === 'string' ? body : body.value).trim();
    const comments = remark.comments.map((old, at) => (saves && at === index ? text : old)).filter(Boolean);
    threads.change(thread, { ...remark, comments });
  }

  const onThread = (act: (thread: vscode.CommentThread) => unknown) => (argument: unknown) => {
    const thread = threadIn(argument);
    addComment(argument);
    return thread && act(thread);
  };

  offerRanges();
  showCount();
  return {
    commands: {
      'reins.sendComments': () => sender.sendAll(),
      'reins.openPlan': async (argument) => openPlan(await sessions.named(argument), false),
      'reins.comment.add': addComment,
      'reins.comment.send': onThread(() => sender.sendAll()),
      'reins.comment.fix': onThread((thread) => sender.fix(thread)),
      'reins.comment.replyAndFix': onThread((thread) => sender.fix(thread)),
      'reins.comment.delete': onThread((thread) => threads.change(thread, undefined)),
      'reins.comment.edit': editComment,
      'reins.comment.save': (comment) => endEdit(comment, true),
      'reins.comment.cancel': (comment) => endEdit(comment, false),
    },
    subscriptions: [
      threads,
      status,
      threads.onDidChange(showCount),
      sessions.onDidDelete((id) => {
        for (const [thread] of threads.where(({ path }) => plans.sessionOf(path) === id))
          threads.change(thread, undefined);
        plans.delete(id);
      }),
      sessions.onEvent(({ session, event }) => {
        if (event.type === 'entry') takeEntry(session, event.entry);
        // Where there is no plan to show, the card's link says so.
        if (event.type === 'request' && proposesPlan(event.request) && session === sessions.focused)
          openPlan(session, true).catch(() => {});
      }),
    ],
  };
}

import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { isInside } from '../../engine/light';
import { sessionFor } from '../actions/new-session';
import type { Chat } from '../chat/chat';
import type { Sessions } from '../sessions';
import { say } from '../ui';
import { planComments, promptFor } from './message';
import { type Plans, proposesPlan } from './plans';
import type { Remark, Threads } from './threads';

interface Parts {
  sessions: Sessions;
  chat: Chat;
  threads: Threads;
  plans: Plans;
  /** The session that last changed a file. */
  authorOf(path: string): string | undefined;
}

type Listed = [vscode.CommentThread, Remark][];

const remarksOf = (listed: Listed) => listed.map(([, remark]) => remark);

/** Takes comments, findings and edited plans to the model. A thread is collapsed once its session has taken it. */
export class CommentSender {
  private readonly underWay = new Set<vscode.CommentThread>();

  constructor(private readonly parts: Parts) {}

  /** Comments on a plan go to its session, and those on files to the session that changed the last of them. */
  async sendAll(): Promise<void> {
    const { threads, plans, authorOf } = this.parts;
    const all = threads.where(({ comments }) => comments.length > 0);
    if (all.length === 0)
      return say('There are no comments to send. Add one with the + beside a line that Reins changed.');
    for (const [planner, listed] of Map.groupBy(all, ([, { path }]) => plans.sessionOf(path))) {
      const last = listed.at(-1)?.[1];
      if (planner) await this.deliver(listed, () => this.sendOnPlan(planner, listed));
      else if (last)
        await this.sendOnFiles('Address my review comments.', listed, last.finding?.session ?? authorOf(last.path));
    }
  }

  async fix(thread: vscode.CommentThread): Promise<void> {
    const remark = this.parts.threads.get(thread);
    if (remark) await this.sendOnFiles('Fix this finding of the review.', [[thread, remark]], remark.finding?.session);
  }

  /** Called while the session logs a message or an answer, so that the very next request has the note. */
  handOverPlan(session: Session, { withComments }: { withComments: boolean }): void {
    const { threads, plans } = this.parts;
    const edited = plans.takeEdited(session);
    const listed = withComments ? threads.where(({ path }) => path === plans.pathOf(session)) : [];
    const note = (audience: 'model' | 'person' | 'both', text: string) =>
      void session.send({ type: 'note', audience, text });
    if (edited !== undefined) {
      note('model', `The user edited the plan. This version replaces the earlier one:\n<plan>\n${edited}\n</plan>`);
      note('person', 'The model was given your edited plan.');
    }
    if (listed.length > 0) note('both', planComments(remarksOf(listed)));
    for (const [thread] of listed) threads.retire(thread);
  }

  private async sendOnPlan(id: string, listed: Listed): Promise<Session> {
    const session = await this.parts.sessions.open(id);
    const text = planComments(remarksOf(listed));
    const request = session.requests.find(proposesPlan);
    await session.send(
      request
        ? { type: 'answer', requestId: request.id, answer: { kind: 'reject', note: `Revise the plan. ${text}` } }
        : { type: 'prompt', text },
    );
    return session;
  }

  private sendOnFiles(heading: string, listed: Listed, id: string | undefined): Promise<void> {
    const { sessions } = this.parts;
    const uri = listed.at(-1)?.[0].uri;
    return this.deliver(listed, async () => {
      // A file may have changed while it was closed. Opening it moves its threads.
      await Promise.allSettled(listed.map(([thread]) => vscode.workspace.openTextDocument(thread.uri)));
      const remarks = listed.map(([thread, remark]) => this.parts.threads.get(thread) ?? remark);
      const earlier = id ? await sessions.open(id).catch(() => undefined) : undefined;
      const holdsFile = earlier?.folders.roots.some((root) => isInside(uri?.fsPath ?? '', root, process.platform));
      const session =
        earlier && holdsFile && earlier.state.agent !== 'plan' ? earlier : await sessionFor(sessions, uri, 'code');
      await session.send({ type: 'prompt', ...promptFor(heading, remarks, session.folders) });
      return session;
    });
  }

  private async deliver(listed: Listed, send: () => Promise<Session>): Promise<void> {
    const { threads, chat } = this.parts;
    // A double click must not send them twice.
    if (listed.some(([thread]) => this.underWay.has(thread))) return;
    for (const [thread] of listed) this.underWay.add(thread);
    try {
      const session = await send();
      for (const [thread] of listed) threads.retire(thread);
      await chat.reveal(session);
    } finally {
      for (const [thread] of listed) this.underWay.delete(thread);
    }
  }
}

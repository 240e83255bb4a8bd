import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type * as vscode from 'vscode';
import { readPrivateJson, writePrivateJson } from '../../engine/light';
import type { QueuedPrompt } from '../../protocol/commands';
import type { Sessions } from '../sessions';

const VERSION = 1;

/** Keeps each session's queued messages in a file of its own, so that they survive a reload or a crash. */
export function saveQueues(sessions: Sessions, folder: string, report: (error: unknown) => void): vscode.Disposable[] {
  const fileOf = (sessionId: string) => join(folder, `${sessionId}.json`);
  function save(sessionId: string, prompts: QueuedPrompt[]): void {
    try {
      if (prompts.length > 0) writePrivateJson(fileOf(sessionId), VERSION, { prompts });
      else rmSync(fileOf(sessionId), { force: true });
    } catch (error) {
      report(error);
    }
  }
  return [
    sessions.onDidOpen((session) => {
      const prompts = readPrivateJson<{ prompts: QueuedPrompt[] }>(fileOf(session.id), VERSION)?.prompts;
      if (Array.isArray(prompts)) session.send({ type: 'restore-queue', prompts }).catch(report);
    }),
    sessions.onEvent(({ session, event }) => {
      if (event.type === 'state' && event.changed.queue) save(session.id, event.changed.queue);
    }),
    sessions.onDidDelete((sessionId) => save(sessionId, [])),
  ];
}

import * as vscode from 'vscode';
import type { Session } from '../../engine';
import type { Sessions } from '../sessions';

/**
 * An action gets a session of its own, in the folder that it concerns, so that it neither waits for a running turn
 * nor changes the agent of a conversation. The model is the one that the user is working with.
 */
export function sessionFor(sessions: Sessions, place: vscode.Uri | undefined, agent: string): Promise<Session> {
  const root = place && vscode.workspace.getWorkspaceFolder(place)?.uri.fsPath;
  const chosen = sessions.focused?.entries.flatMap((entry) => (entry.type === 'choices' ? [entry.choices] : [])) ?? [];
  const { model, effort } = Object.assign({}, ...chosen);
  return sessions.create({ root, choices: { agent, model, effort } });
}

import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { ReinsError } from '../../engine/light';
import { gitChanges } from '../chat/context/git-changes';
import type { Sessions } from '../sessions';
import { plainText } from '../ui';

interface Repository {
  rootUri: vscode.Uri;
  inputBox: { value: string };
  state: Record<'indexChanges' | 'workingTreeChanges' | 'untrackedChanges', { uri: vscode.Uri }[]>;
  status(): Promise<void>;
  log(options: { maxEntries: number }): Promise<{ message: string }[]>;
}
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): { repositories: Repository[] };
}

export async function generateCommitMessage(sessions: Sessions, argument: unknown): Promise<void> {
  const repository = await repositoryOf(argument);
  if (!repository) return;
  const draft = repository.inputBox.value;
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: 'Writing a commit message',
    cancellable: true,
  };
  const message = await vscode.window.withProgress(progress, async (_, cancel) => {
    const stop = new AbortController();
    cancel.onCancellationRequested(() => stop.abort());
    // A temporary session supplies the rules and the model. It stores nothing.
    const session = await sessions.create({
      root: vscode.workspace.getWorkspaceFolder(repository.rootUri)?.uri.fsPath,
    });
    try {
      const text = await requestFor(repository, session, draft);
      return await session.writeCommitMessage({ text, model: sessions.focused?.state.model, signal: stop.signal });
    } finally {
      await sessions.close(session.id);
    }
  });
  if (message === undefined) return;
  const typedMeanwhile = repository.inputBox.value !== draft;
  const replace = () => vscode.window.showInformationMessage(plainText(`Suggested: ${message}`), 'Replace My Message');
  if (!typedMeanwhile || (await replace())) repository.inputBox.value = message;
}

async function repositoryOf(argument: unknown): Promise<Repository | undefined> {
  const git = await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate();
  const repositories = git?.enabled ? git.getAPI(1).repositories : [];
  if (repositories.length === 0) throw new ReinsError('usage', 'Source Control has no git repository open.');
  const clicked = repositories.find(({ rootUri }) => rootUri.fsPath === Object(argument).rootUri?.fsPath);
  if (clicked || repositories.length === 1) return clicked ?? repositories[0];
  const items = repositories.map((repository) => ({ repository, label: plainText(repository.rootUri.fsPath) }));
  return (await vscode.window.showQuickPick(items, { title: 'The repository to write a message for' }))?.repository;
}

/** What is staged, or everything where nothing is, as the Commit button would take it. */
async function requestFor(repository: Repository, session: Session, draft: string): Promise<string> {
  await repository.status();
  const { indexChanges, workingTreeChanges, untrackedChanges } = repository.state;
  const staged = indexChanges.length > 0;
  const changes = staged ? indexChanges : [...workingTreeChanges, ...untrackedChanges];
  if (changes.length === 0) throw new ReinsError('usage', 'There are no changes to describe.');
  const { allows } = session.permissions.reading();
  if (!changes.some(({ uri }) => allows(uri.fsPath))) {
    throw new ReinsError('usage', 'The read rules keep every changed file from the model, so it cannot describe them.');
  }
  const diff = await gitChanges(repository.rootUri.fsPath, allows, { staged });
  // A repository without a commit has no log.
  const recent = await repository.log({ maxEntries: 8 }).catch(() => []);
  return [
    recent.length > 0 && `Recent subjects:\n${recent.map(({ message }) => message.split('\n')[0]).join('\n')}`,
    draft.trim() && `The user's draft:\n${draft}`,
    `Changes:\n${diff}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

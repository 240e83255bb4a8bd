import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { isInside } from '../../engine/light';
import type { Sessions } from '../sessions';

const BATCH_MS = 200;

/** Tells sessions of changes to files, for as long as one of them has evidence that a change would make stale. */
export function watchForStaleness(sessions: Sessions): vscode.Disposable {
  const changed = new Set<string>();
  /** When the user last saved each file. */
  const saves = new Map<string, number>();
  let watcher: vscode.Disposable | undefined;
  let timer: NodeJS.Timeout | undefined;

  const fresh = () => sessions.all().filter(({ state }) => state.checks?.stale === false);
  const holds = ({ folders }: Session, path: string) => isInside(path, folders.root, folders.platform);

  function fileChanged({ scheme, fsPath }: vscode.Uri): void {
    if (scheme !== 'file' || fresh().length === 0) return;
    changed.add(fsPath);
    timer ??= setTimeout(() => {
      for (const session of fresh()) void session.noticeChanges([...changed]);
      changed.clear();
      timer = undefined;
    }, BATCH_MS);
  }

  function watch(): void {
    if (watcher) return;
    const files = vscode.workspace.createFileSystemWatcher('**');
    const events = [files.onDidChange, files.onDidCreate, files.onDidDelete];
    watcher = vscode.Disposable.from(files, ...events.map((event) => event(fileChanged)));
  }

  return vscode.Disposable.from(
    sessions.onDidOpen((session) => {
      if (!session.state.checks) return;
      watch();
      void session.noticeChanges();
    }),
    sessions.onEvent(({ session, event }) => {
      const evidence = event.type === 'entry' && event.entry.type === 'turn-end' && event.entry.evidence;
      if (!evidence) return;
      watch();
      // A check may have read the file before the save.
      if ([...saves].some(([path, time]) => time > evidence.since && holds(session, path)))
        void session.send({ type: 'files-changed' });
    }),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      saves.set(uri.fsPath, Date.now());
      fileChanged(uri);
    }),
    vscode.workspace.onDidChangeTextDocument(({ document: { uri, isDirty } }) => {
      if (!isDirty || uri.scheme !== 'file') return;
      for (const session of fresh()) if (holds(session, uri.fsPath)) void session.send({ type: 'files-changed' });
    }),
    {
      dispose() {
        clearTimeout(timer);
        watcher?.dispose();
      },
    },
  );
}

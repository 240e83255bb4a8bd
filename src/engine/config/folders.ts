import * as vscode from 'vscode';
import type { ConfigSource } from '../../core/config/config';
import { consentId, needsConsent } from '../../core/config/consent';
import { FolderConfig, type Reading, type Unconfirmed } from '../../core/config/folder-config';
import { changesOf, type Hold, Holds, releaseAsShown } from '../../core/config/holds';
import type { Setting } from '../../core/config/setting';
import { sourceOver } from '../../core/config/source';
import type { Workspace } from '../../core/workspace';
import { nodeDisk } from '../../node/disk';
import { openHoldStore } from '../../node/hold-store';
import { openWorkspace, userFolders } from '../../node/workspace';
import { settingsLayers } from '../../vscode/config/settings-layers';
import { workspaceRoots } from '../../vscode/sessions';
import { Confirmations } from './confirmations';

export interface Pending {
  unconfirmed: Unconfirmed[];
  holds: Hold[];
}

/** The config of every folder of this window. All sessions share it, so that a new one cannot shake off a hold. */
export class WindowConfig {
  private readonly folders = new Map<string, FolderConfig>();
  private readonly holds = new Holds(openHoldStore(userFolders(process.env)));
  private readonly confirmations = new Confirmations(userFolders(process.env).store, 'confirmed');
  private readonly declined = new Confirmations(userFolders(process.env).store, 'declined');
  /** While Reins writes config itself, its change looks held for a moment. */
  isWriting = false;
  private settings: ReturnType<typeof settingsLayers>;

  constructor(
    private readonly context: Parameters<typeof settingsLayers>[0],
    private readonly onRead: () => void,
  ) {
    this.settings = settingsLayers(context);
    this.confirmations.refresh();
  }

  sourceFor(workspace: Pick<Workspace, 'root' | 'roots'>): ConfigSource {
    return sourceOver(workspace, this.holds, (root) => this.folder(root));
  }

  folder(root: string): FolderConfig {
    const folder =
      this.folders.get(root) ??
      new FolderConfig({
        workspace: openWorkspace(root, process.env),
        disk: nodeDisk,
        holds: this.holds,
        layers: () => ({ projectConfig: vscode.workspace.isTrusted, editor: this.settings }),
        isConfirmed: (id) => this.confirmations.has(id),
        onRead: this.onRead,
      });
    this.folders.set(root, folder);
    return folder;
  }

  readings(): Reading[] {
    if (this.confirmations.refresh()) this.invalidate();
    return workspaceRoots().map((root) => this.folder(root).reading());
  }

  /** What waits for an answer, and what has one. Each comes once, though a file of the user's shows in every folder. */
  pending(): Pending & { confirmed: Unconfirmed[]; declined: Unconfirmed[] } {
    const readings = this.readings();
    this.declined.refresh();
    const distinct = <Item>(items: Item[], idOf: (item: Item) => string) => [
      ...new Map(items.map((item) => [idOf(item), item])).values(),
    ];
    const settings = (state: 'unconfirmed' | 'confirmed') =>
      distinct(
        readings.flatMap((reading) => reading[state]),
        ({ id }) => id,
      );
    return {
      unconfirmed: settings('unconfirmed').filter(({ id }) => !this.declined.has(id)),
      declined: settings('unconfirmed').filter(({ id }) => this.declined.has(id)),
      confirmed: settings('confirmed'),
      holds: distinct(
        readings.flatMap(({ holds }) => holds),
        ({ key }) => key,
      ),
    };
  }

  /** What is `declined` loses its confirmation, and is not brought up again until it changes. */
  confirm({ unconfirmed, holds }: Pending, declined: readonly Unconfirmed[] = []): void {
    const current = this.pending().holds;
    // What a held change adds was shown with it, and is not asked about a second time.
    const added = holds
      .filter((hold) => releaseAsShown(this.holds, hold, current))
      .flatMap((hold) =>
        changesOf(hold).added.flatMap((setting) =>
          needsConsent(hold.before, setting) ? [consentId(hold.before, setting)] : [],
        ),
      );
    const [yes, no] = [[...unconfirmed.map(({ id }) => id), ...added], declined.map(({ id }) => id)];
    this.confirmations.change(yes, no);
    this.declined.change(no, yes);
    this.invalidate();
  }

  /** Runs a write of Reins's own to the user's config. The settings that it names count at once, even during a job. */
  async writeOwn(isOwn: (setting: Setting) => boolean, write: () => PromiseLike<unknown>): Promise<void> {
    const touchesOwn = (hold: Hold) => Object.values(changesOf(hold)).flat().some(isOwn);
    // A command has already changed those very settings there, so a person must still see them.
    const tampered = new Set(
      this.pending()
        .holds.filter(touchesOwn)
        .map(({ key }) => key),
    );
    this.isWriting = true;
    try {
      await write();
      this.editorChanged();
      for (const hold of this.pending().holds) {
        if (hold.before.layer === 'user' && !tampered.has(hold.key) && touchesOwn(hold))
          this.holds.acceptOwn(hold, isOwn);
      }
    } finally {
      this.isWriting = false;
      this.invalidate();
    }
  }

  /** For a change of settings, trust or folders. */
  editorChanged(): void {
    this.settings = settingsLayers(this.context);
    this.invalidate();
  }

  private invalidate(): void {
    for (const folder of this.folders.values()) folder.invalidate();
  }
}
